//! The donor's side.

use std::time::Duration;

use instep_sim::{Game, Tick, limits};

use super::WINDOW;
use crate::protocol::context::Context;
use crate::protocol::roster::Roster;
use crate::protocol::timeline::Timeline;
use crate::protocol::wire::{Ask, Message, Serial};
use crate::protocol::{LinkId, Refusal, Time};

const BATCH: u32 = 32;
/// Frames kept for an observer that has fallen behind. Further back, it gets another snapshot.
const KEPT: u32 = 4096;
/// A joiner that is behind must gain on the match in one of two such spells.
const PROBATION: Duration = Duration::from_secs(4);

struct Feed {
    link: LinkId,
    serial: Serial,
    /// None for a spectator.
    seats: u8,
    /// Its snapshot waits until it has the terms, so that a link never holds both at once.
    has_terms: bool,
    sent: Tick,
    /// How far it has played; `None` until it has the snapshot.
    played: Option<Tick>,
    probation: Option<Probation>,
}

/// How a joiner that is behind stood when it was last judged.
#[derive(Clone, Copy)]
struct Probation {
    since: Time,
    played: Tick,
    behind: u32,
    /// It had played, and yet had lost ground. Once may be an outage.
    warned: bool,
}

#[derive(Default)]
pub struct Feeds(Vec<Feed>);

impl Feeds {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn ask<G: Game>(
        &mut self,
        link: LinkId,
        ask: Ask,
        roster: &Roster,
        timeline: &Timeline<G>,
        cx: &mut Context<G>,
    ) {
        self.end(link);
        if let Some(refusal) = self.refusal(link, ask.seats, roster, timeline, cx) {
            return cx.board.send::<G>(link, &Message::Refused(refusal));
        }
        if !ask.has_terms {
            cx.board.send(link, &Message::Welcome(timeline.terms.clone()));
        }
        cx.board.send::<G>(link, &Message::Players(roster.clone()));
        let Ask { serial, seats, has_terms, .. } = ask;
        let mut feed = Feed {
            link,
            serial,
            seats,
            has_terms,
            sent: Tick::ZERO,
            played: None,
            probation: None,
        };
        match ask.at.filter(|&(tick, chain)| timeline.chain_at(tick) == Some(chain)) {
            _ if !has_terms => {}
            Some((tick, _)) => (feed.sent, feed.played) = (tick, Some(tick)),
            None => feed.send_snapshot(timeline, cx),
        }
        self.0.push(feed);
    }

    fn refusal<G: Game>(
        &self,
        link: LinkId,
        seats: u8,
        roster: &Roster,
        timeline: &Timeline<G>,
        cx: &Context<G>,
    ) -> Option<Refusal> {
        let key = cx.board.link(link)?.key;
        let full = roster.seats_for(key, seats, timeline.terms.start.seats).is_none();
        let spectators = self.0.iter().filter(|feed| feed.seats == 0).count();
        let crowded = seats == 0 && spectators >= limits::SPECTATORS;
        (roster.ban(key).map(Refusal::Banned))
            .or(full.then_some(Refusal::Full))
            .or(crowded.then_some(Refusal::Crowded))
    }

    pub fn end(&mut self, link: LinkId) {
        self.0.retain(|feed| feed.link != link);
    }

    pub fn following<G: Game>(
        &mut self,
        link: LinkId,
        tick: Tick,
        timeline: &Timeline<G>,
        cx: &mut Context<G>,
    ) {
        for feed in self.0.iter_mut().filter(|feed| feed.link == link) {
            if !std::mem::replace(&mut feed.has_terms, true) {
                feed.send_snapshot(timeline, cx);
            } else if tick <= feed.sent {
                feed.played = Some(tick);
            }
        }
    }

    pub fn announce<G: Game>(&self, roster: &Roster, cx: &mut Context<G>) {
        let message = Message::<G>::Players(roster.clone());
        self.0.iter().for_each(|feed| cx.board.send(feed.link, &message));
    }

    /// Sends every observer to another donor.
    pub fn dismiss<G: Game>(&mut self, cx: &mut Context<G>) {
        self.0.drain(..).for_each(|feed| cx.board.send::<G>(feed.link, &Message::Busy(Vec::new())));
    }

    /// The oldest tick after which frames are still to be sent.
    pub fn needed(&self, agreed: Tick) -> Tick {
        self.0.iter().map(|feed| feed.sent).min().unwrap_or(Tick::MAX).max(agreed - KEPT)
    }

    /// The observers that want seats and have played through `tick`, with how many they want.
    pub fn joiners_past(&self, tick: Tick) -> impl Iterator<Item = (LinkId, u8)> {
        let ready = self.0.iter().filter(move |feed| feed.seats > 0 && feed.played >= Some(tick));
        ready.map(|feed| (feed.link, feed.seats))
    }

    /// Sends the agreed frames: full batches, and with `flush` also what is left.
    pub fn send_frames<G: Game>(
        &mut self,
        flush: bool,
        timeline: &Timeline<G>,
        cx: &mut Context<G>,
    ) {
        for feed in &mut self.0 {
            while let Some(played) = feed.played {
                let last = timeline.agreed().min(played + WINDOW).min(feed.sent + BATCH);
                if last.since(feed.sent) < if flush { 1 } else { BATCH } {
                    break;
                }
                let frame = |tick| timeline.frame_at(Tick(tick)).cloned();
                match (feed.sent.next().0..=last.0)
                    .map(frame)
                    .collect::<Option<_>>()
                    .zip(timeline.chain_at(last))
                {
                    Some((frames, chain)) => {
                        cx.board.send::<G>(feed.link, &Message::Frames(feed.serial, frames, chain));
                        feed.sent = last;
                    }
                    None => feed.send_snapshot(timeline, cx),
                }
            }
        }
    }

    /// Ends the feeds that lead nowhere.
    /// A joiner more than `slack` ticks behind is on probation.
    pub fn upkeep<G: Game>(
        &mut self,
        slack: u32,
        roster: &Roster,
        timeline: &Timeline<G>,
        cx: &mut Context<G>,
    ) {
        for mut feed in std::mem::take(&mut self.0) {
            let Some(link) = cx.board.link(feed.link) else { continue };
            // Ground lost in an outage says nothing of its machine.
            feed.probation.take_if(|_| cx.now > link.heard_at + cx.config.silence / 2);
            let too_slow = feed.seats > 0 && feed.fails_probation(cx.now, slack, timeline.agreed());
            let refusal = self.refusal(feed.link, feed.seats, roster, timeline, cx);
            match refusal.or(too_slow.then_some(Refusal::TooSlow)) {
                Some(refusal) => cx.board.send::<G>(feed.link, &Message::Refused(refusal)),
                None => self.0.push(feed),
            }
        }
    }
}

impl Feed {
    fn send_snapshot<G: Game>(&mut self, timeline: &Timeline<G>, cx: &mut Context<G>) {
        cx.board.send(self.link, &Message::Snapshot(self.serial, timeline.base().clone()));
        (self.sent, self.played) = (timeline.base().tick, None);
    }

    fn fails_probation(&mut self, now: Time, slack: u32, agreed: Tick) -> bool {
        let Some(played) = self.played else { return false };
        let behind = agreed.since(played);
        let before = self.probation;
        if behind > slack && before.is_some_and(|before| now < before.since + PROBATION) {
            return false;
        }
        let warned = before.is_some_and(|before| played > before.played && behind >= before.behind);
        self.probation =
            (behind > slack).then_some(Probation { since: now, played, behind, warned });
        warned && before.is_some_and(|before| before.warned)
    }
}
