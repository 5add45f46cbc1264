//! What keeps Kueue from admitting a job, as data.

use crate::scheduling::Obstacle;

#[derive(Clone, Copy)]
pub enum Reason {
    /// A queue is missing, stopped or inactive.
    Queue,
    Namespace,
    PriorityClass,
    LimitRange,
    Flavor,
    UncoveredResource,
    NeverFits,
}

pub type Obstacles<'a> = Vec<(Reason, Obstacle<'a>)>;
