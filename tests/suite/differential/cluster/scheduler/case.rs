//! A fleet and a gang, from a seed.

use fastrand::Rng;

pub const POOLS: [&str; 2] = ["red", "blue"];

#[derive(Debug)]
pub struct Case {
    /// Of its namespace, its RuntimeClass and the domain of its label keys, so that cases can share a cluster.
    pub name: String,
    pub nodes: Vec<Node>,
    pub class: RuntimeClass,
    pub sets: Vec<Set>,
}

#[derive(Debug)]
pub struct Node {
    pub name: String,
    pub pool: &'static str,
    pub zone: Option<u8>,
    pub generation: u8,
    /// The effect of its one taint.
    pub taint: Option<&'static str>,
    pub is_cordoned: bool,
    pub room: Size,
    pub slots: usize,
    /// Their model is the pool's name.
    pub devices: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Devices {
    pub count: usize,
    pub model: Option<&'static str>,
    pub is_on_one_socket: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Volume {
    InZone(u8),
    OnTheFirstNode,
    ForOnePod,
}

#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub millicores: u32,
    pub gibibytes: u32,
    pub gpus: u32,
}

#[derive(Debug)]
pub struct RuntimeClass {
    pub pool: Option<&'static str>,
    pub tolerates: bool,
    pub millicores: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Key {
    Host,
    Zone,
}

#[derive(Clone, Copy, Debug)]
pub enum Affinity {
    NewerThan(u8),
    NotInZone(u8),
    PoolOrOlderThan(&'static str, u8),
}

/// The pods that a term selects.
#[derive(Clone, Copy, Debug)]
pub enum Among {
    Job,
    Set,
    JobSet,
}

#[derive(Debug)]
pub struct Set {
    pub name: String,
    pub jobs: usize,
    pub parallelism: usize,
    pub main: Size,
    /// In millicores. The sidecar starts before the init container.
    pub sidecar: Option<u32>,
    pub init: Option<u32>,
    pub pool: Option<&'static str>,
    pub affinity: Option<Affinity>,
    /// The effect that it tolerates, which is empty for all.
    pub tolerates: Option<&'static str>,
    pub has_the_class: bool,
    pub host_port: Option<u16>,
    pub apart: Option<(Key, Among)>,
    /// With its maxSkew.
    pub spread: Option<(Key, usize)>,
    pub exclusive: Option<Key>,
    /// Its pods have affinity for each other.
    pub near: Option<Key>,
    pub devices: Option<Devices>,
    pub volume: Option<Volume>,
}

#[derive(Clone, Copy)]
pub struct Pod<'a> {
    pub set: &'a Set,
    pub job: usize,
    pub index: usize,
}

fn one_of<T: Copy>(rng: &mut Rng, all: &[T]) -> T {
    all[rng.usize(..all.len())]
}

fn maybe<T: Copy>(rng: &mut Rng, percent: u8, all: &[T]) -> Option<T> {
    (rng.u8(..100) < percent).then(|| one_of(rng, all))
}

impl Case {
    pub fn of(seed: u64) -> Self {
        let (rng, name) = (&mut Rng::with_seed(seed), format!("case-{seed}"));
        let machines = POOLS.map(|pool| {
            let millicores = one_of(rng, &[3900, 8000, 16000]);
            let room = Size { millicores, gibibytes: one_of(rng, &[16, 64]), gpus: one_of(rng, &[0, 4, 8]) };
            (pool, room, maybe(rng, 30, &["NoSchedule", "NoExecute", "PreferNoSchedule"]))
        });
        let nodes = (0..rng.usize(2..=7)).map(|index| {
            let (pool, room, taint) = one_of(rng, &machines);
            Node {
                name: format!("{name}-{index}"),
                pool,
                zone: maybe(rng, 92, &[0, 1, 2]),
                generation: rng.u8(3..=6),
                taint,
                is_cordoned: rng.u8(..100) < 8,
                room,
                slots: one_of(rng, &[2, 4, 110, 110]),
                devices: one_of(rng, &[0, 2, 4, 4]),
            }
        });
        let nodes = nodes.collect();
        let class =
            RuntimeClass { pool: maybe(rng, 50, &POOLS), tolerates: rng.bool(), millicores: one_of(rng, &[0, 250]) };
        // With every constraint at once, hardly any gang would fit.
        let set_of = if rng.bool() { Set::of } else { Set::with_claims };
        let sets = (0..one_of(rng, &[1, 1, 2, 2, 3])).map(|index| set_of(rng, index)).collect();
        Self { name, nodes, class, sets }
    }

