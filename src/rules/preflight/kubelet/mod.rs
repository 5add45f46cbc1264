//! Containers that the API server admits and the kubelet will not create. None of this needs a cluster.

mod sub_path;

use crate::api::inherited::Inherited;
use crate::api::pod_spec;
use crate::document::{Edit, Field};
use crate::finding::Fix;
use crate::rules::Check;
use crate::rules::repeats::Repeats;
use crate::text::format::TRIMMED;
use crate::text::image;
use crate::text::words::Quoted;
use crate::workload::PodSet;

rules! {
    /// The kubelet can create each container: its image name is well formed, it does not run as root with runAsNonRoot, and every
    /// variable in a subPathExpr has a value. Otherwise the pod is scheduled but never starts.
    PREFLIGHT_KUBELET: "preflight/kubelet", Warn, needs Nothing, blocks Startup by Kubelet, in Container {
        fails: "image: registry.example/Team/trainer:1",
        at: "image",
        passes: "image: registry.example/team/trainer:1",
    }
}

const ANOTHER_USER: &str = "set runAsUser to another user, such as 1000";

pub(super) fn check(check: Check<'_>, sets: &[PodSet<'_>]) {
    let check = check.under(&PREFLIGHT_KUBELET);
    let mut repeats = Repeats::default();
    // Most containers of a job share an image.
    let mut sound_image = "";
    for set in sets.iter().copied().filter(|set| set.pod_count() > 0) {
        repeats.judge(check, set, || {
            for container in pod_spec::containers(set.pod) {
                let image = container.get("image");
                if image.text() != sound_image && check.is_silent_on(|| image_name(check, image)) {
                    sound_image = image.text();
                }
                user(check, container, set.pod);
                sub_path::check(check, container, set);
            }
        });
    }
}

fn user(check: Check<'_>, container: Field<'_>, pod: Field<'_>) {
    let context = container.get("securityContext");
    if is_root_against_its_word(context, Inherited::read(pod)) {
        let user = context.get("runAsUser").present().unwrap_or(pod.get("securityContext").get("runAsUser"));
        let fix = || Fix::from(ANOTHER_USER).with_edits([Edit::set(user, 1000)]);
        check.fail_and_offer(user, "the container runs as user 0 (root) with runAsNonRoot, so it will not start", fix);
    }
}

/// A container that joins a running pod, whose own settings are not in the user's manifest.
pub(super) fn added_container(check: Check<'_>, container: Field<'_>, pod: Inherited) {
    let check = check.under(&PREFLIGHT_KUBELET);
    let context = container.get("securityContext");
    let user = context.get("runAsUser");
    let is_bound_by_the_pod = pod.run_as_non_root == Some(true) && context.get("runAsNonRoot").bool() != Some(false);
    if is_root_against_its_word(context, pod) {
        check.fail(user, "the container runs as user 0 (root) with runAsNonRoot, so it will not start", ANOTHER_USER);
    } else if is_bound_by_the_pod && !pod.is_windows && pod.user_is_root.is_none() && !user.exists() {
        check.warning("unless its image names another user by number").fail(
            user,
            "the pod sets runAsNonRoot and no user, so this container will never start",
            "set securityContext.runAsUser, for example to 1000",
        );
    }
}

pub(super) fn image_name(check: Check<'_>, field: Field<'_>) {
    let name = field.text();
    // container/image reports these.
    if name.is_empty() || !(TRIMMED.accepts)(name) {
        return;
    }
    if let Some(why) = image::fault(name) {
        let problem = format_args!("the kubelet cannot read the image name {}: {why}", Quoted(name));
        check.under(&PREFLIGHT_KUBELET).about(name).fail(field, problem, "write it as registry/repository:tag");
    }
}

/// A container's own settings come before its pod's.
fn is_root_against_its_word(context: Field<'_>, pod: Inherited) -> bool {
    let is_root = context.get("runAsUser").int().map(|user| user == 0).or(pod.user_is_root);
    let must_not_be = context.get("runAsNonRoot").bool().or(pod.run_as_non_root);
    is_root == Some(true) && must_not_be == Some(true) && !pod.is_windows
}
