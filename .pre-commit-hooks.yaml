- id: jobgate-check
  name: jobgate check
  description: Check the manifests of ML jobs.
  entry: jobgate check
  language: rust
  types_or: [yaml, json]
  # One run sees all the files, so that queues count as facts for JobSets.
  require_serial: true
