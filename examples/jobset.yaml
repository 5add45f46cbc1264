# A leader and eight workers. jobgate gives every container JOBSET_COORDINATOR and its index.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: train
spec:
  coordinator:
    replicatedJob: leader
  failurePolicy:
    maxRestarts: 3
    rules:
      - action: FailJobSet
        name: leaderFailed
        targetReplicatedJobs: [leader]
  replicatedJobs:
    - name: leader
      template:
        spec:
          parallelism: 1
          completions: 1
          template:
            spec:
              containers:
                - name: main
                  image: busybox:1.36
                  command: [sh, -c, "echo leading $(JOBSET_NAME)"]
    - name: worker
      replicas: 2
      template:
        spec:
          parallelism: 4
          completions: 4
          template:
            spec:
              containers:
                - name: main
                  image: busybox:1.36
                  command: [sh, -c, "echo job $(JOBSET_JOB_INDEX) reporting to $(JOBSET_COORDINATOR)"]
                  resources:
                    requests: {cpu: 100m, memory: 32Mi}
                    limits: {memory: 32Mi}
