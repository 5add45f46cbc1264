//! `--fix` and `--diff`.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, ensure};
use rayon::prelude::*;

use crate::check::file::File;
use crate::check::fixing::{self, FixedFile};
use crate::check::judge::Options;
use crate::commands::output;
use crate::text::sanitize::sanitize_for_terminal;
use crate::text::words::Plain;

pub fn fixed_files(files: &[File], options: &Options<'_>, allows_unsafe: bool) -> Vec<FixedFile> {
    let all: Vec<FixedFile> = files.par_iter().map(|file| fixing::fix(file, options, allows_unsafe)).collect();
    for (file, fixed) in files.iter().zip(&all) {
        for left in &fixed.left_alone {
            let place = if left.place.is_empty() { String::new() } else { format!(" ({})", left.place) };
            output::note(&format!("not fixed in {}{place}: {}", Plain(&file.name), left.reason));
        }
    }
    if let count @ 1.. = all.iter().map(|fixed| fixed.unsafe_left).sum::<usize>() {
        output::note(&format!("--unsafe-fixes can fix {count} more; run with --unsafe-fixes --diff to see how"));
    }
    all
}

/// Returns whether there is any difference.
pub fn print_diffs(files: &[File], all: &[FixedFile]) -> anyhow::Result<bool> {
    for (file, fixed) in files.iter().zip(all) {
        let Some(text) = &fixed.text else { continue };
        let diff = similar::TextDiff::from_lines(file.manifest.text(), text);
        let diff = diff.unified_diff().header(&file.name, &file.name).to_string();
        output::print(&diff.lines().map(|line| sanitize_for_terminal(line) + "\n").collect::<String>())?;
    }
    Ok(all.iter().any(|fixed| fixed.text.is_some()))
}

/// Writes each file, and puts its new text in its place. Returns false if one could not be written.
pub fn write_all(files: &mut [File], all: Vec<FixedFile>) -> bool {
    let mut are_all_written = true;
    for (file, fixed) in files.iter_mut().zip(all) {
        if let Err(error) = write(file, fixed.text.as_deref()) {
            output::note(&format!("{} was left as it is: {error:#}", Plain(&file.name)));
            are_all_written = false;
        } else if let Some(text) = fixed.text {
            output::note(&format!("fixed {} in {}", fixed.applied, Plain(&file.name)));
            *file = File::new(file.name.clone(), Ok(text));
        }
    }
    are_all_written
}

fn write(file: &File, new: Option<&str>) -> anyhow::Result<()> {
    let Some(origin) = file.origin.as_ref().filter(|origin| new.is_some() || origin.is_standard_input()) else {
        return Ok(());
    };
    let encoding = origin.encoding.context("it has a byte order mark in the middle; remove that first")?;
    let bytes = encoding.encode(new.unwrap_or(file.manifest.text()));
    if origin.is_standard_input() {
        return Ok(std::io::stdout().write_all(&bytes)?);
    }
    replace(&origin.path.canonicalize()?, &encoding.encode(file.manifest.text()), &bytes)
}

/// A reader sees the old bytes or the new ones, and never a part.
fn replace(path: &Path, old: &[u8], new: &[u8]) -> anyhow::Result<()> {
    let metadata = path.metadata()?;
    ensure!(metadata.is_file() && !metadata.permissions().readonly(), "it is not a file that can be written");
    let mut copy = tempfile::NamedTempFile::new_in(path.parent().context("it is in no folder")?)?;
    copy.write_all(new)?;
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all()?;
    ensure!(fs::read(path)? == old, "it changed while jobgate was checking it");
    copy.persist(path)?;
    Ok(())
}
