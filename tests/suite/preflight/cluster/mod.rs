mod doubts;
pub mod references;
mod stuck;
