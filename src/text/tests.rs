use super::format::*;
use super::image::{Image, fault, with_registry};
use super::sanitize::*;
use super::spelling::*;
use super::words::*;

fn letters(count: usize) -> String {
    "z".repeat(count)
}

#[track_caller]
fn assert_format(format: Format, accepted: &[&str], refused: &[&str]) {
    for text in accepted {
        assert!((format.accepts)(text), "{text:?} is {}", format.noun);
    }
    for text in refused {
        assert!(!(format.accepts)(text), "{text:?} is not {}", format.noun);
    }
}

#[test]
fn a_dns_label_is_one_short_lowercase_word() {
    assert_format(DNS_LABEL, &["a", "0", "a--0", &letters(63)], &["", "-a", "a-", "aAa", "a.b", "a_b", &letters(64)]);
}

#[test]
fn a_service_name_starts_with_a_letter() {
    assert_format(SERVICE_NAME, &["a", "a-0"], &["0a", "a-", ""]);
}

#[test]
fn an_object_name_is_dns_parts_joined_by_dots() {
    let refused = ["", ".a", "a.", "a..b", "a.-b", "a-.b", "a_b", "aAa", &letters(254)];
    assert_format(OBJECT_NAME, &["a", "0.a-b.c", "a--b", &letters(253)], &refused);
}

#[test]
fn a_name_prefix_may_end_in_a_dash() {
    assert_format(NAME_PREFIX, &["a", "a-", "a--", "a.b-"], &["", "-", "-a-", "a_b-", "a."]);
}

#[test]
fn a_qualified_name_may_have_one_domain_before_it() {
    let key = |domain, name| format!("{}/{}", letters(domain), letters(name));
    let refused = ["", "/a", "a/", "a/b/c", "Example.com/a", "_a", "a b", &letters(64), &key(254, 1), &key(1, 64)];
    assert_format(QUALIFIED_NAME, &["A", "a_B.c-0", "example.com/A", &letters(63), &key(253, 63)], &refused);
}

#[test]
fn an_annotations_domain_may_be_in_upper_case() {
    assert_format(ANNOTATION_KEY, &["a", "Example.com/a"], &["", "a b", "ex_ample/a"]);
}

#[test]
fn a_label_value_may_be_empty() {
    assert_format(LABEL_VALUE, &["", "A_b.c-0", &letters(63)], &["-a", "a.", "a/b", &letters(64)]);
}

#[test]
fn a_port_name_is_a_service_name_of_iana() {
    assert_format(PORT_NAME, &["a", "8-a", &letters(15)], &["", "80", "a--b", "a-", "aB", &letters(16)]);
}

#[test]
fn a_variable_name_is_printable_ascii_without_an_equals_sign() {
    assert_format(ENV_NAME, &["1ST", "MY VAR", "~"], &["", "A=B", "A\tB", "\u{7f}", "é"]);
}

#[test]
fn a_data_key_is_a_file_name() {
    assert_format(DATA_KEY, &["a", ".a", "a..b", "-_A", &letters(253)], &["", ".", "..", "..a", "a/b", &letters(254)]);
}

#[test]
fn a_header_name_has_no_punctuation_but_dashes() {
    assert_format(HEADER_NAME, &["X-Try-2", "-"], &["", "X_Try", "X Try"]);
}

#[test]
fn a_controller_name_is_a_domain_with_a_path() {
    let name = |length: usize| format!("a/{}", letters(length - 2));
    let refused = ["example.com", "example.com/", "/a", "Example.com/a", "a/b c", &name(64)];
    assert_format(CONTROLLER_NAME, &["example.com/A0", "a/b/~c:d", &name(63)], &refused);
}

#[test]
fn an_ip_address_may_have_leading_zeros() {
    let refused = ["", "192.0.2", "192.0.2.1.1", "192.0.2.256", "192.0.2.+1", "192.0..1", "2001:db8"];
    assert_format(IP_ADDRESS, &["192.0.2.255", "192.000.02.1", "2001:db8::1"], &refused);
}

#[test]
fn an_unambiguous_address_can_be_read_in_only_one_way() {
    assert_format(UNAMBIGUOUS_IP_ADDRESS, &["192.0.2.1", "2001:db8::1"], &["192.0.02.1", "::ffff:192.0.2.1", "a"]);
}

