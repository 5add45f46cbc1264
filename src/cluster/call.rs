//! One call to the API server: how it can fail, its deadline and its retries.

use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no answer from the API server within {0:?}")]
    TimedOut(Duration),
    #[error("{message}")]
    Refused { code: u16, message: String },
    #[error("{0}")]
    Other(String),
}

impl Error {
    pub fn code(&self) -> Option<u16> {
        if let Self::Refused { code, .. } = self { Some(*code) } else { None }
    }

    /// The API server is away or unwell, and has not turned the request itself down.
    pub fn is_an_outage(&self) -> bool {
        self.code().is_none_or(|code| code == 429 || code >= 500)
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused { code: status.code, message: status.message },
            other => Self::Other(format!("cannot reach the API server: {}", anyhow::Error::from(other).root_cause())),
        }
    }
}

impl From<kube::core::request::Error> for Error {
    fn from(error: kube::core::request::Error) -> Self {
        Self::Other(error.to_string())
    }
}

pub async fn within<T, E: Into<Error>>(budget: Duration, work: impl Future<Output = Result<T, E>>) -> Result<T, Error> {
    tokio::time::timeout(budget, work).await.map_err(|_| Error::TimedOut(budget))?.map_err(Into::into)
}

/// Tries again for as long as the API server says that it is too busy. The caller sets the deadline.
pub async fn unthrottled<T, F: Future<Output = Result<T, Error>>>(call: impl FnMut() -> F) -> Result<T, Error> {
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(100))
        .with_max_delay(Duration::from_millis(500))
        .with_jitter()
        .without_max_times();
    call.retry(pauses).when(|error| error.code() == Some(429)).await
}
