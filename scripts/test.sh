#!/usr/bin/env bash
# Runs every test. Without the cluster tools it runs the rest and says so, except in CI, where it fails.
set -euo pipefail
cd "$(dirname "$0")/.."

# The cluster tests often wait, so even a small machine runs several at once.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-$(($(getconf _NPROCESSORS_ONLN) + 3))}
# Their control planes then use least CPU on one thread each, and their data is thrown away.
export GOMAXPROCS=${GOMAXPROCS:-1} ETCD_FLAGS=${ETCD_FLAGS:---unsafe-no-fsync}

if scripts/tools.sh >/dev/null; then
  exec cargo test --locked
fi
[ -z "${CI:-}" ] || exit 1
cargo test --locked -- --skip cluster::
cat <<'TEXT'

NOT RUN: the tests with cluster:: in their name, which use a real API server.
They need Linux, and etcd, kube-apiserver, kube-controller-manager, kube-scheduler, kubectl and helm on PATH or in KUBEBUILDER_ASSETS.
With micromamba or conda installed, this command fetches those by itself.
TEXT
