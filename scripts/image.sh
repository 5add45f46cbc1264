#!/usr/bin/env bash
# Packs a Linux binary as the image that the Dockerfile describes, with no container engine and no base image.
# Docker, Podman, kind and containerd all load the archive.
#
#   image.sh BINARY NAME:TAG ARCHIVE
set -euo pipefail

fail() {
  echo "image.sh: $1" >&2
  exit 2
}

[ $# = 3 ] || fail "give a binary, a name with a tag, and the archive to write"
binary=$1 name=$2 archive=$3
[[ $name =~ ^[a-z0-9][a-z0-9._:/-]*:[A-Za-z0-9_][A-Za-z0-9._-]*$ ]] || fail "$name is not a name with a tag, such as jobgate:dev"
case $(uname -sm) in
"Linux x86_64") architecture=amd64 ;;
"Linux aarch64") architecture=arm64 ;;
*) fail "this needs Linux on amd64 or arm64, because the image takes this machine's C libraries; use docker build" ;;
esac

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$(dirname "$0")/rootfs.sh" "$binary" "$work/root"
# The image's user owns none of the files, so the caller's umask must not hide them.
tar -C "$work/root" --owner 0 --group 0 --numeric-owner --mode a+rX -cf "$work/layer.tar" .
layer=$(sha256sum <"$work/layer.tar")

cat >"$work/config.json" <<JSON
{"architecture": "$architecture", "os": "linux",
 "config": {"User": "65532:65532", "Entrypoint": ["/jobgate"], "Cmd": ["--help"]},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:${layer%% *}"]}}
JSON
echo "[{\"Config\": \"config.json\", \"RepoTags\": [\"$name\"], \"Layers\": [\"layer.tar\"]}]" >"$work/manifest.json"
tar -C "$work" -cf "$archive" manifest.json config.json layer.tar
