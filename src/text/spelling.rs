//! Finding the name that a misspelt one was meant to be.

/// The cost of a comparison grows with the length, so the rest of a longer word is ignored.
const MAX_COMPARED: usize = 100;

/// The candidate with the fewest edits from `word`, ignoring case, and that number.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, usize)> {
    let word: String = word.chars().take(MAX_COMPARED).flat_map(char::to_lowercase).collect();
    candidates
        .into_iter()
        .map(|candidate| (candidate, strsim::osa_distance(&word, &candidate.to_lowercase())))
        .min_by_key(|(_, edits)| *edits)
}

/// The candidate that `word` is plainly a slip for: another case, an edit or two, or cut a little short.
pub fn misspelt<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    fewest_edits(word, candidates, |candidate| match word.len() {
        0..=2 => 0,
        3..=7 => 1,
        _ if candidate.starts_with(word) => 4,
        _ => 2,
    })
}

/// Like [`misspelt`], for names that the reader may have no right to list. The answer adds at most one character to
/// what they wrote, and a part of a name gets none, so a name cannot be found out piece by piece.
pub fn one_edit_away<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    fewest_edits(word, candidates, |_| usize::from(word.len() > 2))
}

/// Whether `word` is a typo for `meant`, and near no other candidate. `data-tom` is near `data-bob`, and no typo for it.
pub fn is_only_near_miss<'a>(word: &str, meant: &str, candidates: impl Iterator<Item = &'a str>) -> bool {
    is_typo(word, meant) && misspelt(word, candidates.filter(|other| *other != meant)).is_none()
}

/// Whether `word` can only be a slip for `known`. Names that are one edit apart are often siblings, such as `a100` and
/// `h100`, `cpupool` and `gpupool`, or `us-east-1a` and `us-east-1b`, and those are not.
pub fn is_typo(word: &str, known: &str) -> bool {
    if word == known || word.len() > MAX_COMPARED || word.len().abs_diff(known.len()) > 2 {
        return false;
    }
    let parts = |name: &str| -> Vec<String> {
        name.split(|c: char| !c.is_ascii_alphanumeric()).map(str::to_ascii_lowercase).collect()
    };
    let (own, other) = (parts(word), parts(known));
    if own.concat() == other.concat() {
        return true;
    }
    let differing: Vec<_> = own.iter().zip(&other).filter(|(own, other)| own != other).collect();
    own.len() == other.len()
        && matches!(differing[..], [(own, other)] if is_mistyped_word(own.as_bytes(), other.as_bytes()))
}

fn is_mistyped_word(one: &[u8], other: &[u8]) -> bool {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let same = short.iter().zip(long).take_while(|(a, b)| a == b).count();
    let (Some(short_rest), Some([changed, long_rest @ ..])) = (short.get(same..), long.get(same..)) else {
        return false;
    };
    let letters = long.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    if !changed.is_ascii_alphabetic() || letters < 3 {
        return false;
    }
    if short_rest == long_rest {
        // A letter is added. At either end it often makes a variant, such as `xlarge` or `gpub`.
        let is_at_an_end = same == 0 || long_rest.is_empty();
        let is_doubled = same.checked_sub(1).and_then(|before| long.get(before)) == Some(changed);
        return if is_at_an_end { is_doubled || *changed == b's' || letters >= 7 } else { letters >= 4 };
    }
    match (short_rest, long_rest) {
        ([a, b, rest @ ..], [c, tail @ ..]) if a == c && b == changed && rest == tail => a.is_ascii_alphabetic(),
        ([a, rest @ ..], _) if rest == long_rest => {
            a.is_ascii_alphabetic() && letters >= 6 && same > 0 && !rest.is_empty() && !rest.starts_with(b"pu")
        }
        _ => false,
    }
}

/// Another label key or resource name that is a slip away, or is the same name under another domain.
pub fn similar_key<'a>(key: &str, known: impl Iterator<Item = &'a str> + Clone) -> Option<&'a str> {
    let mut others = known.filter(|other| *other != key);
    misspelt(key, others.clone()).or_else(|| others.find(|other| other.rsplit('/').next() == key.rsplit('/').next()))
}

