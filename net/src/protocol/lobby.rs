//! The host's side of the time before the start.

use std::sync::Arc;
use std::time::Duration;

use instep_sim::{Bot, Game, Seat, Seats, Tick, limits};

use super::context::Context;
use super::roster::{Epoch, Roster, Tenure};
use super::switchboard::Introduction;
use super::wire::{Ask, Message, Serial, Terms};
use super::{Address, Key, LeaveReason, LinkId, Refusal, Time};

const ANNOUNCE_EVERY: Duration = Duration::from_secs(1);

struct Guest {
    link: LinkId,
    serial: Serial,
    /// None for a spectator.
    seats: u8,
    has_terms: bool,
    since: Time,
}

pub struct Lobby<G: Game> {
    terms: Arc<Terms<G>>,
    /// The match starts once so many seats are taken.
    pub start_with: u8,
    guests: Vec<Guest>,
    /// The last so many of the host's players were added here, and have the last seats.
    bots: u8,
    banned: Vec<(Key, LeaveReason)>,
    announce_at: Time,
}

impl<G: Game> Lobby<G> {
    pub fn new(terms: Arc<Terms<G>>, start_with: u8) -> Self {
        Self {
            terms,
            start_with,
            guests: Vec::new(),
            bots: 0,
            banned: Vec::new(),
            announce_at: Time::ZERO,
        }
    }

    fn taken(&self, cx: &Context<G>) -> u8 {
        cx.controls.count() + self.guests.iter().map(|guest| guest.seats).sum::<u8>()
    }

    fn free_seats(&self, cx: &Context<G>) -> u8 {
        self.terms.start.seats.saturating_sub(self.taken(cx))
    }

    /// Has everybody told at the next update.
    fn changed(&mut self) {
        self.announce_at = Time::ZERO;
    }

    pub fn add_bot(&mut self, bot: Arc<dyn Bot<G>>, cx: &mut Context<G>) -> bool {
        let fits = self.free_seats(cx) > 0;
        if fits {
            cx.controls.add(Some(bot));
            self.bots += 1;
            self.changed();
        }
        fits
    }

    pub fn remove_bot(&mut self, seat: Seat, cx: &mut Context<G>) {
        if let Some(index) = self.bot_seats().iter().position(|other| other == seat) {
            cx.controls.remove(usize::from(cx.controls.count() - self.bots) + index);
            self.bots -= 1;
            self.changed();
        }
    }

    fn bot_seats(&self) -> Seats {
        Seats::first(self.terms.start.seats) - Seats::first(self.terms.start.seats - self.bots)
    }

    pub fn ask(&mut self, link: LinkId, ask: Ask, cx: &mut Context<G>) {
        self.guests.retain(|guest| guest.link != link && cx.board.link(guest.link).is_some());
        let Some(key) = cx.board.link(link).map(|link| link.key) else { return };
        let spectators = self.spectators().count();
        let refusal = match self.banned.iter().find(|(banned, _)| *banned == key) {
            Some(&(_, reason)) => Some(Refusal::Banned(reason)),
            None if ask.seats > self.free_seats(cx) => Some(Refusal::Full),
            None if ask.seats == 0 && spectators >= limits::SPECTATORS => Some(Refusal::Crowded),
            None => None,
        };
        if let Some(refusal) = refusal {
            return cx.board.send::<G>(link, &Message::Refused(refusal));
        }
        if !ask.has_terms {
            cx.board.send(link, &Message::Welcome(self.terms.clone()));
        }
        let Ask { serial, seats, has_terms, .. } = ask;
        self.guests.push(Guest { link, serial, seats, has_terms, since: cx.now });
        self.changed();
    }

    pub fn has_terms(&mut self, link: LinkId) {
        self.guests
            .iter_mut()
            .filter(|guest| guest.link == link)
            .for_each(|guest| guest.has_terms = true);
    }

    pub fn kick(&mut self, key: Key, cx: &mut Context<G>) {
        if let Some(link) = cx.board.link_to(key).map(|link| link.id) {
            self.banned.push((key, LeaveReason::Kicked));
            cx.board.send::<G>(link, &Message::Refused(Refusal::Banned(LeaveReason::Kicked)));
            cx.board.close(link);
        }
    }

    pub fn close(&self, cx: &mut Context<G>) {
        for guest in &self.guests {
            cx.board.send::<G>(guest.link, &Message::Refused(Refusal::LobbyClosed));
        }
    }

    pub fn spectators(&self) -> impl Iterator<Item = (LinkId, Serial)> {
        self.guests.iter().filter(|guest| guest.seats == 0).map(|guest| (guest.link, guest.serial))
    }

    /// Keeps the guests informed. Returns the founding roster when the match can start.
    pub fn update(&mut self, cx: &mut Context<G>) -> Option<Roster> {
        for guest in &self.guests {
            let heard_at = cx.board.link(guest.link).map_or(cx.now, |link| link.heard_at);
            let holds_up = !guest.has_terms && cx.now > guest.since + cx.config.patience;
            if holds_up || cx.now > heard_at + cx.config.silence {
                cx.board.close(guest.link);
            }
        }
        let before = self.guests.len();
        self.guests.retain(|guest| cx.board.link(guest.link).is_some());
        if self.guests.len() != before || cx.now >= self.announce_at {
            self.announce_at = cx.now + ANNOUNCE_EVERY;
            let roster = self.roster(cx);
            let ping = |member: &Tenure| cx.board.link_to(member.address.key)?.round_trip;
            let message =
                Message::<G>::Lobby(roster.clone(), roster.members.iter().map(ping).collect());
            self.guests.iter().for_each(|guest| cx.board.send(guest.link, &message));
            cx.learn(&roster);
        }
        let ready = self.guests.iter().all(|guest| guest.has_terms || guest.seats == 0);
        (ready && self.taken(cx) >= self.start_with).then(|| self.roster(cx))
    }

    /// The host, then the guests in the order that they came, and at the far end the host's bots.
    fn roster(&self, cx: &Context<G>) -> Roster {
        let host = (cx.board.key, &cx.board.me, cx.controls.count() - self.bots);
        let guests = self.guests.iter().filter(|guest| guest.seats > 0).filter_map(|guest| {
            let link = cx.board.link(guest.link)?;
            Some((link.key, link.introduction.as_ref()?, guest.seats))
        });
        let first = self.terms.origin_tick().next();
        let mut taken = 0;
        let members = [host].into_iter().chain(guests).map(|(key, said, count)| {
            taken += count;
            let bots = if key == cx.board.key { self.bot_seats() } else { Seats::NONE };
            let seats = (Seats::first(taken) - Seats::first(taken - count)) | bots;
            Tenure { plays_from: Some(first), ..newcomer(key, said, seats, Epoch(0), first) }
        });
        Roster { members: members.collect(), banned: self.banned.clone(), ..Roster::default() }
    }
}

/// The tenure of a peer that has yet to be seated.
pub fn newcomer(
    key: Key,
    said: &Introduction,
    seats: Seats,
    since: Epoch,
    hears_from: Tick,
) -> Tenure {
    Tenure {
        address: Address { key, routes: said.routes.clone() },
        incarnation: said.incarnation,
        name: said.name.clone(),
        seats,
        since,
        hears_from,
        plays_from: None,
    }
}
