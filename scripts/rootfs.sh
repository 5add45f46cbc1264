#!/usr/bin/env bash
# Lays out an image's whole file system: the binary, and the shared libraries that it loads.
#
#   rootfs.sh BINARY DIR
set -euo pipefail

install -D --strip "$1" "$2/jobgate"
for library in $(ldd "$1" | grep -o '/[^ ]*'); do
  install -D "$library" "$2$library"
done
