# shellcheck shell=bash
# `jobgate run` and `jobgate logs` on real containers. Part of run.sh, whose functions it uses.
# The JobSet controller does not run here, so the pods are made by hand, with its labels.

gate() { "${node:?}" exec "${binary:?}" "$1" --kubeconfig "$STATE_DIR/kubeconfig" "${@:2}"; }

start_ranks() {
  local uid rank
  uid=$(kube create -f examples/jobset.yaml -o 'jsonpath={.metadata.uid}' 2>/dev/null)
  for rank in 0 1 2; do
    jq -n --arg uid "$uid" --arg rank "$rank" '{apiVersion: "v1", kind: "Pod", metadata: {name: "train-worker-0-\($rank)",
      labels: {"jobset.sigs.k8s.io/jobset-name": "train", "jobset.sigs.k8s.io/jobset-uid": $uid, "jobset.sigs.k8s.io/restart-attempt": "0"},
      annotations: {"batch.kubernetes.io/job-completion-index": $rank}},
      spec: {containers: [{name: "main", image: "localhost/busybox:test", command: ["sleep", "3600"]}]}}' | kube create -f - >/dev/null
  done
  kube wait pod -l jobset.sigs.k8s.io/jobset-name=train --for condition=Ready --timeout 120s >/dev/null
}

run_in_every_rank() {
  local round output code=0
  # shellcheck disable=SC2016 # The container expands these.
  local probe='if [ "$JOB_COMPLETION_INDEX" = 2 ]; then echo "$JOBSET_NAME: read"; exit "$0"; fi; echo "$JOBSET_NAME: all_reduce"'
  start_ranks
  for round in first second; do
    output=$(gate run jobset/train --image localhost/busybox:test -- sh -c "$probe" 0) || fail "the $round run exited with $?"
    echo "$output"
    [[ $output == "2 pods, exit 0 (train-worker-0-0, -1"*"train: all_reduce"*"1 pod, exit 0 (train-worker-0-2"*"train: read" ]] ||
      fail "the $round run has other groups"
  done

  output=$(gate run jobset/train --image localhost/busybox:test -o json -- sh -c "$probe" 3) || code=$?
  [ "$code" = 1 ] || fail "a run in which one pod fails exited with $code"
  expect "$(jq -c '[.groups[] | [(.pods | length), .exitCode]]' <<<"$output")" "[[2,0],[1,3]]"
  expect "$(gate logs "ejob/$(jq -r .name <<<"$output")" || true)" "1 pod, exit 3"
  step "ran a probe in every rank three times, and the odd one stood out"
}
