apiVersion: v2
name: jobgate
description: An admission webhook that admits the JobSets and EphemeralJobs that can run, and explains the rest
type: application
version: 0.1.0
appVersion: 0.1.0
keywords: [admission, jobset, kueue, ephemeral-containers]
