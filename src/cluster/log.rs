//! The end of a container's log.

use futures_util::AsyncBufReadExt;
use kube::Client;
use kube::api::LogParams;

use super::call::Error;
use crate::api::kinds;

/// A progress bar can make one line of any length. The API server's own limit would cut off the end, not the start.
const MAX_BYTES: usize = 1 << 20;

/// `is_previous` asks for the run before the current one. The caller sets the deadline.
pub async fn tail(
    client: &Client,
    namespace: &str,
    pod: &str,
    container: &str,
    is_previous: bool,
    lines: usize,
) -> Result<String, Error> {
    let params = LogParams {
        container: Some(container.to_owned()),
        previous: is_previous,
        tail_lines: lines.try_into().ok(),
        ..LogParams::default()
    };
    let request = kinds::POD.requests(Some(namespace)).logs(pod, &params)?;
    let mut stream = std::pin::pin!(client.request_stream(request).await?);
    let mut bytes: Vec<u8> = Vec::new();
    loop {
        let chunk = stream.fill_buf().await.map_err(|error| Error::Other(error.to_string()))?;
        let length = chunk.len();
        if length == 0 {
            return Ok(String::from_utf8_lossy(&bytes).into_owned());
        }
        bytes.extend_from_slice(chunk);
        stream.consume_unpin(length);
        if bytes.len() > 2 * MAX_BYTES {
            bytes.drain(..bytes.len() - MAX_BYTES);
        }
    }
}
