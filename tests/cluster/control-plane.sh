#!/usr/bin/env bash
# etcd + kube-apiserver on loopback, for tests.
#
#   control-plane.sh up | restart | down
#
# STATE_DIR        keys, logs, etcd data and the kubeconfig        (required)
# BIN_DIR          holds kube-apiserver                            (required for up)
# ETCD             etcd binary                                     (default BIN_DIR/etcd)
# BASE_PORT        API server; +1 is etcd, +2 is etcd's peer port  (default 22000)
# APISERVER_FLAGS  extra kube-apiserver flags, split on spaces
# ETCD_FLAGS       extra etcd flags, split on spaces
# EXTRA_SANS       more names for the API server's certificate, such as IP:10.96.0.1
#
# `up` also writes STATE_DIR/pki/{ca.crt,ca.key}, and tls.{crt,key} for localhost.
# `restart` kills the API server and starts it again, without waiting for it.
# `down` stops the two processes and deletes the etcd data; logs and keys stay.
set -euo pipefail

state=$(realpath -m "${STATE_DIR:?set STATE_DIR}")
port=${BASE_PORT:-22000}
pki=$state/pki

# issue NAME SUBJECT EXTENDED_KEY_USAGE SUBJECT_ALT_NAMES
issue() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 \
    -CA "$pki/ca.crt" -CAkey "$pki/ca.key" -subj "$2" \
    -addext basicConstraints=critical,CA:FALSE -addext "extendedKeyUsage=$3" \
    -addext "subjectAltName=$4" -keyout "$pki/$1.key" -out "$pki/$1.crt" 2>/dev/null
}

# A PID file holds "PID START_TIME", so that a recycled PID is never signalled.
start_time() { awk '{ sub(/.*\) /, ""); if ($1 != "Z") print $20 }' "/proc/$1/stat" 2>/dev/null; }

alive() {
  local pid started
  [ -f "$state/$1.pid" ] && read -r pid started <"$state/$1.pid" &&
    [ -n "$started" ] && [ "$(start_time "$pid")" = "$started" ]
}

spawn() {
  local name=$1
  shift
  setsid "$@" >"$state/$name.log" 2>&1 </dev/null &
  echo "$! $(start_time $!)" >"$state/$name.pid"
}

stop() {
  if alive "$1"; then
    local pid
    read -r pid _ <"$state/$1.pid"
    kill -KILL "$pid" # the data is thrown away, so there is nothing to flush
    while alive "$1"; do sleep 0.05; done
  fi
  rm -f "$state/$1.pid"
}

up() {
  local bin=${BIN_DIR:?set BIN_DIR}
  if alive etcd || alive apiserver; then
    echo "already running in $state" >&2
    exit 1
  fi
  mkdir -p "$pki"
  chmod 700 "$pki"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 30 \
    -subj /CN=test-ca -keyout "$pki/ca.key" -out "$pki/ca.crt" 2>/dev/null
  issue tls /CN=localhost serverAuth "DNS:localhost,IP:127.0.0.1${EXTRA_SANS:+,$EXTRA_SANS}"
  issue admin /O=system:masters/CN=admin clientAuth DNS:admin
  openssl ecparam -name prime256v1 -genkey -noout -out "$pki/sa.key"

  cat >"$state/kubeconfig" <<YAML
apiVersion: v1
kind: Config
current-context: test
clusters: [{name: test, cluster: {server: "https://127.0.0.1:$port", certificate-authority: "$pki/ca.crt"}}]
users: [{name: admin, user: {client-certificate: "$pki/admin.crt", client-key: "$pki/admin.key"}}]
contexts: [{name: test, context: {cluster: test, user: admin}}]
YAML

  local client=http://127.0.0.1:$((port + 1)) peer=http://127.0.0.1:$((port + 2))
  # shellcheck disable=SC2086
  spawn etcd "${ETCD:-$bin/etcd}" --data-dir "$state/etcd" \
    --listen-client-urls "$client" --advertise-client-urls "$client" \
    --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" \
    --initial-cluster "default=$peer" ${ETCD_FLAGS:-}
  # shellcheck disable=SC2086
  spawn apiserver "$bin/kube-apiserver" --etcd-servers "$client" \
    --bind-address 127.0.0.1 --secure-port "$port" \
    --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
    --tls-cert-file "$pki/tls.crt" --tls-private-key-file "$pki/tls.key" \
    --client-ca-file "$pki/ca.crt" --authorization-mode RBAC \
    --service-account-issuer "https://127.0.0.1:$port" \
    --service-account-key-file "$pki/sa.key" --service-account-signing-key-file "$pki/sa.key" \
    --service-cluster-ip-range 10.96.0.0/24 ${APISERVER_FLAGS:-}

  # curl, because kubectl would take a core from the server that it waits for.
  local ask=(curl --silent --fail --output /dev/null --noproxy '*' --max-time 5
    --cacert "$pki/ca.crt" --cert "$pki/admin.crt" --key "$pki/admin.key")
  local account=(--header 'Content-Type: application/json' --data '{"metadata": {"name": "default"}}')
  local server=https://127.0.0.1:$port deadline=$((SECONDS + 90))
  # No controller manager runs here, so nothing else makes the default service account.
  until "${ask[@]}" "$server/readyz" && "${ask[@]}" "${account[@]}" "$server/api/v1/namespaces/default/serviceaccounts"; do
    if ! alive etcd || ! alive apiserver || ((SECONDS > deadline)); then
      tail -n 5 "$state/etcd.log" "$state/apiserver.log" >&2
      down
      exit 1
    fi
    sleep 0.4
  done
  echo "$state/kubeconfig"
}

restart() {
  local pid command
  read -r pid _ <"$state/apiserver.pid"
  mapfile -d '' command <"/proc/$pid/cmdline"
  stop apiserver
  spawn apiserver "${command[@]}"
}

down() {
  stop apiserver
  stop etcd
  rm -rf "$state/etcd" "$state/cache"
}

case ${1:-} in
  up) up ;;
  restart) restart ;;
  down) down ;;
  *) echo "usage: $0 up|restart|down" >&2; exit 2 ;;
esac
