mod cases;
mod patches;
mod updates;
mod verdicts;
mod versions;
