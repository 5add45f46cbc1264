//! How the pods of a job find each other.

use crate::document::Field;

/// The DNS names of a set's pods: the job's name, `infix`, a dash before each index, and then the subdomain.
pub struct HostNames<'a> {
    pub infix: String,
    /// How many values each index has.
    pub indexes: Vec<i64>,
    /// `None` where each pod has a Service of its own name.
    pub subdomain: Option<String>,
    pub switched_off: Option<SwitchedOff<'a>>,
}

/// Why the pods do not get their names.
#[derive(Clone, Copy)]
pub enum SwitchedOff<'a> {
    /// This field is false.
    ByField(Field<'a>),
    /// This is the Job's `completionMode`.
    NotIndexed(Field<'a>),
    NoSubdomain,
}

/// What a kind's operator does so that the pods can meet.
#[derive(Clone, Copy, Default)]
pub struct OperatorNetworking {
    /// It tells each pod the DNS name of another.
    pub names_peers: bool,
    /// The variables and labels of its own whose value is a pod's DNS name.
    pub peer_names: &'static [&'static str],
    /// It sets the `dnsPolicy` of a pod on the host's network.
    pub sets_dns_policy: bool,
    pub mounts_shared_memory: bool,
    /// The pods of one replica work together, and know nothing of the other replicas.
    pub replicas_work_apart: bool,
}
