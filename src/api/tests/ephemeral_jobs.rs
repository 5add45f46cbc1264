use serde_json::{Value, json};

use super::at;
use crate::api::ephemeral_job::{EphemeralJob, annotation, is_pod_default, node_conditions};
use crate::api::marker;
use crate::document::Path;
use crate::document::tests::read;

fn job(object: Value) -> EphemeralJob {
    read(&object, |object| EphemeralJob::read_in("lab", object))
}

#[test]
fn a_job_claims_names_until_it_is_over_or_in_error() {
    for (object, is_over, claims_names) in [
        (json!({"status": {"phase": "Running"}}), false, true),
        (json!({"status": {"phase": "Error"}}), false, false),
        (json!({"status": {"phase": "Succeeded"}}), true, false),
        (json!({"status": {"phase": "Failed"}}), true, false),
        (json!({"status": {"completionTime": at(0)}}), true, false),
        (json!({"metadata": {"deletionTimestamp": at(0)}}), true, false),
    ] {
        let job = job(object);
        assert_eq!((job.is_over, job.claims_names(), job.namespace.as_str()), (is_over, claims_names, "lab"));
    }
}

#[test]
fn each_annotation_switches_on_one_option() {
    for (key, value, expected) in [
        (annotation::REVISION, "current", [true, false, false, false]),
        (annotation::ORDER, "newest", [false, true, false, false]),
        (annotation::PER, "node", [false, false, true, true]),
        (annotation::REPORT_NODE_CONDITION, "Gpu", [false, false, false, true]),
        (annotation::REPORT_NODE_CONDITION, "", [false; 4]),
    ] {
        let job = job(json!({"metadata": {"annotations": {key: value}}}));
        assert_eq!(
            [job.current_revision_only, job.newest_first, job.is_per_node, job.is_about_nodes()],
            expected,
            "{key}"
        );
    }
}

#[test]
fn a_containers_long_texts_are_cut() {
    let long = json!({"name": "b", "image": "i".repeat(513), "targetContainerName": "t".repeat(100)});
    let job = job(json!({"spec": {"template": {"ephemeralContainers": [{"name": "a"}, long]}}}));
    let kept = job.container("b").unwrap();
    assert_eq!((&kept.image, &kept.target), (&"i".repeat(512), &Some("t".repeat(67))));
    assert_eq!(job.container("c"), None);
}

#[test]
fn a_jobs_markers_name_it() {
    assert_eq!(
        job(json!({"metadata": {"name": "scan", "uid": "u"}})).markers(),
        [
            ("KRUISE_EJOB_ID", "u"),
            ("JOBGATE_OWNER_KIND", "EphemeralJob"),
            ("JOBGATE_OWNER_NAME", "scan"),
            ("JOBGATE_OWNER_UID", "u"),
        ]
    );
}

#[test]
fn only_an_owners_marker_claims_ownership() {
    let names = [marker::JOB_ID, marker::OWNER_UID, marker::REQUESTED_BY];
    assert_eq!(names.map(marker::claims_ownership), [true, true, false]);
}

#[test]
fn a_node_condition_is_a_type_with_a_status() {
    assert_eq!(
        node_conditions("A = True,B=False,C=Unknown,D=true,a b=True,E").collect::<Vec<_>>(),
        [Ok(("A", "True")), Ok(("B", "False")), Ok(("C", "Unknown")), Err("D=true"), Err("a b=True"), Err("E")]
    );
}

#[test]
fn a_field_has_a_pods_default_only_in_its_own_place() {
    for (keys, value, expected) in [
        ("imagePullPolicy", "Always", true),
        ("imagePullPolicy", "IfNotPresent", false),
        ("terminationMessagePolicy", "File", true),
        ("terminationMessagePath", "/dev/termination-log", true),
        ("fieldRef.apiVersion", "v1", true),
        ("other.apiVersion", "v1", false),
        ("workingDir", "", false),
    ] {
        let container = keys.rsplit('.').fold(json!(value), |inner, key| json!({key: inner}));
        assert_eq!(read(&container, |it| is_pod_default(it.follow(&Path::default().join(keys)))), expected, "{keys}");
    }
}
