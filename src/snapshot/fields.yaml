# What a snapshot keeps of each kind. A field that is not named here is left out, unless it is a number or a boolean.
#
# A key is one or more field names. `*` in a name stands for any text. Its value is one of these:
#
#   keep     The text, or the list or map of texts
#   mask     Only that it is there, and whether it is empty. For a field that a rule would otherwise miss
#   empty    Only that it is there
#   variable As mask, but the markers that say who owns a container stay
#   probe    As mask, but the program `false` stays, which shows that a probe can never pass
#   message  As much of the text as messages.yaml allows
#   a map    The same again, for an object or for each object in a list
#
# `parts` only holds what several kinds share. Every kind gets `everyKind`, but for the fields that it names itself.

parts:
  - &annotations
    jobgate.dev/* jobset.sigs.k8s.io/* alpha.jobset.sigs.k8s.io/* kueue.x-k8s.io/*: keep
    batch.kubernetes.io/job-completion-index controller.kubernetes.io/pod-deletion-cost: keep
    deployment.kubernetes.io/revision kubectl.kubernetes.io/default-container kubernetes.io/config.mirror: keep
    container.apparmor.security.beta.kubernetes.io/* container.seccomp.security.alpha.kubernetes.io/*: keep
    seccomp.security.alpha.kubernetes.io/pod scheduling.k8s.io/group-name: keep
    scheduler.alpha.kubernetes.io/* openshift.io/node-selector openshift.io/sa.scc.*: keep
    volume.beta.kubernetes.io/storage-class volume.kubernetes.io/selected-node: keep
    storageclass.kubernetes.io/is-default-class leaderworkerset.sigs.k8s.io/*: keep
    resource.kubernetes.io/pod-claim-name gke-gcsfuse/volumes cloud.google.com/gke-tpu-slice-topology: keep
    sidecar.istio.io/inject sidecar.istio.io/nativeSidecar linkerd.io/inject config.*proxy-enable-native-sidecar: keep

  - &metadata
    name generateName namespace uid resourceVersion creationTimestamp deletionTimestamp labels finalizers: keep
    ownerReferences: {apiVersion kind name uid: keep}
    annotations: *annotations

  # The rules judge a template's annotation keys, and a node's show which autoscaler it has.
  - &metadataWithAnnotationKeys
    <<: *metadata
    annotations: {<<: *annotations, "*": mask}

  - &conditions
    type status reason lastTransitionTime lastProbeTime lastHeartbeatTime lastUpdateTime: keep
    message: message

  - &reference {apiGroup kind name namespace: keep}
  - &requirements {key operator values: keep}
  - &selector {matchLabels: keep, matchExpressions: *requirements}
  - &taints {key value effect timeAdded: keep}
  - &tolerations {key operator value effect: keep}
  - &resources {requests limits: keep, claims: {name request: keep}}
  - &nodeTerm {matchExpressions matchFields: *requirements}

  - &podTerm
    topologyKey namespaces matchLabelKeys mismatchLabelKeys: keep
    labelSelector namespaceSelector: *selector

  - &securityContext
    procMount fsGroupChangePolicy seLinuxChangePolicy supplementalGroups supplementalGroupsPolicy: keep
    capabilities: {add drop: keep}
    seLinuxOptions: {user role type level: keep}
    seccompProfile appArmorProfile: {type localhostProfile: keep}
    windowsOptions: {gmsaCredentialSpecName runAsUserName: keep, gmsaCredentialSpec: mask}

  - &handler
    exec: {command: probe}
    httpGet: {port scheme: keep, httpHeaders: {name: keep}}
    tcpSocket grpc: {port: keep}
    sleep: {}

  - &podFields
    fieldRef: {apiVersion fieldPath: keep}
    resourceFieldRef: {containerName resource divisor: keep}

  - &env
    name: keep
    value: variable
    valueFrom:
      <<: *podFields
      configMapKeyRef secretKeyRef: {name key: keep}
      fileKeyRef: {volumeName path key: keep}

  - &envFrom {prefix: keep, configMapRef secretRef: {name: keep}}
  - &mounts {name mountPath subPath subPathExpr mountPropagation recursiveReadOnly: keep}

  - &container
    name image imagePullPolicy restartPolicy targetContainerName terminationMessagePolicy: keep
    command args: mask
    env: *env
    envFrom: *envFrom
    ports: {name protocol hostIP: keep}
    resources: *resources
    resizePolicy: {resourceName restartPolicy: keep}
    restartPolicyRules: {action: keep, exitCodes: {operator values: keep}}
    volumeMounts: *mounts
    volumeDevices: {name devicePath: keep}
    livenessProbe readinessProbe startupProbe: *handler
    lifecycle: {postStart preStop: *handler, stopSignal: keep}
    securityContext: *securityContext

  - &claimSpec
    accessModes storageClassName volumeAttributesClassName volumeMode volumeName: keep
    resources: *resources
    selector: *selector
    dataSource dataSourceRef: *reference

  - &deviceChoice
    name deviceClassName allocationMode: keep
    selectors: &deviceSelectors {cel: {expression: keep}}

  - &deviceClaimSpec
    devices:
      requests: {<<: *deviceChoice, exactly firstAvailable: *deviceChoice}
      constraints: {requests matchAttribute: keep}

  - &device
    name: keep
    attributes: {"*": {string version: keep}}
    capacity: {"*": {value: keep}}

  - &trafficRules
    from to: {podSelector namespaceSelector: *selector, ipBlock: {}}
    ports: {port protocol: keep}

  - &files
    name secretName: keep
    items: {<<: *podFields, key path: keep}

  - &volume
    name: keep
    emptyDir: {medium sizeLimit: keep}
    hostPath: {path type: keep}
    image: {reference pullPolicy: keep}
    persistentVolumeClaim: {claimName: keep}
    ephemeral: {volumeClaimTemplate: {metadata: *metadataWithAnnotationKeys, spec: *claimSpec}}
    configMap secret downwardAPI: *files
    projected:
      sources:
        configMap secret downwardAPI: *files
        serviceAccountToken: {path: keep}
        clusterTrustBundle: {name signerName path: keep, labelSelector: *selector}
        podCertificate: {signerName keyType credentialBundlePath keyPath certificateChainPath: keep}
    csi: {driver fsType: keep, nodePublishSecretRef: {name: keep}}
    nfs: {server path: keep}
    # Of the older drivers, what the rules need to call them valid.
    flexVolume: {driver: keep, secretRef: {name: keep}}
    gitRepo: {repository: mask, directory: keep}
    azureDisk: {diskName: mask, diskURI kind cachingMode: keep}
    azureFile: {secretName: keep, shareName: mask}
    iscsi: {targetPortal: mask, iqn initiatorName: keep, secretRef: {name: keep}}
    quobyte: {volume: mask, registry: keep}
    storageos: {volumeName volumeNamespace: keep, secretRef: {name: keep}}
    awsElasticBlockStore cinder gcePersistentDisk photonPersistentDisk portworxVolume vsphereVolume:
      volumeID pdName pdID volumePath: mask
      secretRef: {name: keep}
    cephfs fc flocker glusterfs rbd scaleIO:
      monitors targetWWNs wwids datasetName datasetUUID endpoints path image gateway system volumeName: mask
      secretRef: {name: keep}

  - &podSpec
    containers initContainers ephemeralContainers: *container
    volumes: *volume
    restartPolicy serviceAccount serviceAccountName priorityClassName preemptionPolicy runtimeClassName: keep
    nodeName nodeSelector schedulerName overhead hostname hostnameOverride subdomain dnsPolicy: keep
    imagePullSecrets schedulingGates os: {name: keep}
    schedulingGroup: {podGroupName: keep}
    readinessGates: {conditionType: keep}
    resourceClaims: {name resourceClaimName resourceClaimTemplateName: keep}
    resources: *resources
    dnsConfig: {nameservers searches: keep, options: {name: keep}}
    hostAliases: {ip hostnames: keep}
    securityContext: {<<: *securityContext, sysctls: {name: keep, value: mask}}
    tolerations: *tolerations
    topologySpreadConstraints:
      <<: *podTerm
      whenUnsatisfiable nodeAffinityPolicy nodeTaintsPolicy: keep
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: *nodeTerm}
        preferredDuringSchedulingIgnoredDuringExecution: {preference: *nodeTerm}
      podAffinity podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: *podTerm
        preferredDuringSchedulingIgnoredDuringExecution: {podAffinityTerm: *podTerm}

  - &podTemplate {metadata: *metadataWithAnnotationKeys, spec: *podSpec}

  - &jobSpec
    template: *podTemplate
    selector: *selector
    completionMode managedBy podReplacementPolicy: keep
    successPolicy: {rules: {succeededIndexes: keep}}
    podFailurePolicy:
      rules:
        action: keep
        onExitCodes: {containerName operator values: keep}
        onPodConditions: {type status: keep}

  - &jobTemplate {metadata: *metadataWithAnnotationKeys, spec: *jobSpec}

  - &claimTemplate {metadata: *metadataWithAnnotationKeys, spec: *claimSpec}

  - &jobSetSpec
    replicatedJobs: {name groupName: keep, template: *jobTemplate, dependsOn: {name status: keep}}
    managedBy: keep
    network: {subdomain: keep}
    coordinator: {replicatedJob: keep}
    startupPolicy: {startupPolicyOrder: keep}
    successPolicy: {operator targetReplicatedJobs: keep}
    failurePolicy:
      restartStrategy: keep
      rules: {name action onJobFailureReasons onJobFailureMessagePatterns targetReplicatedJobs: keep}
    volumeClaimPolicies: {templates: *claimTemplate, retentionPolicy: {whenDeleted: keep}}

  - &jobSetTemplate {metadata: *metadataWithAnnotationKeys, spec: *jobSetSpec}

  - &rayClusterSpec
    rayVersion managedBy: keep
    headGroupSpec workerGroupSpecs: {groupName serviceType: keep, template: *podTemplate}
    autoscalerOptions: {<<: *container, version upscalingMode: keep}
    authOptions: {mode secretName: keep}

  - &queueSpec
    cohortName parentName cohort parent stopPolicy queueingStrategy admissionChecks: keep
    namespaceSelector: *selector
    admissionChecksStrategy: {admissionChecks: {name onFlavors: keep}}
    flavorFungibility: {whenCanBorrow whenCanPreempt preference: keep}
    preemption: {reclaimWithinCohort withinClusterQueue: keep, borrowWithinCohort: {policy: keep}}
    resourceGroups:
      coveredResources: keep
      flavors: {name: keep, resources: {name nominalQuota borrowingLimit lendingLimit: keep}}

  - &queueStatus
    conditions: *conditions
    flavorsReservation flavorsUsage: {name: keep, resources: {name total borrowed: keep}}

everyKind:
  apiVersion kind: keep
  metadata: *metadata

kinds:
  Pod:
    spec: *podSpec
    status:
      phase reason nominatedNodeName qosClass startTime: keep
      message: message
      conditions: *conditions
      resourceClaimStatuses: {name resourceClaimName: keep}
      containerStatuses initContainerStatuses ephemeralContainerStatuses:
        name: keep
        state lastState:
          waiting: {reason: keep, message: message}
          running: {startedAt: keep}
          # The message is the container's own: its log's tail, or the command that could not start.
          terminated: {reason startedAt finishedAt: keep}

  Job:
    spec: *jobSpec
    status:
      startTime completionTime completedIndexes failedIndexes: keep
      conditions: *conditions
      uncountedTerminatedPods: {}

  JobSet:
    spec: *jobSetSpec
    status: {terminalState: keep, conditions: *conditions, replicatedJobsStatus: {name: keep}}

  EphemeralJob:
    spec: {selector: *selector, template: {ephemeralContainers: *container}}
    status:
      phase startTime completionTime: keep
      conditions: *conditions
      runs: {pod uid node state startedAt finishedAt container reason: keep, message: message}
      folded: {}

  DaemonSet:
    spec: {selector: *selector, template: *podTemplate}
    status: {}

  TrainJob:
    spec:
      managedBy labels: keep
      annotations: *annotations
      runtimeRef: *reference
      trainer: {image numProcPerNode: keep, command args: mask, env: *env, resourcesPerNode: *resources}
      initializer: {dataset model: {storageUri: mask, env: *env, secretRef: {name: keep}}}
      runtimePatches: {manager: keep, trainingRuntimeSpec: {template: *jobSetTemplate}}
      podTemplateOverrides: {<<: *podTemplate, targetJobs: {name: keep}}
      podSpecOverrides: {<<: *podSpec, targetJobs: {name: keep}}
    status: {conditions: *conditions, jobsStatus: {name: keep}}

  TrainingRuntime ClusterTrainingRuntime:
    spec:
      template: *jobSetTemplate
      mlPolicy:
        torch: {numProcPerNode: keep, elasticPolicy: {}}
        mpi: {mpiImplementation sshAuthMountPath: keep}
        jax xgboost flux: {}
      podGroupPolicy: {coscheduling volcano: {}}

  PyTorchJob TFJob JAXJob XGBoostJob PaddleJob MPIJob:
    spec:
      "*ReplicaSpecs": {"*": {restartPolicy: keep, template: *podTemplate}}
      nprocPerNode successPolicy launcherCreationPolicy mpiImplementation sshAuthMountPath: keep
      elasticPolicy: {rdzvBackend: keep}
      runPolicy:
        cleanPodPolicy managedBy: keep
        schedulingPolicy: {queue priorityClass minResources: keep}
    status: {startTime completionTime: keep, conditions: *conditions, replicaStatuses: {"*": {}}}

  RayCluster:
    spec: *rayClusterSpec
    status: &rayClusterStatus {state lastUpdateTime: keep, conditions: *conditions}

  RayJob:
    spec:
      submissionMode managedBy clusterSelector: keep
      entrypoint runtimeEnvYAML: mask
      rayClusterSpec: *rayClusterSpec
      submitterPodTemplate: *podTemplate
      submitterConfig: {}
    status:
      jobStatus jobDeploymentStatus rayClusterName reason startTime endTime: keep
      message: message
      rayClusterStatus: *rayClusterStatus

  RayService:
    spec: {managedBy: keep, serveConfigV2: mask, rayClusterConfig: *rayClusterSpec}
    status:
      serviceStatus: keep
      conditions: *conditions
      activeServiceStatus pendingServiceStatus: {rayClusterName: keep, rayClusterStatus: *rayClusterStatus}

  LeaderWorkerSet:
    spec:
      startupPolicy: keep
      networkConfig: {subdomainPolicy: keep}
      leaderWorkerTemplate:
        restartPolicy: keep
        leaderTemplate workerTemplate: *podTemplate
        subGroupPolicy: {subGroupPolicyType: keep}
        volumeClaimTemplates: *claimTemplate
        persistentVolumeClaimRetentionPolicy: {whenDeleted whenScaled: keep}
    status: {conditions: *conditions}

  Deployment:
    spec:
      selector: *selector
      template: *podTemplate
      strategy: {type: keep, rollingUpdate: {maxSurge maxUnavailable: keep}}
    status: {conditions: *conditions}

  ReplicaSet:
    spec: {}
    status: {conditions: *conditions}

  StatefulSet:
    spec:
      serviceName podManagementPolicy: keep
      selector: *selector
      template: *podTemplate
      ordinals: {}
      volumeClaimTemplates: *claimTemplate
      persistentVolumeClaimRetentionPolicy: {whenDeleted whenScaled: keep}
    status: {currentRevision updateRevision: keep}

  ControllerRevision Namespace ServiceAccount WorkloadPriorityClass: {}

  Event:
    type reason action eventTime firstTimestamp lastTimestamp reportingComponent: keep
    message: message
    involvedObject: {apiVersion kind namespace name uid fieldPath: keep}
    series: {lastObservedTime: keep}
    source: {component host: keep}

  # Tools copy values into the annotations of these.
  ConfigMap Secret:
    metadata: {name namespace: keep}
    type: keep
    data binaryData: {"*": empty}

  Node:
    metadata: *metadataWithAnnotationKeys
    spec: {providerID: keep, taints: *taints}
    status:
      allocatable capacity: keep
      conditions: *conditions
      nodeInfo: {architecture operatingSystem kubeletVersion: keep}

  NodePool:
    spec:
      limits: keep
      template: {metadata: {labels: keep}, spec: {requirements: *requirements, taints startupTaints: *taints}}

  LimitRange:
    spec: {limits: {type min max default defaultRequest maxLimitRequestRatio: keep}}

  ResourceQuota:
    spec: {hard scopes: keep, scopeSelector: {matchExpressions: {scopeName operator values: keep}}}
    status: {hard used: keep}

  PersistentVolumeClaim:
    spec: *claimSpec
    status: {phase accessModes capacity: keep, conditions: *conditions}

  StorageClass:
    provisioner reclaimPolicy volumeBindingMode: keep
    allowedTopologies: {matchLabelExpressions: *requirements}

  PersistentVolume:
    spec:
      accessModes capacity persistentVolumeReclaimPolicy storageClassName volumeMode: keep
      claimRef: *reference
      nodeAffinity: {required: {nodeSelectorTerms: *nodeTerm}}
      csi: {driver: keep}
      awsElasticBlockStore azureDisk cinder fc gcePersistentDisk iscsi: {}

  CSIDriver:
    spec: {}

  DeviceClass:
    spec: {extendedResourceName: keep, selectors: *deviceSelectors}

  ResourceClaim:
    spec: *deviceClaimSpec

  ResourceClaimTemplate:
    spec: {spec: *deviceClaimSpec}

  ResourceSlice:
    spec:
      driver nodeName: keep
      pool: {name: keep}
      devices: {<<: *device, basic: *device}

  NetworkPolicy:
    spec: {podSelector: *selector, policyTypes: keep, ingress egress: *trafficRules}

  PriorityClass:
    preemptionPolicy: keep

  RuntimeClass:
    overhead: {podFixed: keep}
    scheduling: {nodeSelector: keep, tolerations: *tolerations}

  # Of Kueue's Workload, for its limit on pod sets.
  CustomResourceDefinition:
    spec:
      versions:
        name: keep
        schema: {openAPIV3Schema: {properties: {spec: {properties: {podSets: {}}}}}}

  Workload:
    spec:
      queueName priorityClassName: keep
      priorityClassRef: {group kind name: keep}
      podSets:
        name: keep
        template: *podTemplate
        topologyRequest: {required preferred podSetGroupName podSetSliceRequiredTopology: keep}
    status:
      conditions: *conditions
      admission:
        clusterQueue: keep
        podSetAssignments: {name flavors resourceUsage: keep}
      admissionChecks: {name state lastTransitionTime: keep, message: message}
      resourceRequests: {name resources: keep}
      reclaimablePods unhealthyNodes: {name: keep}
      requeueState: {requeueAt: keep}
      schedulingStats: {evictions: {reason underlyingCause: keep}}

  ClusterQueue Cohort:
    spec: *queueSpec
    status: *queueStatus

  LocalQueue:
    spec: {clusterQueue stopPolicy: keep}
    status: *queueStatus

  ResourceFlavor:
    spec: {nodeLabels topologyName: keep, nodeTaints: *taints, tolerations: *tolerations}

  AdmissionCheck:
    spec: {controllerName: keep}
    status: {conditions: *conditions}

  Topology:
    spec: {levels: {nodeLabel: keep}}
