//! What `fuzz/` calls: the commands that read files, on bytes. No other build has this module.

use std::hint::black_box;
use std::path::PathBuf;

use crate::api::Timestamp;
use crate::check::file::File;
use crate::check::fixing;
use crate::check::input::Input;
use crate::check::judge::{self, Options};
use crate::document::Document;
use crate::facts::Fact;
use crate::facts::device_slice::DeviceSlice;
use crate::manifest::Manifest;
use crate::policy::Settings;
use crate::render::diagnostics::{Format, Renderer};
use crate::scheduling::{Evaluator, Selector};
use crate::why::answer_from_dumps;
use crate::{manifest, render};

fn files(contents: &[&[u8]]) -> Vec<File> {
    contents.iter().map(|bytes| File::new("input".to_owned(), manifest::decode(bytes.to_vec()))).collect()
}

/// `check --batch-jobs MANIFESTS --facts FACTS`, in every format.
pub fn check(manifests: &[&[u8]], facts: &[&[u8]], settings: &Settings) {
    let input = Input { files: files(manifests), dumps: files(facts) };
    let home = input.home_namespace();
    let store = input.facts(home);
    let offline = Options::offline(settings, input.kubernetes(), home, &store, Timestamp::UNIX_EPOCH);
    let mut renderers =
        [Format::Text, Format::Json, Format::Github, Format::Sarif].map(|format| Renderer::new(format, PathBuf::new()));
    let summary = judge::all(&input, &Options { batch_jobs: true, ..offline }, |diagnostic| {
        for renderer in &mut renderers {
            assert!(renderer.diagnostic(&diagnostic).is_ok());
        }
    });
    for renderer in renderers {
        assert!(renderer.end(&summary).is_ok());
    }
}

/// `why -A -f DUMPS`, in both formats.
pub fn why(dumps: &[&[u8]], settings: &Settings) {
    let input = Input { files: Vec::new(), dumps: files(dumps) };
    let Ok(verdicts) = answer_from_dumps(&input, None, None, settings) else { return };
    black_box(render::why::text(&verdicts, verdicts.reports.len()));
    assert!(render::json(&verdicts).is_ok());
}

/// `check --fix --unsafe-fixes MANIFEST --facts FACTS`. What it writes must be readable, and need no second run.
pub fn fix(manifest: &[u8], facts: &[&[u8]], settings: &Settings) {
    let fixed_text = |bytes: &[u8]| {
        let input = Input { files: files(&[bytes]), dumps: files(facts) };
        let home = input.home_namespace();
        let store = input.facts(home);
        let offline = Options::offline(settings, input.kubernetes(), home, &store, Timestamp::UNIX_EPOCH);
        fixing::fix(input.files.first()?, &Options { batch_jobs: true, ..offline }, true).text
    };
    if let Some(text) = fixed_text(manifest) {
        assert!(Manifest::read(text.clone()).1.is_none());
        assert_eq!(fixed_text(text.as_bytes()), None);
    }
}

/// A device selector, on each device of a ResourceSlice. An answer that is shared must be the device's own.
pub fn select(expression: &str, slice: &[u8]) {
    let Ok(document) = Document::parse(slice) else { return };
    let slice = DeviceSlice::read(document.root());
    let Some(mut selector) = Selector::parse(expression) else { return };
    let mut evaluator = Evaluator::new();
    let answers: Option<Vec<bool>> = slice.devices().map(|device| selector.matches(device, &mut evaluator)).collect();
    if let (Some(answers), Some(last), Some(mut fresh)) = (answers, slice.devices().last(), Selector::parse(expression))
    {
        assert_eq!(fresh.matches(last, &mut Evaluator::new()), answers.last().copied());
    }
}
