mod cases;
mod cost;
mod patches;
mod updates;
mod verdicts;
mod versions;
