//! `jobgate why`.

mod cluster;
mod crashes;
mod deletion;
mod dumps;
mod ends_of_waits;
mod files;
mod over_time;
mod patience;
mod pinned;
mod reported;
mod running;
mod stages;
mod unread;
mod waits;
