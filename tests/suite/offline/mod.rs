mod cases;
mod cost;
mod layers;
mod patches;
mod updates;
mod verdicts;
mod versions;
