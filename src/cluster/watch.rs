//! Following a kind for ever: a list, and then a watch that resumes where it broke off.
//!
//! kube's watcher holds a whole page while it lists, and never says that a broken watch has recovered or that a
//! connection has gone quiet. Memory and "is this still true?" both depend on those.

use std::ops::Range;
use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::StreamExt;
use kube::Client;
use kube::api::{WatchEvent, WatchParams};
use tokio::sync::watch::Receiver;

use super::Raw;
use super::call::{Error, within};
use super::list::{self, Listed, Scope};
use crate::api::kinds::Kind;

/// Each watch is asked to end after about this long. One that does not end has lost its connection.
pub const USUAL_SECONDS: Range<u32> = 50..60;
/// The shortest watch that can be asked for. Its end proves that every change before its start has arrived.
const CATCH_UP_SECONDS: u32 = 1;
const LATE: Duration = Duration::from_secs(5);
/// With jitter, a pause is up to twice this. It is also how soon a CRD that is installed later is noticed.
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

pub enum Event<'a> {
    /// Every object is about to be applied again.
    Listing,
    Applied(&'a [u8]),
    /// The object in its last state.
    Deleted(&'a [u8]),
    /// Any object that was not applied since `Listing` is gone.
    Listed,
    /// Changes are arriving again.
    Resumed,
    /// Every change before this moment has arrived.
    CaughtUp(Instant),
    NotInstalled,
    Broken(&'a Error),
}

/// When one watch ends and the next begins.
pub struct Schedule {
    pub seconds: Range<u32>,
    /// Each message drops the open connection, and asks for an [`Event::CaughtUp`].
    pub catch_up: Option<Receiver<()>>,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { seconds: USUAL_SECONDS, catch_up: None }
    }
}

impl Schedule {
    async fn asked_to_catch_up(&mut self) {
        if let Some(requests) = &mut self.catch_up
            && requests.changed().await.is_ok()
        {
            return;
        }
        std::future::pending().await
    }
}

pub async fn follow(client: Client, kind: Kind, scope: Scope, mut schedule: Schedule, mut tell: impl FnMut(Event<'_>)) {
    let pauses = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(250))
        .with_max_delay(LONGEST_PAUSE)
        .with_jitter()
        .without_max_times();
    let (mut pause, mut position) = (pauses.build(), None);
    let mut must_catch_up = false;
    loop {
        let started = Instant::now();
        let seconds = fastrand::u32(schedule.seconds.clone());
        let step = match &mut position {
            Some(position) if must_catch_up => {
                // A connection that opens may still hang, so only the end counts.
                let mut tell_changes = |event: Event<'_>| {
                    if !matches!(event, Event::Resumed) {
                        tell(event);
                    }
                };
                watch(&client, &scope, position, CATCH_UP_SECONDS, &mut tell_changes).await
            }
            Some(position) => tokio::select! {
                biased;
                () = schedule.asked_to_catch_up() => {
                    must_catch_up = true;
                    continue;
                }
                ended = watch(&client, &scope, position, seconds, &mut tell) => ended,
            },
            None => match relist(&client, kind, &scope, &mut tell).await {
                Ok(Some(listed)) => {
                    position = Some(listed);
                    continue;
                }
                unlisted => unlisted.map(drop),
            },
        };
        match step {
            // A watch that lasted is followed at once. One that the server ended early must not spin.
            Ok(()) if position.is_some() && started.elapsed().as_secs() >= CATCH_UP_SECONDS.into() => {
                if std::mem::take(&mut must_catch_up) {
                    tell(Event::CaughtUp(started));
                }
                pause = pauses.build();
                continue;
            }
            Ok(()) if position.is_some() => {}
            Ok(()) => tell(Event::NotInstalled),
            Err(error) => {
                // The kind is no longer served, or the API server no longer remembers that far back.
                if matches!(error.code(), Some(404 | 410 | 504)) {
                    position = None;
                }
                must_catch_up |= matches!(error, Error::TimedOut(_));
                tell(Event::Broken(&error));
            }
        }
        tokio::time::sleep(pause.next().unwrap_or(LONGEST_PAUSE)).await;
    }
}

async fn relist(
    client: &Client,
    kind: Kind,
    scope: &Scope,
    tell: &mut impl FnMut(Event<'_>),
) -> Result<Option<Listed>, Error> {
    tell(Event::Listing);
    let listed = list::each(client, kind, scope, &mut |json| tell(Event::Applied(json))).await?;
    if listed.is_some() {
        tell(Event::Listed);
    }
    Ok(listed)
}

/// Follows one watch to its end, and moves `position` along.
async fn watch(
    client: &Client,
    scope: &Scope,
    position: &mut Listed,
    seconds: u32,
    tell: &mut impl FnMut(Event<'_>),
) -> Result<(), Error> {
    let mut params = WatchParams::default().timeout(seconds);
    params.label_selector.clone_from(&scope.labels);
    params.field_selector.clone_from(&scope.fields);
    let (requests, version) = (position.kind.requests(scope.namespace.as_deref()), &position.resource_version);
    let request =
        if scope.only_metadata { requests.watch_metadata(&params, version) } else { requests.watch(&params, version) }?;
    let events = within(LATE, client.request_events::<Raw>(request)).await?;
    tell(Event::Resumed);
    let mut events = std::pin::pin!(events);
    let to_the_end = async {
        while let Some(event) = events.next().await {
            let version = match event? {
                WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                    tell(Event::Applied(object.json()));
                    object.metadata.resource_version
                }
                WatchEvent::Deleted(object) => {
                    tell(Event::Deleted(object.json()));
                    object.metadata.resource_version
                }
                WatchEvent::Bookmark(bookmark) => Some(bookmark.metadata.resource_version),
                WatchEvent::Error(status) => return Err(kube::Error::Api(status)),
            };
            position.resource_version = version.unwrap_or_default();
        }
        Ok(())
    };
    within(Duration::from_secs(seconds.into()) + LATE, to_the_end).await
}
