//! Streaming the logs of a job's containers, a few pods at a time.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use futures_util::{AsyncBufReadExt, AsyncReadExt, StreamExt, stream};
use indicatif::ProgressBar;
use kube::Client;
use kube::api::LogParams;

use crate::api::ephemeral_job_status::Run;
use crate::api::kinds;
use crate::cluster::lookup::{Error, unthrottled, within};
use crate::run::output_groups::{self, Digest, Grouping, Report};
use crate::text::format::OBJECT_NAME;

const LOGS_AT_ONCE: usize = 16;
/// How long a log may send nothing.
const PATIENCE: Duration = Duration::from_secs(30);
/// A longer line is passed on in pieces.
const MAX_LINE: u64 = 64 << 10;

/// Takes a pod's name and a line of its output.
pub type LineSink<'a> = &'a dyn Fn(&str, &[u8]) -> anyhow::Result<()>;

pub struct Reader<'a> {
    pub client: &'a Client,
    pub namespace: &'a str,
    pub ignores_numbers: bool,
    /// How many of the last lines are read, if not all.
    pub tail: Option<u32>,
    /// Gets a file for each pod.
    pub folder: Option<&'a Path>,
    pub each_line: Option<LineSink<'a>>,
}

/// One pod, and the containers whose logs are read one after another.
pub struct Target {
    pub run: Run,
    pub containers: Vec<String>,
}

impl Reader<'_> {
    /// `progress` counts the pods.
    pub async fn report(&self, job: &str, targets: &[Target], progress: &ProgressBar) -> anyhow::Result<Report> {
        let reads = stream::iter(targets).map(|target| async move { (&target.run, self.pod(target).await) });
        let mut reads = reads.buffered(LOGS_AT_ONCE);
        let mut grouping = Grouping::default();
        while let Some((run, read)) = reads.next().await {
            match read {
                Ok(digest) => grouping.add(run, &digest),
                // Only the cluster's errors are the pod's own. A full disk is everybody's.
                Err(error) => grouping.add_unreadable(run, error.downcast::<Error>()?.to_string()),
            }
            progress.inc(1);
        }
        Ok(grouping.report(self.namespace, job))
    }

    async fn pod(&self, Target { run, containers }: &Target) -> anyhow::Result<Digest> {
        let mut digest = Digest::new(self.ignores_numbers);
        if !output_groups::has_log(run) {
            return Ok(digest);
        }
        // It comes from the job's status, and goes into a path.
        if !(OBJECT_NAME.accepts)(&run.pod) {
            return Err(Error::Other("that is not a valid pod name".to_owned()).into());
        }
        let mut file = None;
        for container in containers {
            let params = LogParams {
                container: Some(container.clone()),
                tail_lines: self.tail.map(i64::from),
                ..LogParams::default()
            };
            let requests = kinds::POD.requests(Some(self.namespace));
            let open = || async { Ok(self.client.request_stream(requests.logs(&run.pod, &params)?).await?) };
            let mut log = std::pin::pin!(within(PATIENCE, unthrottled(open)).await?);
            if let (None, Some(folder)) = (&file, self.folder) {
                let path = folder.join(format!("{}.log", run.pod));
                file = Some(File::create(&path).with_context(|| format!("cannot write {}", path.display()))?);
            }
            let mut piece = Vec::new();
            loop {
                piece.clear();
                let mut limited = log.as_mut().take(MAX_LINE);
                let read = async {
                    let length = match self.each_line {
                        Some(_) => limited.read_until(b'\n', &mut piece).await,
                        None => limited.read_to_end(&mut piece).await,
                    };
                    length.map_err(|error| Error::Other(format!("the log is incomplete: {error}")))
                };
                if within(PATIENCE, read).await? == 0 {
                    break;
                }
                digest.feed(&piece);
                if let Some(file) = &mut file {
                    file.write_all(&piece).with_context(|| format!("cannot write {}.log", run.pod))?;
                }
                if let Some(each_line) = self.each_line {
                    each_line(&run.pod, &piece)?;
                }
            }
        }
        Ok(digest)
    }
}
