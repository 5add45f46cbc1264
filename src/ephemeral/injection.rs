//! What goes into a pod for a job.

use serde_json::Value;

use crate::api::ephemeral_job::{self, EphemeralJob, FORBIDDEN_FIELDS};
use crate::api::marker;
use crate::document::Field;

/// The template's containers with the job's markers, and with any field that jobgate does not know.
pub fn containers(job: &EphemeralJob, object: Field<'_>) -> Vec<Value> {
    let requester = job.requested_by.as_deref().map(|user| (marker::REQUESTED_BY, user));
    let markers: Vec<Value> =
        job.markers().into_iter().chain(requester).map(|(name, value)| marker::variable(name, value)).collect();
    let marked = |container: Field<'_>| {
        // A job is valid with `ports: []`, which a pod would refuse.
        let own = container.fields().filter(|field| !FORBIDDEN_FIELDS.contains(&field.key()));
        let env = markers.iter().cloned().chain(container.get("env").items().map(Field::to_json)).collect();
        own.map(|field| (field.key().to_owned(), field.to_json())).chain([("env".to_owned(), env)]).collect()
    };
    ephemeral_job::containers(object).items().map(marked).collect()
}
