//! Why the API server refused to create a Job or a pod. Only its words tell the admission plugins apart.

use super::Quantity;

#[derive(Clone, Debug, PartialEq)]
pub enum Cause {
    PodSecurity,
    LimitRange,
    Quota,
    Missing {
        kind: &'static str,
        name: String,
    },
    Invalid,
    /// An admission policy, a webhook or another plugin.
    Policy,
    /// It passed admission, and there is no room or its name is taken at this moment.
    Busy,
    /// Kueue's webhooks look the owner up.
    UnknownOwner,
    /// The caller has no right, the namespace does not exist, or something is down.
    NoVerdict,
}

const KUEUE_WEBHOOKS: [&str; 4] = ["\"mjob.kb.io\"", "\"vjob.kb.io\"", "\"mpod.kb.io\"", "\"vpod.kb.io\""];
const LIMIT_RANGE: [&str; 3] = ["minimum ", "maximum ", "max limit to request ratio"];
/// The kind, and what stands before and after the name.
const MISSING: [(&str, &str, &str); 3] = [
    ("ServiceAccount", "serviceaccount \"", "\" not found"),
    ("RuntimeClass", "RuntimeClass \"", "\" not found"),
    ("PriorityClass", "no PriorityClass with name ", " was found"),
];

impl Cause {
    pub fn from_response(code: u16, message: &str) -> Self {
        let says = |words: &str| message.contains(words);
        let missing = MISSING.into_iter().find_map(|(kind, before, after)| {
            let (name, _) = message.split_once(before)?.1.split_once(after)?;
            Some(Self::Missing { kind, name: name.to_owned() })
        });
        let is_denied = says("denied the request") || says("denied request");
        match code {
            _ if says("workload owner not found") => Self::UnknownOwner,
            _ if is_denied && KUEUE_WEBHOOKS.into_iter().any(says) && says("\" not found") => Self::UnknownOwner,
            // A policy chooses its own code and its own words.
            _ if is_denied => Self::Policy,
            409 => Self::Busy,
            400 if says("does not support dry run") => Self::NoVerdict,
            400 | 422 => Self::Invalid,
            403 if says("cannot create resource") || says("status unknown for quota") => Self::NoVerdict,
            403 if says("because it is being terminated") => Self::NoVerdict,
            403 if says("violates PodSecurity") => Self::PodSecurity,
            403 if says("exceeded quota: ") && !exceeds_the_whole_quota(message) => Self::Busy,
            403 if says("exceeded quota: ") || says("failed quota: ") || says("insufficient quota") => Self::Quota,
            403 if (says(" per Container") || says(" per Pod")) && LIMIT_RANGE.into_iter().any(says) => {
                Self::LimitRange
            }
            403 => missing.unwrap_or(Self::Policy),
            _ => Self::NoVerdict,
        }
    }
}

/// Reads `requested: cpu=2,pods=1, used: cpu=1,pods=1, limited: cpu=1,pods=1`.
fn exceeds_the_whole_quota(message: &str) -> bool {
    let amounts = |label: &str| -> Vec<(&str, Quantity)> {
        let list = message.split_once(label).and_then(|(_, rest)| rest.split(' ').next()).unwrap_or_default();
        let pairs = list.split(',').filter_map(|pair| pair.split_once('='));
        pairs.filter_map(|(resource, amount)| Some((resource, Quantity::parse(amount)?))).collect()
    };
    let limits = amounts("limited: ");
    let is_over = |(resource, amount)| limits.iter().any(|(limited, most)| *limited == resource && amount > *most);
    amounts("requested: ").into_iter().any(is_over)
}

#[cfg(test)]
mod tests {
    use super::Cause;

    #[test]
    fn only_kueues_webhook_misses_the_owner() {
        let denial = |webhook| {
            format!(r#"admission webhook "{webhook}" denied the request: JobSet.jobset.x-k8s.io "train" not found"#)
        };
        assert_eq!(Cause::from_response(404, &denial("mjob.kb.io")), Cause::UnknownOwner);
        assert_eq!(Cause::from_response(404, &denial("budgets.example.com")), Cause::Policy);
    }
}
