//! A peer's part in a running match, from its admission until it leaves or is dropped.
//!
//! Three ticks matter. Inputs are *written* `delay` ticks ahead of the clock. A tick is *played*
//! once it is due and everyone's input for it is here. It is *agreed* once every member has
//! played it with the same hash, and only then is it final.

mod ballot;
mod clock;
mod exchange;
mod gauge;
mod membership;
mod news;
mod play;
mod prediction;
mod recovery;
mod remote;
mod stream;
mod streams;
mod watch;

use std::collections::VecDeque;
use std::time::Duration;

use instep_sim::{Game, Seat, Seats, Tick};

use self::ballot::Ballots;
pub use self::ballot::Vote;
use self::clock::Clock;
pub use self::news::News;
use self::prediction::Prediction;
use self::recovery::Recovery;
use self::remote::Remote;
use self::stream::Stream;
use self::streams::Streams;
use super::context::Context;
use super::observe::Feeds;
use super::roster::{Epoch, Roster, Tenure};
use super::timeline::Timeline;
use super::wire::{Evidence, Malformed, Message};
use super::{Event, LeaveReason, PeerStats, Stats, Time, Trouble};

/// No input is written further than this past the agreed tick, which bounds what is kept.
/// A limit on playing would not do: another member could get to a tick that this one may not check.
const UNAGREED: u32 = 1024;

/// How a membership has ended.
#[derive(Clone, Copy)]
pub struct Exit {
    pub reason: LeaveReason,
    /// The last tick that has this member's input, if it is known.
    pub last: Option<Tick>,
    /// No roster up to this epoch makes it a member again.
    pub epoch: Epoch,
}

pub struct Member<G: Game> {
    pub roster: Roster,
    pub tenure: Tenure,
    pub feeds: Feeds,
    pub exit: Option<Exit>,
    /// It has nothing more to play or to fetch, and stays only for the others.
    pub done: bool,
    /// It has asked to leave.
    pub quitting: bool,
    /// Since when too few members are in reach.
    pub cut_off_since: Option<Time>,
    /// A packet may let it go on at once. Otherwise what a packet brings can wait for the next tick.
    pub awaits_packets: bool,
    id: Seat,
    remotes: Vec<Remote>,
    /// The members with a working direct link.
    reached: Seats,
    streams: Streams<G>,
    clock: Clock,
    /// A newcomer's clock is set by the first packet that it gets.
    clock_is_set: bool,
    /// When it last asked for its seat, as a newcomer.
    ready_at: Option<Time>,
    prediction: Option<Prediction<G>>,

    ballots: Ballots,
    pub news: News,
    decided_at: Time,
    /// A member still in this epoch or an earlier one gets no input from this tick on.
    fences: Vec<(Epoch, Tick)>,
    recovery: Option<Recovery<G>>,
    /// What this member can show for the desync of an epoch.
    evidence: Option<(Epoch, Evidence<G>)>,

    /// Silence is not counted from before this time, when this member itself could not listen.
    listening_since: Time,
    /// Since when the next tick has been due without its inputs.
    waiting_since: Option<Time>,
    /// The ticks through this one were not ready when due.
    late_through: Tick,
    /// The running mean of how late updates come, in seconds.
    tardiness: f64,
    deadline: Time,
    sent_at: Time,
    status_at: Time,
    /// When each entry that is yet to be played was written, oldest first.
    written_at: VecDeque<(Tick, Time)>,
    stats: Stats,
    scratch: Vec<u8>,
}

impl<G: Game> Member<G> {
    /// Takes up `tenure`, in the epoch of `roster`.
    pub fn new(
        roster: Roster,
        tenure: Tenure,
        timeline: &Timeline<G>,
        cx: &mut Context<G>,
    ) -> Self {
        let (now, id, founder) = (cx.now, tenure.id(), tenure.votes());
        let mut streams = Streams::new();
        let mut remotes = Vec::new();
        for member in &roster.members {
            if let Some(first) = member.plays_from {
                streams.add(Stream::new(member.seats, first, tenure.hears_from));
            }
            if member.id() != id {
                remotes.push(Remote::new(member.clone(), founder.then(|| roster.clone()), now));
            }
        }
        let reached = remote::find_routes(&mut remotes, &cx.board, now);
        let rate = timeline.terms.ticks_per_second();
        let mut clock = Clock::new(now, timeline.tick(), rate, cx.config.delay, cx.config.rollback);
        if let Some(farthest) = remotes.iter().map(|remote| remote.round_trip).max() {
            clock.expect(now, farthest / 2);
        }
        cx.learn(&roster);
        let mut member = Self {
            roster,
            tenure,
            feeds: Feeds::default(),
            exit: None,
            done: false,
            quitting: false,
            cut_off_since: None,
            awaits_packets: true,
            id,
            remotes,
            reached,
            streams,
            clock,
            clock_is_set: founder,
            ready_at: None,
            prediction: (cx.config.rollback > 0 && rate.is_some()).then(Prediction::new),
            ballots: Ballots::default(),
            news: News::default(),
            decided_at: now,
            fences: Vec::new(),
            recovery: None,
            evidence: None,
            listening_since: now,
            waiting_since: None,
            late_through: Tick::ZERO,
            tardiness: 0.0,
            deadline: now,
            sent_at: now,
            status_at: now,
            written_at: VecDeque::new(),
            stats: Stats::default(),
            scratch: Vec::new(),
        };
        if let Some(first) = member.tenure.plays_from {
            member.take_seats(first, timeline, cx);
        }
        member
    }

