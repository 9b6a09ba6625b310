//! Hands what the transport brings to the part of the peer that it is for.

use std::sync::Arc;

use instep_sim::{Checkpoint, Game, Seat, Seats, encoding};

use super::observe::serve_history;
use super::roster::Roster;
use super::switchboard::Arrival;
use super::wire::{Envelope, Malformed, Message, Terms};
use super::{DialError, Event, Key, Lane, LeaveReason, LinkId, Peer, Refusal, Route, Time};

/// What a request counts for against its link's allowance, by the work that it can cause.
const ASK_COST: u32 = 400;
const HISTORY_COST: u32 = 50;

impl<G: Game> Peer<G> {
    /// A link has come up, and the transport has checked that `key` is at its other end.
    /// `seen_at` is where its packets come from.
    pub fn link_up(
        &mut self,
        now: Time,
        link: LinkId,
        key: Key,
        dialled: bool,
        seen_at: Option<Route>,
    ) {
        self.set_time(now);
        self.cx.board.link_up(link, key, dialled, seen_at);
        if self.closed {
            self.cx.board.close(link);
        }
    }

    /// A link has closed or died.
    pub fn link_down(&mut self, now: Time, link: LinkId) {
        self.set_time(now);
        self.cx.board.link_down(link);
        self.hurry();
    }

    /// A [`Transmit::Dial`](super::Transmit::Dial) has led nowhere.
    pub fn dial_failed(&mut self, now: Time, key: Key, error: DialError) {
        self.set_time(now);
        self.cx.board.dial_failed(key, error.into());
        self.hurry();
    }

    /// A datagram has arrived.
    pub fn datagram(&mut self, now: Time, link: LinkId, bytes: &[u8]) {
        self.set_time(now);
        let Some(envelope) = self.cx.board.datagram(link, bytes) else { return };
        let Some((member, timeline)) = self.member.as_mut().zip(self.timeline.as_mut()) else {
            if envelope == Envelope::Direct {
                self.old_news.answer(link, bytes, None, &mut self.cx);
            }
            return;
        };
        if member.awaits_packets {
            self.deadline = self.cx.now;
        }
        match (envelope, member.sender(link)) {
            (Envelope::Direct, None) => {
                member.news.answer(link, bytes, Some(member.roster.epoch), &mut self.cx)
            }
            (Envelope::Direct, Some(from)) => {
                let taken = member.packet(from, bytes, timeline, now);
                taken.unwrap_or_else(|Malformed| self.blame(link, None));
            }
            (Envelope::Forwarded(from), Some(_)) => {
                let taken = member.packet(from, &bytes[1..], timeline, now);
                taken.unwrap_or_else(|Malformed| self.blame(link, Some(from)));
            }
            (Envelope::Forward(to), Some(from)) if bytes.len() <= super::MAX_DATAGRAM_BYTES => {
                if let Some(onward) = member.link_to(to) {
                    self.cx.board.send_datagram(onward, |out| {
                        out.push(Envelope::Forwarded(from).byte());
                        out.extend_from_slice(&bytes[1..]);
                    });
                }
            }
            _ => {}
        }
    }

    /// More bytes have arrived on one of a link's streams.
    pub fn stream_data(&mut self, now: Time, link: LinkId, lane: Lane, bytes: &[u8]) {
        self.set_time(now);
        self.deadline = self.cx.now;
        self.cx.board.stream_data(link, lane, bytes);
        while let Some(arrival) = self.cx.board.next_arrival(link) {
            match arrival {
                Arrival::Greeted => self.relink(),
                Arrival::Replaces(old) => {
                    self.cx.board.send::<G>(old, &Message::Refused(Refusal::Replaced));
                    self.cx.board.close(old);
                    self.relink();
                }
                Arrival::Message(lane, envelope, body) => {
                    self.envelope(link, lane, envelope, &body)
                }
            }
        }
    }

    pub(super) fn set_time(&mut self, now: Time) {
        self.cx.now = self.cx.now.max(now);
        self.cx.board.set_time(self.cx.now);
    }

    fn relink(&mut self) {
        self.member.iter_mut().for_each(|member| member.find_routes(&self.cx));
        self.hurry();
    }

    /// Nonsense has come on `link`, from its other end or forwarded from a member.
    fn blame(&mut self, link: LinkId, forwarded_from: Option<Seat>) {
        match forwarded_from.zip(self.member.as_mut()) {
            Some((seat, member)) => member.accuse(seat, LeaveReason::Nonsense),
            None => self.cx.board.punish(link, LeaveReason::Nonsense),
        }
        self.relink();
    }

    fn envelope(&mut self, link: LinkId, lane: Lane, envelope: Envelope, body: &[u8]) {
        let sender = self.member.as_ref().and_then(|member| member.sender(link));
        let forwarded_from = match (envelope, sender) {
            (Envelope::Direct, _) => None,
            (Envelope::Forwarded(from), Some(_)) => Some(from),
            (Envelope::Forward(to), Some(from)) => {
                if let Some(onward) = self.member.as_ref().and_then(|member| member.link_to(to)) {
                    self.cx.board.send_encoded(Envelope::Forwarded(from), onward, lane, body);
                }
                return;
            }
            _ => return,
        };
        let handled =
            encoding::decode(body).map_err(|_| Malformed).and_then(
                |message| match forwarded_from {
                    Some(from) => self.member_message(from, message),
                    None => self.message(link, sender, message),
                },
            );
        if handled.is_err() {
            self.blame(link, forwarded_from);
        }
    }

    fn member_message(&mut self, from: Seat, message: Message<G>) -> Result<(), Malformed> {
        match self.member.as_mut().zip(self.timeline.as_mut()) {
            Some((member, timeline)) if member.exit.is_none() => {
                member.message(from, message, timeline, &mut self.cx)
            }
            _ => Ok(()),
        }
    }

