//! `jobgate serve` as a process: TLS, limits and outages.

mod certificates;
mod cluster;
mod crowds;
mod limits;
mod overload;
mod reload;
mod serve;
