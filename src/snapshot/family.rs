//! Which objects belong to one job.

use std::collections::{HashMap, HashSet};

/// The uid of the job, and those of all that it controls, directly or not. Takes each object's uid and its controller's.
pub fn family<'a>(job: &'a str, objects: impl Iterator<Item = (&'a str, &'a str)>) -> HashSet<&'a str> {
    let mut children: HashMap<&str, Vec<&str>> = HashMap::new();
    for (uid, controller) in objects.filter(|(_, controller)| !controller.is_empty()) {
        children.entry(controller).or_default().push(uid);
    }
    let (mut members, mut unvisited) = (HashSet::new(), vec![job]);
    while let Some(uid) = unvisited.pop() {
        members.insert(uid);
        unvisited.extend(children.remove(uid).unwrap_or_default());
    }
    members
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn has_every_descendant_of_the_job_only() {
        let objects = [("pod", "child"), ("child", "job"), ("job", "pod"), ("stranger", "other")];
        assert_eq!(family("job", objects.into_iter()), HashSet::from(["job", "child", "pod"]));
    }
}
