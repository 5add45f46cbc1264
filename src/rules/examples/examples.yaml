# See mod.rs for what each key means.
schema/kind:
  in: jobset
  fails: 'kind: Jobset'
  at: 'kind'
  passes: 'kind: JobSet'
schema/type:
  in: container
  fails: 'env: [{name: DEBUG, value: yes}]'
  at: 'env[0].value'
  passes: 'env: [{name: DEBUG, value: "yes"}]'
schema/misspelt-field:
  in: ephemeral
  fails: 'comand: [sh]'
  at: 'comand'
  passes: 'command: [sh]'
schema/unknown-field:
  in: ephemeral
  fails: 'shell: bash'
  at: 'shell'
  passes: 'command: [bash]'
schema/duplicate-key:
  in: container
  fails: '{imagePullPolicy: Always, imagePullPolicy: IfNotPresent}'
  at: 'imagePullPolicy'
  passes: '{imagePullPolicy: IfNotPresent}'
metadata/name:
  in: ejob
  fails: 'metadata: {name: Trace_1}'
  at: 'metadata.name'
  passes: 'metadata: {name: trace-1}'
metadata/labels:
  in: job
  fails: 'template: {metadata: {labels: {owner: ml team}}}'
  at: 'labels[owner]'
  passes: 'template: {metadata: {labels: {owner: ml-team}}}'
ephemeraljob/selector:
  in: ejob
  fails: 'spec: {selector: {matchExpressions: [{key: tier, operator: In}]}}'
  at: 'values'
  passes: 'spec: {selector: {matchExpressions: [{key: tier, operator: In, values: [web]}]}}'
ephemeraljob/counts:
  in: ejob
  fails: 'spec: {parallelism: 0}'
  at: 'spec.parallelism'
  passes: 'spec: {paused: true}'
ephemeraljob/containers:
  in: ejob
  fails: 'spec: {template: {ephemeralContainers: []}}'
  at: 'ephemeralContainers'
  passes: 'spec: {template: {ephemeralContainers: [{name: a, image: busybox}]}}'
ephemeraljob/duplicate-name:
  in: ejob
  fails: 'spec: {template: {ephemeralContainers: [{name: a, image: busybox}, {name: a, image: alpine}]}}'
  at: '[1].name'
  passes: 'spec: {template: {ephemeralContainers: [{name: a, image: busybox}, {name: b, image: alpine}]}}'
ephemeraljob/forbidden-field:
  in: ephemeral
  fails: 'resources: {limits: {memory: 1Gi}}'
  at: 'resources'
  passes: 'resources: {}'
ephemeraljob/reserved-env:
  in: ephemeral
  fails: 'env: [{name: KRUISE_EJOB_ID, value: x}]'
  at: 'env[0].name'
  passes: 'env: [{name: TICKET, value: x}]'
ephemeraljob/targeting:
  in: ejob
  fails: 'metadata: {annotations: {jobgate.dev/order: latest}}'
  at: '[jobgate.dev/order]'
  passes: 'metadata: {annotations: {jobgate.dev/order: newest}}'
ephemeraljob/immutable:
  in: ejob
  before: 'spec: {paused: false}'
  fails: 'spec: {selector: {matchLabels: {app: cart}}}'
  at: 'matchLabels[app]'
  passes: 'spec: {paused: true}'
ephemeraljob/name-clash:
  in: ephemeral
  given: '[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}]'
  fails: 'name: app'
  at: '[0].name'
  passes: 'name: app-debug'
ephemeraljob/name-claimed:
  in: ephemeral
  given: '[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}, {kind: EphemeralJob, metadata: {name: other}, spec: {selector: {matchLabels: {app: shop}}, template: {ephemeralContainers: [{name: trace}]}}}]'
  fails: 'name: trace'
  at: '[0].name'
  passes: 'name: trace-2'
ephemeraljob/missing-target:
  in: ephemeral
  given: '[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}]'
  fails: 'targetContainerName: web'
  at: 'targetContainerName'
  passes: 'targetContainerName: app'
ephemeraljob/few-matches:
  in: ejob
  given: '[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}]'
  fails: 'spec: {replicas: 5}'
  at: 'spec.replicas'
  passes: 'spec: {replicas: 1}'