    fn message(
        &mut self,
        link: LinkId,
        sender: Option<Seat>,
        message: Message<G>,
    ) -> Result<(), Malformed> {
        let Some(key) = self.cx.board.link(link).map(|link| link.key) else { return Ok(()) };
        let from_player = self.cx.board.is_player(key) && self.lobby.is_none();
        match message {
            Message::Ask(_)
            | Message::Following(_)
            | Message::WantHistory { .. }
            | Message::Enough => self.request(link, message),
            Message::Refused(Refusal::Replaced) if from_player => self.cx.fail(Refusal::Replaced),
            Message::History(excerpt) if from_player => {
                if let Some(timeline) = &mut self.timeline {
                    self.backfill.take(excerpt, timeline, self.cx.now);
                }
            }
            Message::Enter(roster) if from_player => self.enter(self.sound(roster)?),
            // A newer process under a member's key may know of decisions that this one has missed.
            Message::Decided(..) | Message::Removed(_) => {
                if let Some(from) =
                    self.member.as_ref().and_then(|member| member.roster.by_key(key))
                {
                    return self.member_message(from.id(), message);
                }
            }
            Message::Refused(_)
            | Message::Busy(_)
            | Message::Welcome(_)
            | Message::Lobby(..)
            | Message::Players(_)
            | Message::Snapshot(..)
            | Message::Frames(..) => {
                if self.follower.donor() == Some(link) && self.follows() {
                    return self.donor_message(link, message);
                }
            }
            _ => return sender.map_or(Ok(()), |from| self.member_message(from, message)),
        }
        Ok(())
    }

    /// Serves a newcomer or a spectator.
    fn request(&mut self, link: LinkId, message: Message<G>) {
        let cx = &mut self.cx;
        let running = self.member.as_mut().zip(self.timeline.as_mut());
        match (message, &mut self.lobby, running) {
            (Message::Ask(_), ..) if !cx.board.charge_request(link, ASK_COST) => {}
            (Message::Ask(ask), Some(lobby), _) => lobby.ask(link, ask, cx),
            (Message::Ask(ask), _, Some((member, timeline)))
                if member.can_donate()
                    && ask.fork.is_none_or(|fork| fork == member.roster.epoch.fork()) =>
            {
                member.feeds.ask(link, ask, &member.roster, timeline, cx);
            }
            (Message::Ask(_), ..) => cx.board.send::<G>(link, &Message::Busy(cx.board.addresses())),
            (Message::Enough, _, Some((member, _))) => member.feeds.end(link),
            (Message::Following(_), Some(lobby), _) => lobby.has_terms(link),
            (Message::Following(tick), _, Some((member, timeline))) => {
                member.feeds.following(link, tick, timeline, cx);
                member.feeds.send_frames(false, timeline, cx);
            }
            (Message::WantHistory { fork, frames }, _, running)
                if cx.board.charge_request(link, HISTORY_COST) =>
            {
                let running = running.filter(|(member, _)| member.roster.epoch.fork() == fork);
                let excerpt = running.and_then(|(_, timeline)| serve_history(frames, timeline));
                cx.board.send::<G>(link, &Message::History(excerpt));
            }
            _ => {}
        }
    }

    fn donor_message(&mut self, link: LinkId, message: Message<G>) -> Result<(), Malformed> {
        match message {
            Message::Refused(refusal) => self.cx.fail(refusal),
            Message::Busy(others) => {
                if self.cx.roster.members.is_empty() {
                    self.cx.board.add_players(others);
                }
                self.follower.give_up_donor(self.cx.now);
            }
            Message::Welcome(terms) if self.terms.is_none() => match terms.check() {
                Ok(()) => {
                    self.follower.served_at = self.cx.now;
                    self.cx.board.send::<G>(link, &Message::Following(terms.origin_tick()));
                    self.take_terms(terms);
                }
                Err(why) => {
                    self.cx.fail_on(format_args!("the host's match cannot be played: {why}"))
                }
            },
            Message::Lobby(roster, pings) if self.timeline.is_none() => {
                self.cx.learn(&self.sound(roster)?);
                (self.lobby_pings, self.follower.served_at) = (pings, self.cx.now);
            }
            Message::Players(roster) if self.member.is_none() => {
                self.cx.learn(&self.sound(roster)?);
                self.follower.fork = Some(self.cx.roster.epoch.fork());
                self.follower.accepted = true;
            }
            Message::Snapshot(serial, at) if serial == self.follower.serial => {
                self.take_snapshot(at)
            }
            Message::Frames(serial, frames, chain) if serial == self.follower.serial => {
                if let Some(timeline) = &self.timeline {
                    self.follower.take_frames(frames, chain, timeline)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn sound(&self, roster: Roster) -> Result<Roster, Malformed> {
        let seats = self.seat_count().unwrap_or(instep_sim::limits::PLAYERS);
        if roster.is_sound(seats) { Ok(roster) } else { Err(Malformed) }
    }

    pub(super) fn take_terms(&mut self, terms: Arc<Terms<G>>) {
        self.cx.board.allow_for(terms.ticks_per_second());
        self.terms = Some(terms);
    }

    fn take_snapshot(&mut self, at: Checkpoint<G>) {
        if self.timeline.is_none() && self.cx.controls.count() == 0 {
            self.cx.events.push(Event::Started { seats: Seats::NONE, tick: at.tick.next() });
        }
        self.open_timeline();
        if let Some(timeline) = &mut self.timeline {
            if (at.tick, at.chain) != (timeline.tick(), timeline.at().chain) {
                timeline.skip_to(at);
            }
            self.follower.took_snapshot(timeline, &mut self.cx);
        }
    }
}
