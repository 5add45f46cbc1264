# Which messages a snapshot keeps. Any other may quote a command, a log or a probe's output, and is masked.
#
#   for      The `reason`, `type` or `state` beside the message. `*` stands for any text
#   through  The message is kept up to the end of the first of these phrases
#   with     The message is kept if it has one of these phrases
#
# With neither, it is always kept. The first entry that keeps something decides. URLs lose their user and their query.
# A message that is cut keeps the words of `after_a_quote`, if it ends in a quoted name and those words.

# The scheduler and the autoscalers.
- for: PodScheduled FailedScheduling Scheduled Preempted DisruptionTarget Nominated *ScaleUp ScaleUpTimedOut

# Kueue. A Workload's Finished condition copies the job's last words, and so is not here.
- for: QuotaReserved Admitted Evicted* Requeued PodsReady Active Pending Retry Rejected Inadmissible
- for: WaitingFor* ExceedsMaxQuota NoMatchingFlavor Misconfigured

# The controllers of Jobs, JobSets and EphemeralJobs.
- for: BackoffLimitExceeded DeadlineExceeded PodFailurePolicy FailedIndexes MaxFailedIndexesExceeded
- for: FailedJobs ReachedMaxRestarts *FailurePolicyAction
- for: MatchedEmpty FirstBatchFailed

# jobgate's own record of an attempt, without the line from the log.
- for: AttemptFailed
  through: [". Log"]
- for: AttemptFailed

# The Deployment controller, and Trainer about a runtime that it cannot find.
- for: ProgressDeadlineExceeded TrainingRuntimeNotSupported

# The kubelet, about a node or a whole pod.
- for: Ready ContainersReady Initialized MemoryPressure DiskPressure PIDPressure NodeNotReady NodeLost Terminated
- for: OutOf* NodeAffinity NodePorts NodeName UnexpectedAdmissionError TopologyAffinityError SysctlForbidden PodOS*
- for: FailedCreatePodSandBox FailedPrepareDynamicResources

# The kubelet, about a container.
- for: ErrImage* ImagePullBackOff ImageInspectError InvalidImageName RegistryUnavailable CrashLoopBackOff BackOff
- for: Failed
  with: [Failed to pull image, "Error: ErrImage", "Error: ImagePullBackOff"]
- for: CreateContainerConfigError
  with: ['" not found', couldn't find key, runAsNonRoot, non-root, missing value for]
- for: Killing
  through: [liveness probe, startup probe]
- for: Unhealthy
  through: [probe failed, probe errored]

# Volumes. A driver's or a mount command's own words may hold its options.
- for: FailedMount FailedMapVolume
  through: [mount failed]
- for: FailedMount FailedMapVolume
  with: ['" not found', references non-existent, registered CSI drivers, hostPath type check, timed out waiting]
- for: FailedMount FailedMapVolume FailedAttachVolume ProvisioningFailed
  through: [rpc error]
- for: FailedAttachVolume ProvisioningFailed ExternalProvisioning WaitForFirstConsumer

# Refusals, under each controller's reasons.
# JobSet's webhook holds pods back in these words. Other webhooks, and validation, may quote any field.
- for: &refusals FailedCreate* FailedToCreate* ReplicaFailure MPIJobFailed FailedBinding FailedResourceClaimCreation *CreationFailed Refused
  with: [leader pod, follower pod, does not have topology label]
- for: *refusals
  through: [denied the request, denied request, Invalid value]
  after_a_quote: not found
- for: *refusals
  with:
    - violates PodSecurity
    - exceeded quota
    - failed quota
    - insufficient quota to
    - " per Container "
    - " per Pod "
    - " per PersistentVolumeClaim "
    - " is invalid"
    - failed calling webhook
    - not found
    - no PriorityClass
- for: *refusals
  through: [forbidden]