ephemeraljob/preview:
  in: ejob
  given: '[{kind: Pod, metadata: {name: shop-0, labels: {app: shop}}, spec: {nodeName: n1, containers: [{name: app}]}}]'
  when: 'the request is a dry run'
  fails: 'spec: {replicas: 1}'
  at: 'spec.selector'
  passes: 'spec: {replicas: 1}'
ephemeraljob/lookup-failed:
  in: ejob
  when: 'the API server does not list the pods in time'
  fails: 'spec: {replicas: 1}'
  at: 'spec.selector'
  passes: 'spec: {replicas: 1}'
ephemeraljob/rights:
  in: ejob
  when: 'the requester may not patch pods/ephemeralcontainers'
  fails: 'spec: {replicas: 1}'
  at: 'spec'
  passes: 'spec: {replicas: 1}'
ephemeraljob/kruise-ignores:
  in: ejob
  when: 'Kruise''s manager holds its Lease'
  fails: 'metadata: {annotations: {jobgate.dev/order: newest}}'
  at: '[jobgate.dev/order]'
  passes: 'metadata: {annotations: {}}'
debug/duplicate-name:
  in: debugged
  fails: 'ephemeralContainers: [{name: app, image: busybox}]'
  at: '[0].name'
  passes: 'ephemeralContainers: [{name: shell, image: busybox}]'
debug/no-op:
  in: debugged
  before: 'ephemeralContainers: [{name: shell, image: busybox}]'
  fails: 'ephemeralContainers: [{name: shell, image: busybox}]'
  at: 'ephemeralContainers'
  passes: 'ephemeralContainers: [{name: shell, image: busybox}, {name: shell-2, image: alpine}]'
debug/forged-marker:
  in: debugged
  fails: 'ephemeralContainers: [{name: shell, image: busybox, env: [{name: JOBGATE_OWNER_NAME, value: x}]}]'
  at: 'env[0].name'
  passes: 'ephemeralContainers: [{name: shell, image: busybox}]'
debug/reserved-name:
  in: debugged
  given: '[{kind: EphemeralJob, metadata: {name: other}, spec: {selector: {matchLabels: {app: shop}}, template: {ephemeralContainers: [{name: trace}]}}}]'
  fails: 'ephemeralContainers: [{name: trace, image: busybox}]'
  at: '[0].name'
  passes: 'ephemeralContainers: [{name: shell, image: busybox}]'
debug/image:
  in: ephemeral
  config: 'debugPolicy: {allowedImages: [registry.example/ops]}'
  fails: 'image: registry.example/ops-test/toolbox'
  at: 'image'
  passes: 'image: registry.example/ops/toolbox'
debug/privileged:
  in: ephemeral
  config: 'debugPolicy: {denyPrivileged: true}'
  fails: 'securityContext: {privileged: true}'
  at: 'privileged'
  passes: 'securityContext: {capabilities: {add: [NET_RAW]}}'
debug/cap:
  in: debugged
  config: 'debugPolicy: {maxPerPod: 1}'
  fails: 'ephemeralContainers: [{name: a, image: busybox}, {name: b, image: busybox}]'
  at: 'ephemeralContainers'
  passes: 'ephemeralContainers: [{name: a, image: busybox}]'
jobset/replicated-jobs:
  in: replicated
  fails: 'groupName: Workers'
  at: 'groupName'
  passes: 'groupName: workers'
jobset/counts:
  in: replicated
  fails: 'replicas: -1'
  at: 'replicas'
  passes: 'replicas: 2'
jobset/no-pods:
  in: replicated
  fails: 'replicas: 0'
  at: 'replicas'
  passes: 'replicas: 1'
jobset/generated-name:
  in: jobset
  fails: 'metadata: {name: llama-3.1}'
  at: 'metadata.name'
  passes: 'metadata: {name: llama-3-1}'
jobset/managed-by:
  in: jobset
  fails: 'spec: {managedBy: multikueue}'
  at: 'managedBy'
  passes: 'spec: {managedBy: kueue.x-k8s.io/multikueue}'
jobset/success-policy:
  in: jobset
  fails: 'spec: {successPolicy: {operator: All, targetReplicatedJobs: [leader]}}'
  at: 'targetReplicatedJobs[0]'
  passes: 'spec: {successPolicy: {operator: All, targetReplicatedJobs: [w]}}'
