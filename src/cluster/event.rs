//! An Event about a stored object.
//!
//! kube's `Recorder` folds events of one reason into a series that keeps only the first note, which would hide the
//! later ones. It also needs the right to patch events, and names no field manager.

use hyper::Request;
use kube::api::PostParams;
use serde_json::json;

use super::call::Error;
use crate::api::Timestamp;
use crate::api::kinds::{self, Kind};
use crate::text::words::clipped;

/// The API server refuses a longer note.
pub const MAX_NOTE_BYTES: usize = 1024;

/// Who records an Event, and while doing what.
pub struct Reporter {
    pub controller: &'static str,
    pub instance: &'static str,
    pub action: &'static str,
    pub field_manager: &'static str,
}

pub struct Event<'a> {
    pub kind: Kind,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
    /// `kubectl describe` shows only the Events that have the object's uid.
    pub uid: Option<&'a str>,
    pub is_warning: bool,
    pub reason: &'a str,
    pub note: &'a str,
    /// Fixes the Event's name, so that the API server refuses a repeat with 409.
    pub key: Option<u64>,
}

impl Reporter {
    /// The request that creates the Event.
    pub fn request(&self, event: &Event<'_>) -> Result<Request<Vec<u8>>, Error> {
        let Event { kind, namespace, name, uid, is_warning, reason, note, key } = *event;
        let prefix = format!("{:.50}-", name.replace('.', "-"));
        let metadata = match key {
            Some(key) => json!({"name": format!("{prefix}{key:016x}")}),
            None => json!({"generateName": prefix}),
        };
        let body = json!({
            "apiVersion": kinds::EVENT.api_version(),
            "kind": kinds::EVENT.name,
            "metadata": metadata,
            "regarding": {"apiVersion": kind.api_version(), "kind": kind.name, "namespace": namespace, "name": name, "uid": uid},
            "type": if is_warning { "Warning" } else { "Normal" },
            "action": self.action,
            "reason": reason,
            "note": clipped(note, MAX_NOTE_BYTES),
            "eventTime": format!("{:.6}", Timestamp::now()),
            "reportingController": self.controller,
            "reportingInstance": self.instance,
        });
        let params = PostParams { field_manager: Some(self.field_manager.to_owned()), ..PostParams::default() };
        // The Events of a cluster-wide object are kept in `default`.
        Ok(kinds::EVENT.requests(namespace.or(Some("default"))).create(&params, body.to_string().into())?)
    }
}
