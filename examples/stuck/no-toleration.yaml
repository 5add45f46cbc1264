# Valid, and stuck for ever in a cluster whose GPU nodes are tainted.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: pretrain
spec:
  replicatedJobs:
    - name: workers
      template:
        spec:
          parallelism: 4
          completions: 4
          template:
            spec:
              containers:
                - name: main
                  image: busybox:1.36
                  resources:
                    limits: {nvidia.com/gpu: 8}
