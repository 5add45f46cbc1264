use serde_json::json;

use crate::api::helpers::{has_a_helpers_name, mesh_of_namespace};
use crate::api::intended_kind::intended_kind;
use crate::api::kinds::{self, Kind};
use crate::api::providers::{LabelScope, is_counted_by_another_scheduler};
use crate::api::{AccessModes, Amounts, Owner, Quantity, StoredTerms, jobset, kueue};
use crate::document::tests::read;

#[test]
fn a_kind_is_tried_in_its_newest_version_first() {
    let versions = |kind: Kind| kind.in_each_version().map(Kind::api_version).collect::<Vec<_>>();
    assert_eq!(versions(kinds::POD), ["v1"]);
    let queue = kueue::cluster_wide("ClusterQueue", "clusterqueues").or_short("cq");
    assert_eq!(versions(queue), ["kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"]);
    assert_eq!((queue.is_namespaced, queue.short_name), (false, Some("cq")));
}

#[test]
fn a_misspelt_kind_is_recognised_unless_it_may_be_anothers() {
    let (jobset, ejob) = (Some(kinds::JOBSET), Some(kinds::EPHEMERAL_JOB));
    for (api_version, kind, expected) in [
        ("batch/v1", "jobset", jobset),
        ("batch.k8s.io/v1", "JobSet", jobset),
        ("example.com/v1", "JobSet", None),
        ("batch/v1", "Job", None),
        ("jobset.x-k8s.io/v1alpha2", "Anything", jobset),
        ("jobset.x-k8s.io/v1alpha2", "Configuration", None),
        ("apps.kruise.io/v1alpha1", "EphemralJob", ejob),
        ("apps.kruise.io/v1alpha1", "", ejob),
        ("apps.kruise.io/v1alpha1", "Éphémère", ejob),
        ("apps.kruise.io/v1alpha1", "EphemeralContainer", ejob),
        ("apps.kruise.io/v1alpha1", "CloneSet", None),
    ] {
        assert_eq!(intended_kind(api_version, kind), expected, "{api_version} {kind}");
    }
}

#[test]
fn the_owner_is_the_reference_that_controls() {
    let owners = json!([{"kind": "Other"}, {"kind": "Job", "name": "a", "uid": "u", "controller": true}]);
    let owner = read(&json!({"ownerReferences": owners}), Owner::read).unwrap();
    assert_eq!([owner.kind(), &owner.title, &owner.uid], ["Job", "Job/a", "u"]);
}

#[test]
fn a_helper_is_known_by_a_part_of_its_name() {
    assert_eq!(["istio-proxy", "trainer"].map(has_a_helpers_name), [true, false]);
}

#[test]
fn a_namespaces_first_switch_decides_on_its_mesh() {
    for (metadata, expected) in [
        (json!({"labels": {"istio.io/rev": "a"}}), Some("Istio")),
        (json!({"labels": {"istio.io/rev": "a", "istio-injection": "disabled"}}), None),
        (json!({"annotations": {"linkerd.io/inject": "enabled"}}), Some("Linkerd")),
        (json!({"labels": {"linkerd.io/inject": "enabled"}}), None),
    ] {
        assert_eq!(read(&metadata, mesh_of_namespace), expected, "{metadata}");
    }
}

#[test]
fn jobsets_controller_always_writes_only_some_of_its_labels() {
    let keys = [jobset::label::NAME, "jobset.sigs.k8s.io/job-key", jobset::label::COORDINATOR, "job-key"];
    assert_eq!(keys.map(jobset::label::is_generated), [true, true, false, false]);
}

#[test]
fn each_of_jobsets_schema_defaults_is_one_value() {
    let defaults = json!({
        "replicas": 1, "groupName": "default", "restartStrategy": "Recreate", "whenDeleted": "Delete", "protocol": "TCP",
    });
    let others = json!({
        "replicas": 2, "groupName": "a", "restartStrategy": "BlockingRecreate", "whenDeleted": "Retain",
        "protocol": "UDP", "name": "default",
    });
    assert!(read(&defaults, |object| object.fields().all(jobset::is_schema_default)));
    assert!(!read(&others, |object| object.fields().any(jobset::is_schema_default)));
}

