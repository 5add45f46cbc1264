//! How the source is laid out.

mod cycles;
mod kinds;
mod layers;
mod test_names;
