use super::*;
use crate::finding::{ObjectName, Rule};
use crate::policy::Settings;
use crate::rules::jobset::JOBSET_COUNTS;

fn path(keys: &str) -> Path {
    Path::default().join(keys)
}

/// Of a pod of the set `own`.
fn refusal(cause: Cause, message: &str) -> Refusal {
    Refusal { child: "pod", path: path("own.template"), set: path("own"), cause, message: message.to_owned() }
}

fn missing(kind: &'static str, name: &str) -> Cause {
    Cause::Missing { kind, name: name.to_owned() }
}

fn reported(refusal: &Refusal, findings: &Findings) -> Option<Finding> {
    refusal.finding(findings, &Settings::default().global_modes())
}

#[test]
fn a_refusal_goes_under_the_most_specific_rule() {
    for (cause, end) in [
        (Cause::PodSecurity, "set those fields, or use a namespace that allows them [preflight/pod-security]"),
        (Cause::LimitRange, "keep the resources within the namespace's LimitRange [preflight/limit-range]"),
        (Cause::Quota, "change the resources, or the namespace's ResourceQuota [preflight/quota]"),
        (missing("RuntimeClass", "a"), "create it, or correct the name [jobset/missing-reference]"),
        (Cause::Invalid, "change the template as that message says [preflight/rehearsal]"),
        (Cause::Policy, "change the template as that message says [preflight/rehearsal]"),
    ] {
        let found = reported(&refusal(cause, "no"), &Findings::default()).unwrap();
        assert_eq!(found.to_string(), format!("the cluster refused a dry run of this pod: no; {end}"));
        assert_eq!((found.mode, found.path), (Mode::Warn, path("own.template")));
    }
}

#[test]
fn a_refusal_has_the_mode_of_its_rule() {
    for (config, ignored, expected) in [
        ("rules: {preflight/quota: enforce}", "preflight/quota", Some(Mode::Enforce)),
        ("rules: {preflight/quota: off}", "", None),
        ("{}", "preflight/quota", None),
    ] {
        let settings = Settings::from_yaml(config).unwrap();
        let found =
            refusal(Cause::Quota, "no").finding(&Findings::default(), &settings.global_modes().ignoring(ignored));
        assert_eq!(found.map(|found| found.mode), expected, "{config}");
    }
}

#[test]
fn the_reason_is_one_short_line_without_the_generated_name() {
    for (message, expected) in [
        (r#"pods "a-x7k2p" is forbidden: no"#, "no"),
        (r#"Pod "a-x7k2p" is invalid: no"#, "no"),
        (" not\n\there\u{1b}", "not here\u{fffd}"),
        (&"x".repeat(1001), &"x".repeat(1000)),
    ] {
        let found = reported(&refusal(Cause::Policy, message), &Findings::default()).unwrap();
        assert_eq!(found.problem, format!("the cluster refused a dry run of this pod: {expected}"));
    }
}

/// Whether the refusal is left out beside a finding in its own set, and beside one in another.
fn is_explained(refusal: &Refusal, rule: &'static Rule) -> [bool; 2] {
    ["own.field", "other.field"].map(|keys| {
        let mut found = Finding::certain(rule, Mode::Warn, path(keys), String::new(), "");
        found.object = Some(ObjectName { kind: "RuntimeClass", name: "a".to_owned() });
        let listed = Findings { listed: vec![found.clone()], ..Findings::default() };
        let ignored = Findings { ignored: vec![found], ..Findings::default() };
        assert_eq!(reported(refusal, &listed).is_none(), reported(refusal, &ignored).is_none());
        reported(refusal, &listed).is_none()
    })
}

#[test]
fn a_refusal_that_a_finding_explains_is_not_repeated() {
    let (anywhere, in_its_set, never) = ([true, true], [true, false], [false, false]);
    for (cause, message, rule, expected) in [
        (missing("RuntimeClass", "a"), "", &JOBSET_MISSING_REFERENCE, anywhere),
        (missing("RuntimeClass", "b"), "", &JOBSET_MISSING_REFERENCE, never),
        (missing("PriorityClass", "a"), "", &JOBSET_MISSING_REFERENCE, never),
        (missing("RuntimeClass", "a"), "", &PREFLIGHT_QUOTA, never),
        (Cause::Quota, "", &PREFLIGHT_QUOTA, anywhere),
        (Cause::Quota, "", &PREFLIGHT_LIMIT_RANGE, never),
        (Cause::Invalid, "", &JOBSET_COUNTS, anywhere),
        (Cause::Invalid, "", &PREFLIGHT_LIMIT_RANGE, in_its_set),
        (Cause::Invalid, "", &PREFLIGHT_QUOTA, never),
        (Cause::Policy, "too much [preflight/quota]", &PREFLIGHT_QUOTA, anywhere),
        (Cause::Policy, "too much", &PREFLIGHT_QUOTA, never),
        (Cause::PodSecurity, "", &PREFLIGHT_POD_SECURITY, in_its_set),
        (Cause::PodSecurity, "", &PREFLIGHT_QUOTA, never),
    ] {
        assert_eq!(is_explained(&refusal(cause.clone(), message), rule), expected, "{cause:?} by {}", rule.id);
    }
}