jobset/failure-policy:
  in: jobset
  fails: 'spec: {failurePolicy: {rules: [{name: fail-fast, action: FailJobSet}]}}'
  at: 'rules[0].name'
  passes: 'spec: {failurePolicy: {rules: [{name: failFast, action: FailJobSet}]}}'
jobset/start-order:
  in: replicated
  fails: 'dependsOn: [{name: w, status: Ready}]'
  at: 'dependsOn[0].name'
  passes: 'dependsOn: []'
jobset/coordinator:
  in: jobset
  fails: 'spec: {coordinator: {replicatedJob: leader}}'
  at: 'coordinator.replicatedJob'
  passes: 'spec: {coordinator: {replicatedJob: w}, replicatedJobs: [{name: w, template: {spec: {completions: 1, template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}'
jobset/claims:
  in: jobset
  fails: 'spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}]}'
  at: 'metadata.name'
  passes: 'spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}], replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}}}}]}'
jobset/feature-gate:
  in: jobset
  fails: 'spec: {failurePolicy: {rules: [{action: RestartJob}]}}'
  at: 'rules[0].action'
  passes: 'spec: {failurePolicy: {rules: [{action: RestartJobSet}]}}'
jobset/exclusive-placement:
  in: replicated
  fails: 'template: {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}, spec: {completionMode: NonIndexed}}'
  at: 'completionMode'
  passes: 'template: {metadata: {annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}}'
jobset/immutable:
  in: container
  before: 'resources: {requests: {cpu: 1}}'
  fails: 'resources: {requests: {cpu: 2}}'
  at: 'requests[cpu]'
  passes: 'resources: {requests: {cpu: 1000m}}'
jobset/elastic:
  in: job
  before: '{parallelism: 2, completions: 2}'
  config: 'jobSetFeatureGates: {ElasticJobSet: true}'
  fails: '{parallelism: 4, completions: 2}'
  at: 'completions'
  passes: '{parallelism: 4, completions: 4}'
jobset/existing-claim:
  in: jobset
  given: '[{kind: PersistentVolumeClaim, metadata: {name: data-demo}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]'
  fails: 'spec: {volumeClaimPolicies: [{templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}], replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}}}}]}'
  at: 'retentionPolicy'
  passes: 'spec: {volumeClaimPolicies: [{retentionPolicy: {whenDeleted: Retain}, templates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}], replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, volumeMounts: [{name: data, mountPath: /data}]}]}}}}}]}'
jobset/missing-reference:
  in: pod
  given: '[{kind: PersistentVolumeClaim, metadata: {name: data-demo}}]'
  fails: 'volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]'
  at: 'claimName'
  passes: 'volumes: [{name: data, persistentVolumeClaim: {claimName: data-demo}}]'
job/counts:
  in: job
  fails: 'backoffLimit: -1'
  at: 'backoffLimit'
  passes: 'backoffLimit: 0'
job/completion-mode:
  in: job
  fails: 'parallelism: 4'
  at: 'completions'
  passes: '{parallelism: 4, completions: 4}'
job/restart-policy:
  in: job
  fails: 'podFailurePolicy: {rules: []}'
  at: 'restartPolicy'
  passes: '{podFailurePolicy: {rules: []}, template: {spec: {restartPolicy: Never}}}'
job/pod-failure-policy:
  in: job
  fails: '{podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [42, 1]}}]}, template: {spec: {restartPolicy: Never}}}'
  at: 'values[1]'
  passes: '{podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1, 42]}}]}, template: {spec: {restartPolicy: Never}}}'
job/success-policy:
  in: job
  fails: '{completions: 4, successPolicy: {rules: [{succeededIndexes: 1-4}]}}'
  at: 'succeededIndexes'
  passes: '{completions: 4, successPolicy: {rules: [{succeededIndexes: 0-3}]}}'
job/selector:
  in: job
  fails: 'template: {metadata: {labels: {job-name: train}}}'
  at: 'labels[job-name]'
  passes: 'template: {metadata: {labels: {app: train}}}'
job/managed-by:
  in: job
  fails: 'managedBy: me'
  at: 'managedBy'
  passes: 'managedBy: example.com/controller'
container/name:
  in: container
  fails: 'name: data_loader'
  at: 'name'
  passes: 'name: data-loader'
container/image:
  in: container
  fails: 'imagePullPolicy: always'
  at: 'imagePullPolicy'
  passes: 'imagePullPolicy: Always'
