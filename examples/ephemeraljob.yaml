# Lists the listening sockets of every shop pod, two pods at a time.
apiVersion: apps.kruise.io/v1alpha1
kind: EphemeralJob
metadata:
  name: sockets
spec:
  selector:
    matchLabels:
      app: shop
  parallelism: 2
  activeDeadlineSeconds: 600
  template:
    ephemeralContainers:
      - name: sockets
        image: busybox:1.36
        command: [netstat, -tln]
        targetContainerName: app
