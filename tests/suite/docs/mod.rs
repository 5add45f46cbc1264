//! The docs, against the program.

mod manual;
