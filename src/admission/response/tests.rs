use super::*;
use crate::admission::Entry;
use crate::api::review::Subject;
use crate::document::{Document, Path};
use crate::rules::preflight::rehearsal::PREFLIGHT_REHEARSAL;

fn finding(mode: Mode, problem: &str) -> Finding {
    Finding::certain(&PREFLIGHT_REHEARSAL, mode, Path::default().join("spec.a"), problem.to_owned(), "fix it")
}

fn verdict(listed: Vec<Finding>) -> Verdict {
    let mut counts = [0; 4];
    listed.iter().for_each(|found| counts[found.mode as usize] += 1);
    Verdict { findings: Findings { listed, ignored: Vec::new(), counts }, ..Verdict::default() }
}

fn response_in(review: &[u8]) -> Value {
    let mut review: Value = serde_json::from_slice(review).unwrap();
    assert_eq!([&review["apiVersion"], &review["kind"]], ["admission.k8s.io/v1", "AdmissionReview"]);
    review["response"].take()
}

fn response(verdict: &Verdict) -> Value {
    let job = Document::parse(br#"{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "train"}}"#).unwrap();
    response_in(&respond(&Request { uid: "u", ..Request::creating(Subject::Batch, job.root(), "lab") }, verdict))
}

#[test]
fn a_plain_admission_says_nothing_more() {
    assert_eq!(response(&Verdict::default()), json!({"uid": "u", "allowed": true}));
}

#[test]
fn only_an_admitted_object_is_patched() {
    let patched = |listed| {
        let mut verdict = verdict(listed);
        verdict.patch.set(Document::parse(b"{}").unwrap().root().get("a"), 1);
        response(&verdict)
    };
    let patch = BASE64_STANDARD.encode(r#"[{"op":"add","path":"/a","value":1}]"#);
    assert_eq!(patched(Vec::new()), json!({"uid": "u", "allowed": true, "patchType": "JSONPatch", "patch": patch}));
    assert_eq!(patched(vec![finding(Mode::Enforce, "bad")]).get("patch"), None);
}

#[test]
fn a_review_that_was_not_judged_is_still_answered_by_its_uid() {
    let denial = |code, reason| {
        let status = json!({"status": "Failure", "code": code, "reason": reason, "message": "why"});
        json!({"uid": "u", "allowed": false, "status": status})
    };
    assert_eq!(response_in(&refusal("u", "why")), denial(400, "BadRequest"));
    assert_eq!(response_in(&deny_for_now("u", "why")), denial(503, "ServiceUnavailable"));
    let admission = json!({"uid": "u", "allowed": true, "warnings": ["why"]});
    assert_eq!(response_in(&admit_unjudged("u", "why".to_owned())), admission);
}

#[test]
fn only_a_single_object_to_append_is_shown_with_the_advice() {
    let item = Change::Append(json!({"key": "gpu"}));
    for (changes, shown) in [
        (vec![item.clone()], r#": {"key":"gpu"}"#),
        (vec![item.clone(), item], ""),
        (vec![Change::Append(json!("gpu"))], ""),
        (vec![Change::Set(json!({"key": "gpu"}))], ""),
    ] {
        let mut found = finding(Mode::Warn, "bad");
        found.fix.edits = changes.into_iter().map(|change| Edit { path: Path::default(), change }).collect();
        let expected = format!("spec.a: bad; fix it{shown} [preflight/rehearsal]");
        assert_eq!(response(&verdict(vec![found]))["warnings"], json!([expected]));
    }
}

#[test]
fn a_denial_repeats_its_causes_in_its_message() {
    let cause =
        json!({"reason": "FieldValueInvalid", "field": "spec.a", "message": "bad; fix it [preflight/rehearsal]"});
    let status = json!({
        "status": "Failure",
        "code": 422,
        "reason": "Invalid",
        "message": r#"Job "train" is invalid: spec.a: bad; fix it [preflight/rehearsal]"#,
        "details": {"group": "batch", "kind": "Job", "name": "train", "causes": [cause]},
    });
    let expected = json!({"uid": "u", "allowed": false, "status": status});
    assert_eq!(response(&verdict(vec![finding(Mode::Enforce, "bad")])), expected);
}

#[test]
fn a_denial_counts_the_faults_that_it_does_not_list() {
    for more in [1, 3] {
        let mut verdict = verdict(vec![finding(Mode::Enforce, "bad"); 2]);
        verdict.findings.counts[Mode::Enforce as usize] += more;
        let status = response(&verdict)["status"].take();
        let line = "spec.a: bad; fix it [preflight/rehearsal]";
        assert_eq!(status["message"], format!("Job \"train\" is invalid: {line}. {line}. and {more} more"));
        assert_eq!(status["details"]["causes"][2]["message"], format!("and {more} more; fix these first"));
    }
}

#[test]
fn warnings_past_the_budget_are_only_counted() {
    let of_size = |size: usize| finding(Mode::Warn, &"x".repeat(size - line(&finding(Mode::Warn, "")).len()));
    for (sizes, shown, rest) in [
        (vec![100, 3799], 2, None),
        (vec![100, 3800], 2, None),
        (vec![100, 3801, 100], 1, Some("and 2 more warnings")),
        (vec![100, 100, 3701, 100, 100], 2, Some("and 3 more warnings")),
    ] {
        let listed: Vec<Finding> = sizes.into_iter().map(of_size).collect();
        let expected: Vec<String> = listed.iter().take(shown).map(line).chain(rest.map(str::to_owned)).collect();
        assert_eq!(response(&verdict(listed))["warnings"], json!(expected));
    }
}

fn audited(verdict: &Verdict, key: &str) -> Value {
    serde_json::from_str(response(verdict)["auditAnnotations"][key].as_str().unwrap()).unwrap()
}

#[test]
fn the_audit_log_has_every_finding_that_did_not_deny() {
    let mut verdict = verdict([Mode::Enforce, Mode::Warn, Mode::Audit].map(|mode| finding(mode, "bad")).into());
    verdict.findings.ignored.push(finding(Mode::Off, "bad"));
    let entry = |mode| json!({"rule": "preflight/rehearsal", "mode": mode, "field": "spec.a"});
    assert_eq!(audited(&verdict, "violations"), json!(["warn", "audit", "ignored"].map(entry)));
}

#[test]
fn the_audit_log_has_the_first_hundred_ephemeral_containers() {
    let entry =
        |_| Entry { user: "dev".into(), pod: "web".into(), container: "c".into(), image: "busybox".into(), job: None };
    for (count, expected) in [(1, 1), (101, 100)] {
        let verdict = Verdict { entries: (0..count).map(entry).collect(), ..Verdict::default() };
        let written = json!({"user": "dev", "pod": "web", "container": "c", "image": "busybox"});
        assert_eq!(audited(&verdict, "ephemeral-containers"), json!(vec![written; expected]));
    }
}
