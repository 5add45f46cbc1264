//! What release 90b1ce8 offers, and what 27170a9 stored. A later version may add to it, and change none of it.

mod cluster;
mod commands;
mod markers;

use serde_json::Value;

fn fixture(name: &str) -> String {
    crate::rig::read(&format!("tests/fixtures/released/{name}"))
}

fn parse(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

/// Asserts that `now` has every key and value of `released`, apart from wording. Objects may have gained keys.
#[track_caller]
fn assert_keeps(now: &Value, released: &Value, at: &str) {
    match (now, released) {
        (Value::Object(now), Value::Object(released)) => {
            for (key, value) in released {
                let Some(kept) = now.get(key) else { panic!("{at}.{key} is gone") };
                let is_wording = matches!(key.as_str(), "message" | "fix") && kept.is_string() && value.is_string();
                if !is_wording {
                    assert_keeps(kept, value, &format!("{at}.{key}"));
                }
            }
        }
        (Value::Array(now), Value::Array(released)) if now.len() == released.len() => {
            for (index, value) in released.iter().enumerate() {
                assert_keeps(&now[index], value, &format!("{at}[{index}]"));
            }
        }
        _ => assert_eq!(now, released, "{at}"),
    }
}
