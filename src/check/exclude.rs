//! The patterns of `--exclude`, which read like the lines of a .gitignore.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

/// One flag's value. It may hold several patterns, since a variable cannot be repeated.
#[derive(Clone)]
pub struct Patterns(Vec<Pattern>);

#[derive(Clone)]
struct Pattern {
    glob: GlobMatcher,
    is_for_folders: bool,
    /// It starts with a slash, so it may also be an absolute path.
    is_rooted: bool,
}

/// What to leave out of a folder's files.
#[derive(Default)]
pub struct Exclusions<'a> {
    pub patterns: &'a [Patterns],
    pub working_folder: PathBuf,
}

impl Patterns {
    pub fn parse(list: &str) -> Result<Self, String> {
        // A comma in `{a,b}` is part of its pattern.
        let mut depth = 0;
        let is_separator = |character| {
            depth += i32::from(character == '{') - i32::from(character == '}');
            character == ',' && depth == 0
        };
        let patterns = list.split(is_separator).map(str::trim).filter(|pattern| !pattern.is_empty());
        patterns.map(Pattern::parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Pattern {
    fn parse(written: &str) -> Result<Self, String> {
        if written.starts_with('!') {
            return Err("a pattern cannot start with !; to check an excluded file, name it as an argument".to_owned());
        }
        let path = written.trim_end_matches('/');
        let glob = if path.contains('/') {
            path.trim_start_matches("./").trim_start_matches('/').to_owned()
        } else {
            format!("**/{path}")
        };
        let glob = GlobBuilder::new(&glob).literal_separator(true).build().map_err(|error| error.kind().to_string())?;
        Ok(Self {
            glob: glob.compile_matcher(),
            is_for_folders: written.ends_with('/'),
            is_rooted: written.starts_with('/'),
        })
    }
}

impl Exclusions<'_> {
    /// Whether to leave out a `path` that was found below the folder `argument`.
    pub fn has(&self, path: &Path, is_folder: bool, argument: &Path) -> bool {
        // Collecting drops each `.`.
        let absolute: PathBuf = self.working_folder.join(path).components().collect();
        let matches = |pattern: &Pattern| {
            let matches_from =
                |base: &Path, path: &Path| path.strip_prefix(base).is_ok_and(|rest| pattern.glob.is_match(rest));
            matches_from(&self.working_folder, &absolute)
                || matches_from(argument, path)
                || (pattern.is_rooted && matches_from(Path::new("/"), &absolute))
        };
        let patterns = self.patterns.iter().flat_map(|patterns| &patterns.0);
        patterns.filter(|pattern| is_folder || !pattern.is_for_folders).any(matches)
    }
}
