//! The kinds of job other than JobSet: those of Kubeflow, KubeRay and LeaderWorkerSet, and the built-in ones.

mod cases;
mod cluster;
mod kubeflow;
mod leader_worker_set;
mod objects;
mod ray;
mod recorded;
mod serving;
mod train_job;
