//! What a judgement would like to ask the API server, and what that said.
//!
//! Rules do no I/O. One that needs a look-up leaves a question and hears "unknown". Whoever has a client then gets the
//! replies and judges again. A healthy object leaves no question, and so costs no call.

use std::collections::BTreeMap;

use super::{FactId, Stored};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    Get {
        fact: FactId,
        namespace: String,
        name: String,
    },
    List {
        fact: FactId,
        namespace: String,
        labels: String,
    },
    /// Whether the requester has a right.
    May {
        right: Right,
        namespace: String,
    },
}

/// A verb on a subresource of the core API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Right {
    pub verb: &'static str,
    pub resource: &'static str,
    pub subresource: &'static str,
}

impl Right {
    pub const ENTER_PODS: Self = Self { verb: "patch", resource: "pods", subresource: "ephemeralcontainers" };
    pub const MARK_NODES: Self = Self { verb: "patch", resource: "nodes", subresource: "status" };
}

pub enum Reply {
    /// To `Get`, one or none.
    Objects(Vec<Stored>),
    Allowed(bool),
    Failed(String),
    /// There was nobody to ask about.
    NotAsked,
}

pub type Replies = BTreeMap<Question, Reply>;
