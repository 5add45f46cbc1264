#!/usr/bin/env bash
# The second step of action.yml: turns its inputs, which arrive as INPUT_*, into the arguments of `jobgate check`.
set -euo pipefail

args=()

# add PREFIX TEXT: one argument for each line that is not empty
add() {
  local line
  while read -r line; do
    [ -z "$line" ] || args+=("$1$line")
  done <<<"$2"
}

# switch NAME VALUE
switch() {
  case $2 in
    true) args+=("--$1") ;;
    false | "") ;;
    *) echo "The input \"$1\" must be true or false." >&2; exit 2 ;;
  esac
}

add --exclude= "${INPUT_EXCLUDE:-}"
add --facts= "${INPUT_FACTS:-}"
add --config= "${INPUT_CONFIG:-}"
add --kube-version= "${INPUT_KUBE_VERSION:-}"
switch batch-jobs "${INPUT_BATCH_JOBS:-}"
switch strict "${INPUT_STRICT:-}"
args+=(--)
add "" "${INPUT_PATHS:-}"
# With no path, jobgate would read the empty standard input, and pass.
if [ "${args[${#args[@]} - 1]}" = -- ]; then
  echo 'The input "paths" names nothing to check.' >&2
  exit 2
fi

if [ -n "${INPUT_SARIF_FILE:-}" ]; then
  mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
  # The run below has the same findings, and its exit code is the step's.
  "$INPUT_BINARY" check --output sarif "${args[@]}" >"$INPUT_SARIF_FILE" || true
fi
exec "$INPUT_BINARY" check --output github "${args[@]}"
