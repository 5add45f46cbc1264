//! What the webhook answers, whichever rule speaks.

mod cases;
mod cluster;
mod cost;
mod disclosure;
mod not_judged;
mod patches;
mod repeats;
mod updates;
mod verdicts;
