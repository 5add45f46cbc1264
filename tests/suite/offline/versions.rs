//! Rules that move between Kubernetes releases.

use serde_json::json;

use crate::rig::answer::{Offline, assert_says};
use crate::rig::objects::{POD, jobset_of};

#[test]
fn a_rule_that_was_relaxed_denies_only_on_the_releases_that_have_it() {
    let jobset = jobset_of(json!({"dnsConfig": {"searches": ["_sip.example"]}}));
    let field = format!("{POD}.dnsConfig.searches[0]");
    Offline::on("1.32").create(&jobset).denied("pod/dns", &field);
    Offline::on("1.33").create(&jobset).silent();
    assert_says(Offline::default().create(&jobset).warned("pod/dns", &field), &["before Kubernetes 1.33"]);
}

#[test]
fn a_field_that_old_releases_drop_is_judged_only_where_it_is_kept() {
    let jobset = jobset_of(json!({"resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}));
    let field = format!("{POD}.resources.requests[cpu]");
    Offline::on("1.33").create(&jobset).silent();
    Offline::on("1.34").create(&jobset).denied("resources/limits", &field);
    Offline::default().create(&jobset).warned("resources/limits", &field);
}

#[test]
fn an_unknown_value_is_a_warning_on_a_newer_cluster_unless_it_is_a_slip_of_case() {
    let (field, with_policy) = (format!("{POD}.dnsPolicy"), |policy: &str| jobset_of(json!({"dnsPolicy": policy})));
    Offline::on("1.34").create(&with_policy("NodeLocal")).denied("pod/dns", &field);
    Offline::on("1.40").create(&with_policy("NodeLocal")).warned("pod/dns", &field);
    Offline::on("1.40").create(&with_policy("default")).denied("pod/dns", &field);
}
