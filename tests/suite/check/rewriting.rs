//! `check --fix` changes only the bytes that it must.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use fastrand::Rng;

use crate::rig::process::jobgate;
use crate::rig::{Ran, run};

/// `«old|new»` stands for what a file has before it is fixed and after, and `~` for a place that may have a comment.
const BLOCK: &str = "\
apiVersion: jobset.x-k8s.io/v1alpha2~
kind: JobSet
metadata: {name: train, namespace: lab}~
spec:~
  replicatedJobs:
  - name: w~
    template:
      spec:
        parallelism: 2~
        template:
          spec:
«            hostIPC: true
|»            «restartPolcy|restartPolicy»: Never~
            containers:
            - name: main~
              image: Qi:1Q
              imagePullPolicy: Q«always|Always»Q~
              env: [{name: MASTER_ADDR, value: Q«old-w-0-0.old|train-w-0-0.train»Q}]~
              command:
              - sh
              - -c
              - |
                # Zwölf Ränge
                torchrun --nnodes «12|2» \\
                  train.py --nnodes-hint 12
«|        completions: 2
»";

const FLOW: &str = "\
{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, metadata: {name: train, namespace: lab},~
 spec: {replicatedJobs: [{name: w, template: {spec: {parallelism: 2, template: {spec: {«hostIPC: true, |»restartPolicy: Never,~
   containers: [{name: main, image: Qi:1Q, command: [«Qpython train.pyQ|QpythonQ, train.py»]}]}}«|, completions: 2»}}}]}}~
";

const JSON: &str = r#"{
  "apiVersion": "jobset.x-k8s.io/v1alpha2", "kind": "JobSet", "metadata": {"name": "train", "namespace": "lab"},
  "spec": {"replicatedJobs": [{"name": "w", "template": {"spec": {
    "template": {"spec": {"containers": [{"name": "main", "image": "i:1", "imagePullPolicy": "«always|Always»"}]«, "hostIPC": true|»}},
    "parallelism": 2«|,
    "completions": 2»
  }}}]}
}
"#;

const NAMESPACE: &str =
    "{kind: Namespace, apiVersion: v1, metadata: {name: lab, labels: {pod-security.kubernetes.io/enforce: baseline}}}";
const OTHER_DOCUMENT: &str = "# Not a job.\napiVersion: v1\nkind: ConfigMap\ndata:   {imagePullPolicy: always}\n";

/// The text before and after.
fn both(marked: &str) -> [String; 2] {
    [0, 1].map(|side| {
        marked
            .split(['«', '»'])
            .map(|part| part.split('|').nth(side).filter(|_| is_a_choice(part)).unwrap_or(part))
            .collect()
    })
}

fn is_a_choice(part: &str) -> bool {
    part.contains('|') && !part.contains("- |")
}

fn formatted(rng: &mut Rng) -> String {
    let template = [BLOCK, FLOW, JSON][rng.usize(..3)];
    let mut text: String =
        template.split('~').map(|part| format!("{part}{}", ["", "  # a: [note", " "][rng.usize(..3)])).collect();
    text = text.trim_end_matches("  # a: [note").trim_end_matches(' ').replace('Q', ["'", "\""][rng.usize(..2)]);
    if template != JSON {
        let (above, below) = (format!("{OTHER_DOCUMENT}---\n"), format!("\n...\n---\n{OTHER_DOCUMENT}"));
        text = [["", "---\n", &above][rng.usize(..3)], &text, ["", "\n# The end\n", &below][rng.usize(..3)]].concat();
    }
    text.replace('\n', ["\n", "\r\n"][rng.usize(..2)])
}

fn encoded(text: &str, encoding: u8) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match encoding {
        0 => marked.into(),
        1 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ => text.into(),
    }
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn with_job(bytes: impl AsRef<[u8]>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("facts"), NAMESPACE).unwrap();
        fs::write(folder.path().join("job.yaml"), bytes).unwrap();
        Self(folder)
    }

    fn check(&self, arguments: &[&str]) -> Ran {
        run(
            jobgate()
                .current_dir(self.0.path())
                .args(["check", "--fix", "--unsafe-fixes", "--facts", "facts"])
                .args(arguments),
            "",
        )
    }

    fn job(&self) -> Vec<u8> {
        fs::read(self.0.path().join("job.yaml")).unwrap()
    }
}

#[test]
fn only_the_edited_values_change_however_the_file_is_written() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let ([before, after], encoding) = (both(&formatted(rng)), rng.u8(..6));
        let folder = Folder::with_job(encoded(&before, encoding));
        for _ in ["the first run", "a second run, which changes nothing"] {
            let ran = folder.check(&["job.yaml", "--strict"]);
            let got = folder.job();
            assert!(
                got == encoded(&after, encoding) && ran.code == 0,
                "seed {seed}: {ran:?}\n{}\n{after}",
                String::from_utf8_lossy(&got)
            );
        }
    }
}

#[test]
fn what_cannot_be_edited_exactly_is_left_with_a_reason() {
    let job = |head: &str, containers: &str| {
        format!(
            "{head}apiVersion: jobset.x-k8s.io/v1alpha2\nkind: JobSet\nmetadata: {{name: a}}\nspec: {{replicatedJobs: [{{name: w, template: {{spec: {{template: {{spec: {{containers: [{containers}]}}}}}}}}}}]}}\n"
        )
    };
    for (text, reason) in [
        (job("", "{name: a, image: i, imagePullPolicy: &p always}, {name: b, image: i, imagePullPolicy: *p}"), "alias"),
        (job("", "{name: a, <<: {image: i, imagePullPolicy: always}}"), "merge key"),
        (job("# Source: c/templates/a.yaml\n", "{name: a, image: i, imagePullPolicy: always}"), "Helm"),
        (job("kind: ConfigMap\n---\n\u{feff}", "{name: a, image: i, imagePullPolicy: always}"), "byte order mark"),
    ] {
        let folder = Folder::with_job(&text);
        let ran = folder.check(&["job.yaml"]);
        assert!(folder.job() == text.as_bytes() && ran.stderr.contains(reason) && ran.code > 0, "{reason}: {ran:?}");
    }
}

#[test]
fn a_diff_writes_nothing() {
    let [before, _] = both(JSON);
    let folder = Folder::with_job(&before);
    let ran = folder.check(&["job.yaml", "--diff"]);
    assert!(
        ran.code == 1 && ran.stdout.contains("+    \"completions\": 2") && folder.job() == before.as_bytes(),
        "{ran:?}"
    );
}

#[test]
fn a_file_keeps_its_mode_behind_its_link() {
    let [before, after] = both(JSON);
    let folder = Folder::with_job(before);
    let (file, link) = (folder.0.path().join("job.yaml"), folder.0.path().join("link.yaml"));
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    folder.check(&["link.yaml"]).ok();
    assert_eq!(
        (folder.job(), link.is_symlink(), file.metadata().unwrap().permissions().mode() & 0o777),
        (after.into(), true, 0o640)
    );
}
