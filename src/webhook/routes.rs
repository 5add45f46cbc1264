//! `POST /mutate` and `POST /validate`.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{self, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::blocking_pool::BlockingPool;
use super::body::{BodyBudget, CountedBody};
use super::call::Call;
use super::cluster::Cluster;
use super::limits::LARGE_BODY;
use super::memory_budget::{MemoryBudget, ReviewSize};
use super::metrics::Metrics;
use super::recorder::Recorder;
use super::review::Review;
use super::unjudged::{FailurePolicy, Unjudged, time_allowed};
use super::validation_slots::{Slot, ValidationSlots};
use super::warned_job::WarnedJob;
use crate::admission::{self, Stage, Verdict};
use crate::api::review::Request;
use crate::api::{KubeVersion, Timestamp};
use crate::document::{Document, ParseError};
use crate::facts::{Facts, LookUpMode, Store};
use crate::finding::Mode;
use crate::runtime::config::LiveSettings;
use crate::runtime::http::connection_slots::Caller;
use crate::text::words::Plain;

pub struct Webhook {
    pub settings: LiveSettings,
    /// Overrides the cluster's own.
    pub kubernetes: Option<KubeVersion>,
    pub job_failure_policy: FailurePolicy,
    pub cluster: Option<Arc<Cluster>>,
    pub metrics: Metrics,
    pub recorder: Option<Arc<Recorder>>,
}

struct Shared {
    webhook: Webhook,
    bodies: Arc<BodyBudget>,
    memory: MemoryBudget,
    validation_slots: ValidationSlots,
    large_mutations: BlockingPool,
    large_validations: BlockingPool,
    nothing_known: Store,
}

