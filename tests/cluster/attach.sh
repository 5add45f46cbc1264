#!/usr/bin/env bash
# Points the release that is installed in the control plane in STATE_DIR at a jobgate that runs on this machine.
#
#   attach.sh PORT   the release's service.port
#
# For each Deployment NAME it writes STATE_DIR/NAME.args: the chart's own arguments, one a line, changed only to
# listen on loopback and to use a kubeconfig that holds the token of the chart's ServiceAccount.
set -euo pipefail

state=${STATE_DIR:?set STATE_DIR}
port=$1
kube() { kubectl --kubeconfig "$state/kubeconfig" --cache-dir "$state/cache" --namespace jobgate-system "$@"; }

# The API server then dials localhost for the chart's `service:` webhooks.
kube patch service jobgate --type merge --patch '{"spec": {"type": "ExternalName", "externalName": "localhost"}}'
kube get configmap jobgate -o 'jsonpath={.data.config\.yaml}' >"$state/config.yaml"

for name in $(kube get deployments -o 'jsonpath={.items[*].metadata.name}'); do
  sed "s|^users:.*|users: [{name: admin, user: {token: $(kube create token "$name" --duration 24h)}}]|" \
    "$state/kubeconfig" >"$state/$name.kubeconfig"
  kube get deployment "$name" -o 'jsonpath={range .spec.template.spec.containers[0].args[*]}{@}{"\n"}{end}' |
    sed -e "s|^--in-cluster|--kubeconfig=$state/$name.kubeconfig|" -e "s|^--config=.*|--config=$state/config.yaml|" \
      -e "s|^--listen=.*|--listen=127.0.0.1:$port|" -e "s|^--admin-listen=.*|--admin-listen=127.0.0.1:0|" >"$state/$name.args"
done
