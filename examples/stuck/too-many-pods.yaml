# On four GPU nodes, four pods would hold every GPU and wait for the fifth.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: finetune
spec:
  replicatedJobs:
    - name: workers
      template:
        spec:
          parallelism: 5
          completions: 5
          template:
            spec:
              tolerations: [{key: nvidia.com/gpu, operator: Exists}]
              containers:
                - name: main
                  image: busybox:1.36
                  resources:
                    limits: {nvidia.com/gpu: 8}
