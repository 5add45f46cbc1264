//! The request half of an AdmissionReview v1.

use super::kinds::{self, Kind};
use super::{ephemeral_job, jobset};
use crate::document::Field;

#[derive(Debug, thiserror::Error)]
pub enum NotAReview {
    #[error("its apiVersion and kind are not admission.k8s.io/v1 and AdmissionReview")]
    Kind,
    #[error("it has no request.{0}")]
    Missing(&'static str),
}

/// What is being written, among the things that jobgate judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    JobSet,
    /// A new Job or a CronJob and, for `check`, any other workload of Kubernetes' own.
    Batch,
    /// A new custom resource of another kind, which may be an operator's job.
    Operator,
    EphemeralJob,
    EphemeralJobStatus,
    NewPod,
    EphemeralContainers,
    Other,
}

impl Subject {
    /// Takes an EphemeralJob's kind, or that of a workload.
    pub fn for_kind(kind: Kind) -> Self {
        match kind {
            kinds::JOBSET => Self::JobSet,
            kinds::EPHEMERAL_JOB => Self::EphemeralJob,
            _ if kind.group.contains('.') => Self::Operator,
            _ => Self::Batch,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub uid: &'a str,
    pub subject: Subject,
    pub group: &'a str,
    pub kind: &'a str,
    pub name: &'a str,
    pub namespace: &'a str,
    pub user: Field<'a>,
    pub is_dry_run: bool,
    pub object: Field<'a>,
    /// The stored object, on an update.
    pub old: Option<Field<'a>>,
}

impl<'a> Request<'a> {
    pub fn read(review: Field<'a>) -> Result<Self, NotAReview> {
        if review.get("apiVersion").text() != "admission.k8s.io/v1" || review.get("kind").text() != "AdmissionReview" {
            return Err(NotAReview::Kind);
        }
        let request = review.get("request");
        let required = |key: &'static str| request.get(key).filled().ok_or(NotAReview::Missing(key));
        let object_at =
            |key: &'static str| request.get(key).present().map(Field::as_origin).ok_or(NotAReview::Missing(key));
        let uid = required("uid")?.str().ok_or(NotAReview::Missing("uid"))?;
        let (kind, operation) = (required("kind")?, required("operation")?.text());
        let [group, version, kind] = ["group", "version", "kind"].map(|key| kind.get(key).text());

        let subject = match (operation, (group, version, kind), request.get("subResource").text()) {
            ("CREATE" | "UPDATE", (jobset::GROUP, jobset::VERSION, jobset::KIND), "") => Subject::JobSet,
            ("CREATE" | "UPDATE", (ephemeral_job::GROUP, ephemeral_job::VERSION, ephemeral_job::KIND), "") => {
                Subject::EphemeralJob
            }
            ("UPDATE", (ephemeral_job::GROUP, ephemeral_job::VERSION, ephemeral_job::KIND), "status") => {
                Subject::EphemeralJobStatus
            }
            ("CREATE", ("batch", "v1", "Job"), "") | ("CREATE" | "UPDATE", ("batch", "v1", "CronJob"), "") => {
                Subject::Batch
            }
            ("CREATE", ("", "v1", "Pod"), "") => Subject::NewPod,
            ("UPDATE", ("", "v1", "Pod"), "ephemeralcontainers") => Subject::EphemeralContainers,
            ("CREATE", _, "") if group.contains('.') && ![jobset::GROUP, ephemeral_job::GROUP].contains(&group) => {
                Subject::Operator
            }
            _ => Subject::Other,
        };
        let is_ours = subject != Subject::Other;
        let object = if is_ours { object_at("object")? } else { request.get("object") };
        let metadata = object.get("metadata");
        Ok(Self {
            uid,
            subject,
            group,
            kind,
            name: request.get("name").text_or(metadata.get("name").text_or(metadata.get("generateName").text())),
            namespace: request.get("namespace").text_or(metadata.get("namespace").text()),
            user: request.get("userInfo"),
            is_dry_run: request.get("dryRun").is_true(),
            object,
            old: (is_ours && operation == "UPDATE").then(|| object_at("oldObject")).transpose()?,
        })
    }

    /// A create by nobody in particular, with no review around it.
    pub fn creating(subject: Subject, object: Field<'a>, namespace: &'a str) -> Self {
        let name = object.get("metadata").get("name").text();
        Self {
            uid: "",
            subject,
            group: super::metadata::group_of(object.get("apiVersion").text()),
            kind: object.get("kind").text(),
            name,
            namespace,
            user: object.absent("userInfo"),
            is_dry_run: false,
            object,
            old: None,
        }
    }

    pub fn username(&self) -> &'a str {
        self.user.get("username").text()
    }

    pub fn groups(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.user.get("groups").items().map(Field::text)
    }
}
