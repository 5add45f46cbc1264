//! The forms in which people save manifests.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;

use serde_json::{Value, json};

use super::reports::{check, diagnostics};
use crate::rig::answer::assert_says;
use crate::rig::process::{jobgate, memory};
use crate::rig::{read, text, yaml};

fn findings(input: impl AsRef<[u8]>) -> Vec<Value> {
    diagnostics("-", input).iter().map(|found| json!([found["rule"], found["field"], found["message"]])).collect()
}

#[test]
fn a_re_saved_file_gets_the_same_findings() {
    let clean = read("examples/refused/jobset.yaml");
    let (object, crlf) = (yaml(&clean), clean.replace('\n', "\r\n"));
    let utf16 =
        |bom: &str, unit: fn(u16) -> [u8; 2]| format!("{bom}{crlf}").encode_utf16().flat_map(unit).collect::<Vec<u8>>();
    let pretty = serde_json::to_string_pretty(&object).unwrap();
    let forms: [Vec<u8>; 12] = [
        crlf.clone().into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{clean}").into(),
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
        clean.replace("1Gi", "'1Gi'").replace("name:", "\"name\":").into(),
        format!("---\n# Source: chart/a.yaml\n---\n\u{feff}{clean}---\n...\n").into(),
        object.to_string().replace("\"stuck\"", r#""stuck","annotations":{"a":"\ud83d\ude00\/"}"#).into(),
        object
            .to_string()
            .replace('"', "")
            .replace(":{", ": {")
            .replace(":[", ": [")
            .replace(',', ", ")
            .replace(':', ": ")
            .replace("busybox: ", "busybox:")
            .into(),
        pretty.replace("  ", "\t").into(),
        format!("{{\"kind\": \"ConfigMap\"}}\n{pretty}\n").into(),
        json!({"apiVersion": "v1", "kind": "List", "items": [object]}).to_string().into(),
    ];
    assert_eq!(findings(&clean).len(), 2);
    for form in forms {
        assert_eq!(findings(&form), findings(&clean), "{}", String::from_utf8_lossy(&form));
    }
}

const JOB: &str = "apiVersion: apps.kruise.io/v1alpha1\nkind: EphemeralJob\nmetadata: {name: a}\nspec:\n  selector: {matchLabels: {app: shop}}\n  template:\n    ephemeralContainers:\n";

#[test]
fn reads_a_merged_anchor_as_kubectl_does() {
    let input = format!(
        "{JOB}      - &first {{name: a, image: i, env: [{{name: É, value: yes}}]}}\n      - <<: *first\n        name: b\n        env: []\n"
    );
    let found = diagnostics("-", &input);
    assert_eq!(
        json!([found.len(), found[1]["line"], found[1]["column"], found[1]["message"], found[1]["fix"]]),
        json!([2, 8, 59, "is a boolean, not a string", "put it in quotes"])
    );
}

#[test]
fn reads_a_leading_zero_as_octal() {
    let with_mode = |mode: &str| {
        findings(read("tests/fixtures/rich/storage.yaml").replace("defaultMode: 420", &format!("defaultMode: {mode}")))
    };
    assert!(with_mode("0644").is_empty());
    assert_says(text(&with_mode("644")[0][2]), &["is 644, which is not a valid file mode"]);
}

#[test]
fn bad_yaml_gets_its_cause_at_its_line() {
    let bomb: String =
        (1..12).map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{}, ", level - 1).repeat(9))).collect();
    for (input, line, cause) in [
        (format!("{JOB}      - name: a\n\timage: i\n"), 8, "found a tab"),
        (
            format!("{JOB}      - name: a\napiVersion: v1\nkind: ConfigMap\n"),
            9,
            "put a line of --- between two objects",
        ),
        (format!("{JOB}      - name: a\nkind: ConfigMap\n"), 9, "duplicate key \"kind\", also on line 2"),
        ("kind: List\nitems: []\nitems: []\n".to_owned(), 3, "kubectl would lose"),
        ("a: 1\n<<: [1]\n".to_owned(), 2, "only a map, or a list of maps, can be merged"),
        ("a: 1\n[b]: 1\n".to_owned(), 2, "a key cannot be a list or a map"),
        (format!("{JOB}      - name: {{{{ .Values.name }}}}\n"), 8, "unrendered template"),
        (format!("{{{{- if .Values.on }}}}\n{JOB}{{{{- end }}}}\n"), 1, "not valid YAML"),
        (format!("{JOB}      - {{name: ${{NAME}}}}\n"), 8, "render ${NAME} if it is an unrendered placeholder"),
        (format!("{JOB}      - name: %NAME%\n"), 8, "render %NAME% if"),
        (format!("{{% if on %}}\n{JOB}"), 1, "render {% if on %} if"),
        (format!("{JOB}      - *nowhere\n"), 8, "anchor"),
        (format!("l0: &l0 text\n{bomb}"), 8, "aliases expand to more than 16 MiB"),
        ("- ".repeat(10_000), 1, "nested more than 64 levels"),
    ] {
        let found = diagnostics("-", &input);
        assert!(
            found.len() == 1 && found[0]["line"] == line && text(&found[0]["message"]).contains(cause),
            "{cause}: {found:?}"
        );
        assert_eq!(check("-", &input).code, 2);
    }
}

#[test]
fn a_shell_variable_is_not_blamed_for_bad_yaml() {
    assert!(!check("-", "a: echo ${B}: c\n").stdout.contains("placeholder"));
}

#[test]
fn rejects_a_wrong_encoding() {
    assert_says(&check("-", b"a: 1\nb: caf\xe9\n").stdout, &["line 2 is not UTF-8"]);
    let unmarked: Vec<u8> = JOB.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_says(&check("-", unmarked).stdout, &["UTF-16 with no byte order mark"]);
}

#[test]
fn rejects_a_file_over_the_limit() {
    assert_says(&check("-", vec![b'#'; (64 << 20) + 1]).stdout, &["larger than 64 MiB"]);
}

fn with_policies(first: &str, last: &str) -> String {
    format!(
        "{JOB}      - name: a\n        image: i\n        imagePullPolicy: {first}\n        imagePullPolicy: {last}\n"
    )
}

#[test]
fn a_duplicate_key_warns_at_the_second() {
    let mended = with_policies("Sometimes", "Always");
    let found = diagnostics("-", &mended);
    assert_eq!(
        json!([found.len(), found[0]["severity"], found[0]["rule"], found[0]["line"], found[0]["column"]]),
        json!([1, "warning", "schema/duplicate-key", 11, 9])
    );
    assert_eq!(found[0]["field"], "spec.template.ephemeralContainers[0].imagePullPolicy");
    assert_says(text(&found[0]["message"]), &["line 10"]);
    assert_eq!((check("-", &mended).code, check("- --strict", &mended).code), (0, 1));
}

#[test]
fn the_last_value_of_a_duplicate_key_is_judged() {
    let broken = diagnostics("-", with_policies("Always", "Sometimes"));
    assert_eq!(json!([broken.len(), broken[1]["severity"], broken[1]["line"]]), json!([2, "error", 11]));
}

#[test]
fn a_duplicate_key_follows_its_rules_mode() {
    let mended = with_policies("Sometimes", "Always");
    let folder = tempfile::tempdir().unwrap();
    for (mode, code, count) in [("enforce", 1, 1), ("off", 0, 0)] {
        let config = folder.path().join(mode);
        std::fs::write(&config, json!({"rules": {"schema/duplicate-key": mode}}).to_string()).unwrap();
        let args = format!("- --config {}", config.display());
        assert_eq!((check(&args, &mended).code, diagnostics(&args, &mended).len()), (code, count));
    }
}

#[test]
fn only_a_true_duplicate_in_a_job_is_reported() {
    let overrides_a_merge = format!("{JOB}      - &a {{name: a, image: i}}\n      - {{<<: *a, name: b}}\n");
    assert!(findings(overrides_a_merge).is_empty() && findings("kind: ConfigMap\ndata: {a: b, a: c}").is_empty());
}

#[test]
fn duplicate_keys_are_listed_up_to_a_cap() {
    let many = format!("{JOB}      - name: a\n{}", "        image: i\n".repeat(61));
    assert_says(&check("-", many).ok(), &["0 errors, 60 warnings. 10 findings not listed"]);
}

#[test]
fn objects_that_run_together_stop_no_later_document() {
    let job = format!("{JOB}      - {{name: a, image: i}}\n");
    let ran = check("-", format!("{job}{job}---\n{job}"));
    assert_says(&ran.stdout, &["<stdin>:9:1", "kubectl would lose", "Checked 1 object", "Could not read 1 input"]);
    assert_eq!(ran.code, 2);
}

#[test]
fn a_position_far_into_a_file_is_exact_with_any_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        let (comments, long) = ("# é\n".repeat(3000), "é".repeat(3000));
        let input = format!("{comments}{JOB}      - {{name: a, image: i, args: [{long}, 1]}}\n").replace('\n', end);
        let found = diagnostics("-", input);
        assert_eq!(json!([found.len(), found[0]["line"], found[0]["column"]]), json!([1, 3008, 3038]));
    }
}

