#!/usr/bin/env bash
# Completes a release's files. DIR holds the archives jobgate-TAG-OS-ARCH.tar.gz, and gains the chart, a krew manifest
# and SHA256SUMS.
#
#   release.sh DIR TAG REPOSITORY_URL IMAGE
set -euo pipefail

chart=$(realpath "$(dirname "$0")/../charts/jobgate")
cd "$1"
tag=$2 repository=$3 image=$4

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r "$chart" "$copy/jobgate"
sed -i -e '/^# No image is published/d' -e "s|^  repository: jobgate$|  repository: $image|" "$copy/jobgate/values.yaml"
helm package "$copy/jobgate" --version "${tag#v}" --app-version "${tag#v}"

cat >jobgate.yaml <<YAML
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: jobgate
spec:
  version: $tag
  homepage: $repository
  shortDescription: Check batch jobs, and say why one is stuck
  description: |
    Checks JobSets, Jobs and EphemeralJobs before they are applied, says why
    one is stuck, and runs a command in many pods at once.
  platforms:
YAML
for archive in jobgate-"$tag"-*.tar.gz; do
  platform=$(basename "${archive#jobgate-"$tag"-}" .tar.gz)
  sum=$(sha256sum "$archive")
  cat >>jobgate.yaml <<YAML
    - selector:
        matchLabels: {os: ${platform%-*}, arch: ${platform#*-}}
      uri: $repository/releases/download/$tag/$archive
      sha256: "${sum%% *}"
      bin: jobgate
YAML
done

sha256sum -- *.tar.gz *.tgz jobgate.yaml >SHA256SUMS