#[test]
fn each_kind_of_path_has_its_own_limits() {
    assert_format(NO_BACKSTEPS, &["/a", "..a", "a../b"], &["..", "a/../b", "a/.."]);
    assert_format(RELATIVE_PATH, &["a/b", "..a"], &["/a", "a/../b"]);
    assert_format(PROJECTED_PATH, &["a/..b", ".a"], &["/a", "..a", "a/../b"]);
}

#[test]
fn trimmed_text_may_have_white_space_only_inside() {
    assert_format(TRIMMED, &["", "a b"], &[" a", "a\n"]);
}

#[test]
fn an_images_first_part_is_a_registry_only_if_it_looks_like_a_host() {
    for (text, expected) in [
        ("team/app:1@sha256:0", (None, "team/app", Some("1"), Some("sha256:0"))),
        ("localhost/app", (Some("localhost"), "app", None, None)),
        ("example.com/team/app", (Some("example.com"), "team/app", None, None)),
        ("host:5000/app", (Some("host:5000"), "app", None, None)),
        ("Host/app", (Some("Host"), "app", None, None)),
        ("example.com:5000", (None, "example.com", Some("5000"), None)),
    ] {
        let Image { registry, path, tag, digest } = Image::split(text);
        assert_eq!((registry, path, tag, digest), expected);
    }
}

#[test]
fn an_image_is_the_latest_by_its_tag_or_for_lack_of_any_version() {
    let images = ["app", "app:latest", "app:latest@sha256:0", "app:1", "app@sha256:0"];
    assert_eq!(images.map(|image| Image::split(image).is_latest()), [true, true, true, false, false]);
}

#[test]
fn docker_hubs_defaults_are_written_out() {
    for (image, expected) in [
        ("app:1", "docker.io/library/app:1"),
        ("docker.io/app", "docker.io/library/app"),
        ("docker.io/team/app", "docker.io/team/app"),
        ("team/app", "docker.io/team/app"),
        ("example.com/app", "example.com/app"),
        ("index.docker.io/busybox", "docker.io/library/busybox"),
    ] {
        assert_eq!(with_registry(image), expected);
    }
}

#[test]
fn a_repositorys_length_counts_what_the_kubelet_takes_for_its_path() {
    for (start, most) in [
        ("", 247),
        ("docker.io/", 247),
        ("index.docker.io/", 247),
        ("team/", 250),
        ("docker.io/team/", 250),
        ("example.com/", 255),
        ("my_host.local/", 241),
    ] {
        let faults = [most, most + 1].map(|length| fault(&format!("{start}{}", letters(length))));
        assert_eq!(faults, [None, Some("its repository is longer than 255 characters")], "{start}");
    }
}

#[test]
fn only_64_hex_digits_are_an_images_id() {
    let images = ["a".repeat(63), "a".repeat(64), "a".repeat(65), letters(64)];
    assert_eq!(images.map(|image| fault(&image)), [None, Some("it is an image's id, not its name"), None, None]);
}

#[test]
fn a_registry_is_a_host_with_an_optional_port() {
    for registry in ["a-b.example:1", "[fd00::1]", "[1]:1"] {
        assert_eq!(fault(&format!("{registry}/app")), None, "{registry}");
    }
    for registry in ["a-.example", "a.-example", "a..example", "a.example:", "[fd00::g]", "[]:1", "[::1", "a+b.c"] {
        let expected = Some("its registry is not a host with an optional port");
        assert_eq!(fault(&format!("{registry}/app")), expected, "{registry}");
    }
}

#[test]
fn a_separator_stands_only_inside_a_part_of_a_repository() {
    let images = ["a-0", "-a", "a-", "a..b", "a_-b"];
    assert_eq!(images.map(|image| fault(image).is_none()), [true, false, false, false, false]);
}

#[test]
fn a_digest_has_the_length_of_its_algorithm() {
    for (algorithm, length) in [("sha256:", 64), ("sha384:", 96), ("sha512:", 128)] {
        let is_valid = |length| fault(&format!("app@{algorithm}{}", "9".repeat(length))).is_none();
        assert_eq!([length - 1, length, length + 1].map(is_valid), [false, true, false], "{algorithm}");
    }
    assert!(fault("app@sha256").is_some());
}

