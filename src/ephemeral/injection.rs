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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::ephemeral::targets::tests::read;

    fn injected(annotations: Value, container: Value) -> Vec<Value> {
        let metadata = json!({"name": "look", "uid": "u-1", "annotations": annotations});
        let object = json!({"metadata": metadata, "spec": {"template": {"ephemeralContainers": [container]}}});
        read(&object, |object| containers(&EphemeralJob::read(object), object))
    }

    #[test]
    fn a_container_gets_the_markers_before_its_own_variables() {
        let env = json!([
            {"name": "KRUISE_EJOB_ID", "value": "u-1"},
            {"name": "JOBGATE_OWNER_KIND", "value": "EphemeralJob"},
            {"name": "JOBGATE_OWNER_NAME", "value": "look"},
            {"name": "JOBGATE_OWNER_UID", "value": "u-1"},
            {"name": "JOBGATE_REQUESTED_BY", "value": "alice"},
            {"name": "A", "value": "b"},
        ]);
        let container = json!({"name": "probe", "env": [{"name": "A", "value": "b"}]});
        assert_eq!(
            injected(json!({"jobgate.dev/requested-by": "alice"}), container),
            [json!({"name": "probe", "env": env})]
        );
    }

    #[test]
    fn a_container_loses_only_the_fields_that_a_pod_would_refuse() {
        let added = injected(json!({}), json!({"name": "probe", "ports": [], "newField": 1})).remove(0);
        assert_eq!((added.get("ports"), added.get("newField")), (None, Some(&json!(1))));
    }
}
