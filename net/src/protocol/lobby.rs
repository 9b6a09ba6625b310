//! The host's side of the time before the start.

use std::sync::Arc;
use std::time::Duration;

use instep_sim::{Seat, Seats, Tick, limits};

use super::connections::Connections;
use super::controls::Controls;
use super::membership::{Epoch, Lock, Member, Roster};
use super::observe::send_elsewhere;
use super::wire::{Ask, Message, Reply};
use super::{Key, LeaveReason, LinkId, Opening, Refusal, Secret, Settings, Time};

const PINGS_EVERY: Duration = Duration::from_secs(1);

struct Guest {
    link: LinkId,
    key: Key,
    /// None for a spectator.
    seats: u8,
    has_opening: bool,
    /// The last version of the lobby that it has been sent, and the last that it has seen.
    sent: Option<u32>,
    seen: Option<u32>,
    since: Time,
}

impl Guest {
    fn send_roster(&mut self, version: u32, roster: &Roster, connections: &mut Connections) {
        self.sent = Some(version);
        connections.send(self.link, &Reply::Lobby(version, roster.clone().into()).into());
    }
}

pub struct Lobby {
    /// The match starts once so many seats are taken.
    pub start_with: u8,
    opening: Arc<Opening>,
    roster: Roster,
    /// Counts the changes of the roster.
    version: u32,
    guests: Vec<Guest>,
    /// The last so many of the host's players were added here, and have the last seats.
    bots: u8,
    pings_at: Time,
}

impl Lobby {
    /// Fails if the match cannot be played as asked.
    pub fn new(
        opening: Arc<Opening>,
        roster: Roster,
        start_with: Option<u8>,
        settings: &Settings,
    ) -> Result<Self, String> {
        let (seats, local) = (roster.seats, settings.local);
        let start_with = start_with.unwrap_or(seats);
        roster.timing.check()?;
        if !(1..=seats.into()).contains(&local) {
            return Err(format!("a host has 1 to {seats} local players, not {local}"));
        } else if !(1..=seats).contains(&start_with) {
            return Err(format!("a match of {seats} seats cannot start with {start_with}"));
        }
        Ok(Self {
            start_with,
            opening,
            roster,
            version: 0,
            guests: Vec::new(),
            bots: 0,
            pings_at: Time::ZERO,
        })
    }

    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    fn taken(&self, controls: &Controls) -> u8 {
        controls.count() + self.guests.iter().map(|guest| guest.seats).sum::<u8>()
    }

    fn free_seats(&self, controls: &Controls) -> u8 {
        self.roster.seats.saturating_sub(self.taken(controls))
    }

    pub fn add_bot(&mut self, controls: &mut Controls) -> bool {
        let fits = self.free_seats(controls) > 0;
        if fits {
            controls.add();
            self.bots += 1;
        }
        fits
    }

    /// Takes out the bot in `seat`, and gives its place among the local players.
    pub fn remove_bot(&mut self, seat: Seat, controls: &mut Controls) -> Option<usize> {
        let index = self.bot_seats().iter().position(|other| other == seat)?;
        let local = usize::from(controls.count() - self.bots) + index;
        controls.remove(local);
        self.bots -= 1;
        Some(local)
    }

    fn bot_seats(&self) -> Seats {
        Seats::first(self.roster.seats) - Seats::first(self.roster.seats - self.bots)
    }

    pub fn ask(
        &mut self,
        now: Time,
        link: LinkId,
        ask: Ask,
        controls: &Controls,
        connections: &mut Connections,
    ) {
        self.guests.retain(|guest| guest.link != link && connections.link(guest.link).is_some());
        let Some(key) = connections.link(link).map(|link| link.key) else { return };
        let spectators = self.guests.iter().filter(|guest| guest.seats == 0).count();
        // The roster of a lobby changes with every guest, so it is not asked about seats.
        let refusal = match self.roster.refusal(key, ask.pass, ask.seats.min(1)) {
            Some(refusal) if refusal != Refusal::Full => Some(refusal),
            _ if ask.seats > self.free_seats(controls) => Some(Refusal::Full),
            _ => (ask.seats == 0 && spectators >= limits::SPECTATORS).then_some(Refusal::Crowded),
        };
        if let Some(refusal) = refusal {
            return connections.send(link, &Reply::Refused(refusal).into());
        }
        let Ask { seats, has_opening, .. } = ask;
        if !has_opening {
            connections.send(link, &Reply::Opening(self.opening.clone()).into());
        }
        self.guests.push(Guest {
            link,
            key,
            seats,
            has_opening,
            sent: None,
            seen: None,
            since: now,
        });
    }