#[test]
fn what_moves_the_cursor_or_reorders_text_is_replaced() {
    for character in ['\n', '\u{1b}', '\u{7f}', '\u{9f}', '\u{2028}', '\u{202e}', '\u{2066}', '\u{2069}'] {
        assert_eq!(sanitize_for_terminal(&format!("a{character}b")), "a\u{fffd}b", "{character:?}");
    }
    let harmless = "é ~\u{a0}\u{2027}\u{202f}\u{2065}\u{206a}";
    assert_eq!(sanitize_for_terminal(harmless), harmless);
}

#[test]
fn a_github_command_is_disarmed_before_its_name_has_ended() {
    assert_eq!(["::", "::error", "::error1"].map(sanitize_for_terminal), ["_:", "_:error", "::error1"]);
}

#[test]
fn sanitized_json_keeps_its_layout() {
    assert_eq!(sanitize_json("[\n\t\"é\u{7f}\u{202e}##[\"\n]"), "[\n\t\"é\\u007f\\u202e##\\u005b\"\n]");
}

#[test]
fn a_shell_word_is_quoted_unless_it_is_plain() {
    let words = ["aZ0-._", "", "a b", "it's", "$a\n"].map(shell_word);
    assert_eq!(words, ["aZ0-._", "''", "'a b'", r"'it'\''s'", "'$a\u{fffd}'"]);
}

#[test]
fn the_nearest_candidate_is_found_in_any_case() {
    assert_eq!(nearest("NEVR", ["Always", "Never"]), Some(("Never", 1)));
    assert_eq!(nearest("a", []), None);
    assert_eq!(nearest(&letters(150), ["z"]), Some(("z", 99)));
}

#[test]
fn a_longer_word_may_be_further_from_what_was_meant() {
    for (word, near, far) in [
        ("ab", "AB", "ax"),
        ("abc", "abx", "axx"),
        ("abcdefg", "abcdefgx", "abcdefgxx"),
        ("abcdefgh", "xxcdefgh", "xxxdefgh"),
        ("abcdefgh", "abcdefghxxxx", "abcdefghxxxxx"),
    ] {
        assert_eq!([misspelt(word, [near]), misspelt(word, [far])], [Some(near), None], "{word}");
    }
}

#[test]
fn the_first_of_the_nearest_candidates_was_meant() {
    let [none, one, another, two] = ["ABCDEFGH", "abcdefgx", "xbcdefgh", "abcdefxx"];
    for (candidates, expected) in [
        ([two, one], one),
        ([one, two], one),
        ([one, another], one),
        ([one, none], none),
        ([none, one], none),
        ([none, "abcdefgh"], none),
    ] {
        assert_eq!(misspelt("abcdefgh", candidates), Some(expected));
    }
}

#[test]
fn a_hidden_name_is_suggested_only_one_edit_away() {
    for (word, near, far) in [("ab", "AB", "abc"), ("abc", "abcd", "abcde"), ("abcdefgh", "bacdefgh", "abcdefghij")] {
        assert_eq!([one_edit_away(word, [near]), one_edit_away(word, [far])], [Some(near), None], "{word}");
    }
}

#[test]
fn a_near_miss_is_the_only_one_if_no_other_name_is_near() {
    assert!(is_only_near_miss("dtaa", "data", ["data", "logs"].into_iter()));
    assert!(!is_only_near_miss("dtaa", "data", ["data", "dtab"].into_iter()));
    assert!(!is_only_near_miss("data-tom", "data-bob", ["data-bob"].into_iter()));
}

#[track_caller]
fn assert_typos(cases: &[(&str, &str, bool)]) {
    for &(one, other, expected) in cases {
        assert_eq!([is_typo(one, other), is_typo(other, one)], [expected; 2], "{one} for {other}");
    }
}

#[test]
fn a_typo_is_in_the_case_or_the_separators_or_in_one_part() {
    assert_typos(&[
        (&letters(100), &"Z".repeat(100), true),
        (&letters(101), &"Z".repeat(101), false),
        ("a-b-c", "abc", true),
        ("a-b-c-d", "abcd", false),
        ("gup-gpu", "gpu-gpu", true),
        ("gup-gup", "gpu-gpu", false),
        ("gup-a", "gpu", false),
    ]);
}

