//! Commands on a few small files, each with its exit code, what it must say and what it must write.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Deserialize;

use super::Results;
use crate::rig::process::jobgate;
use crate::rig::run;

super::tables!("commands": inputs, reports, rewriting, settings);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Claim {
    claim: String,
    /// The text of each file, by its name.
    #[serde(default)]
    files: BTreeMap<String, String>,
    tries: Vec<Try>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Try {
    /// The arguments, as a shell would split them.
    run: String,
    /// Further files, or other texts for the claim's.
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    stdin: String,
    exit: i32,
    /// Parts of its output, or of a file that it changed.
    #[serde(default)]
    says: Vec<String>,
}

impl Claim {
    fn try_out(&self, results: &mut Results) {
        for one in &self.tries {
            let folder = tempfile::tempdir().unwrap();
            let files: BTreeMap<&String, &String> = self.files.iter().chain(&one.files).collect();
            for (name, content) in &files {
                let file = folder.path().join(name);
                std::fs::create_dir_all(file.parent().unwrap()).and_then(|()| std::fs::write(file, content)).unwrap();
            }
            let ran = run(jobgate().current_dir(&folder).args(shlex::split(&one.run).unwrap()), &one.stdin);
            let mut output = (ran.stdout + &ran.stderr).replace(env!("CARGO_PKG_VERSION"), "VERSION");
            for (name, before) in files {
                let after = std::fs::read_to_string(folder.path().join(name)).unwrap();
                if after != *before {
                    write!(output, "{name} is now:\n{after}\n").unwrap();
                }
            }
            if ran.code != one.exit || !one.says.iter().all(|part| output.contains(part)) {
                write!(results.wrong, "{}: `{}` exits with {} and says\n{output}\n", self.claim, one.run, ran.code)
                    .unwrap();
            }
            // The pinned file has plain line ends, whatever an editor or Git does to it.
            write!(results.words, "$ jobgate {}\n{}", one.run, output.replace('\r', "␍")).unwrap();
        }
    }
}
