//! `jobgate why`.

mod cluster;
mod crashes;
mod deletion;
mod files;
mod pinned;
mod stages;
mod unread;
