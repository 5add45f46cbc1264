mod certificates;
mod check;
mod crowds;
mod explain;
mod limits;
mod manifests;
mod overload;
mod serve;
