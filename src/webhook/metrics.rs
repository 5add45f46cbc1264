//! The webhook's Prometheus metrics. Every label takes its values from a fixed list.

use std::time::Duration;

use axum::http::StatusCode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::admission::{Stage, Verdict};
use crate::api::review::Subject;
use crate::runtime::Labels;

const STAGES: [(Stage, &str); 2] = [(Stage::Mutate, "mutate"), (Stage::Validate, "validate")];
const SUBJECTS: [(Subject, &str); 8] = [
    (Subject::JobSet, "jobset"),
    (Subject::EphemeralJob, "ephemeraljob"),
    (Subject::EphemeralJobStatus, "ephemeraljob-status"),
    (Subject::NewPod, "pod"),
    (Subject::EphemeralContainers, "ephemeralcontainers"),
    (Subject::Batch, "batch-job"),
    (Subject::Operator, "operator-job"),
    (Subject::Other, "other"),
];
const LATENCY_BUCKETS: [f64; 10] = [0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.05, 0.25, 1.0, 2.5, 5.0];

/// The series of one webhook and subject, looked up once so that a request hashes no labels.
struct Series {
    key: (Stage, Subject),
    allowed: Counter,
    denied: Counter,
    latency: Histogram,
}

pub struct Metrics {
    series: Vec<Series>,
    findings: Family<Labels<2>, Counter>,
    ignored: Family<Labels<1>, Counter>,
    refusals: Family<[(&'static str, u16); 1], Counter>,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let requests = Family::<Labels<3>, Counter>::default();
        let latency = Family::<Labels<2>, Histogram>::new_with_constructor(|| Histogram::new(LATENCY_BUCKETS));
        let mut series = Vec::new();
        for ((stage, webhook), (subject, kind)) in
            STAGES.into_iter().flat_map(|stage| SUBJECTS.map(|subject| (stage, subject)))
        {
            let count = |verdict| {
                requests.get_or_create_owned(&[("webhook", webhook), ("subject", kind), ("verdict", verdict)])
            };
            let latency = latency.get_or_create_owned(&[("webhook", webhook), ("subject", kind)]);
            series.push(Series { key: (stage, subject), allowed: count("allowed"), denied: count("denied"), latency });
        }
        let metrics =
            Self { series, findings: Family::default(), ignored: Family::default(), refusals: Family::default() };
        registry.register("requests", "Reviews checked", requests);
        registry.register("request_duration_seconds", "Time from a request's headers to its verdict", latency);
        registry.register("violations", "Violations reported, by rule and mode", metrics.findings.clone());
        registry.register(
            "ignored_warnings",
            "Warnings that jobgate.dev/ignore silenced, by rule",
            metrics.ignored.clone(),
        );
        registry.register(
            "refused_requests",
            "Requests that could not be checked, by HTTP status",
            metrics.refusals.clone(),
        );
        metrics
    }

    pub(super) fn judged(&self, stage: Stage, subject: Subject, verdict: &Verdict, took: Duration) {
        if let Some(series) = self.series.iter().find(|series| series.key == (stage, subject)) {
            if verdict.is_allowed() { &series.allowed } else { &series.denied }.inc();
            series.latency.observe(took.as_secs_f64());
        }
        for finding in &verdict.findings.listed {
            self.findings.get_or_create(&[("rule", finding.rule.id), ("mode", finding.mode.name())]).inc();
        }
        for warning in &verdict.findings.ignored {
            self.ignored.get_or_create(&[("rule", warning.rule.id)]).inc();
        }
    }

    pub(super) fn refused(&self, status: StatusCode) {
        self.refusals.get_or_create(&[("code", status.as_u16())]).inc();
    }
}
