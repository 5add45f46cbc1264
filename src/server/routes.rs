//! `POST /mutate` and `POST /validate`.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio::task::block_in_place;

use super::body::Budget;
use super::limits::{LARGE_BODY, MAX_BODY};
use super::metrics::Metrics;
use crate::admission::{self, Stage, Verdict};
use crate::api::KubeVersion;
use crate::api::review::Request;
use crate::cluster::Cluster;
use crate::facts::Facts;
use crate::field::words::Plain;
use crate::field::{Document, ParseError};
use crate::rules::Mode;
use crate::settings::Settings;

pub struct Webhook {
    pub settings: Settings,
    /// Overrides the cluster's own.
    pub kubernetes: Option<KubeVersion>,
    pub cluster: Option<Arc<Cluster>>,
    pub metrics: Metrics,
}

struct Shared {
    webhook: Webhook,
    bodies: Budget,
    /// One permit for each byte of a large body that is being judged, since parsing multiplies them.
    large_bodies: Semaphore,
}

pub fn router(webhook: Webhook) -> Router {
    let route =
        |stage| post(async move |State(shared): State<Arc<Shared>>, body: Body| shared.handle(stage, body).await);
    Router::new()
        .route("/mutate", route(Stage::Mutate))
        .route("/validate", route(Stage::Validate))
        .method_not_allowed_fallback(async || (StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview\n"))
        .fallback(async || (StatusCode::NOT_FOUND, "POST an AdmissionReview to /mutate or /validate\n"))
        .with_state(Arc::new(Shared { webhook, bodies: Budget::default(), large_bodies: Semaphore::new(MAX_BODY) }))
}

impl Shared {
    async fn handle(&self, stage: Stage, body: Body) -> Response {
        let started = Instant::now();
        let Webhook { settings, kubernetes, cluster, metrics } = &self.webhook;
        let body = match self.bodies.read(body).await {
            Ok(body) => body,
            Err(refusal) => return self.refuse(refusal.status(), refusal.to_string()),
        };
        let is_large = body.bytes.len() > LARGE_BODY;
        let _turn = if is_large { self.large_bodies.acquire_many(body.bytes.len() as u32).await.ok() } else { None };

        let document = match compute(is_large, || Document::parse(&body.bytes)) {
            Ok(document) => document,
            Err(error) => return compute(is_large, || self.unreadable(&body.bytes, &error)),
        };
        let request = match Request::read(document.root()) {
            Ok(request) => request,
            Err(error) => {
                return self.refuse(StatusCode::BAD_REQUEST, format!("the body is not an AdmissionReview: {error}"));
            }
        };
        let mut facts = match cluster {
            // Boxed, so that the look-ups' state is not part of every request's future.
            Some(cluster) => Box::pin(cluster.facts(stage, &request, settings)).await,
            None => Facts::default(),
        };
        facts.kubernetes = kubernetes.or(facts.kubernetes);

        let verdict = compute(is_large, || admission::judge(stage, &request, settings, &facts));
        let response = admission::respond(&request, &verdict);
        log(&request, &verdict);
        metrics.judged(stage, request.subject, &verdict, started.elapsed());
        json(response)
    }

    fn unreadable(&self, bytes: &[u8], error: &ParseError) -> Response {
        #[derive(Deserialize)]
        struct Envelope {
            request: Uid,
        }
        #[derive(Deserialize)]
        struct Uid {
            uid: String,
        }
        match (error, serde_json::from_slice::<Envelope>(bytes)) {
            (ParseError::Limit(_), Ok(envelope)) => {
                self.webhook.metrics.refused(StatusCode::OK);
                json(admission::refusal(&envelope.request.uid, &format!("jobgate cannot judge this request: {error}")))
            }
            _ => self.refuse(StatusCode::BAD_REQUEST, format!("the body is not an AdmissionReview: {error}")),
        }
    }

    fn refuse(&self, status: StatusCode, reason: String) -> Response {
        tracing::warn!(status = status.as_u16(), reason, "refused a request");
        self.webhook.metrics.refused(status);
        (status, reason + "\n").into_response()
    }
}

/// Runs `work`, first handing this thread's other requests to another if it will take long.
fn compute<T>(is_long: bool, work: impl FnOnce() -> T) -> T {
    if is_long { block_in_place(work) } else { work() }
}

fn json(body: Vec<u8>) -> Response {
    let mut response = Response::new(Body::from(body));
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

/// Names, rules and fields only. Messages quote the user's values, and stay out of the log.
fn log(request: &Request<'_>, verdict: &Verdict) {
    let (kind, namespace, name, user) = (request.kind, request.namespace, request.name, request.username());
    for entry in verdict.entries.iter().filter(|_| !request.is_dry_run) {
        let admission::Entry { user, pod, container, image, job } = entry;
        tracing::info!(user = &**user, pod = &**pod, container, image, job, "admitted an ephemeral container");
    }
    let found = &verdict.findings.violations;
    let violations = || {
        found
            .iter()
            .map(|found| format!("{} {} at {}", found.mode.name(), found.rule.id, found.path))
            .collect::<Vec<_>>()
    };
    if found.iter().any(|found| found.mode != Mode::Warn) {
        tracing::info!(kind, namespace, name = %Plain(name), user, allowed = verdict.is_allowed(), violations = violations().join(", "), "judged");
    } else {
        tracing::debug!(kind, namespace, name = %Plain(name), user, allowed = true, violations = violations().join(", "), "judged");
    }
}
