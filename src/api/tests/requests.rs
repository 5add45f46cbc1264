use serde_json::{Value, json};

use crate::api::kinds::{self, Kind};
use crate::api::refusal::Cause;
use crate::api::review::{Request, Subject};
use crate::document::tests::{merged, read};

#[test]
fn a_refusal_has_the_cause_that_its_words_show() {
    let missing = |kind| Cause::Missing { kind, name: "a".to_owned() };
    for (code, message, expected) in [
        (500, "workload owner not found", Cause::UnknownOwner),
        (403, r#"webhook "vpod.kb.io" denied the request: Job "a" not found"#, Cause::UnknownOwner),
        (403, r#"webhook "vpod.kb.io" denied the request: the label is immutable"#, Cause::Policy),
        (500, r#"failed calling webhook "vpod.kb.io": service "kueue" not found"#, Cause::NoVerdict),
        (422, "ValidatingAdmissionPolicy 'a' with binding 'a' denied request: no", Cause::Policy),
        (409, r#"jobs.batch "a" already exists"#, Cause::Busy),
        (400, r#"admission webhook "a" does not support dry run"#, Cause::NoVerdict),
        (400, "cannot be handled as a Job", Cause::Invalid),
        (422, r#"Job.batch "a" is invalid"#, Cause::Invalid),
        (403, r#"User "a" cannot create resource "jobs""#, Cause::NoVerdict),
        (403, "status unknown for quota: a", Cause::NoVerdict),
        (403, "unable to create new content in namespace a because it is being terminated", Cause::NoVerdict),
        (403, r#"violates PodSecurity "baseline:latest""#, Cause::PodSecurity),
        (403, "failed quota: a: must specify cpu", Cause::Quota),
        (403, "insufficient quota to match these scopes", Cause::Quota),
        (403, "maximum cpu usage per Container is 1, but limit is 2", Cause::LimitRange),
        (403, "minimum cpu usage per Pod is 2, but request is 1", Cause::LimitRange),
        (403, "cpu max limit to request ratio per Container is 2", Cause::LimitRange),
        (403, "one volume per Pod", Cause::Policy),
        (403, "maximum volumes reached", Cause::Policy),
        (403, r#"error looking up service account lab/a: serviceaccount "a" not found"#, missing("ServiceAccount")),
        (403, r#"pod rejected: RuntimeClass "a" not found"#, missing("RuntimeClass")),
        (403, "no PriorityClass with name a was found", missing("PriorityClass")),
        (404, r#"namespaces "a" not found"#, Cause::NoVerdict),
    ] {
        assert_eq!(Cause::from_response(code, message), expected, "{message}");
    }
}

#[test]
fn a_quota_is_only_busy_if_the_request_would_fit_it_when_empty() {
    for (requested, expected) in [
        ("cpu=1500m,pods=1", Cause::Busy),
        ("cpu=2,pods=5", Cause::Busy),
        ("cpu=2001m,pods=1", Cause::Quota),
        ("cpu=1,pods=6", Cause::Quota),
    ] {
        let message = format!("exceeded quota: a, requested: {requested}, used: cpu=2,pods=5, limited: cpu=2,pods=5");
        assert_eq!(Cause::from_response(403, &message), expected, "{requested}");
    }
}

#[test]
fn a_kind_is_judged_by_its_family() {
    assert_eq!(
        [kinds::JOBSET, kinds::EPHEMERAL_JOB, kinds::TRAIN_JOB, kinds::JOB, kinds::POD].map(Subject::for_kind),
        [Subject::JobSet, Subject::EphemeralJob, Subject::Operator, Subject::Batch, Subject::Batch]
    );
}

fn review(kind: Kind, change: Value) -> Value {
    let kind = json!({"group": kind.group, "version": kind.version, "kind": kind.name});
    let request = json!({"uid": "u", "kind": kind, "operation": "CREATE", "object": {}, "oldObject": {}});
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": merged(request, change)})
}

#[test]
fn only_some_writes_of_a_kind_are_judged() {
    use Subject::*;
    let in_v9 = |kind: Kind| Kind::namespaced(kind.group, "v9", kind.name, kind.plural);
    for (kind, subresource, expected) in [
        (kinds::JOBSET, "", [JobSet, JobSet]),
        (kinds::JOBSET, "status", [Other, Other]),
        (in_v9(kinds::JOBSET), "", [Other, Other]),
        (kinds::EPHEMERAL_JOB, "", [EphemeralJob, EphemeralJob]),
        (kinds::EPHEMERAL_JOB, "status", [Other, EphemeralJobStatus]),
        (in_v9(kinds::EPHEMERAL_JOB), "", [Other, Other]),
        (kinds::JOB, "", [Batch, Other]),
        (kinds::CRON_JOB, "", [Batch, Batch]),
        (kinds::POD, "", [NewPod, Other]),
        (kinds::POD, "ephemeralcontainers", [Other, EphemeralContainers]),
        (kinds::TRAIN_JOB, "", [Operator, Other]),
        (kinds::TRAIN_JOB, "status", [Other, Other]),
        (kinds::DEPLOYMENT, "", [Other, Other]),
    ] {
        for (operation, subject) in [("CREATE", expected[0]), ("UPDATE", expected[1]), ("DELETE", Other)] {
            let review = review(kind, json!({"operation": operation, "subResource": subresource}));
            let found = read(&review, |review| Request::read(review).map(|it| (it.subject, it.old.is_some())).unwrap());
            assert_eq!(found, (subject, operation == "UPDATE" && subject != Other), "{review}");
        }
    }
}

fn error_in(review: Value) -> Option<String> {
    read(&review, |review| Request::read(review).err().map(|error| error.to_string()))
}

#[test]
fn rejects_another_kind_or_version_of_review() {
    for change in [json!({"apiVersion": "admission.k8s.io/v1beta1"}), json!({"kind": "TokenReview"})] {
        assert_eq!(
            error_in(merged(review(kinds::JOBSET, json!({})), change)).unwrap(),
            "its apiVersion and kind are not admission.k8s.io/v1 and AdmissionReview"
        );
    }
}

#[test]
fn a_review_needs_only_the_fields_that_are_judged() {
    for (change, missing) in [
        (json!({"uid": ""}), Some("uid")),
        (json!({"uid": 1}), Some("uid")),
        (json!({"kind": null}), Some("kind")),
        (json!({"operation": null}), Some("operation")),
        (json!({"object": null}), Some("object")),
        (json!({"operation": "UPDATE", "oldObject": null}), Some("oldObject")),
        (json!({"oldObject": null}), None),
        (json!({"operation": "DELETE", "object": null}), None),
    ] {
        assert_eq!(error_in(review(kinds::JOBSET, change)), missing.map(|key| format!("it has no request.{key}")));
    }
}

#[test]
fn the_requests_names_come_before_the_objects() {
    let object = json!({"metadata": {"name": "b", "generateName": "c-", "namespace": "inner"}});
    for (change, expected) in [
        (json!({"name": "a", "namespace": "outer", "object": object}), "outer/a"),
        (json!({"object": object}), "inner/b"),
        (json!({"object": {"metadata": {"generateName": "c-"}}}), "/c-"),
    ] {
        read(&review(kinds::JOBSET, change), |review| {
            let request = Request::read(review).unwrap();
            assert_eq!(format!("{}/{}", request.namespace, request.name), expected);
        });
    }
}

#[test]
fn a_request_says_who_made_it() {
    read(&review(kinds::POD, json!({"userInfo": {"username": "a", "groups": ["b", "c"]}})), |review| {
        let request = Request::read(review).unwrap();
        assert_eq!((request.username(), request.groups().collect()), ("a", vec!["b", "c"]));
    });
}

#[test]
fn a_manifest_cannot_name_its_own_requester() {
    let job =
        json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "a"}, "userInfo": {"username": "b"}});
    read(&job, |job| {
        let request = Request::creating(Subject::Batch, job, "lab");
        assert_eq!([request.group, request.kind, request.name, request.username()], ["batch", "Job", "a", ""]);
    });
}
