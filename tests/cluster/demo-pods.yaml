# Something for the demo's EphemeralJobs and `kubectl debug` to aim at.
apiVersion: v1
kind: Node
metadata: {name: node1}
status:
  allocatable: {cpu: "8", memory: 32Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata: {name: shop-0, labels: {app: shop}}
spec:
  nodeName: node1
  containers: [{name: app, image: nginx}]
---
apiVersion: v1
kind: Pod
metadata: {name: shop-1, labels: {app: shop}}
spec:
  containers: [{name: app, image: nginx}]