    /// The guest on `link` has the opening, or has seen this version of the lobby.
    pub fn acknowledge(&mut self, link: LinkId, version: Option<u32>) {
        for guest in self.guests.iter_mut().filter(|guest| guest.link == link) {
            guest.has_opening |= version.is_none();
            guest.seen = guest.seen.max(version);
        }
    }

    /// Removes the guest with `key`. From now on a new key needs `pass`.
    pub fn kick(&mut self, key: Key, pass: Secret, connections: &mut Connections) {
        self.roster.banned.push((key, LeaveReason::Kicked));
        self.roster.lock = Some(Lock::of(pass));
        self.version += 1;
        for guest in &mut self.guests {
            if guest.key == key {
                connections
                    .send(guest.link, &Reply::Refused(Refusal::Banned(LeaveReason::Kicked)).into());
                connections.close(guest.link);
            } else {
                guest.send_roster(self.version, &self.roster, connections);
                let pass = if guest.seats > 0 { pass } else { Lock::weaken(pass) };
                connections.send(guest.link, &Message::Pass(pass));
            }
        }
    }

    pub fn close(&self, connections: &mut Connections) {
        for guest in &self.guests {
            connections.send(guest.link, &Reply::Refused(Refusal::LobbyClosed).into());
        }
    }

    /// The match has begun. Its spectators ask again, and get it as any spectator does.
    pub fn send_off(&self, connections: &mut Connections) {
        for guest in &self.guests {
            match guest.seats {
                0 => send_elsewhere(guest.link, None, connections),
                _ => connections.send(guest.link, &Message::Roster(self.roster.clone().into())),
            }
        }
    }

    /// Keeps the guests informed. Says whether the match can start: enough seats are taken, and
    /// every player knows the others, so that it can go on if the host dies as it starts.
    pub fn update(
        &mut self,
        now: Time,
        controls: &Controls,
        settings: &Settings,
        connections: &mut Connections,
    ) -> bool {
        for guest in &self.guests {
            let heard_at = connections.link(guest.link).map_or(now, |link| link.heard_at);
            let holds_up =
                !guest.has_opening && now > guest.since + settings.patience + self.sending_time();
            if holds_up || now > heard_at + settings.silence {
                connections.close(guest.link);
            }
        }
        self.guests.retain(|guest| connections.link(guest.link).is_some());
        let members = self.members(controls, connections);
        if members != self.roster.members {
            (self.roster.members, self.version) = (members, self.version + 1);
        }
        self.announce(now, connections);
        let is_ready = |guest: &Guest| {
            guest.seats == 0 || guest.has_opening && guest.seen == Some(self.version)
        };
        self.guests.iter().all(is_ready) && self.taken(controls) >= self.start_with
    }

    /// How long the opening may take to send, on a link of 128 kbit/s.
    fn sending_time(&self) -> Duration {
        let state = self.opening.origin.as_ref().map_or(0, |origin| origin.state.len());
        Duration::from_secs((self.opening.setup.len() + state) as u64 / 16_000)
    }

    /// A guest is sent one roster at a time, so that a crowd that comes at once fits a narrow link.
    fn announce(&mut self, now: Time, connections: &mut Connections) {
        let is_behind =
            |guest: &&mut Guest| guest.seen >= guest.sent && guest.seen != Some(self.version);
        for guest in self.guests.iter_mut().filter(is_behind) {
            guest.send_roster(self.version, &self.roster, connections);
        }
        if now >= self.pings_at {
            self.pings_at = now + PINGS_EVERY;
            let ping = |member: &Member| {
                Some(connections.link_to(member.key())?.round_trip?.as_millis() as u16)
            };
            let message = Reply::Pings(self.roster.members.iter().map(ping).collect()).into();
            let current = self.guests.iter().filter(|guest| guest.sent == Some(self.version));
            current.for_each(|guest| connections.send(guest.link, &message));
        }
    }

    /// The host, then the guests in the order that they came, and at the far end the host's bots.
    fn members(&self, controls: &Controls, connections: &Connections) -> Vec<Member> {
        let host = (connections.key, connections.me(), controls.count() - self.bots);
        let guests = self.guests.iter().filter(|guest| guest.seats > 0).filter_map(|guest| {
            Some((guest.key, connections.link(guest.link)?.introduction.as_ref()?, guest.seats))
        });
        let (first, mut taken): (Tick, _) = (self.opening.origin_tick().next(), 0);
        let members = [host].into_iter().chain(guests).map(|(key, said, count)| {
            taken += count;
            let bots = if key == connections.key { self.bot_seats() } else { Seats::NONE };
            let seats = (Seats::first(taken) - Seats::first(taken - count)) | bots;
            Member {
                plays_from: Some(first),
                ..Member::newcomer(key, said, seats, Epoch(0), first)
            }
        });
        members.collect()
    }
}
