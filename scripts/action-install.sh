#!/usr/bin/env bash
# The first step of action.yml: downloads the binary if the action is used at a release's tag, and otherwise builds it.
set -euo pipefail

dir=$(mktemp -d "$RUNNER_TEMP/jobgate.XXXXXX")
if [[ $ACTION_REF =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]]; then
  case $RUNNER_OS-$RUNNER_ARCH in
    Linux-X64) platform=linux-amd64 ;;
    Linux-ARM64) platform=linux-arm64 ;;
    macOS-X64) platform=darwin-amd64 ;;
    macOS-ARM64) platform=darwin-arm64 ;;
    *) echo "No jobgate is released for $RUNNER_OS on $RUNNER_ARCH. Name one in the input \"binary\"." >&2; exit 2 ;;
  esac
  archive=jobgate-$ACTION_REF-$platform.tar.gz
  cd "$dir"
  gh release download "$ACTION_REF" --repo "$ACTION_REPOSITORY" --pattern "$archive" --pattern SHA256SUMS
  grep -F "$archive" SHA256SUMS | shasum --algorithm 256 --check
  tar -xzf "$archive"
  echo "binary=$dir/jobgate" >>"$GITHUB_OUTPUT"
else
  # From here, the checked repository's own Cargo settings and toolchain file do not apply.
  cd "$GITHUB_ACTION_PATH"
  cargo install --locked --path . --root "$dir"
  echo "binary=$dir/bin/jobgate" >>"$GITHUB_OUTPUT"
fi
