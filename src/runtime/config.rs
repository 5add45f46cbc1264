//! The `--config` file of a command that keeps running, reloaded when its content changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use arc_swap::ArcSwap;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;

use super::poll;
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
            let read = move || Ok(std::fs::read(&file)?);
            poll::on_change("config", content, read, move |content| reloader.take(content.and_then(parse)))?;
        }
        Ok(live)
    }
}

fn parse(content: Vec<u8>) -> anyhow::Result<Settings> {
    Ok(Settings::from_yaml(&manifest::decode(content)?)?)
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
        registry.register("config_reloads", "Changes of the config file that were taken in", reloads.clone());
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
    fn a_file_is_followed_and_a_pipe_is_read_once() {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(b"excludedNamespaces: [lab]").unwrap();
        drop(writer);
        let piped = ConfigFile::read(Path::new(&format!("/dev/fd/{}", reader.as_raw_fd()))).unwrap();
        assert!(piped.settings.excludes("lab") && piped.source.is_none());

        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(ConfigFile::read(file.path()).unwrap().source.is_some());
    }
}