#[test]
fn a_queue_is_stopped_by_either_hold() {
    let is_stopped = |policy| read(&json!({"stopPolicy": policy}), kueue::is_stopped);
    assert_eq!(["Hold", "HoldAndDrain", "None"].map(is_stopped), [true, true, false]);
}

#[test]
fn kueue_queues_an_owner_by_its_group_as_well_as_its_kind() {
    let queues = |api_version| read(&json!({"apiVersion": api_version, "kind": "RayJob"}), kueue::queues_such_an_owner);
    assert_eq!(["ray.io/v1", "example.com/v1"].map(queues), [true, false]);
}

#[test]
fn a_resource_is_uncharged_if_a_pod_requests_it_but_kueue_left_it_out() {
    let set = |count, requests| json!({"count": count, "template": {"spec": {"containers": [{"resources": {"requests": requests}}]}}});
    let sets = [set(1, json!({"cpu": 1, "memory": 1, "a/zero": 0})), set(0, json!({"a/unused": 1}))];
    for (status, expected) in [
        (json!({}), vec![]),
        (json!({"resourceRequests": [{"resources": {"cpu": 1}}]}), vec!["memory"]),
        (json!({"admission": {"podSetAssignments": [{"resourceUsage": {"memory": 1}}]}}), vec!["cpu"]),
    ] {
        let found = read(&json!({"spec": {"podSets": sets}, "status": status}), kueue::uncharged_resources);
        assert_eq!(Vec::from_iter(found), expected);
    }
}

#[test]
fn a_gpu_sharing_scheduler_counts_its_own_resources() {
    assert_eq!(["nvidia.com/gpumem-percentage", "nvidia.com/gpu"].map(is_counted_by_another_scheduler), [true, false]);
}

#[test]
fn a_labels_key_says_what_its_nodes_have_in_common() {
    for (key, expected) in [
        ("<name>", LabelScope::Node),
        ("kubernetes.io/hostname", LabelScope::Node),
        ("beta.kubernetes.io/arch", LabelScope::Shared),
        ("topology.kubernetes.io/zone", LabelScope::Shared),
        ("cloud.google.com/gke-nodepool", LabelScope::Pool),
        ("karpenter.sh/nodepool", LabelScope::Purpose),
        ("example.com/team", LabelScope::Purpose),
    ] {
        assert!(LabelScope::for_key(key) == expected, "{key}");
    }
}

#[test]
fn a_volume_is_for_one_node_only_if_no_mode_shares_it() {
    for (names, expected) in [
        (vec!["ReadWriteOnce"], (true, false)),
        (vec!["ReadWriteOnce", "ReadOnlyMany"], (false, false)),
        (vec!["ReadWriteOnce", "ReadWriteMany"], (false, false)),
        (vec!["ReadWriteOncePod"], (false, true)),
    ] {
        let modes = read(&json!({"accessModes": names}), AccessModes::read);
        assert_eq!((modes.is_for_one_node(), modes.is_for_one_pod()), expected, "{names:?}");
    }
}

#[test]
fn amounts_leave_out_what_is_no_quantity() {
    let amounts = read(&json!({"cpu": 1, "memory": "lots"}), Amounts::read);
    assert_eq!(amounts.iter().collect::<Vec<_>>(), [("cpu", Quantity::ONE)]);
    assert_eq!([amounts.get("cpu"), amounts.get("memory")], [Some(Quantity::ONE), None]);
    assert_eq!([amounts.is_empty(), Amounts::default().is_empty()], [false, true]);
}

#[test]
fn a_term_with_no_label_requirement_lifts_a_volumes_limits() {
    let zone = json!({"matchExpressions": [{"key": "zone", "values": ["b", "a"]}]});
    for (terms, expected) in [(json!([zone]), vec![("zone", "In", vec!["a", "b"])]), (json!([zone, {}]), vec![])] {
        read(&terms, |field| {
            let stored = StoredTerms::read(field, "matchExpressions");
            let found: Vec<_> = stored.terms(field).flatten().map(|it| (it.key, it.operator, it.values)).collect();
            assert_eq!((stored.allows_every_node(), &found), (expected.is_empty(), &expected));
        });
    }
}
