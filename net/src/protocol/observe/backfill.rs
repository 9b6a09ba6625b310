//! Fetching the part of the replay that a peer was not there for.

use std::ops::Range;
use std::time::Duration;

use instep_sim::{Game, Tick};

use crate::protocol::context::Context;
use crate::protocol::timeline::Timeline;
use crate::protocol::wire::Message;
use crate::protocol::{LinkId, Time};

const ANSWER_TIME: Duration = Duration::from_secs(3);
const AFTER_REFUSAL: Duration = Duration::from_millis(200);
/// After so many refusals in a row, nobody seems to have it: the match may end without it.
const REFUSALS: u32 = 20;

#[derive(Default)]
pub struct Backfill {
    source: Option<LinkId>,
    /// Whether the source has yet to answer.
    asked: bool,
    ask_at: Time,
    refusals: u32,
}

impl Backfill {
    /// Whether there is nothing more to wait for.
    pub fn is_content<G: Game>(&self, timeline: &Timeline<G>) -> bool {
        missing(timeline).is_none() || self.refusals >= REFUSALS
    }

    pub fn upkeep<G: Game>(&mut self, timeline: &Timeline<G>, cx: &mut Context<G>) {
        let source_is_gone = self.source.is_none_or(|link| cx.board.link(link).is_none());
        if let Some(frames) = missing(timeline).filter(|_| cx.now >= self.ask_at || source_is_gone)
        {
            if self.asked || self.refusals > 0 || source_is_gone {
                self.source = cx.board.next_player(self.source);
            }
            if let Some(source) = self.source {
                cx.board.send::<G>(
                    source,
                    &Message::WantHistory { fork: cx.roster.epoch.fork(), frames },
                );
                (self.asked, self.ask_at) = (true, cx.now + ANSWER_TIME);
            }
        }
    }

    pub fn take<G: Game>(
        &mut self,
        excerpt: Option<Vec<u8>>,
        timeline: &mut Timeline<G>,
        now: Time,
    ) {
        let both = excerpt.zip(timeline.recorder.as_mut());
        let taken = both.is_some_and(|(excerpt, recorder)| recorder.backfill(&excerpt).is_ok());
        self.refusals = if taken { 0 } else { self.refusals.saturating_add(1) };
        (self.asked, self.ask_at) =
            (false, now + AFTER_REFUSAL * self.refusals.div_ceil(REFUSALS).min(25));
    }
}

fn missing<G: Game>(timeline: &Timeline<G>) -> Option<Range<Tick>> {
    timeline.recorder.as_ref()?.missing()
}

/// The start of `frames` from this peer's replay, as far as they are final.
pub fn serve_history<G: Game>(frames: Range<Tick>, timeline: &mut Timeline<G>) -> Option<Vec<u8>> {
    let frames = frames.start..frames.end.min(timeline.agreed().next());
    timeline.recorder.as_mut().filter(|_| !frames.is_empty())?.excerpt(frames)
}