#[test]
fn an_added_letter_is_a_typo_unless_it_may_make_a_variant() {
    assert_typos(&[
        ("pol", "pool", true),
        ("gu", "gpu", false),
        ("gpuu", "gpu", true),
        ("gpus", "gpu", true),
        ("gpub", "gpu", false),
        ("ids", "id", true),
        ("as", "a", false),
        ("traine", "trainer", true),
        ("worke", "worker", false),
        ("rainer", "trainer", true),
        ("orker", "worker", false),
        ("trainer1", "trainer", false),
        ("trainerxy", "trainer", false),
    ]);
}

#[test]
fn two_swapped_letters_are_a_typo() {
    assert_typos(&[
        ("pgu", "gpu", true),
        ("ab", "ba", false),
        ("gp1u", "gpu1", false),
        ("gxp", "gpu", false),
        ("gux", "gpu", false),
        ("gupa", "gpub", false),
    ]);
}

#[test]
fn a_changed_letter_is_a_typo_only_inside_a_long_word() {
    assert_typos(&[
        ("wurker", "worker", true),
        ("quaue", "queue", false),
        ("porker", "worker", false),
        ("worked", "worker", false),
        ("tra1ners", "trainers", false),
        ("wurkar", "worker", false),
    ]);
}

#[test]
fn a_similar_key_is_a_slip_or_has_another_domain() {
    let known = ["example.com/gpu", "vendor.test/gpu", "example.com/pool"];
    for (key, expected) in [
        ("example.com/pol", Some("example.com/pool")),
        ("pool", Some("example.com/pool")),
        ("example.com/gpu", Some("vendor.test/gpu")),
        ("example.com/pool", None),
    ] {
        assert_eq!(similar_key(key, known.into_iter()), expected, "{key}");
    }
}

#[test]
fn text_is_clipped_between_characters() {
    assert_eq!([0, 1, 2, 3, 4].map(|bytes| clipped("aé", bytes)), ["", "a", "a", "aé", "aé"]);
}

#[test]
fn a_hundred_characters_are_shown() {
    assert_eq!([100, 101].map(|count| Plain(&letters(count)).to_string()), [letters(100), letters(100) + "..."]);
}

#[test]
fn white_space_that_looks_like_a_space_is_escaped() {
    assert_eq!(Plain("é b\u{a0}c\u{202e}").to_string(), r"é b\u{a0}c\u{202e}");
}

#[test]
fn the_last_field_of_a_path_keeps_its_key() {
    let paths = ["spec", "spec.replicas", "a[0].limits[example.com/gpu]", "a.b[0].name", "a.b[0]"];
    assert_eq!(paths.map(last_field), ["spec", "replicas", "limits[example.com/gpu]", "name", "b[0]"]);
}

#[test]
fn only_one_is_singular() {
    assert_eq!([0, 1, 2].map(|count| counted(count, "node")), ["0 nodes", "1 node", "2 nodes"]);
    assert_eq!([-1, 1, 2].map(pods), ["0 pods", "1 pod", "2 pods"]);
    assert_eq!([0, 1, 2].map(times), ["0 times", "once", "2 times"]);
}

#[test]
fn ordinals_are_as_in_english() {
    let ordinals = [1, 2, 3, 4, 10, 11, 12, 13, 21, 22, 23, 101, 111, 1112].map(ordinal);
    assert_eq!(ordinals.join(" "), "1st 2nd 3rd 4th 10th 11th 12th 13th 21st 22nd 23rd 101st 111th 1112th");
}

#[test]
fn an_amount_is_worded_for_its_resource() {
    for (amount, resource, expected) in [
        ("8", "cpu", "8 cpu"),
        ("2500m", "cpu", "2500m cpu (2.5 cores)"),
        ("500m", "memory", "500m of memory"),
        ("1Gi", "ephemeral-storage", "1Gi of ephemeral-storage"),
        ("1Gi", "hugepages-2Mi", "1Gi of hugepages-2Mi"),
        ("2", "example.com/gpu", "2 example.com/gpu"),
    ] {
        assert_eq!(amount_of(amount, resource), expected);
    }
}

#[test]
fn the_last_alternative_follows_an_or() {
    assert_eq!([0, 1, 2, 3].map(|count| alternatives(&["a", "b", "c"][..count])), ["", "a", "a or b", "a, b or c"]);
}

#[test]
fn names_past_the_fifth_are_only_counted() {
    let first = |count| some_of(["a", "b", "c", "d", "e", "f"].into_iter().take(count));
    assert_eq!([1, 5, 6].map(first), ["a", "a, b, c, d, e", "a, b, c, d, e and 1 more"]);
}
