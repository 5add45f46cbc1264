# shellcheck shell=bash
# `jobgate why` on failures that the kubelet really has. Part of run.sh, whose functions it uses.
# The jobs are batch Jobs, since the JobSet controller does not run here.

# start_job NAME CONTAINER_PATCH [RESTART_POLICY]: under Never, the first failure fails the Job
start_job() {
  jq -n --arg name "$1" --argjson change "$2" --arg restartPolicy "${3:-Never}" '{apiVersion: "batch/v1", kind: "Job",
    metadata: {$name}, spec: {backoffLimit: (if $restartPolicy == "Never" then 0 else 100 end),
    template: {spec: {$restartPolicy, terminationGracePeriodSeconds: 0,
    containers: [{name: "main", image: "localhost/busybox:test", command: ["sleep", "3600"]} + $change]}}}}' |
    kube -n why create -f - >/dev/null
}

why() { "${node:?}" exec "${binary:?}" why -n why --kubeconfig "$STATE_DIR/kubeconfig" "$@"; }

# kubelet_says NAME PATTERN: whether the state of the job's container matches
kubelet_says() {
  [[ $(kube -n why get pods -l "job-name=$1" -o 'jsonpath={.items[*].status.containerStatuses[0].state}') =~ $2 ]]
}

# expect_why NAME EXIT_CODE STATE CONDITION: CONDITION is jq, on the report.
# It asks again for a while, since a job is stuck only once its patience has run out.
expect_why() {
  local answer code deadline=$((SECONDS + 120))
  while true; do
    code=0
    answer=$(why "job/$1" -o json) || code=$?
    [ -n "$answer" ] || fail "why job/$1 printed nothing, and exited with $code"
    if [ "$code" = "$2" ] && jq -e --arg object "Job/$1" --arg state "$3" \
      ".reports | length == 1 and (.[0] | .object == \$object and .state == \$state and ($4))" <<<"$answer" >/dev/null; then
      break
    fi
    ((SECONDS < deadline)) || fail "expected exit $2, $3 and $4, but got exit $code and: $answer"
    sleep 2
  done
  why "job/$1" || true
}

explain_failures() {
  local container='spec.template.spec.containers[0]'
  local crash='{"command": ["sh", "-c", "echo loading; echo shard 7 is corrupt; exit 42"]}'
  local crashed=".causes[0] | .cause == \"crash\" and .field == \"$container\"
    and (.message | contains(\"exited with 42\") and contains(\"node1\")) and .log[-1] == \"shard 7 is corrupt\""
  local runs='.causes == [] and .pods.wanted == 1 and .pods.running == 1'

  kube create namespace why >/dev/null
  wait_for kube -n why get configmap/kube-root-ca.crt serviceaccount/default >/dev/null
  start_job healthy '{}'
  start_job pull '{"image": "localhost/missing:1"}'
  start_job crash "$crash"
  start_job crash-loop "$crash" OnFailure
  start_job config '{"envFrom": [{"configMapRef": {"name": "settings"}}]}'
  # It fills one buffer of 128 MiB, and so succeeds where the limit is not enforced.
  start_job memory '{"command": ["dd", "if=/dev/zero", "of=/dev/null", "bs=128M", "count=1"], "resources": {"limits": {"memory": "32Mi"}}}'

  wait_for kubelet_says healthy running
  expect_why healthy 0 Running "$runs"

  wait_for kubelet_says pull 'ErrImagePull|ImagePullBackOff'
  expect_why pull 1 Stuck ".causes[0] | .cause == \"image\" and .field == \"$container.image\""

  wait_for kubelet_says crash '"exitCode":42'
  expect_why crash 1 Failed "$crashed"
  wait_for kubelet_says crash-loop CrashLoopBackOff
  expect_why crash-loop 1 Stuck "$crashed"

  wait_for kubelet_says memory 'OOMKilled|Completed'
  if kubelet_says memory OOMKilled; then
    expect_why memory 1 Failed ".causes[0] | .cause == \"crash\" and .field == \"$container.resources.limits.memory\""
  else
    step "SKIPPED the OOM kill: this node does not enforce memory limits"
    expect_why memory 0 Succeeded '.causes == []'
  fi

  wait_for kubelet_says config CreateContainerConfigError
  expect_why config 1 Stuck ".causes[0] | .cause == \"reference\" and (.field // \"\" | startswith(\"$container\"))
    and (.fix | contains(\"create\")) and any(.evidence[]; .message | contains(\"settings\"))"
  kube -n why create configmap settings --from-literal MODE=test >/dev/null
  wait_for kubelet_says config running
  expect_why config 0 Running "$runs"

  kube -n why delete jobs --all >/dev/null
  step "explained a pull error, two crashes and a missing ConfigMap, whose fix made the job run"
}
