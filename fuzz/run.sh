#!/usr/bin/env bash
# Fuzzes review bytes and quantities side by side. Needs cargo-fuzz and jq; with no sanitizer it runs on stable Rust.
#
#   run.sh [SECONDS]
set -euo pipefail
cd "$(dirname "$0")/.."

mkdir -p fuzz/corpus/{review,quantity}
cp tests/fixtures/reviews/{pod,ephemeraljob}-*.json tests/fixtures/reviews/jobset-create-*.json fuzz/corpus/review/
jq -c '{apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview", request: {uid: "1", operation, object, oldObject,
  kind: {group: (.object.apiVersion | split("/")[0]), version: (.object.apiVersion | split("/")[1]), kind: .object.kind}}}' \
  tests/fixtures/cases/*.jsonl | split --lines 1 - fuzz/corpus/review/case-

flags=(--sanitizer none --debug-assertions --codegen-units 16)
cargo fuzz build "${flags[@]}"
cargo fuzz run "${flags[@]}" quantity -- -max_total_time="${1:-600}" -max_len=128 &
cargo fuzz run "${flags[@]}" review -- -max_total_time="${1:-600}" -timeout=5
wait $!
