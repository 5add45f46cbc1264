//! The library's items. A changed signature or a lost trait stops this file from compiling.

use std::error::Error;
use std::fmt::{Debug, Display};
use std::ops::Add;
use std::process::ExitCode;
use std::str::FromStr;

use jobgate::{KubeVersion, Quantity, ReviewError, Settings, SettingsError, Stage};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::fixture;
use crate::rig::answer::Offline;
use crate::rig::objects::{env, owned_by, pod};
use crate::rig::with;

type Review = fn(Stage, &[u8], &Settings, Option<KubeVersion>) -> Result<Vec<u8>, ReviewError>;

const _: Review = jobgate::review;
const _: fn() -> ExitCode = jobgate::run;
const _: fn(&str) -> Result<Settings, SettingsError> = Settings::from_yaml;
const _: fn(&str) -> Option<Quantity> = Quantity::parse;
// A new variant would break a caller's `match`.
const _: fn(Stage) = |(Stage::Mutate | Stage::Validate)| ();

const fn is_error<T: Error + Send + Sync + 'static>() {}
const fn is_stage<T: Copy + Debug + Eq + Send + Sync>() {}
const fn is_settings<T: Clone + Debug + Default + DeserializeOwned + Send + Sync>() {}
const fn is_version<T: Copy + Debug + Display + Ord + FromStr<Err = String> + Send + Sync>() {}
const fn is_quantity<T: Copy + Debug + Default + Display + Ord + Add<Output = T> + Send + Sync>() {}

const _: () = {
    is_error::<ReviewError>();
    is_error::<SettingsError>();
    is_stage::<Stage>();
    is_settings::<Settings>();
    is_version::<KubeVersion>();
    is_quantity::<Quantity>();
};

#[test]
fn values_and_settings_are_read_as_before() {
    let quantity = |text| Quantity::parse(text).unwrap();
    assert_eq!(quantity("500m") + quantity("1.5"), quantity("2"));
    assert_eq!(Quantity::parse("1GB"), None);
    assert_eq!("v1.34.3-eks-1234".parse::<KubeVersion>().unwrap().to_string(), "1.34");
    Settings::from_yaml(&fixture("config.yaml")).unwrap();
    assert!(Settings::from_yaml("rule: {}").is_err());
    assert!(jobgate::review(Stage::Validate, b"{}", &Settings::default(), None).is_err());
}

#[test]
fn a_jobsets_pod_gets_every_marker() {
    let labels = json!({
        "jobset.sigs.k8s.io/jobset-name": "train", "jobset.sigs.k8s.io/jobset-uid": "u-1", "jobset.sigs.k8s.io/replicatedjob-name": "worker",
        "jobset.sigs.k8s.io/job-index": "1", "jobset.sigs.k8s.io/job-global-index": "2", "jobset.sigs.k8s.io/global-replicas": "3",
        "jobset.sigs.k8s.io/restart-attempt": "0", "jobset.sigs.k8s.io/coordinator": "train-leader-0-0.train",
    });
    let owned = with(&pod("train-worker-1"), owned_by("Job", "train-worker-1", "u-2"));
    let marked = Offline::default().create(&with(&owned, json!({"metadata": {"labels": labels}}))).allowed();
    let markers = json!({
        "JOBGATE_OWNER_KIND": "JobSet", "JOBGATE_OWNER_NAME": "train", "JOBGATE_OWNER_UID": "u-1", "JOBSET_NAME": "train",
        "JOBSET_REPLICATED_JOB": "worker", "JOBSET_JOB_INDEX": "1", "JOBSET_JOB_GLOBAL_INDEX": "2", "JOBSET_GLOBAL_REPLICAS": "3",
        "JOBSET_RESTART_ATTEMPT": "0", "JOBSET_COORDINATOR": "train-leader-0-0.train",
    });
    super::assert_keeps(&env(&marked["spec"]["containers"][0]), &markers, "env");
}
