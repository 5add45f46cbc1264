#!/usr/bin/env bash
# Starts a control plane with the chart installed and jobgate behind it, and leaves it running.
#
#   demo.sh up | down
#
# BASE_PORT is the first of the four loopback ports that it uses.
set -euo pipefail
cd "$(dirname "$0")/.."
export STATE_DIR=$PWD/.demo BASE_PORT=${BASE_PORT:-22000}

down() {
  local pid
  # The command line tells our process from another that has since been given its id.
  if pid=$(cat "$STATE_DIR/jobgate.pid" 2>/dev/null) && grep -qsF "$STATE_DIR" "/proc/$pid/cmdline"; then kill -INT "$pid"; fi
  tests/cluster/control-plane.sh down
  rm -rf "$STATE_DIR"
}

up() {
  PATH=$(scripts/tools.sh)
  cargo build --locked
  down
  BIN_DIR=$(dirname "$(command -v kube-apiserver)") ETCD=$(command -v etcd) \
    APISERVER_FLAGS="--allow-privileged --disable-admission-plugins=TaintNodesByCondition" \
    tests/cluster/control-plane.sh up >/dev/null
  local args binaries kube=(kubectl --kubeconfig "$STATE_DIR/kubeconfig" --cache-dir "$STATE_DIR/cache")
  "${kube[@]}" create -f tests/cluster/crds -f tests/cluster/demo-fleet.yaml -f tests/cluster/demo-pods.yaml >/dev/null
  "${kube[@]}" wait crd --all --for condition=Established >/dev/null
  tests/cluster/install.sh $((BASE_PORT + 3)) >/dev/null
  mapfile -t args <"$STATE_DIR/jobgate.args"
  binaries=$(realpath "${CARGO_TARGET_DIR:-target}/debug")
  setsid "$binaries/jobgate" "${args[@]}" >"$STATE_DIR/jobgate.log" 2>&1 </dev/null &
  echo $! >"$STATE_DIR/jobgate.pid"
  local deadline=$((SECONDS + 60))
  until "${kube[@]}" apply --dry-run=server -f examples/jobset.yaml >/dev/null 2>&1; do
    ((SECONDS < deadline)) || { cat "$STATE_DIR/jobgate.log" >&2; exit 1; }
    sleep 0.5
  done
  cat <<TEXT

A control plane is running with jobgate in front of it. It has no controllers and no kubelet, so nothing runs,
and \`jobgate why\` soon lists that as a cause of every job.

  export KUBECONFIG=$STATE_DIR/kubeconfig PATH=$binaries:$(dirname "$(command -v kubectl)"):\$PATH
  kubectl apply -f examples/jobset.yaml
  kubectl apply -f examples/stuck/
  jobgate why jobset/finetune
  jobgate status jobset/finetune
  kubectl apply -f examples/refused/jobset.yaml
  jobgate check examples/refused/
  kubectl apply -f examples/ephemeraljob.yaml --dry-run=server
  kubectl debug shop-0 --image=busybox --container=app --profile=general

To try other settings, edit .demo/config.yaml, which jobgate reloads. There is no Helm release to upgrade.
jobgate logs to .demo/jobgate.log. Stop everything with: make demo-down
TEXT
}

case ${1:-} in
  up) up ;;
  down) down ;;
  *) echo "usage: $0 up|down" >&2; exit 2 ;;
esac
