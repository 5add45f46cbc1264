//! Image names, as the kubelet reads them with github.com/distribution/reference.
//!
//! This is not oci-spec, whose pattern in 0.10 differs from that grammar: it has no IPv6 registries, and takes
//! letters beyond ASCII in a tag.

const DOCKER_HUB: &str = "docker.io";
const OFFICIAL: &str = "library/";
const MAX_PATH: usize = 255;
const MAX_TAG: usize = 128;

/// The parts of `registry/path:tag@digest`, well formed or not.
pub struct Image<'a> {
    pub registry: Option<&'a str>,
    pub path: &'a str,
    pub tag: Option<&'a str>,
    pub digest: Option<&'a str>,
}

impl<'a> Image<'a> {
    pub fn split(text: &'a str) -> Self {
        let (rest, digest) = cut(text, '@');
        let (registry, rest) = match rest.split_once('/') {
            Some((first, rest)) if names_a_registry(first) => (Some(first), rest),
            _ => (None, rest),
        };
        let (path, tag) = cut(rest, ':');
        Self { registry, path, tag, digest }
    }

    /// Whether it is tagged `latest`, or has neither a tag nor a digest.
    pub fn is_latest(&self) -> bool {
        match self.tag {
            Some(tag) => tag == "latest",
            None => self.digest.is_none(),
        }
    }

    fn is_official(&self) -> bool {
        matches!(self.registry, None | Some(DOCKER_HUB | "index.docker.io")) && !self.path.contains('/')
    }
}

/// The name with Docker Hub's defaults written out.
pub fn with_registry(image: &str) -> String {
    match image.split_once('/') {
        Some(("index.docker.io", rest)) => with_registry(&format!("{DOCKER_HUB}/{rest}")),
        None => format!("{DOCKER_HUB}/{OFFICIAL}{image}"),
        Some((DOCKER_HUB, rest)) if !rest.contains('/') => format!("{DOCKER_HUB}/{OFFICIAL}{rest}"),
        Some((first, _)) if names_a_registry(first) => image.to_owned(),
        Some(_) => format!("{DOCKER_HUB}/{image}"),
    }
}

/// Why the kubelet would answer `InvalidImageName`, or `None` if it can parse the name.
pub fn fault(text: &str) -> Option<&'static str> {
    if text.len() == 64 && is_lower_hex(text) {
        return Some("it is an image's id, not its name");
    }
    let image = Image::split(text);
    if image.path.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return Some("its repository must be in lower case");
    }
    if !image.path.split('/').all(is_path_part) {
        return Some("each part of its repository must be letters and digits, joined by '.', '_', '__' or dashes");
    }
    let mut length = image.path.len();
    match image.registry {
        _ if image.is_official() => length += OFFICIAL.len(),
        None => {}
        Some(registry) if is_host_and_port(registry) => {}
        // The grammar takes `my_host.local` for the start of the path.
        Some(registry) if is_path_part(registry) => length += registry.len() + 1,
        Some(_) => return Some("its registry is not a host with an optional port"),
    }
    if length > MAX_PATH {
        return Some("its repository is longer than 255 characters");
    }
    if image.tag.is_some_and(|tag| !is_tag(tag)) {
        return Some("its tag must be 1 to 128 letters, digits, '_', '.' or '-', and not start with '.' or '-'");
    }
    if image.digest.is_some_and(|digest| !is_digest(digest)) {
        return Some("its digest must be sha256, sha384 or sha512, a colon, and the whole hash in lower-case hex");
    }
    None
}

fn cut(text: &str, separator: char) -> (&str, Option<&str>) {
    match text.split_once(separator) {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}

fn names_a_registry(first_part: &str) -> bool {
    first_part == "localhost" || first_part.contains([':', '.']) || first_part.contains(char::is_uppercase)
}

fn is_host_and_port(text: &str) -> bool {
    let host = match text.rsplit_once(':') {
        Some((host, port)) if is_made_of(port, |byte| byte.is_ascii_digit()) => host,
        _ => text,
    };
    if let Some(ipv6) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return is_made_of(ipv6, |byte| byte.is_ascii_hexdigit() || byte == b':');
    }
    host.split('.').all(is_host_label)
}

fn is_host_label(label: &str) -> bool {
    is_made_of(label, |byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && !label.starts_with('-')
        && !label.ends_with('-')
}

fn is_path_part(part: &str) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    let is_separator = |text: &[u8]| text.iter().all(|byte| *byte == b'-') || matches!(text, b"." | b"_" | b"__");
    let part = part.as_bytes();
    part.first().is_some_and(is_plain) && part.last().is_some_and(is_plain) && part.split(is_plain).all(is_separator)
}

fn is_tag(tag: &str) -> bool {
    let has_allowed_bytes = is_made_of(tag, |byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
    has_allowed_bytes && tag.len() <= MAX_TAG && !tag.starts_with(['.', '-'])
}

fn is_digest(digest: &str) -> bool {
    let Some((algorithm, hash)) = digest.split_once(':') else { return false };
    matches!((algorithm, hash.len()), ("sha256", 64) | ("sha384", 96) | ("sha512", 128)) && is_lower_hex(hash)
}

fn is_lower_hex(text: &str) -> bool {
    is_made_of(text, |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// False for empty text.
fn is_made_of(text: &str, is_allowed: impl Fn(u8) -> bool) -> bool {
    !text.is_empty() && text.bytes().all(is_allowed)
}

#[cfg(test)]
mod tests {
    use super::fault;

    #[test]
    fn accepts_what_the_kubelet_parses() {
        for image in [
            "busybox",
            "registry:5000",
            "localhost/a__b/c---d.e_f:_V1.0-rc",
            "Registry/app",
            "Example.COM:5000/app:Tag",
            "[fd00::1]:5000/app",
            "[::1]/app",
            "my_host.local/app",
            &format!("app:1@sha256:{}", "0f".repeat(32)),
            &format!("app:{}", "t".repeat(128)),
            &format!("example.com/{}", "a".repeat(255)),
            &"z".repeat(247),
        ] {
            assert_eq!(fault(image), None, "{image}");
        }
    }

    #[test]
    fn rejects_a_malformed_image_by_its_faulty_part() {
        for (image, part) in [
            ("", "each part"),
            ("team/App", "lower case"),
            ("busybox ", "each part"),
            ("${IMAGE}", "lower case"),
            ("https://example.com/app", "each part"),
            ("team//app", "each part"),
            ("a___b", "each part"),
            ("a.-b", "each part"),
            ("café", "each part"),
            ("my_host.local:5000/app", "registry"),
            ("example.com:port/app", "registry"),
            ("-example.com/app", "registry"),
            ("app:", "tag"),
            ("app:-1", "tag"),
            ("app:1:2", "tag"),
            ("app:1+build", "tag"),
            (&format!("app:{}", "t".repeat(129)), "tag"),
            ("app@sha256:00", "digest"),
            (&format!("app@sha256:{}", "0F".repeat(32)), "digest"),
            (&format!("app@md5:{}", "0f".repeat(16)), "digest"),
            (&"0f".repeat(32), "id"),
            (&"z".repeat(248), "longer"),
        ] {
            assert!(fault(image).is_some_and(|why| why.contains(part)), "{image}: {:?}", fault(image));
        }
    }
}
