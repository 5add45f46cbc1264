name: jobgate check
description: Check the manifests of ML jobs as jobgate's webhook would.

inputs:
  paths:
    description: Files and folders to check, one a line.
    default: .
  exclude:
    description: Globs of files to leave out, one a line.
  facts:
    description: Files from `jobgate snapshot` to judge against, one a line.
  config:
    description: jobgate's config file, or the chart's values file.
  kube-version:
    description: The Kubernetes release whose rules apply, such as "1.34".
  batch-jobs:
    description: Check every Job and CronJob, even with no accelerator or queue.
    default: "false"
  strict:
    description: Fail on a warning too.
    default: "false"
  sarif-file:
    description: Also write the findings to this file, as SARIF.
  binary:
    description: A jobgate to run, instead of the one that belongs to this version of the action.

runs:
  using: composite
  # Inputs go through the environment, so that no text of theirs is ever run.
  steps:
    - id: install
      if: inputs.binary == ''
      shell: bash
      env:
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
        GH_TOKEN: ${{ github.token }}
      run: '"$GITHUB_ACTION_PATH/scripts/action-install.sh"'
    - shell: bash
      env:
        INPUT_BINARY: ${{ inputs.binary || steps.install.outputs.binary }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_FACTS: ${{ inputs.facts }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_KUBE_VERSION: ${{ inputs.kube-version }}
        INPUT_BATCH_JOBS: ${{ inputs.batch-jobs }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: '"$GITHUB_ACTION_PATH/scripts/action-check.sh"'
