# JobSet's own webhook admits this, and then no pod ever appears.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: stuck
spec:
  replicatedJobs:
    - name: worker
      template:
        spec:
          parallelism: 4
          template:
            spec:
              containers:
                - name: main
                  image: busybox:1.36
                  resources:
                    requests:
                      memory: 1Gi
                    limits:
                      memory: 1G