container/ports:
  in: container
  fails: 'ports: [{name: torch-rendezvous, containerPort: 29400}]'
  at: 'ports[0].name'
  passes: 'ports: [{name: rendezvous, containerPort: 29400}]'
container/env:
  in: container
  fails: 'env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: status.nodeName}}}]'
  at: 'fieldPath'
  passes: 'env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]'
container/mounts:
  in: pod
  fails: 'containers: [{name: main, image: busybox, volumeMounts: [{name: shm, mountPath: /dev/shm}]}]'
  at: 'volumeMounts[0].name'
  passes: '{containers: [{name: main, image: busybox, volumeMounts: [{name: shm, mountPath: /dev/shm}]}], volumes: [{name: shm, emptyDir: {}}]}'
container/probes:
  in: container
  fails: 'readinessProbe: {tcpSocket: {port: "8080"}}'
  at: 'port'
  passes: 'readinessProbe: {tcpSocket: {port: 8080}}'
container/policies:
  in: container
  fails: 'terminationMessagePolicy: Logs'
  at: 'terminationMessagePolicy'
  passes: 'terminationMessagePolicy: FallbackToLogsOnError'
container/security-context:
  in: container
  fails: 'securityContext: {privileged: true, allowPrivilegeEscalation: false}'
  at: 'allowPrivilegeEscalation'
  passes: 'securityContext: {allowPrivilegeEscalation: false}'
resources/name:
  in: container
  fails: 'resources: {limits: {gpu: 1}}'
  at: 'limits[gpu]'
  passes: 'resources: {limits: {nvidia.com/gpu: 1}}'
resources/quantity:
  in: container
  fails: 'resources: {limits: {nvidia.com/gpu: 500m}}'
  at: 'limits[nvidia.com/gpu]'
  passes: 'resources: {limits: {nvidia.com/gpu: 1}}'
resources/limits:
  in: container
  fails: 'resources: {requests: {memory: 1Gi}, limits: {memory: 1G}}'
  at: 'requests[memory]'
  passes: 'resources: {requests: {memory: 1Gi}, limits: {memory: 1Gi}}'
resources/pod-level:
  in: pod
  fails: '{resources: {requests: {cpu: 1}}, containers: [{name: main, image: busybox, resources: {requests: {cpu: 2}}}]}'
  at: 'requests[cpu]'
  passes: '{resources: {requests: {cpu: 2}}, containers: [{name: main, image: busybox, resources: {requests: {cpu: 2}}}]}'
resources/claims:
  in: pod
  fails: 'resourceClaims: [{name: gpu}]'
  at: 'resourceClaims[0]'
  passes: 'resourceClaims: [{name: gpu, resourceClaimTemplateName: one-gpu}]'
pod/containers:
  in: pod
  fails: 'containers: []'
  at: 'containers'
  passes: 'containers: [{name: main, image: busybox}]'
pod/volumes:
  in: pod
  fails: 'volumes: [{name: run, configMap: {name: run, defaultMode: 755}}]'
  at: 'defaultMode'
  passes: 'volumes: [{name: run, configMap: {name: run, defaultMode: 493}}]'
pod/claim-spec:
  in: pod
  fails: 'volumes: [{name: temp, ephemeral: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}}}]'
  at: 'accessModes'
  passes: 'volumes: [{name: temp, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}]'
pod/node-selector:
  in: pod
  fails: 'nodeSelector: {gpu: H100 80GB}'
  at: 'nodeSelector[gpu]'
  passes: 'nodeSelector: {gpu: H100-80GB}'
pod/affinity:
  in: pod
  fails: 'affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}}]}}'
  at: 'topologyKey'
  passes: 'affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {}, topologyKey: kubernetes.io/hostname}]}}'
pod/tolerations:
  in: pod
  fails: 'tolerations: [{key: gpu, operator: Exists, value: h100}]'
  at: 'value'
  passes: 'tolerations: [{key: gpu, operator: Exists}]'
pod/topology-spread:
  in: pod
  fails: 'topologySpreadConstraints: [{maxSkew: 0, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]'
  at: 'maxSkew'
  passes: 'topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]'
pod/gates:
  in: pod
  fails: '{schedulingGates: [{name: quota}], nodeName: n1}'
  at: 'nodeName'
  passes: 'schedulingGates: [{name: quota}]'
