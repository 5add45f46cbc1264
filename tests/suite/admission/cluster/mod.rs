mod batch_jobs;
mod cases;
mod events;
mod jobsets;
mod operators;
mod pods;
mod zero_values;
