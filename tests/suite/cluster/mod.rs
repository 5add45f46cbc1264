mod cases;
mod debug;
mod differential;
mod ephemeral_jobs;
mod jobsets;
mod kueue;
mod pods;
