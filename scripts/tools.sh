#!/usr/bin/env bash
# Prints a PATH on which the control plane's programs, kubectl, helm and each TOOL are found, or fails and says how to get them.
#
#   tools.sh [TOOL...]
#
# It looks in KUBEBUILDER_ASSETS and on PATH, and otherwise installs them from conda-forge into .tools/.
# KUBE_VERSION asks for one Kubernetes release, such as 1.32, and always uses .tools/.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
version=${KUBE_VERSION:-1.34}
prefix=$root/.tools/$version
needed=(etcd kube-apiserver kube-controller-manager kube-scheduler kubectl helm "$@")
packages=(etcd "kubernetes-server=$version" "kubernetes-client=$version" kubernetes-helm)
case " $* " in *" kubelet "*) packages+=("kubernetes-node=$version") ;; esac
case " $* " in *" shellcheck "*) packages+=(shellcheck) ;; esac
case " $* " in *" actionlint "*) packages+=(actionlint) ;; esac

has_all() {
  local tool
  for tool in "${needed[@]}"; do PATH=$1 command -v "$tool" >/dev/null || return 1; done
}

if [ "$(uname -s)" != Linux ]; then
  echo "The cluster tests need Linux." >&2
  exit 1
fi
found=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH
if [ -z "${KUBE_VERSION:-}" ] && has_all "$found"; then
  echo "$found"
  exit
fi
if ! has_all "$prefix/bin"; then
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "The cluster tests need ${needed[*]}: put them on PATH or in KUBEBUILDER_ASSETS, or install micromamba or conda." >&2
    exit 1
  fi
  echo "Installing ${packages[*]} into $prefix" >&2
  rm -rf "$prefix"
  "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" >&2
fi
echo "$prefix/bin:$PATH"
