mod certificates;
mod check;
mod explain;
mod limits;
mod manifests;
mod serve;
