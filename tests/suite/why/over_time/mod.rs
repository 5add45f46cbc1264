//! jobgate's verdicts on jobs that real controllers run, sampled from their creation to their end.
//!
//! One dump shows one moment, and most false alarms last only a few seconds. `benches/over_time.rs` runs this at full size.

mod agreement;
mod broken;
mod broken_run;
mod commands;
mod figures;
mod healthy;
mod healthy_run;
mod job;
mod kubelet;
mod nodes;
pub mod plan;
mod tenants;
mod ticks;

use self::agreement::Sampler;
use self::figures::Figures;
use self::plan::Plan;
use crate::rig::cluster::Cluster;

/// The cluster must be new, and run no node lifecycle controller.
pub fn run(cluster: &Cluster, plan: Plan) -> Figures {
    let first_node = nodes::prepare_first(cluster.api(), plan);
    tenants::create(cluster, plan);
    let mut rng = fastrand::Rng::with_seed(plan.seed);
    let waves = healthy::generate(&mut rng, plan);
    let broken = broken::generate(&mut rng, plan, &first_node);

    std::thread::scope(|scope| {
        let (_running, ticks) = ticks::until_dropped(kubelet::INTERVAL);
        scope.spawn(|| kubelet::play(cluster.api(), ticks));
        let sampler = Sampler::start(cluster);
        let healthy = healthy_run::run(cluster, &sampler, plan, &waves);
        let healthy_announced = sampler.announced();
        let broken = broken_run::run(cluster, &sampler, &broken);
        let announced = sampler.announced();
        Figures {
            plan,
            healthy,
            broken,
            healthy_announced,
            announced,
            agreement: sampler.agreement.into_inner().unwrap(),
        }
    })
}
