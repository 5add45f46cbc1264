//! JobSet's own validating webhook, on loopback, with its three feature gates on.

use std::net::SocketAddr;

use serde_json::{Value, json};

use super::truth::{Stop, Truth, verdict};
use crate::rig::answer::{Answer, review};
use crate::rig::tls::Connection;

const PATH: &str = "/validate-jobset-x-k8s-io-v1alpha2-jobset";

/// Many of its errors have no field, and name one in words.
const FIELDS_IN_WORDS: &[(&str, &str)] = &[
    ("DependsOn can't be set for the first", "spec.replicatedJobs[0].dependsOn"),
    ("cannot depend on replicatedJob", "spec.replicatedJobs.dependsOn.name"),
    ("the product of replicas and parallelism", "spec.replicatedJobs.replicas"),
    ("in failure policy does not appear", "spec.failurePolicy.rules.targetReplicatedJobs"),
    ("does not appear in .spec.ReplicatedJobs", "spec.successPolicy.targetReplicatedJobs"),
    ("failure policy rule name", "spec.failurePolicy.rules.name"),
    ("rule names are not unique", "spec.failurePolicy.rules.name"),
    ("invalid job failure reason", "spec.failurePolicy.rules.onJobFailureReasons"),
    ("a replicated job with replicas >", "spec.replicatedJobs.replicas"),
    ("coordinator replicatedJob", "spec.coordinator.replicatedJob"),
    ("job for coordinator pod must be indexed", "spec.coordinator.replicatedJob"),
    ("coordinator job index", "spec.coordinator.jobIndex"),
    ("coordinator pod index", "spec.coordinator.podIndex"),
    ("for coordinator label", "spec.coordinator"),
    ("don't have a matching volumeMount", "spec.volumeClaimPolicies.templates.metadata.name"),
];

pub struct Peer {
    address: SocketAddr,
    authority: String,
}

impl Peer {
    pub fn from_env() -> Option<Self> {
        let url = std::env::var("JOBSET_WEBHOOK").ok().filter(|url| !url.is_empty())?;
        let address: SocketAddr = url.trim_start_matches("https://").parse().expect("https://127.0.0.1:PORT");
        assert!(address.ip().is_loopback(), "JOBSET_WEBHOOK is not on loopback");
        let authority = std::env::var("JOBSET_WEBHOOK_CA").expect("JOBSET_WEBHOOK_CA names the CA's PEM file");
        Some(Self { address, authority: std::fs::read_to_string(authority).unwrap() })
    }

    pub fn validate(&self, jobset: &Value, old: Option<&Value>) -> Truth {
        let (address, host) = (self.address.to_string(), self.address.ip().to_string());
        let mut connection = Connection::open(&address, &host, &self.authority, None).unwrap();
        let reply = connection.post(PATH, review(jobset, old, "ana").to_string().as_bytes()).unwrap();
        let mut response = serde_json::from_str::<Value>(&reply.body).expect(&reply.head)["response"].take();
        let code = if response["allowed"] == true { json!(200) } else { response["status"]["code"].clone() };
        let answer =
            Answer { code: code.as_u64().unwrap() as u16, body: response["status"].take(), warnings: Vec::new() };
        let mut truth = verdict(answer, jobset).map(drop);
        if let Err(Stop::Refused(causes)) = &mut truth {
            for cause in causes {
                if let Some((_, field)) = FIELDS_IN_WORDS.iter().find(|(words, _)| cause.message.contains(words)) {
                    cause.field = (*field).to_owned();
                }
            }
        }
        truth
    }
}
