//! Which of a job's pods a host name is meant to be.

use crate::text::spelling::nearest;
use crate::workload::{HostNames, Literal, PodSet};

/// An address that is shaped like a pod of this job.
pub struct PodAddress<'a, 'r> {
    pub literal: &'r Literal<'a>,
    pub set: PodSet<'a>,
    pub names: HostNames<'a>,
    /// The address as it has to be.
    pub right: String,
    /// Only its shape suggests that it is this job's.
    pub may_be_another_service: bool,
    /// It cannot be meant for another set or another pod.
    pub is_the_only_reading: bool,
}

impl<'a, 'r> PodAddress<'a, 'r> {
    /// `caller` is the set whose pods use the address.
    pub fn read(literal: &'r Literal<'a>, caller: PodSet<'a>, all_sets: &[PodSet<'a>]) -> Option<Self> {
        let workload = caller.workload;
        let job = workload.metadata.get("name").filled()?.text();
        let host = literal.value.to_ascii_lowercase();
        let (label, domain) = host.split_once('.').unwrap_or((&host, ""));
        let named = all_sets.iter().filter_map(|set| Some((*set, workload.kind.host_names(*set)?)));
        let mut candidates: Vec<(PodSet<'a>, HostNames<'a>)> = named.filter(|(set, _)| set.pod_count() > 0).collect();

        let (stem, written) = split_indexes(label, candidates.first()?.1.indexes.len(), job);
        let own_part = stem.strip_prefix(job).filter(|rest| rest.is_empty() || rest.starts_with('-'));
        let by_name = candidates.iter().position(|(_, names)| own_part == Some(&names.infix));
        let has_the_shape =
            |names: &HostNames<'_>| stem.ends_with(&names.infix) && names.indexes.len() == written.len();
        let by_shape = || {
            candidates.iter().position(|(_, names)| has_the_shape(names) && (!names.infix.is_empty() || stem == domain))
        };
        let by_subdomain = || {
            let is_ours = |names: &HostNames<'_>| {
                !names.infix.is_empty() && names.subdomain.as_deref() == domain.split('.').next()
            };
            let infixes = candidates.iter().filter(|(_, names)| is_ours(names)).map(|(_, names)| names.infix.as_str());
            let (infix, _) = nearest(own_part?, infixes)?;
            candidates.iter().position(|(_, names)| names.infix == infix)
        };
        let position = by_name.or_else(by_shape).or_else(by_subdomain).filter(|_| !written.is_empty())?;
        let (set, names) = candidates.swap_remove(position);

        let mut right = format!("{job}{}", names.infix);
        for (position, count) in names.indexes.iter().enumerate() {
            right += &format!("-{}", written.get(position).filter(|index| *index < count).unwrap_or(&0));
        }
        let searches =
            !caller.pod.get("dnsConfig").get("searches").is_empty() || !caller.pod.get("hostAliases").is_empty();
        let is_itself = set.origin.anchor() == caller.origin.anchor() && set.pod_count() == 1;
        let mut labels: Vec<&str> = domain.split('.').filter(|_| !domain.is_empty()).collect();
        let has_a_subdomain = names.subdomain.is_some() || names.switched_off.is_some();
        match (&names.subdomain, labels.first_mut()) {
            (Some(subdomain), Some(first)) => *first = subdomain,
            // A pod knows its own name, and no other pod's.
            (Some(subdomain), None) if !searches && !is_itself => labels.push(subdomain),
            _ => {}
        }
        if let Some(own) = workload.metadata.get("namespace").filled()
            && let Some(namespace) = labels.get_mut(usize::from(has_a_subdomain))
        {
            *namespace = own.text();
        }
        let right = [right.as_str()].into_iter().chain(labels).collect::<Vec<_>>().join(".");
        let may_be_another_service = by_name.is_none() && names.infix.is_empty();
        let is_the_only_reading = all_sets.len() == 1 || has_the_shape(&names);
        Some(Self { literal, set, names, right, may_be_another_service, is_the_only_reading })
    }
}

/// Takes up to `most` numbers off the end. The job's own name may end in one too.
fn split_indexes<'l>(label: &'l str, most: usize, job: &str) -> (&'l str, Vec<i64>) {
    let (mut stem, mut indexes) = (label, Vec::new());
    while indexes.len() < most
        && stem != job
        && let Some((before, last)) = stem.rsplit_once('-')
        && let Ok(index) = last.parse()
    {
        indexes.insert(0, index);
        stem = before;
    }
    (stem, indexes)
}
