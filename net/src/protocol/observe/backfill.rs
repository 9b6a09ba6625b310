//! Fetching the part of the replay that a peer was not there for.

use std::ops::Range;
use std::time::Duration;

use instep_sim::Tick;

use crate::protocol::connections::Connections;
use crate::protocol::wire::{Branch, Message};
use crate::protocol::{LinkId, Time};

const ANSWER_TIME: Duration = Duration::from_secs(3);
const AFTER_REFUSAL: Duration = Duration::from_millis(200);
/// After so many refusals in a row, nobody seems to have it: the match may end without it.
const REFUSALS: u32 = 20;

#[derive(Default)]
pub struct Backfill {
    /// The replay's gaps.
    missing: Vec<Range<Tick>>,
    source: Option<LinkId>,
    /// Whether the source has yet to answer.
    asked: bool,
    ask_at: Time,
    refusals: u32,
}

impl Backfill {
    pub fn set_missing(&mut self, missing: Vec<Range<Tick>>) {
        if self.missing != missing {
            (self.missing, self.refusals) = (missing, 0);
        }
    }

    /// Whether there is nothing more to wait for.
    pub fn is_content(&self) -> bool {
        self.missing.is_empty() || self.refusals >= REFUSALS
    }

    /// Whether the players that have been asked so far have sufficed.
    pub fn is_served(&self) -> bool {
        self.missing.is_empty() || self.refusals < 2
    }

    /// Asks every player once more, before the match ends.
    pub fn try_again(&mut self, now: Time) {
        (self.refusals, self.ask_at) = (self.refusals.min(1), self.ask_at.min(now + ANSWER_TIME));
    }

    pub fn upkeep(&mut self, now: Time, branch: Branch, connections: &mut Connections) {
        let source_is_gone =
            self.source.and_then(|link| connections.link(link)).is_none_or(|link| !link.works(now));
        if !self.missing.is_empty() && (now >= self.ask_at || source_is_gone) {
            if self.asked || self.refusals > 0 || source_is_gone {
                self.source = connections.next_player(self.source);
            }
            if let Some(source) = self.source {
                connections.send(source, &Message::WantHistory(branch, self.missing.clone()));
                (self.asked, self.ask_at) = (true, now + ANSWER_TIME);
            }
        }
    }

    /// An answer has come, which `fitted` or did not.
    pub fn answered(&mut self, now: Time, fitted: bool) {
        self.refusals = if fitted { 0 } else { self.refusals.saturating_add(1) };
        let rest = AFTER_REFUSAL * (self.refusals / (REFUSALS / 2)).min(25);
        (self.asked, self.ask_at) = (false, now + rest);
    }
}
