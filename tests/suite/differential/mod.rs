//! jobgate against the real judges, on generated input.

mod cluster;
