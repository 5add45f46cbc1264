//! The forms in which people save manifests.

use serde_json::{Value, json};

use super::check::{check, diagnostics};
use crate::rig::answer::assert_says;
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
    let forms: [Vec<u8>; 13] = [
        crlf.clone().into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{clean}").into(),
        utf16("\u{feff}", u16::to_le_bytes),
        utf16("\u{feff}", u16::to_be_bytes),
        utf16("", u16::to_le_bytes),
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
fn reads_anchors_merge_keys_and_yaml_1_1_as_kubectl_does() {
    let input = format!(
        "{JOB}      - &first {{name: a, image: i, env: [{{name: É, value: yes}}]}}\n      - <<: *first\n        name: b\n        env: []\n"
    );
    let found = diagnostics("-", &input);
    assert_eq!(
        json!([found.len(), found[1]["line"], found[1]["column"], found[1]["message"], found[1]["fix"]]),
        json!([2, 8, 59, "is a boolean, not a string", "quote it"])
    );

    let with_mode = |mode: &str| {
        findings(read("tests/fixtures/rich/storage.yaml").replace("defaultMode: 420", &format!("defaultMode: {mode}")))
    };
    assert!(with_mode("0644").is_empty());
    assert_says(text(&with_mode("644")[0][2]), &["is 644, which is no file mode"]);
}

#[test]
fn what_cannot_be_read_gets_its_cause_and_its_line() {
    let bomb: String =
        (1..12).map(|level| format!("l{level}: &l{level} [{}]\n", format!("*l{}, ", level - 1).repeat(9))).collect();
    for (input, line, cause) in [
        (format!("{JOB}      - name: a\n\timage: i\n"), 9, "indented with a tab"),
        (format!("{JOB}      - name: a\n        name: b\n"), 9, "duplicate key \"name\", also on line 8"),
        (format!("{JOB}      - name: {{{{ .Values.name }}}}\n"), 8, "unrendered template"),
        (format!("{{{{- if .Values.on }}}}\n{JOB}{{{{- end }}}}\n"), 1, "unrendered template"),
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
    assert_says(&check("-", b"a: 1\nb: caf\xe9\n").stdout, &["line 2 is not UTF-8"]);
    assert_says(&check("-", vec![b'#'; (64 << 20) + 1]).stdout, &["larger than 64 MiB"]);
}
