//! Putting the rules' questions to the API server, each inside a time budget.

use std::collections::BTreeSet;
use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::api::PostParams;
use kube::{Api, Client};
use tokio::sync::Semaphore;

use super::lookup::{self, Error, unthrottled, within};
use crate::document::{Document, Field};
use crate::facts::{FactId, Question, Replies, Reply, Right};

/// A reply can raise a new question, as a queue that is found names another. No chain is longer than this.
pub const MAX_ROUNDS: usize = 3;
/// For look-ups of a few small objects, whose failure costs a warning at most.
const SHORT_BUDGET: Duration = Duration::from_secs(1);
const AT_ONCE: usize = 32;
/// Each holds what is kept of its objects in memory.
const LONG_LISTS_AT_ONCE: usize = 4;

pub struct Asker {
    client: Client,
    /// For long lists and for the rights check.
    budget: Duration,
    short_budget: Duration,
    /// How many objects one round looks up. The rest stay unknown.
    max_gets: usize,
    long_lists: Semaphore,
}

impl Asker {
    /// For a server, which has a caller waiting.
    pub fn new(client: Client, budget: Duration) -> Self {
        Self {
            client,
            budget,
            short_budget: SHORT_BUDGET,
            max_gets: AT_ONCE,
            long_lists: Semaphore::new(LONG_LISTS_AT_ONCE),
        }
    }

    /// For a command, which would rather wait than not know.
    pub fn patient(client: Client, budget: Duration) -> Self {
        Self { short_budget: budget, max_gets: usize::MAX, ..Self::new(client, budget) }
    }

    /// `requester` is a review's `userInfo`.
    pub async fn ask(&self, questions: BTreeSet<Question>, requester: Option<Field<'_>>) -> Replies {
        let (gets, others): (Vec<Question>, Vec<Question>) =
            questions.into_iter().partition(|question| matches!(question, Question::Get { .. }));
        let mut gets = gets.into_iter();
        let asked: Vec<_> = others
            .into_iter()
            .chain(gets.by_ref().take(self.max_gets))
            .map(|question| async move {
                let reply = self.reply(&question, requester).await;
                (question, reply.unwrap_or_else(|error| Reply::Failed(error.to_string())))
            })
            .collect();
        let mut replies: Replies = futures_util::stream::iter(asked).buffer_unordered(AT_ONCE).collect().await;
        replies.extend(gets.map(|question| (question, Reply::NotAsked)));
        replies
    }

    async fn reply(&self, question: &Question, requester: Option<Field<'_>>) -> Result<Reply, Error> {
        match (question, requester) {
            (Question::Get { fact, namespace, name }, _) => {
                within(self.short_budget, self.get(*fact, namespace, name)).await
            }
            (Question::List { fact, namespace, labels }, _) => self.list(*fact, namespace, labels).await,
            (Question::May { right, namespace }, Some(user)) => {
                within(self.budget, self.may(user, *right, namespace)).await
            }
            (Question::May { .. }, None) => Ok(Reply::NotAsked),
        }
    }

    async fn get(&self, fact: FactId, namespace: &str, name: &str) -> Result<Reply, Error> {
        let Some(declaration) = fact.declaration() else { return Ok(Reply::NotAsked) };
        let Some(json) = lookup::get(&self.client, declaration.source.kind, Some(namespace), name).await? else {
            return Ok(Reply::Objects(Vec::new()));
        };
        let document = Document::parse(json.as_bytes()).map_err(|error| Error::Other(error.to_string()))?;
        Ok(Reply::Objects(vec![(declaration.read)(namespace, document.root())]))
    }

    async fn list(&self, fact: FactId, namespace: &str, labels: &str) -> Result<Reply, Error> {
        let Some(declaration) = fact.declaration() else { return Ok(Reply::NotAsked) };
        let read = |object: Field<'_>| Some((declaration.read)(namespace, object));
        let listing = lookup::list(&self.client, declaration.source.kind, Some(namespace), labels, read);
        // What is small enough to watch is quick to list.
        let objects = if declaration.source.is_watched() {
            within(self.short_budget, listing).await
        } else {
            let in_turn = async {
                let _turn = self.long_lists.acquire().await;
                listing.await
            };
            within(self.budget, in_turn).await
        };
        objects.map(Reply::Objects)
    }

    async fn may(&self, user: Field<'_>, right: Right, namespace: &str) -> Result<Reply, Error> {
        let texts = |list: Field<'_>| list.items().map(|item| item.text().to_owned()).collect();
        let spec = SubjectAccessReviewSpec {
            user: Some(user.get("username").text().to_owned()),
            uid: user.get("uid").str().map(str::to_owned),
            groups: Some(texts(user.get("groups"))),
            extra: Some(user.get("extra").fields().map(|extra| (extra.key().to_owned(), texts(extra))).collect()),
            resource_attributes: Some(ResourceAttributes {
                namespace: Some(namespace.to_owned()),
                verb: Some(right.verb.to_owned()),
                resource: Some(right.resource.to_owned()),
                subresource: Some(right.subresource.to_owned()),
                ..ResourceAttributes::default()
            }),
            ..SubjectAccessReviewSpec::default()
        };
        let (reviews, review) =
            (Api::all(self.client.clone()), SubjectAccessReview { spec, ..SubjectAccessReview::default() });
        let answer = unthrottled(|| async { Ok(reviews.create(&PostParams::default(), &review).await?) }).await?;
        Ok(Reply::Allowed(answer.status.is_some_and(|status| status.allowed)))
    }
}
