#!/usr/bin/env bash
# Fuzzes each target in turn with libFuzzer, on stable Rust. Needs a C++ compiler and jq.
#
#   run.sh [SECONDS [TARGET...]]
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=${1:-600}
targets=("${@:2}")
[ ${#targets[@]} -gt 0 ] || targets=(review quantity manifest dump snapshot config edits selector)
fixtures=tests/fixtures

# Writes a target's first inputs into the folder $2.
seed() {
  case $1 in
  review)
    cp $fixtures/reviews/{pod,ephemeraljob}-*.json $fixtures/reviews/jobset-create-*.json "$2"
    jq -c '{apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", request: {uid: "1", operation, object, oldObject,
      kind: {group: (.object.apiVersion | split("/")[0]), version: (.object.apiVersion | split("/")[1]), kind: .object.kind}}}' \
      $fixtures/cases/*.jsonl | split --lines 1 - "$2/case-"
    ;;
  manifest)
    cp examples/{jobset,ephemeraljob}.yaml examples/stuck/* $fixtures/rich/* "$2"
    sed -s '$a---' examples/refused/* >"$2/refused"
    jq -c .object $fixtures/cases/*.jsonl | split --lines 1 - "$2/case-"
    jq -c '{apiVersion: "batch/v1", kind: "Job", metadata: .object.metadata, spec: .object.spec.replicatedJobs[0].template.spec}' \
      $fixtures/stuck/cases.jsonl | split --lines 1 - "$2/job-"
    jq -c .object $fixtures/stuck/kinds/cases.jsonl | split --lines 1 - "$2/kind-"
    ;;
  dump)
    jq -c --slurpfile fleet $fixtures/stuck/fleet.json '.items += $fleet[0].items' $fixtures/stuck/{,*/}dumps/*.json |
      split --lines 1 - "$2/dump-"
    cp $fixtures/verdicts/*.json "$2"
    jq -c --slurpfile pods $fixtures/released/pods.json '{apiVersion: "v1", kind: "List", items: ([.] + $pods[0].items)}' \
      $fixtures/released/{finished,mid-run}.json | split --lines 1 - "$2/ephemeral-"
    ;;
  snapshot)
    jq -c --slurpfile fleet $fixtures/stuck/fleet.json '{apiVersion: "v1", kind: "List", items: ([.object, {
      apiVersion: "jobgate.dev/v1", kind: "Snapshot", kubernetes: "1.34", read: (["Node"] + [.given[].kind] | map(ascii_downcase + "s") |
      map(., sub("ss$"; "ses")) | map(., . + (".kueue.x-k8s.io", ".resource.k8s.io", ".storage.k8s.io", ".trainer.kubeflow.org"),
      sub("ys$"; "ies.kueue.x-k8s.io")) | unique)}] + .given + $fleet[0].items)}' \
      $fixtures/stuck/{,*/}cases.jsonl | split --lines 1 - "$2/case-"
    sed -s '$a---' examples/stuck/*.yaml tests/cluster/demo-{fleet,pods}.yaml >"$2/demo"
    ;;
  config)
    cp examples/config.yaml "$2/example"
    cp $fixtures/released/{config,values}.yaml "$2"
    cp charts/jobgate/values.yaml "$2/chart"
    { echo config: && sed 's/^/  /' examples/config.yaml; } >"$2/example-as-values"
    ;;
  edits)
    cp examples/stuck/* examples/refused/* $fixtures/rich/{training,pipeline}.yaml "$2"
    sed 's/$/\r/' examples/stuck/too-many-pods.yaml >"$2/crlf"
    jq -c .object $fixtures/stuck/{,kinds/}cases.jsonl | split --lines 1 - "$2/case-"
    ;;
  selector)
    jq -r '.. | .cel?.expression? // empty' $fixtures/stuck/devices/cases.jsonl | sort -u | split --lines 1 - "$2/case-"
    grep -oP '^ +\("\K.*(?=", (true|false)\),$)' src/scheduling/devices/selector.rs | sed s/gpu.io/gpu.nvidia.com/g |
      split --lines 1 - "$2/test-"
    ;;
  esac
}

# Naming the target keeps these flags off build scripts.
host=$(rustc --print host-tuple)
flags="--cfg fuzzing -Cpasses=sancov-module"
for option in level=3 inline-8bit-counters pc-table trace-compares; do
  flags+=" -Cllvm-args=-sanitizer-coverage-$option"
done
[ -f fuzz/Cargo.lock ] || cp Cargo.lock fuzz/
RUSTFLAGS=$flags "${CARGO:-cargo}" build --manifest-path fuzz/Cargo.toml --target "$host"

for target in "${targets[@]}"; do
  mkdir -p "fuzz/corpus/$target" fuzz/artifacts
  seed "$target" "fuzz/corpus/$target"
  RAYON_NUM_THREADS=1 "fuzz/target/$host/debug/$target" "fuzz/corpus/$target" -max_total_time="$seconds" -timeout=10 \
    -rss_limit_mb=1024 -print_final_stats=1 -artifact_prefix="fuzz/artifacts/$target-"
done
