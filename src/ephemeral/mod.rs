//! Which pods an EphemeralJob enters, and what becomes of them. Admission, the reconciler and `status` share this.

pub mod by_node;
pub mod injection;
pub mod ledger;
pub mod node_condition;
pub mod outcome;
pub mod plan;
pub mod request;
pub mod revisions;
pub mod runs;
pub mod target_inputs;
pub mod targets;

/// The first of `name-2`, `name-3`, ... that is free and still a valid container name.
pub fn free_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem: String = name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '-').take(56).collect();
    let candidates = (2..100_000).map(|number| format!("{stem}-{number}"));
    candidates.into_iter().find(|candidate| !is_taken(candidate)).unwrap_or(stem)
}

#[cfg(test)]
mod tests {
    use super::free_name;

    #[test]
    fn a_free_name_has_the_first_number_that_is_not_taken() {
        assert_eq!(free_name("probe", |_| false), "probe-2");
        assert_eq!(free_name("probe", |name| ["probe-2", "probe-3"].contains(&name)), "probe-4");
    }

    #[test]
    fn a_free_name_is_a_valid_container_name() {
        assert_eq!(free_name("my-probe_1.x", |_| false), "my-probe1x-2");
        assert_eq!(free_name(&"a".repeat(63), |_| false), "a".repeat(56) + "-2");
    }
}
