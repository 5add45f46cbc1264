# shellcheck shell=bash
# The chart through three changes that a cluster's owner makes. Part of run.sh, whose functions it uses.

rolled_out() { kube -n jobgate-system rollout status deployment/jobgate --timeout 120s >/dev/null; }
refuses() { [[ $(kube apply --dry-run=server -f examples/refused/jobset.yaml 2>&1) == *"[job/completion-mode]"* ]]; }
listeners() { "${node:?}" exec ss -Hltn "sport = :$1" | awk '{ print $4 }'; }

# The ids of the rules that refuse one JobSet, without the wording.
broken_rules() { kube apply --dry-run=server -f examples/refused/jobset.yaml 2>&1 | grep -o '\[[a-z-]*/[a-z-]*\]' | sort || true; }

# The released chart, with RELEASED as its binary if that is set, and otherwise today's.
upgrade_from_the_release() {
  local before
  import_image "${RELEASED:-${binary:?}}" released
  CHART=tests/fixtures/released/chart.tgz release install --set image.tag=released
  wait_for refuses
  before=$(broken_rules)
  start_stream
  release upgrade --reuse-values --set "${fail_closed:?}" --set-string "image.tag=${version:?}"
  wait_for has_replicas 2
  end_stream "upgraded from the released chart with its values"
  [ "$(broken_rules)" = "$before" ] || fail "the rules broken were $before, and are now $(broken_rules)"
}

change_the_ports() {
  start_stream
  release upgrade --reuse-values --set ports.webhook=9443,ports.admin=9081
  wait_for has_replicas 2
  end_stream "moved to other ports"
}

# One node has room for one replica, so each rollout here has a gap, and one that surged would never end.
move_to_the_hosts_network() {
  kube label --overwrite namespace jobgate-system pod-security.kubernetes.io/enforce=privileged >/dev/null
  release upgrade --reuse-values --set hostNetwork=true,replicas=1
  rolled_out
  wait_for has_replicas 1
  wait_for refuses
  [ "$(listeners 9443)" = 0.0.0.0:9443 ] || fail "the webhook listens on $(listeners 9443)"
  [ "$(listeners 9081)" = 127.0.0.1:9081 ] || fail "the admin port listens on $(listeners 9081)"
  step "served on the host's network, with the admin port on loopback"

  release upgrade --reuse-values --set hostMetrics=true
  rolled_out
  wait_for refuses
  [ "$(listeners 9081)" = 10.88.0.1:9081 ] || fail "the admin port listens on $(listeners 9081)"
  expect "$("$node" exec curl --silent --noproxy '*' http://10.88.0.1:9081/metrics)" jobgate_requests_total
  step "rolled over the same host ports, and served metrics on the node's address alone"
}

change_the_chart() {
  upgrade_from_the_release
  change_the_ports
  move_to_the_hosts_network
}
