#!/usr/bin/env bash
# The chart's alerts, through promtool. Needs helm and promtool.
set -euo pipefail
cd "$(dirname "$0")/../.."

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
helm --kubeconfig /dev/null template jobgate charts/jobgate --namespace gate --set alerts.enabled=true \
  --show-only templates/monitoring.yaml | sed -n '/^  groups:/,$p' >"$folder/rules.yaml"
cp tests/alerts/cases.yaml "$folder"
promtool test rules "$folder/cases.yaml"
