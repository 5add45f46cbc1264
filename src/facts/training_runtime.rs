//! Kubeflow Trainer's runtimes, from which a TrainJob gets its pods.

use serde_json::Value;

use super::declaration::{Fact, Feed, Source};
use crate::api::kinds;
use crate::document::Field;

const WHY: &str = "To work out the pods of a TrainJob";

/// Its spec, without commands and env values.
#[derive(PartialEq)]
pub struct TrainingRuntime(pub Value);

#[derive(PartialEq)]
pub struct ClusterTrainingRuntime(pub Value);

impl Fact for TrainingRuntime {
    const SOURCE: Source = Source::new(kinds::TRAINING_RUNTIME, Feed::Watch, WHY);

    fn read(runtime: Field<'_>) -> Self {
        Self(read_spec(runtime))
    }
}

impl Fact for ClusterTrainingRuntime {
    const SOURCE: Source = Source::new(kinds::CLUSTER_TRAINING_RUNTIME, Feed::Watch, WHY);

    fn read(runtime: Field<'_>) -> Self {
        Self(read_spec(runtime))
    }
}

fn read_spec(runtime: Field<'_>) -> Value {
    let mut spec = runtime.get("spec").to_json();
    forget_programs(&mut spec);
    spec
}

fn forget_programs(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(forget_programs),
        Value::Object(fields) => {
            for (key, inner) in fields {
                match (key.as_str(), inner) {
                    // A probe with no command would be invalid.
                    ("command" | "args", Value::Array(words)) => words.fill("redacted".into()),
                    ("env", Value::Array(variables)) => {
                        variables
                            .iter_mut()
                            .filter_map(Value::as_object_mut)
                            .for_each(|variable| _ = variable.remove("value"));
                    }
                    (_, inner) => forget_programs(inner),
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::document::tests::read;

    #[test]
    fn a_runtime_is_kept_without_its_commands_or_env_values() {
        let runtime = |word: &str, variable: Value| {
            let container = json!({"image": "i:1", "command": [word], "args": [word], "env": [variable]});
            json!({"template": {"spec": {"replicatedJobs": [{"containers": [container]}]}}})
        };
        let written = json!({"spec": runtime("hush", json!({"name": "A", "value": "hush"}))});
        assert_eq!(read(&written, read_spec), runtime("redacted", json!({"name": "A"})));
    }
}
