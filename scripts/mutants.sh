#!/usr/bin/env bash
# Runs cargo-mutants on a seeded sample of its mutants. The results go to target/mutants.out.
#
#   mutants.sh SEED COUNT [FLAG...]
set -euo pipefail
cd "$(dirname "$0")/.."

seed=${1:?give a seed} count=${2:?give the number of mutants}
if ! cargo mutants --version >/dev/null 2>&1; then
  echo "mutants.sh: install cargo-mutants first: cargo install --locked cargo-mutants" >&2
  exit 2
fi

# cargo-mutants can shuffle, but not from a seed.
mapfile -t sample < <(cargo mutants --list | LC_ALL=C sort --random-sort --random-source <(yes "$seed") | sed -n "1,${count}p")
patterns=()
for name in "${sample[@]}"; do
  # shellcheck disable=SC2001 # The replacement needs the match.
  patterns+=(--re "^$(sed 's/[][\\.*+?(){}|^$]/\\&/g' <<<"$name")$")
done
mkdir -p target
exec cargo mutants --output target "${patterns[@]}" "${@:3}"