    fn take_seats(&mut self, tick: Tick, timeline: &Timeline<G>, cx: &mut Context<G>) {
        cx.controls.take_seats(self.tenure.seats, timeline.terms.start.seed);
        cx.events.push(Event::Started { seats: self.tenure.seats, tick });
    }

    /// Whether its frames still come from a donor, and not yet from the members' inputs.
    pub fn follows(&self, timeline: &Timeline<G>) -> bool {
        timeline.tick().next() < self.tenure.hears_from
    }

    /// Whether observers can get the match from it.
    pub fn can_donate(&self) -> bool {
        self.tenure.votes() && self.cut_off_since.is_none() && !self.quitting
    }

    /// Whether it waits for, or may soon be sent, the states of a desync.
    pub fn expects_evidence(&self) -> bool {
        self.recovery.is_some() || self.remotes.iter().any(|remote| remote.recovering)
    }

    fn remote(&self, id: Seat) -> Option<&Remote> {
        self.remotes.iter().find(|remote| remote.id == id)
    }

    fn longest_round_trip(&self) -> Duration {
        // The figure of a member that is no longer heard may be an outage's, and never recovers.
        let heard = self.remotes.iter().filter(|remote| remote.is_fresh(self.sent_at));
        heard.map(|remote| remote.round_trip).max().unwrap_or_default().min(remote::SLOWEST)
    }

    /// Handles a message from the member named `from`.
    pub fn message(
        &mut self,
        from: Seat,
        message: Message<G>,
        timeline: &mut Timeline<G>,
        cx: &mut Context<G>,
    ) -> Result<(), Malformed> {
        let epoch = self.roster.epoch;
        match message {
            Message::Inputs(sent_in, batch) => {
                if let Some(index) = self.current(from, sent_in) {
                    self.take_inputs(index, &batch.borrowed())?;
                }
            }
            Message::Vote(of, vote) if of == epoch => self.vote(from, vote, timeline, cx)?,
            Message::Decided(of, change) if of == epoch => self.decide(change, timeline, cx)?,
            Message::Removed(after) if after == epoch => self.drop_out(LeaveReason::Silent, None),
            Message::Ready(sent_in) => {
                if let Some(index) = self.current(from, sent_in) {
                    self.remotes[index].ready = true;
                }
            }
            Message::WantEvidence(of) => self.give_evidence(from, of, cx),
            Message::Evidence(of, evidence) => self.take_evidence(from, of, evidence),
            _ => {}
        }
        Ok(())
    }

    pub fn drop_out(&mut self, reason: LeaveReason, last: Option<Tick>) {
        self.exit.get_or_insert(Exit { reason, last, epoch: self.roster.epoch });
    }

    /// The state to show and its tick, if rollback has run ahead.
    pub fn predicted(&self) -> Option<(&G::State, Tick)> {
        self.prediction.as_ref()?.ahead()
    }

    /// Cancels what has been predicted.
    pub fn discard_prediction(&mut self, cx: &mut Context<G>) {
        if let Some(prediction) = &mut self.prediction {
            prediction.discard(&mut cx.events);
        }
    }

    /// Takes up the delay that the configuration now has.
    pub fn choose_delay(&mut self, cx: &Context<G>) {
        self.clock.choose_delay(cx.config.delay, cx.config.rollback);
    }

    /// Where play should be at `now`, in ticks.
    pub fn position(&self, now: Time) -> f64 {
        self.clock.peek(now) - self.clock.lag
    }

    pub fn stats(&self, timeline: &Timeline<G>, cx: &Context<G>) -> Stats {
        let now = cx.now;
        let peers = self.remotes.iter().map(|remote| PeerStats {
            seats: remote.tenure.seats,
            round_trip: remote.round_trip,
            loss: remote.gauge.loss,
            delay: remote.status.delay,
            stalls: remote.stalls,
            bytes_sent: remote.bytes_sent,
            bytes_received: remote.bytes_received,
            forwarded: matches!(remote.route, Some((_, super::wire::Envelope::Forward(_)))),
            trouble: remote.trouble(now),
        });
        let awaited = self.waiting_since.map_or(Seats::NONE, |_| self.awaited(timeline));
        let culprit = (self.remotes.iter().filter(|remote| awaited.contains(remote.id)))
            .map(|remote| (remote.tenure.seats, remote.trouble(now).unwrap_or(Trouble::SlowLink)))
            .min_by_key(|&(_, trouble)| (trouble != Trouble::Silent, trouble == Trouble::Waiting));
        Stats {
            delay: self.clock.delay,
            lag: self.clock.lag,
            waiting_for: culprit,
            gives_up_in: self.cut_off_since.map(|at| (at + cx.config.patience).saturating_sub(now)),
            peers: peers.collect(),
            spectators: self.feeds.len(),
            buffered: self.streams.buffered() + self.written_at.len() + self.fences.len(),
            ..self.stats.clone()
        }
    }
}
