//! The `--config` file of a command that keeps running, reloaded when its content changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::ensure;
use arc_swap::ArcSwap;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use serde_json::Value;

use super::poll::{self, Followed};
use crate::manifest;
use crate::policy::Settings;

/// The settings in force. A review loads them once, and keeps those.
pub type LiveSettings = Arc<ArcSwap<Settings>>;

/// The default is no file.
#[derive(Default)]
pub struct ConfigFile {
    /// As they are at the start.
    pub settings: Settings,
    /// The file to follow, and what it held.
    source: Option<(PathBuf, Vec<u8>)>,
}

impl ConfigFile {
    pub fn read(file: &Path) -> anyhow::Result<Self> {
        let content = std::fs::read(file)?;
        let settings = parse(content.clone())?;
        // A pipe would be empty the second time, which means the defaults.
        Ok(Self { settings, source: file.is_file().then(|| (file.to_owned(), content)) })
    }

    pub fn follow(self, registry: &mut Registry) -> anyhow::Result<LiveSettings> {
        let live = Arc::new(ArcSwap::from_pointee(self.settings));
        let reloader = Reloader::register(registry, Arc::clone(&live));
        if let Some((file, content)) = self.source {
            poll::follow("config", FollowedConfig { file, in_force: tree(&content), reloader }, content)?;
        }
        Ok(live)
    }
}

fn parse(content: Vec<u8>) -> anyhow::Result<Settings> {
    Ok(Settings::from_yaml(&manifest::decode(content)?)?)
}

/// What a file says, without the defaults. It is null for one that has only blanks and comments.
fn tree(content: &[u8]) -> Value {
    let text = manifest::decode(content.to_vec()).unwrap_or_default();
    serde_saphyr::from_str(&text).unwrap_or_default()
}

/// Whether `new` lacks a key, a list's entry, or the end of a text.
fn has_lost_a_part(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), _) => old.iter().any(|(key, value)| has_lost_a_part(value, &new[key])),
        (Value::Array(old), _) => old.iter().enumerate().any(|(index, item)| has_lost_a_part(item, &new[index])),
        (Value::String(old), Value::String(new)) => old != new && old.starts_with(new),
        _ => new.is_null() && !old.is_null(),
    }
}

struct FollowedConfig {
    file: PathBuf,
    /// The [`tree`] of the last good content.
    in_force: Value,
    reloader: Reloader,
}

impl FollowedConfig {
    fn settings(&self, content: &[u8]) -> anyhow::Result<Settings> {
        let settings = parse(content.to_vec())?;
        // A shell empties the file before the command that fills it starts, and leaves it so if that fails.
        let was_emptied = tree(content).is_null() && !self.in_force.is_null();
        ensure!(!was_emptied, "the file is empty; to go back to the default settings, write {{}} in it");
        Ok(settings)
    }
}

impl Followed for FollowedConfig {
    type Content = Vec<u8>;

    fn read(&self) -> anyhow::Result<Vec<u8>> {
        Ok(std::fs::read(&self.file)?)
    }

    fn may_be_cut_short(&self, content: &Vec<u8>) -> bool {
        self.settings(content).is_ok() && has_lost_a_part(&self.in_force, &tree(content))
    }

    fn take(&mut self, content: anyhow::Result<Vec<u8>>) {
        let settings = content.and_then(|content| {
            let settings = self.settings(&content)?;
            self.in_force = tree(&content);
            Ok(settings)
        });
        self.reloader.take(settings);
    }
}

struct Reloader {
    live: LiveSettings,
    reloads: Counter,
    is_broken: Gauge,
    needs_restart: Gauge,
}

impl Reloader {
    fn register(registry: &mut Registry, live: LiveSettings) -> Self {
        let (reloads, is_broken, needs_restart) = (Counter::default(), Gauge::default(), Gauge::default());
        registry.register("config_reloads", "Changes of the config file that were loaded", reloads.clone());
        registry.register("config_broken", "1 while the config file cannot be used", is_broken.clone());
        registry.register(
            "config_needs_restart",
            "1 while the config file changes a setting that is read only at the start",
            needs_restart.clone(),
        );
        Self { live, reloads, is_broken, needs_restart }
    }

    fn take(&self, settings: anyhow::Result<Settings>) {
        match settings {
            Ok(settings) => self.apply(settings),
            Err(error) => {
                tracing::error!(error = format!("{error:#}"), "cannot use --config, so keeping the last good settings");
                self.is_broken.set(1);
            }
        }
    }

    fn apply(&self, mut settings: Settings) {
        let held_back = settings.keep_fixed_keys_of(&self.live.load());
        self.live.store(Arc::new(settings));
        tracing::info!("reloaded --config");
        if !held_back.is_empty() {
            tracing::warn!(keys = held_back.join(", "), "some changed settings take effect only after a restart");
        }
        self.is_broken.set(0);
        self.needs_restart.set((!held_back.is_empty()).into());
        self.reloads.inc();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Write;
    use std::os::fd::AsRawFd;

    use super::*;

    #[test]
    fn every_cut_of_a_file_is_a_loss_unless_it_is_refused() {
        let whole = "rules:\n  preflight/*: enforce\n  kueue/*: enforce\nnamespaces:\n- names:\n  - lab\n  - team-a\n\
                     debugPolicy:\n  denyPrivileged: true\n  allowedImages:\n  - registry.example/ops/";
        let reloader = Reloader::register(&mut Registry::default(), Arc::default());
        let config = FollowedConfig { file: PathBuf::new(), in_force: tree(whole.as_bytes()), reloader };
        for cut in (0..whole.len()).map(|end| whole.as_bytes()[..end].to_vec()) {
            assert!(config.settings(&cut).is_err() || config.may_be_cut_short(&cut), "{}", cut.escape_ascii());
        }
        let edited = whole.replace("enforce", "warn").into_bytes();
        assert!(config.settings(&edited).is_ok() && !config.may_be_cut_short(&edited));
    }

    #[test]
    fn a_pipe_is_read_once() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(b"excludedNamespaces: [lab]").unwrap();
        drop(writer);
        let piped = ConfigFile::read(Path::new(&format!("/dev/fd/{}", reader.as_raw_fd()))).unwrap();
        assert!(piped.settings.excludes("lab") && piped.source.is_none());
    }

    #[test]
    fn a_file_is_followed() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(ConfigFile::read(file.path()).unwrap().source.is_some());
    }
}