pod/dns:
  in: pod
  fails: 'dnsPolicy: None'
  at: 'dnsConfig'
  passes: '{dnsPolicy: None, dnsConfig: {nameservers: [192.0.2.1]}}'
pod/host:
  in: pod
  fails: '{hostPID: true, shareProcessNamespace: true}'
  at: 'shareProcessNamespace'
  passes: 'hostPID: true'
pod/os:
  in: pod
  fails: '{os: {name: windows}, securityContext: {runAsUser: 1000}}'
  at: 'runAsUser'
  passes: '{os: {name: linux}, securityContext: {runAsUser: 1000}}'
pod/security-context:
  in: pod
  fails: 'securityContext: {fsGroup: -1}'
  at: 'fsGroup'
  passes: 'securityContext: {fsGroup: 1000}'
pod/settings:
  in: pod
  fails: 'activeDeadlineSeconds: 0'
  at: 'activeDeadlineSeconds'
  passes: 'activeDeadlineSeconds: 3600'
pod/feature-gate:
  in: pod
  fails: 'volumes: [{name: model, image: {reference: registry.example/model}}]'
  at: 'image'
  passes: 'volumes: [{name: model, emptyDir: {}}]'
kueue/labels:
  in: jobset
  fails: 'metadata: {labels: {kueue.x-k8s.io/queue-name: Team_A}}'
  at: 'queue-name]'
  passes: 'metadata: {labels: {kueue.x-k8s.io/queue-name: team-a}}'
kueue/topology:
  in: job
  fails: 'template: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack, kueue.x-k8s.io/podset-preferred-topology: block}}}'
  at: 'preferred-topology]'
  passes: 'template: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}}'
kueue/misplaced:
  in: jobset
  fails: 'metadata: {annotations: {kueue.x-k8s.io/queue-name: team}}'
  at: 'queue-name]'
  passes: 'metadata: {labels: {kueue.x-k8s.io/queue-name: team}}'
kueue/depends-on:
  in: jobset
  fails: '{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: fetch, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}, {name: w, dependsOn: [{name: fetch, status: Complete}], template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}'
  at: 'dependsOn'
  passes: '{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: fetch, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}, {name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}'
kueue/queue:
  in: jobset
  given: '[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}]'
  fails: 'metadata: {labels: {kueue.x-k8s.io/queue-name: teem}}'
  at: 'queue-name]'
  passes: 'metadata: {labels: {kueue.x-k8s.io/queue-name: team}}'
kueue/uncovered-resource:
  in: jobset
  given: '[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}]'
  fails: '{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {memory: 1Gi}}}]}}}}}]}}'
  at: 'replicatedJobs'
  passes: '{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 1}}}]}}}}}]}}'
kueue/never-fits:
  in: jobset
  given: '[{kind: LocalQueue, metadata: {name: team}, spec: {clusterQueue: lab}}, {kind: ClusterQueue, metadata: {name: lab}, spec: {resourceGroups: [{flavors: [{name: f, resources: [{name: cpu, nominalQuota: 8}]}]}]}}]'
  fails: '{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 3, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 4}}}]}}}}}]}}'
  at: 'replicatedJobs'
  passes: '{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: w, replicas: 2, template: {spec: {template: {spec: {containers: [{name: main, image: busybox, resources: {requests: {cpu: 4}}}]}}}}}]}}'
kueue/pod-sets:
  in: jobset
  given: '[{kind: CustomResourceDefinition, metadata: {name: workloads.kueue.x-k8s.io}, spec: {versions: [{storage: true, schema: {openAPIV3Schema: {properties: {spec: {properties: {podSets: {maxItems: 1}}}}}}}]}}]'
  fails: '{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: a, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}, {name: b, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}'
  at: 'replicatedJobs'
  passes: '{metadata: {labels: {kueue.x-k8s.io/queue-name: team}}, spec: {replicatedJobs: [{name: a, replicas: 2, template: {spec: {template: {spec: {containers: [{name: main, image: busybox}]}}}}}]}}'
kueue/queue-required:
  in: jobset
  config: 'rules: {kueue/queue-required: enforce}'
  fails: 'metadata: {labels: {team: a}}'
  at: 'queue-name]'
  passes: 'metadata: {labels: {kueue.x-k8s.io/queue-name: team}}'