fn fewest_edits<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    tolerated: impl Fn(&str) -> usize,
) -> Option<&'a str> {
    let mut best: Option<(&str, usize)> = None;
    for candidate in candidates {
        let most = match best {
            Some((_, 0)) => break,
            Some((_, edits)) => tolerated(candidate).min(edits - 1),
            None => tolerated(candidate),
        };
        let is_near = |edits: &usize| is_within_edits(word.as_bytes(), candidate.as_bytes(), *edits);
        if let Some(edits) = (0..=most).rev().take_while(is_near).last() {
            best = Some((candidate, edits));
        }
    }
    best.map(|(candidate, _)| candidate)
}

/// An edit adds, drops or changes a byte, or swaps two. Working out the whole distance costs a hundred times as much,
/// and a namespace can hold ten thousand names.
fn is_within_edits(one: &[u8], other: &[u8], edits: usize) -> bool {
    if one.len().abs_diff(other.len()) > edits {
        return false;
    }
    let (mut one, mut other) = (one, other);
    while let ([a, after_a @ ..], [b, after_b @ ..]) = (one, other) {
        if a.eq_ignore_ascii_case(b) {
            one = after_a;
            other = after_b;
            continue;
        }
        let Some(left) = edits.checked_sub(1) else { return false };
        let is_a_swap = || match (after_a, after_b) {
            ([c, after_c @ ..], [d, after_d @ ..]) => {
                a.eq_ignore_ascii_case(d) && b.eq_ignore_ascii_case(c) && is_within_edits(after_c, after_d, left)
            }
            _ => false,
        };
        return is_within_edits(after_a, after_b, left)
            || is_within_edits(after_a, other, left)
            || is_within_edits(one, after_b, left)
            || is_a_swap();
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slip_of_the_hand_is_a_typo() {
        for (word, known) in [
            ("nvida-l4", "nvidia-l4"),
            ("gup", "gpu"),
            ("A100", "a100"),
            ("gpu_pool", "gpu-pool"),
            ("nvidia.com/gpus", "nvidia.com/gpu"),
            ("gpupol1", "gpupool1"),
            ("accelarator", "accelerator"),
        ] {
            assert!(is_typo(word, known), "{word}");
        }
    }

    #[test]
    fn a_siblings_name_is_no_typo() {
        for (word, known) in [
            ("h100", "a100"),
            ("a10", "a100"),
            ("gpu", "cpu"),
            ("gpupool", "cpupool"),
            ("mlgpupool", "mlcpupool"),
            ("us-east-1b", "us-east-1a"),
            ("m5.xlarge", "m5.large"),
            ("p4de", "p4d"),
            ("poolb", "poola"),
            ("pool-12", "pool-21"),
            ("gpu", "gpu"),
        ] {
            assert!(!is_typo(word, known), "{word}");
        }
    }

    #[test]
    fn counts_edits_as_the_full_distance_does() {
        let spell = |number: u32| {
            (0..number % 5).map(|place| ['a', 'b', 'c'][(number / 5 / 3_u32.pow(place) % 3) as usize]).collect()
        };
        let words: std::collections::BTreeSet<String> = (0..405).map(spell).collect();
        for (one, other) in words.iter().flat_map(|one| words.iter().map(move |other| (one, other))) {
            let edits = (0..).find(|edits| is_within_edits(one.as_bytes(), other.as_bytes(), *edits));
            assert_eq!(edits, Some(strsim::osa_distance(one, other)), "{one} {other}");
        }
    }

    #[test]
    fn tells_slips_from_new_words() {
        let known = ["args", "command", "env", "targetContainerName", "restartPolicy"];
        assert_eq!(misspelt("Args", known), Some("args"));
        assert_eq!(misspelt("comand", known), Some("command"));
        assert_eq!(misspelt("targetContainer", known), Some("targetContainerName"));
        assert_eq!(misspelt("restartPolicyRules", known), None);
        assert_eq!(misspelt("tty", known), None);
    }
}
