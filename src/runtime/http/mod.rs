//! Connections, as the webhook and the admin server both handle them.

mod connection;
mod files;
pub mod limits;
pub mod listener;
pub mod places;
