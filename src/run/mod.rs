//! The decisions of `jobgate run` and `jobgate logs`.

pub mod next_step;
pub mod output_groups;