#[test]
fn links_lead_to_each_file_once() {
    let root = tempfile::tempdir().unwrap();
    let at = |name: &str| root.path().join(name);
    let link = |target: &str, name: &str| std::os::unix::fs::symlink(at(target), at(name)).unwrap();
    for level in 0..6 {
        std::fs::create_dir(at(&level.to_string())).unwrap();
    }
    for level in 0..5 {
        link(&(level + 1).to_string(), &format!("{level}/a"));
        link(&(level + 1).to_string(), &format!("{level}/b"));
    }
    std::fs::write(at("5/job.yaml"), read("examples/jobset.yaml")).unwrap();
    link("5/job.yaml", "5/same.yaml");
    link("5/job.yaml", "5/a-link-with-no-ending");
    link("0", "5/loop");
    let args = format!("{0}/0 {0}/5 {0}/5/../5/job.yaml", root.path().display());
    assert_eq!(check(&args, "").ok(), "Checked 1 object: 0 errors, 0 warnings.\n");
}

/// In MiB. A last input fills the pipe with findings, which keeps the process there to be measured.
fn peak_memory(input: &Path) -> f64 {
    let last = tempfile::NamedTempFile::new().unwrap();
    let marked = "---\n{apiVersion: jobset.x-k8s.io/v1alpha2, kind: Jobset, metadata: {name: '~'}}\n";
    std::fs::write(&last, marked.repeat(600)).unwrap();
    let mut command = jobgate();
    // Each thread has some memory of its own, whatever the input.
    command.env("RAYON_NUM_THREADS", "2").arg("check").args([input, last.path()]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = std::io::BufReader::new(child.stdout.take().unwrap()).bytes();
    assert!(output.any(|byte| byte.unwrap() == b'~'));
    let peak = memory(child.id(), "VmHWM:");
    drop(output);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    peak
}

const MIB: usize = 1 << 20;

fn a_mebibyte_of(part: &str) -> String {
    part.repeat(MIB / part.len())
}

/// Asserts that these files, a MiB in all, cost less than ten times that. With less input, fixed costs would hide it.
#[track_caller]
fn assert_little_memory(files: &[String]) {
    let folder = tempfile::tempdir().unwrap();
    let idle = peak_memory(folder.path());
    for (index, content) in files.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.yaml")), content).unwrap();
    }
    let multiple = peak_memory(folder.path()) - idle;
    assert!(multiple < 10.0, "{multiple}");
}

