//! Connections, as the webhook and the admin server both handle them.

mod connection;
pub mod connection_slots;
pub mod limits;
pub mod listener;
mod open_files;
pub mod shutdown;