pub fn router(webhook: Webhook) -> std::io::Result<Router> {
    let route = |stage| {
        post(async move |State(shared): State<Arc<Shared>>, request: http::Request<Body>| {
            shared.handle(stage, request).await
        })
    };
    Ok(Router::new()
        .route("/mutate", route(Stage::Mutate))
        .route("/validate", route(Stage::Validate))
        .method_not_allowed_fallback(async || (StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview\n"))
        .fallback(async || (StatusCode::NOT_FOUND, "POST an AdmissionReview to /mutate or /validate\n"))
        .with_state(Arc::new(Shared {
            webhook,
            bodies: Arc::default(),
            memory: MemoryBudget::new(),
            validation_slots: ValidationSlots::start()?,
            large_mutations: BlockingPool::start()?,
            large_validations: BlockingPool::start()?,
            nothing_known: Store::default(),
        })))
}

/// Drops the headers, which no budget counts.
fn unpack(stage: Stage, request: http::Request<Body>) -> (Call, Option<Arc<Caller>>, Body) {
    let is_http2 = request.version() == http::Version::HTTP_2;
    let call = Call { stage, started: Instant::now(), time_allowed: time_allowed(request.uri().query()), is_http2 };
    (call, request.extensions().get().cloned(), request.into_body())
}

impl Shared {
    async fn handle(self: Arc<Self>, stage: Stage, request: http::Request<Body>) -> Response {
        let (call, Some(caller), body) = unpack(stage, request) else {
            return self.refuse(StatusCode::INTERNAL_SERVER_ERROR, "the request came on no connection".to_owned());
        };
        let body = match self.bodies.read(body, &caller).await {
            Ok(body) => body,
            Err(refusal) => return self.refuse(refusal.status(), refusal.to_string()),
        };
        let _awaiting = caller.await_verdict();
        let size = ReviewSize::estimate(&body.bytes);
        if size.is_ordinary() {
            match self.judge_here(call, &body.bytes, size).await {
                Ok(response) => return response,
                // It waits its turn as bytes, like a larger one.
                Err(Unjudged::Busy) => {}
                Err(why) => return self.unjudged(stage, &body.bytes, &why),
            }
        }
        let body = Arc::new(body);
        // Boxed, so that the waiting is not part of every request's future.
        let judged =
            Box::pin(call.until_deadline(Arc::clone(&self).judge_on_pool(call, Arc::clone(&body), size))).await;
        judged.flatten().unwrap_or_else(|why| self.unjudged(stage, &body.bytes, &why))
    }

    async fn judge_here(&self, call: Call, body: &[u8], size: ReviewSize) -> Result<Response, Unjudged> {
        let mut slot = Slot::default();
        if call.stage == Stage::Validate {
            if call.is_http2 {
                // Reading the body woke the connection's task, which only this thread can run. It carries pods too.
                tokio::task::yield_now().await;
            }
            slot = call.until_deadline(self.validation_slots.take()).await?;
        }
        self.judge(call, body, slot, || self.memory.park(size)).await
    }

    async fn judge_on_pool(
        self: Arc<Self>,
        call: Call,
        body: Arc<CountedBody>,
        size: ReviewSize,
    ) -> Result<Response, Unjudged> {
        let reservation =
            timeout(body.patience, self.memory.take(call.stage, size)).await.ok().flatten().ok_or(Unjudged::Busy)?;
        let shared = Arc::clone(&self);
        let work = async move {
            call.elapsed()?;
            shared.judge(call, &body.bytes, Slot::default(), || Some(())).await
        };
        let threads = if call.stage == Stage::Mutate { &self.large_mutations } else { &self.large_validations };
        threads.run(reservation, work).await.map_err(|_| Unjudged::Failed)?
    }

    /// `park` is asked for room if the parsed review has to wait on a look-up.
    async fn judge<R>(
        &self,
        call: Call,
        body: &[u8],
        mut slot: Slot<'_>,
        park: impl FnOnce() -> Option<R>,
    ) -> Result<Response, Unjudged> {
        let Webhook { settings, kubernetes, cluster, metrics, recorder, .. } = &self.webhook;
        let stage = call.stage;
        let document = match Document::parse(body) {
            Ok(document) => document,
            Err(error @ ParseError::Limit(_)) => return Err(Unjudged::OverLimit(error)),
            Err(error) => return Ok(self.not_a_review(&error)),
        };
        let request = match Request::read(document.root()) {
            Ok(request) => request,
            Err(error) => return Ok(self.not_a_review(&error)),
        };
        let verdict = match cluster {
            None => {
                let facts = Facts::new(&self.nothing_known, LookUpMode::Nobody, *kubernetes, Timestamp::now());
                admission::judge(stage, &request, &settings.load(), &facts)
            }
            Some(cluster) => {
                let settings = settings.load_full();
                let review = Review { cluster, call, request: &request, settings: &settings, kubernetes: *kubernetes };
                review.judge(&mut slot, park).await?
            }
        };
        let response = admission::respond(&request, &verdict);
        // A late verdict reaches nobody, so it must not be logged as given.
        let took = call.elapsed()?;
        log(&request, &verdict);
        metrics.judged(stage, request.subject, &verdict, took);
        if let Some(recorder) = recorder
            && let Some(job) = WarnedJob::from_verdict(stage, &request, &verdict)
        {
            recorder.enqueue(job);
        }
        Ok(json(response))
    }

    fn unjudged(&self, stage: Stage, body: &[u8], why: &Unjudged) -> Response {
        let answer = || why.answer(stage, body, self.webhook.job_failure_policy);
        let answer = if body.len() > LARGE_BODY { block_in_place(answer) } else { answer() };
        match (answer, why) {
            (Some(answer), _) => {
                tracing::warn!(reason = %why, "could not check a review");
                self.webhook.metrics.refused(StatusCode::OK);
                json(answer)
            }
            (None, Unjudged::OverLimit(error)) => self.not_a_review(error),
            (None, _) => {
                self.refuse(StatusCode::SERVICE_UNAVAILABLE, format!("jobgate cannot check this request: {why}"))
            }
        }
    }

    fn not_a_review(&self, error: &dyn std::error::Error) -> Response {
        self.refuse(StatusCode::BAD_REQUEST, format!("the body is not an AdmissionReview: {error}"))
    }

    fn refuse(&self, status: StatusCode, reason: String) -> Response {
        tracing::warn!(status = status.as_u16(), reason, "refused a request");
        self.webhook.metrics.refused(status);
        (status, reason + "\n").into_response()
    }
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
    let found = &verdict.findings.listed;
    let findings = || {
        found
            .iter()
            .map(|found| format!("{} {} at {}", found.mode.name(), found.rule.id, found.path))
            .collect::<Vec<_>>()
    };
    if found.iter().any(|found| found.mode != Mode::Warn || !request.is_dry_run) {
        tracing::info!(kind, namespace, name = %Plain(name), user, allowed = verdict.is_allowed(), violations = findings().join(", "), "checked");
    } else {
        tracing::debug!(kind, namespace, name = %Plain(name), user, allowed = true, violations = findings().join(", "), "checked");
    }
}