#[test]
fn many_documents_take_little_memory() {
    assert_little_memory(&[a_mebibyte_of("---\nkind: ConfigMap\nmetadata:\n  name: a\n")]);
}

#[test]
fn a_yaml_list_takes_little_memory() {
    assert_little_memory(&[format!("kind: List\nitems:\n{}", a_mebibyte_of("- kind: ConfigMap\n  data:\n    a: b\n"))]);
}

#[test]
fn a_json_list_takes_little_memory() {
    let item = r#"{"kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"a": "b"}}"#;
    assert_little_memory(&[format!(r#"{{"kind": "List", "items": [{}{item}]}}"#, a_mebibyte_of(&format!("{item},")))]);
}

#[test]
fn tiny_values_take_little_memory() {
    assert_little_memory(&[format!("kind: List\nitems: [{}0]", a_mebibyte_of("0,"))]);
}

#[test]
fn many_files_take_little_memory() {
    assert_little_memory(&vec![format!("data: [{}a]", "a, ".repeat(1365)); 256]);
}

#[test]
fn many_findings_take_little_memory() {
    assert_little_memory(&[a_mebibyte_of(&format!("---\napiVersion: jobset.x-k8s.io/v1\nkind: Jobset # {:80}\n", ""))]);
}

#[test]
fn any_number_of_lines_may_be_commented_out() {
    let input = format!("{JOB}{}      - {{name: a, image: i}}\n", "      # - name: old\n".repeat(500));
    assert_eq!(check("-", input).ok(), "Checked 1 object: 0 errors, 0 warnings.\n");
}
