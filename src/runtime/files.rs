//! From the paths that a user names to manifests and settings.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::ensure;
use rayon::prelude::*;

use crate::check::exclude::Exclusions;
use crate::check::{file, kustomize};
use crate::manifest::{self, Encoding};

const MAX_MANIFEST: u64 = 64 << 20;
const MAX_KUSTOMIZATION: u64 = 1 << 20;

/// A cluster's objects, which may be as large as any snapshot.
pub fn dumps(arguments: &[PathBuf]) -> Vec<file::File> {
    read_all(expand(arguments, &Exclusions::default()), manifest::MAX_TEXT as u64)
}

/// The manifests, and the names of the Kustomize patches that were left out.
pub fn manifests_except(arguments: &[PathBuf], exclusions: &Exclusions<'_>) -> (Vec<file::File>, Vec<String>) {
    let mut patches_by_folder = HashMap::new();
    let mut paths = expand(arguments, exclusions);
    let patches = paths.extract_if(.., |(path, _)| is_a_patch(path, &mut patches_by_folder));
    let patches = patches.map(|(path, _)| path.display().to_string()).collect();
    (read_all(paths, MAX_MANIFEST), patches)
}

/// Whether a kustomization in the file's folder, or in one above it, names it as a patch.
fn is_a_patch(path: &Path, patches_by_folder: &mut HashMap<PathBuf, HashSet<PathBuf>>) -> bool {
    let Ok(file) = path.canonicalize() else { return false };
    let mut folders = file.ancestors().skip(1);
    folders
        .any(|folder| patches_by_folder.entry(folder.to_owned()).or_insert_with(|| patches_in(folder)).contains(&file))
}

fn patches_in(folder: &Path) -> HashSet<PathBuf> {
    let kustomization = kustomize::FILE_NAMES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
    let (text, _) = kustomization.and_then(|path| read(&path, MAX_KUSTOMIZATION).ok()).unwrap_or_default();
    kustomize::patch_paths(&text).iter().filter_map(|path| folder.join(path).canonicalize().ok()).collect()
}

fn read_all(paths: Vec<(PathBuf, io::Result<()>)>, max_bytes: u64) -> Vec<file::File> {
    let files = paths.into_par_iter().map(|(path, listed)| {
        let name = if path == *"-" { "<stdin>".to_owned() } else { path.display().to_string() };
        let text = match listed {
            Ok(()) => read(&path, max_bytes),
            Err(error) => Err(error.into()),
        };
        match text {
            Ok((text, encoding)) => {
                file::File { origin: Some(file::Origin { path, encoding }), ..file::File::new(name, Ok(text)) }
            }
            Err(error) => file::File::new(name, Err(error)),
        }
    });
    files.collect()
}

/// A file stands for itself, and a folder for the manifests below it, in name order. However many links and
/// arguments lead to a file or a folder, it is taken once. An argument itself is never excluded.
fn expand(arguments: &[PathBuf], exclusions: &Exclusions<'_>) -> Vec<(PathBuf, io::Result<()>)> {
    let mut files = Vec::new();
    let mut seen = HashSet::new();
    let mut pending: Vec<_> = arguments.iter().rev().map(|argument| (argument.clone(), argument)).collect();
    while let Some((path, argument)) = pending.pop() {
        // A pipe has no real path, and a missing file is reported when it is read.
        let real = if path == *"-" { None } else { path.canonicalize().ok() };
        let is_folder = real.as_deref().is_some_and(Path::is_dir);
        if !seen.insert(real.unwrap_or_else(|| path.clone())) {
            continue;
        }
        if !is_folder {
            files.push((path, Ok(())));
            continue;
        }
        match entries(&path, |entry, is_folder| exclusions.has(entry, is_folder, argument)) {
            Ok(entries) => pending.extend(entries.into_iter().rev().map(|entry| (entry, argument))),
            Err(error) => files.push((path, Err(error))),
        }
    }
    files
}

/// The manifests, folders and broken links in a folder.
fn entries(folder: &Path, is_excluded: impl Fn(&Path, bool) -> bool) -> io::Result<Vec<PathBuf>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let (is_wanted, is_folder) = match path.metadata() {
            Ok(found) => (found.is_dir() || (found.is_file() && is_manifest(&path)), found.is_dir()),
            Err(_) => (true, false),
        };
        if is_wanted && !is_hidden && !is_excluded(&path, is_folder) {
            entries.push(path);
        }
    }
    entries.sort();
    Ok(entries)
}

fn is_manifest(file: &Path) -> bool {
    let ending = file.extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| ending.eq_ignore_ascii_case(known))
}

/// `-` is standard input.
fn read(path: &Path, max_bytes: u64) -> anyhow::Result<(String, Option<Encoding>)> {
    let (source, expected_size): (Box<dyn Read>, u64) = if path == "-" {
        (Box::new(io::stdin()), MAX_MANIFEST)
    } else {
        (Box::new(File::open(path)?), path.metadata()?.len())
    };
    let too_large = || format!("it is larger than {} MiB", max_bytes >> 20);
    ensure!(expected_size <= max_bytes, too_large());
    // Room that is never written to costs nothing, and growing would hold two copies at once.
    let mut bytes = Vec::with_capacity(expected_size as usize + 1);
    source.take(max_bytes + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= max_bytes, too_large());
    let (encoding, size) = (Encoding::from_bytes(&bytes), bytes.len());
    let text = manifest::decode(bytes)?;
    let is_exact = encoding.size_of(&text) == size;
    Ok((text, is_exact.then_some(encoding)))
}
