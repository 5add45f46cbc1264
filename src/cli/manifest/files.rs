//! From command-line arguments to text.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::ensure;

const MAX_FILE: u64 = 64 << 20;

/// A file stands for itself, and a folder for the manifests below it, in name order.
pub fn expand(path: &Path) -> Vec<(PathBuf, std::io::Result<()>)> {
    if path == "-" || !path.is_dir() {
        return vec![(path.to_owned(), Ok(()))];
    }
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_manifest = |file: &Path| {
        file.extension()
            .is_some_and(|ending| ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
    };
    let entries =
        walkdir::WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_visible);
    let files = entries.filter_map(|entry| match entry {
        Ok(entry) => (is_manifest(entry.path()) && entry.path().is_file()).then(|| (entry.into_path(), Ok(()))),
        Err(error) => Some((error.path().unwrap_or(path).to_owned(), Err(error.into()))),
    });
    files.collect()
}

/// `-` is standard input.
pub fn read(path: &Path) -> anyhow::Result<String> {
    let source: Box<dyn Read> = if path == "-" { Box::new(std::io::stdin()) } else { Box::new(File::open(path)?) };
    let mut bytes = Vec::new();
    source.take(MAX_FILE + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_FILE, "it is larger than {} MiB", MAX_FILE >> 20);
    super::decode(bytes)
}
