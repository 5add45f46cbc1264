#!/usr/bin/env bash
# Installs the chart into the control plane in STATE_DIR, for a jobgate that runs on this machine. See attach.sh.
#
#   install.sh PORT [HELM_FLAG...]
set -euo pipefail

state=${STATE_DIR:?set STATE_DIR}
port=$1
chart=$(dirname "$0")/../../charts/jobgate
kube() { kubectl --kubeconfig "$state/kubeconfig" --cache-dir "$state/cache" --namespace jobgate-system "$@"; }

# A server-side apply refuses unknown fields anyway, so kubectl need not fetch every schema.
{
  printf 'apiVersion: v1\nkind: Namespace\nmetadata: {name: jobgate-system}\n'
  helm --kubeconfig "$state/kubeconfig" template jobgate "$chart" --namespace jobgate-system \
    --set "service.port=$port" --set log.format=json "${@:2}"
} | kube apply --server-side --force-conflicts --validate=false -f -
"$(dirname "$0")/attach.sh" "$port"
