mod batch_jobs;
mod cases;
mod events;
mod jobsets;
mod pods;
mod zero_values;