    /// In the order in which they are created.
    pub fn pods(&self) -> Vec<Pod<'_>> {
        let jobs = self.sets.iter().flat_map(|set| (0..set.jobs).map(move |job| (set, job)));
        jobs.flat_map(|(set, job)| (0..set.parallelism).map(move |index| Pod { set, job, index })).collect()
    }
}

impl Set {
    fn with_claims(rng: &mut Rng, index: usize) -> Self {
        let (count, model) = (one_of(rng, &[1, 1, 2, 3]), maybe(rng, 30, &POOLS));
        let devices = Devices { count, model, is_on_one_socket: rng.u8(..100) < 25 };
        let volumes = [Volume::InZone(0), Volume::InZone(1), Volume::OnTheFirstNode, Volume::ForOnePod];
        let other = Self::of(rng, index);
        Self {
            jobs: other.jobs.min(2),
            main: Size { millicores: other.main.millicores.min(1000), gibibytes: 1, gpus: 0 },
            init: None,
            affinity: None,
            tolerates: Some(""),
            spread: None,
            exclusive: None,
            near: maybe(rng, 30, &[Key::Host, Key::Zone, Key::Zone]),
            devices: maybe(rng, 45, &[devices]),
            volume: maybe(rng, 30, &volumes),
            ..other
        }
    }

    fn of(rng: &mut Rng, index: usize) -> Self {
        use {Affinity::*, Key::*};
        let has_the_class = rng.u8(..100) < 15;
        let apart = [(Host, Among::Job), (Host, Among::Set), (Host, Among::JobSet), (Zone, Among::Set)];
        Self {
            name: format!("set{index}"),
            jobs: one_of(rng, &[1, 1, 2, 3]),
            parallelism: one_of(rng, &[1, 1, 2, 2, 3, 4]),
            main: Size {
                millicores: one_of(rng, &[100, 500, 1000, 2000, 4000]),
                gibibytes: one_of(rng, &[1, 1, 4, 20]),
                gpus: maybe(rng, 25, &[1, 2, 4, 8]).unwrap_or(0),
            },
            sidecar: maybe(rng, 20, &[100, 1000]),
            init: maybe(rng, 20, &[500, 3900]),
            // The API server refuses a selector that is at odds with the class's.
            pool: maybe(rng, 25, &POOLS).filter(|_| !has_the_class),
            affinity: maybe(rng, 20, &[NewerThan(3), NewerThan(5), NotInZone(0), PoolOrOlderThan("red", 5)]),
            tolerates: maybe(rng, 60, &["", "", "NoSchedule"]),
            has_the_class,
            host_port: maybe(rng, 12, &[8080, 9090]),
            apart: maybe(rng, 15, &apart),
            spread: maybe(rng, 15, &[(Host, 1), (Zone, 1), (Zone, 2)]),
            exclusive: maybe(rng, 15, &[Host, Zone, Zone]),
            near: None,
            devices: None,
            volume: None,
        }
    }
}

impl Node {
    pub fn domain(&self, key: Key) -> Option<String> {
        match key {
            Key::Host => Some(self.name.clone()),
            Key::Zone => self.zone.map(|zone| format!("z{zone}")),
        }
    }
}

impl Pod<'_> {
    pub fn job_name(self) -> String {
        format!("gang-{}-{}", self.set.name, self.job)
    }

    pub fn name(self) -> String {
        format!("{}-{}", self.job_name(), self.index)
    }

    pub fn is_a_follower(self) -> bool {
        self.set.exclusive.is_some() && self.index > 0
    }
}
