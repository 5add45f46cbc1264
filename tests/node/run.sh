#!/usr/bin/env bash
# `why`, the chart and the reconciler on a real node, where containers run. Needs root, jq, and Debian's containerd, runc,
# containernetworking-plugins, busybox-static and iproute2. JOBGATE names a binary to use instead of building one,
# and RELEASED the last release's binary, to upgrade from.
#
#   run.sh [why | run | chart]   only that part
set -euo pipefail
cd "$(dirname "$0")/../.."

PATH=$(scripts/tools.sh kubelet kube-controller-manager kube-scheduler)
STATE_DIR=$(mktemp -d)
BIN_DIR=$(dirname "$(command -v kubelet)")
export STATE_DIR BIN_DIR
binary=${JOBGATE:-${CARGO_TARGET_DIR:-target}/release/jobgate}
node=tests/cluster/node.sh
# For the streams of applies, where a call that failed open would go unseen.
fail_closed=webhooks.jobFailurePolicy=Fail

kube() { "$node" exec kubectl --kubeconfig "$STATE_DIR/kubeconfig" --cache-dir "$STATE_DIR/cache" "$@"; }
release() {
  "$node" exec helm --kubeconfig "$STATE_DIR/kubeconfig" "$1" jobgate "${CHART:-charts/jobgate}" --namespace jobgate-system --wait \
    --set image.repository=localhost/jobgate "${@:2}" >/dev/null
}
secret() { kube -n jobgate-system get secret jobgate-tls -o "jsonpath={.data.$1}" 2>/dev/null; }
step() { echo "[${SECONDS}s] $*"; }
fail() { echo "FAILED: $*" >&2; exit 1; }
expect() { [[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"; }
wait_for() {
  local deadline=$((SECONDS + 120))
  until "$@"; do
    ((SECONDS < deadline)) || fail "timed out: $*"
    sleep 1
  done
}

# import_image BINARY TAG
import_image() {
  local archive=$STATE_DIR/image-$2.tar
  scripts/image.sh "$1" "localhost/jobgate:$2" "$archive"
  "$node" import "$archive" >/dev/null
  step "imported an image of $(du -m "$archive" | cut -f1) MB"
}

# Each apply is a call to both webhooks. It ends by itself after ten minutes.
apply_steadily() {
  local deadline=$((SECONDS + 600))
  while [ ! -e "$STATE_DIR/stop" ] && ((SECONDS < deadline)); do
    kube apply --dry-run=server -f "$STATE_DIR/stream.yaml" >>"$STATE_DIR/stream.log" 2>&1 || true
  done
}

start_stream() {
  local index
  rm -f "$STATE_DIR/stop" "$STATE_DIR/stream.log"
  for index in 0 1 2 3 4; do sed "s/name: train/name: train-$index/; 1s/.*/---/" examples/jobset.yaml; done >"$STATE_DIR/stream.yaml"
  apply_steadily &
}

# end_stream WHAT_WAS_DONE
end_stream() {
  sleep 8
  touch "$STATE_DIR/stop"
  wait
  [ -s "$STATE_DIR/stream.log" ] || fail "nothing was applied"
  if grep -v 'created (server dry run)$' "$STATE_DIR/stream.log"; then fail "some calls failed"; fi
  step "$1: $(wc -l <"$STATE_DIR/stream.log") applies in all, and none failed"
}

# Whether the Secret's KEY is no longer OLD, and both replicas have logged that they serve its leaf.
has_changed() {
  local expires
  [ -n "$(secret "$1")" ] && [ "$(secret "$1")" != "$2" ] || return 1
  expires=$(date -u -d "$(secret 'tls\.crt' | base64 -d | openssl x509 -noout -enddate | cut -d= -f2)" +%FT%TZ)
  [ "$(kube -n jobgate-system logs -l app.kubernetes.io/component=webhook --tail 50 | grep -c "$expires")" -ge 2 ]
}

# Counts those that are still draining too.
has_replicas() { [ "$(kube -n jobgate-system get pods -l app.kubernetes.io/component=webhook -o name | wc -l)" = "$1" ]; }

# run_job NAME CONTAINER_PATCH: runs a job over the three shop pods to its end, and prints its status
run_job() {
  local status
  jq -n --arg name "$1" --argjson change "$2" '{apiVersion: "apps.kruise.io/v1alpha1", kind: "EphemeralJob",
    metadata: {$name}, spec: {selector: {matchLabels: {app: "shop"}}, parallelism: 2, activeDeadlineSeconds: 600,
    template: {ephemeralContainers: [{$name, image: "localhost/busybox:test"} + $change]}}}' | kube create -f - >/dev/null
  kube wait "ejob/$1" --for 'jsonpath={.status.completionTime}' --timeout 120s >/dev/null
  status=$("$node" exec "$binary" status "ejob/$1" --kubeconfig "$STATE_DIR/kubeconfig") || return
  # Not through tee, which would reopen a redirected log and empty it.
  echo "$status" >&2
  echo "$status"
}

# shellcheck source=tests/node/why.sh
source tests/node/why.sh
# shellcheck source=tests/node/fleet.sh
source tests/node/fleet.sh
# shellcheck source=tests/node/chart.sh
source tests/node/chart.sh

[ -n "${JOBGATE:-}" ] || cargo build --release --locked
version=$("$binary" --version | cut -d' ' -f2)
trap 'touch "$STATE_DIR/stop"; wait; "$node" down; rm -rf "$STATE_DIR"' EXIT
"$node" up >/dev/null
# Before the install, since `why` needs no jobgate in the cluster.
[ "${1:-why}" != why ] || explain_failures
[ "${1:-}" != why ] || exit 0

import_image "$binary" "$version"
kube create -f "${JOBGATE_TEST_CRDS:-tests/cluster/crds}"/*jobsets.yaml >/dev/null
kube create namespace jobgate-system >/dev/null
kube label namespace jobgate-system pod-security.kubernetes.io/enforce=restricted >/dev/null

if [ "${1:-}" = run ]; then
  release install --set reconciler.enabled=true
  run_in_every_rank
  exit 0
fi
if [ "${1:-}" = chart ]; then
  change_the_chart
  exit 0
fi

release install
wait_for refuses
step "installed with only the image set, and refused a bad JobSet"

release upgrade --set "$fail_closed"
start_stream
release upgrade --set "$fail_closed" --set tls.selfManaged.lifetime=30s --set reconciler.enabled=true
# An old replica that is still draining would issue another long-lived leaf.
wait_for has_replicas 2
step "upgraded"
# The stored leaf is good for a month, so a short one needs a new Secret, and that brings a new CA.
old=$(secret 'ca\.crt')
kube -n jobgate-system delete secret jobgate-tls >/dev/null
wait_for has_changed 'ca\.crt' "$old"
step "rotated the CA"
wait_for has_changed 'tls\.crt' "$(secret 'tls\.crt')"
step "renewed the leaf"
# New pods make the API server connect afresh, and so verify the new certificate.
release upgrade --set "$fail_closed" --set reconciler.enabled=true
end_stream "upgraded again"

for index in 0 1 2; do kube run "shop-$index" --labels app=shop --image localhost/busybox:test -- sleep 3600 >/dev/null; done
kube wait pod -l app=shop --for condition=Ready --timeout 120s >/dev/null
expect "$(run_job markers '{"command": ["env"]}')" "3 succeeded, 0 failed"
for marker in JOBGATE_OWNER_KIND=EphemeralJob JOBGATE_OWNER_NAME=markers JOBGATE_REQUESTED_BY=admin \
  "KRUISE_EJOB_ID=$(kube get ejob markers -o 'jsonpath={.metadata.uid}')"; do
  expect "$(kube logs shop-2 -c markers)" "$marker"
done
expect "$(run_job exits '{"command": ["sh", "-c", "exit 3"]}' | grep -c 'Failed.*exit 3$')" 3
expect "$(run_job typo '{"command": ["no-such-command"]}')" "FirstBatchFailed"
# The kubelet takes its time to report a failed pull, so the deadline is brought forward only once it has.
(
  wait_for kube wait ejob/pull --for condition=ContainersWaiting --timeout 5s
  kube patch ejob/pull --type merge --patch '{"spec": {"activeDeadlineSeconds": 1}}'
) >/dev/null 2>&1 &
missing=$(run_job pull '{"image": "localhost/missing:1"}')
expect "$missing" "DeadlineExceeded"
expect "$missing" "ContainersWaiting (ImagePullBackOff)"
run_in_every_rank

"$node" exec helm --kubeconfig "$STATE_DIR/kubeconfig" uninstall jobgate --namespace jobgate-system >/dev/null
wait_for has_replicas 0
kube -n jobgate-system delete secret jobgate-tls >/dev/null
change_the_chart
step "passed"
