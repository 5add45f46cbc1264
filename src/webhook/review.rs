//! Judging one request in a cluster: from the watched facts, with look-ups for what they lack.
//!
//! A watch that hangs looks like a cluster in which nothing changes. So a denial that needs watched facts is given only
//! once the watches have caught up.

use std::collections::BTreeSet;

use super::call::Call;
use super::cluster::Cluster;
use super::unjudged::Unjudged;
use super::validation_slots::Slot;
use crate::admission::{self, Verdict};
use crate::api::review::Request;
use crate::api::{KubeVersion, Timestamp};
use crate::cluster::MAX_ROUNDS;
use crate::facts::{Facts, LookUpMode, Question, Replies, Store};
use crate::finding::Mode;
use crate::policy::Settings;

#[derive(Clone, Copy)]
pub struct Review<'a> {
    pub cluster: &'a Cluster,
    pub call: Call,
    pub request: &'a Request<'a>,
    pub settings: &'a Settings,
    /// Overrides the cluster's own.
    pub kubernetes: Option<KubeVersion>,
}

/// A verdict, and what the rules would like to know for a better one.
struct FirstVerdict {
    verdict: Verdict,
    questions: BTreeSet<Question>,
}

impl Review<'_> {
    /// `park` is asked for room if the parsed review has to wait.
    pub async fn judge<R>(
        mut self,
        slot: &mut Slot<'_>,
        park: impl FnOnce() -> Option<R>,
    ) -> Result<Verdict, Unjudged> {
        let (store, version) = self.cluster.store.now();
        self.kubernetes = self.kubernetes.or(version);
        let draft = self.draft(&store, &Replies::new());
        if draft.questions.is_empty() && draft.verdict.is_allowed() {
            return Ok(draft.verdict);
        }
        let _room = park().ok_or(Unjudged::Busy)?;
        // Boxed, so that the look-ups' state is not part of every request's future.
        Box::pin(self.finish(draft, &store, slot)).await
    }

    async fn finish(&self, draft: FirstVerdict, store: &Store, slot: &mut Slot<'_>) -> Result<Verdict, Unjudged> {
        let mut replies = Replies::new();
        let verdict = self.answer_questions(draft, store, &mut replies, slot).await?;
        if verdict.is_allowed() {
            return Ok(verdict);
        }
        let stale = store.gone_stale();
        let without_watches = self.answer_questions(self.draft(&stale, &replies), &stale, &mut replies, slot).await?;
        if have_the_same_denials(&verdict, &without_watches) {
            return Ok(verdict);
        }
        // The rest of the time is for judging again.
        let caught_up = self.cluster.catch_up(self.call.time_left() * 2 / 3);
        let store = self.call.until_deadline(slot.release_during(caught_up)).await?;
        self.answer_questions(self.draft(&store, &replies), &store, &mut replies, slot).await
    }

    /// Judges again each time that the rules' questions have been answered.
    async fn answer_questions(
        &self,
        mut draft: FirstVerdict,
        store: &Store,
        replies: &mut Replies,
        slot: &mut Slot<'_>,
    ) -> Result<Verdict, Unjudged> {
        for _ in 0..MAX_ROUNDS {
            if draft.questions.is_empty() {
                break;
            }
            let answers = self.cluster.asker.ask(draft.questions, Some(self.request.user));
            replies.extend(self.call.until_deadline(slot.release_during(answers)).await?);
            draft = self.draft(store, replies);
        }
        Ok(draft.verdict)
    }

    fn draft(&self, store: &Store, replies: &Replies) -> FirstVerdict {
        let facts = Facts::new(store, LookUpMode::BehindWatches(replies), self.kubernetes, Timestamp::now());
        let verdict = admission::judge(self.call.stage, self.request, self.settings, &facts);
        FirstVerdict { verdict, questions: facts.into_questions() }
    }
}

fn have_the_same_denials(one: &Verdict, other: &Verdict) -> bool {
    let denials = |verdict: &Verdict| -> Vec<_> {
        verdict.findings.in_mode(Mode::Enforce).map(|denial| (denial.rule.id, denial.path.to_string())).collect()
    };
    denials(one) == denials(other)
}
