mod ephemeral_jobs;
mod names;
mod objects;
mod pods;
mod quantities;
mod requests;
mod sameness;
mod schemas;
mod selectors;

use super::Timestamp;

pub fn at(second: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + second).unwrap()
}
