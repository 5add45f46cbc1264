mod debug;
mod ephemeral_jobs;
