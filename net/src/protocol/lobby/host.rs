//! The host's side of a lobby.

use std::sync::Arc;
use std::time::Duration;

use instep_replay::Owner;
use instep_sim::{Seat, Seats, limits};

use super::{Applicant, Placement, Plan, Seating, Sheet, Table};
use crate::protocol::connections::Connections;
use crate::protocol::controls::Controls;
use crate::protocol::membership::{Epoch, Lock, Member, Roster};
use crate::protocol::observe::send_elsewhere;
use crate::protocol::parts::Parts;
use crate::protocol::wire::{Ask, Message, Reply, Request};
use crate::protocol::{Key, LeaveReason, LinkId, Opening, Refusal, Secret, Time};

const PINGS_EVERY: Duration = Duration::from_secs(1);

/// Who must be there, and ready, for the match to start.
#[derive(Clone, Copy)]
pub enum Quota {
    /// The players of so many seats.
    Seats(u8),
    /// Everyone for whom a seat is kept.
    Owners,
    /// All of the last match's players who are in reach, and at least one if it `had_guests`.
    Party { had_guests: bool },
}

struct Guest {
    link: LinkId,
    applicant: Applicant,
    sheet: Option<Sheet>,
    /// The opening that it has accepted.
    opening: Option<u64>,
    /// The last version of the lobby that it has been sent, and the last that it has seen.
    sent: Option<u32>,
    seen: Option<u32>,
    /// When it was sent the opening.
    since: Time,
}

impl Guest {
    fn plays(&self) -> bool {
        self.applicant.seats > 0
    }

    fn send_table(&mut self, version: u32, table: &Table, connections: &mut Connections) {
        self.sent = Some(version);
        connections.send(self.link, &Reply::Lobby(version, table.clone().into()).into());
    }
}

pub struct Lobby {
    pub quota: Quota,
    /// So many other setups are being tried by the game, and one may replace this one.
    pub proposals: u32,
    opening: Arc<Opening>,
    table: Table,
    /// Counts the versions of the table.
    version: u32,
    seating: Seating,
    guests: Vec<Guest>,
    pings_at: Time,
    /// Until then even a start without the rest waits for those on their way from the last match.
    gathers_until: Time,
}

impl Lobby {
    /// Fails if the match cannot be played as asked.
    pub fn new(plan: Plan, parts: &mut Parts) -> Result<Self, String> {
        let roster = Roster::new(plan.timing, &plan.opening, parts.connections.key);
        let seating = Seating::kept_for(&[], roster.seats);
        let mut lobby = Self::of(plan.opening.clone(), roster, seating, Quota::Owners);
        lobby.replan(plan, parts).map(|()| lobby)
    }

    /// The lobby after the match of `last`, for a match that begins with `opening`.
    pub fn rematch(opening: Arc<Opening>, last: &Roster, parts: &mut Parts) -> Self {
        let key = parts.connections.key;
        let roster = Roster {
            banned: last.banned.clone(),
            lock: last.lock,
            ..Roster::new(last.timing.at_the_end(), &opening, key)
        };
        let holder = |seat| last.members.iter().find(|it| it.seats.contains(seat)).map(Member::key);
        let mut seating = Seating::as_before(last.owners(), holder);
        bring_bots(&mut seating, parts);
        let had_guests = last.members.iter().any(|member| member.key() != key);
        let gathers_until = parts.now + 2 * parts.settings.silence;
        Self { gathers_until, ..Self::of(opening, roster, seating, Quota::Party { had_guests }) }
    }

    fn of(opening: Arc<Opening>, roster: Roster, seating: Seating, quota: Quota) -> Self {
        let table = Table { roster, changes: 0, sheets: Vec::new() };
        let (guests, pings_at, gathers_until) = (Vec::new(), Time::ZERO, Time::ZERO);
        Self {
            quota,
            proposals: 0,
            opening,
            table,
            version: 0,
            seating,
            guests,
            pings_at,
            gathers_until,
        }
    }

    /// Offers another match, or says why that cannot be. Guests that it has no seat for must go.
    pub fn replan(&mut self, plan: Plan, parts: &mut Parts) -> Result<(), String> {
        let Plan { opening, timing, start_with, owners } = plan;
        let (seats, local) = (opening.start.seats, parts.controls.count());
        let taken = self.applicants(parts).iter().map(|it| it.seats).sum::<u8>();
        let has_owners = owners.iter().any(|owner| owner.person().is_some());
        timing.check()?;
        if local == 0 || local > seats && !has_owners {
            return Err(format!("a host has 1 to {seats} local players, not {local}"));
        } else if taken > seats && !has_owners {
            return Err(format!("{taken} seats are taken, so the match cannot have only {seats}"));
        } else if let Some(count) = start_with.filter(|it| !(1..=seats).contains(it)) {
            return Err(format!("a match of {seats} seats cannot start with {count}"));
        } else if owners.len() > usize::from(seats) {
            return Err(format!("a match of {seats} seats cannot have {} owners", owners.len()));
        }
        let mut seating = Seating::kept_for(&owners, seats);
        let host = parts.applicant();
        // The bots that the host will bring need their seats too.
        let spare = seating.for_bots().len().saturating_sub(parts.controls.bots());
        let spare = spare * u8::from(parts.settings.has_spare_bot);
        let host = Applicant { seats: host.seats + spare, bots: host.bots + spare, ..host };
        if seating.place(&[host])[0].is_none() {
            let names: Vec<_> =
                owners.iter().filter_map(Owner::person).map(|it| &*it.name).collect();
            let (name, names) = (&parts.connections.me().name, names.join(", "));
            return Err(format!("the seats are kept for {names}, and none is left for {name}"));
        }
        if !owners.is_empty() {
            bring_bots(&mut seating, parts);
            self.seating = seating;
        }
        self.seating.resize(seats);
        self.quota = match (start_with, self.quota) {
            (Some(count), _) => Quota::Seats(count),
            (None, _) if has_owners => Quota::Owners,
            (None, party @ Quota::Party { .. }) => party,
            (None, _) => Quota::Seats(seats),
        };
        let roster = &mut self.table.roster;
        (roster.timing, roster.seats, roster.opening) = (timing, seats, opening.id);
        for guest in self.guests.iter_mut().filter(|_| opening.id != self.opening.id) {
            guest.since = parts.now;
            parts.connections.send(guest.link, &Reply::Opening(opening.clone()).into());
        }
        self.opening = opening;
        self.clear_ready(parts);
        // A guest cannot confirm a version whose opening has been replaced, so none is waited for.
        for guest in &mut self.guests {
            guest.send_table(self.version, &self.table, &mut parts.connections);
        }
        Ok(())
    }

    fn clear_ready(&mut self, parts: &mut Parts) {
        (self.table.changes, self.version) = (self.table.changes + 1, self.version + 1);
        self.seat_everyone(parts);
    }

    pub fn opening(&self) -> &Arc<Opening> {
        &self.opening
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Whether the peer on `link` is a guest, and if so whether it plays.
    pub fn guest_plays(&self, link: LinkId) -> Option<bool> {
        self.guests.iter().find(|guest| guest.link == link).map(Guest::plays)
    }

    /// The host, then the guests that play, in the order that they came.
    fn applicants(&self, parts: &Parts) -> Vec<Applicant> {
        let guests = self.guests.iter().filter(|it| it.plays()).map(|it| it.applicant.clone());
        [parts.applicant()].into_iter().chain(guests).collect()
    }

    fn placed(&self, parts: &Parts) -> Vec<(Applicant, Placement)> {
        let applicants = self.applicants(parts);
        let placements = self.seating.place(&applicants);
        applicants
            .into_iter()
            .zip(placements)
            .filter_map(|(it, placed)| Some((it, placed?)))
            .collect()
    }

    /// Gives the last seat that is neither taken nor kept to a new bot of the host's.
    pub fn add_bot(&mut self, parts: &mut Parts) -> bool {
        self.seat_everyone(parts);
        let Some(seat) = self.table.roster.open_seats().iter().last() else { return false };
        self.seating.assign(seat, Owner::Bot);
        parts.controls.add_bot();
        self.seat_everyone(parts);
        true
    }

    /// Takes out the host's bot in `seat`, and gives its place among the local players.
    pub fn remove_bot(&mut self, seat: Seat, controls: &mut Controls) -> Option<usize> {
        let host = self.table.roster.members.first().filter(|host| host.bots.contains(seat))?;
        let local = host.placement().in_order().position(|other| other == seat)?;
        controls.remove_bot(local).then_some(())?;
        self.seating.assign(seat, Owner::Nobody);
        Some(local)
    }

    /// Swaps whoever is in two seats, or is meant to be.
    pub fn swap(&mut self, seats: [Seat; 2], parts: &mut Parts) -> bool {
        let exist = seats.iter().all(|seat| seat.0 < self.table.roster.seats);
        if exist {
            self.seating.swap(&self.placed(parts), seats);
            self.clear_ready(parts);
        }
        exist
    }

    /// Lets anybody take a `seat` that is kept for somebody who has not come.
    pub fn open_seat(&mut self, seat: Seat, parts: &mut Parts) -> bool {
        let is_kept = self.table.roster.reserved.iter().any(|(kept, _)| *kept == seat);
        if is_kept {
            self.seating.assign(seat, Owner::Nobody);
            self.clear_ready(parts);
        }
        is_kept
    }

    pub fn request(&mut self, link: LinkId, request: Request, parts: &mut Parts) {
        match (request, self.guests.iter_mut().find(|guest| guest.link == link)) {
            (Request::Ask(ask), _) => self.ask(link, ask, parts),
            (Request::Opened(id), Some(guest)) => guest.opening = Some(id),
            (Request::Seen(version), Some(guest)) => guest.seen = guest.seen.max(Some(version)),
            (Request::Sheet(sheet), Some(guest)) if sheet.is_sound() => guest.sheet = Some(sheet),
            _ => {}
        }
    }

    fn ask(&mut self, link: LinkId, ask: Ask, parts: &mut Parts) {
        let connections = &parts.connections;
        self.guests.retain(|guest| guest.link != link && connections.link(guest.link).is_some());
        let Some(applicant) = connections.link(link).and_then(|it| it.applicant(&ask)) else {
            return;
        };
        let spectators = self.guests.iter().filter(|guest| !guest.plays()).count();
        let is_crowded = ask.seats == 0 && spectators >= limits::SPECTATORS;
        let barred = self.table.roster.bar(&applicant, ask.pass);
        if let Some(refusal) = barred.or(is_crowded.then_some(Refusal::Crowded)) {
            return parts.connections.send(link, &Reply::Refused(refusal).into());
        }
        let (opening, since) = (ask.opening, parts.now);
        let (sheet, sent, seen) = (None, None, None);
        self.guests.push(Guest { link, applicant, sheet, opening, sent, seen, since });
        self.seat_everyone(parts);
        if self.guest_plays(link).is_some() && opening != Some(self.opening.id) {
            parts.connections.send(link, &Reply::Opening(self.opening.clone()).into());
        }
    }

    /// Removes the guest with `key`. From now on a new key needs `pass`.
    pub fn kick(&mut self, key: Key, pass: Secret, connections: &mut Connections) {
        self.table.roster.banned.push((key, LeaveReason::Kicked));
        self.table.roster.lock = Some(Lock::of(pass));
        self.version += 1;
        connections.book.adopt_bans(&self.table.roster);
        for guest in &mut self.guests {
            if guest.applicant.key == key {
                connections
                    .send(guest.link, &Reply::Refused(Refusal::Banned(LeaveReason::Kicked)).into());
                connections.close(guest.link);
            } else {
                guest.send_table(self.version, &self.table, connections);
                let pass = if guest.plays() { pass } else { Lock::weaken(pass) };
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
            match guest.plays() {
                true => {
                    connections.send(guest.link, &Message::Roster(self.table.roster.clone().into()))
                }
                false => send_elsewhere(guest.link, None, connections),
            }
        }
    }

    /// Keeps the guests informed. Says whether the match can start: enough players are ready, and
    /// each knows the others, so that it can go on if the host dies as it starts.
    pub fn update(&mut self, parts: &mut Parts) -> bool {
        let Parts { now, settings, connections, .. } = parts;
        let id = Some(self.opening.id);
        for guest in &self.guests {
            let heard_at = connections.link(guest.link).map(|link| link.heard_at);
            let holds_up =
                guest.opening != id && *now > guest.since + settings.patience + self.sending_time();
            if heard_at.is_some_and(|at| holds_up || *now > at + settings.silence) {
                connections.close(guest.link);
            }
        }
        self.seat_everyone(parts);
        self.announce(parts.now, &mut parts.connections);
        let is_informed = |guest: &Guest| {
            !guest.plays() || guest.opening == id && guest.seen == Some(self.version)
        };
        let Table { roster, sheets, changes } = &self.table;
        let has_gathered = || parts.connections.coming().all(|key| roster.by_key(key).is_some());
        self.proposals == 0
            && parts.replica.opening().map(|opening| opening.id) == id
            && self.guests.iter().all(is_informed)
            && sheets.iter().all(|sheet| sheet.readiness.holds(*changes))
            && match self.quota {
                Quota::Seats(count) => {
                    roster.taken().len() >= count
                        && (parts.now >= self.gathers_until || has_gathered())
                }
                Quota::Owners => roster.reserved.is_empty(),
                Quota::Party { had_guests } => (sheets.len() > 1 || !had_guests) && has_gathered(),
            }
    }

    /// How long the opening may take to send, on a link of 128 kbit/s.
    fn sending_time(&self) -> Duration {
        let state = self.opening.origin.as_ref().map_or(0, |origin| origin.state.len());
        Duration::from_secs((self.opening.setup.len() + state) as u64 / 16_000)
    }

    /// A guest is sent one version at a time, so that a crowd that comes at once fits a narrow link.
    fn announce(&mut self, now: Time, connections: &mut Connections) {
        let is_behind =
            |guest: &&mut Guest| guest.seen >= guest.sent && guest.seen != Some(self.version);
        for guest in self.guests.iter_mut().filter(is_behind) {
            guest.send_table(self.version, &self.table, connections);
        }
        if now >= self.pings_at {
            self.pings_at = now + PINGS_EVERY;
            let ping = |member: &Member| {
                Some(connections.link_to(member.key())?.round_trip?.as_millis() as u16)
            };
            let message = Reply::Pings(self.table.roster.members.iter().map(ping).collect()).into();
            let current = self.guests.iter().filter(|guest| guest.sent == Some(self.version));
            current.for_each(|guest| connections.send(guest.link, &message));
        }
    }

    /// Brings the table into line with the guests, and turns away those that have no seat.
    fn seat_everyone(&mut self, parts: &mut Parts) {
        self.guests.retain(|guest| parts.connections.link(guest.link).is_some());
        let (first, mut members, mut sheets) = (self.opening.origin_tick().next(), vec![], vec![]);
        for (Applicant { key, .. }, placement) in self.placed(parts) {
            let guest = self.guests.iter().find(|guest| guest.applicant.key == key);
            let (said, sheet) = match guest {
                None => (Some(parts.connections.me()), parts.controls.sheet()),
                Some(guest) => (
                    parts.connections.link(guest.link).and_then(|it| it.introduction.as_ref()),
                    guest.sheet.clone().unwrap_or(Sheet::BLANK),
                ),
            };
            let Some(said) = said else { continue };
            let newcomer = Member::newcomer(key, said, placement, Epoch(0), first);
            members.push(Member { plays_from: Some(first), ..newcomer });
            sheets.push(sheet);
        }
        let taken = members.iter().fold(Seats::NONE, |seats, member| seats | member.seats);
        let (reserved, roster) = (self.seating.reserved(taken), &mut self.table.roster);
        if (&members, &sheets, &reserved) != (&roster.members, &self.table.sheets, &roster.reserved)
        {
            (roster.members, self.table.sheets, roster.reserved) = (members, sheets, reserved);
            self.version += 1;
        }
        let has_no_seat = |it: &mut Guest| it.plays() && roster.by_key(it.applicant.key).is_none();
        for guest in self.guests.extract_if(.., has_no_seat) {
            parts.connections.send(guest.link, &Reply::Refused(roster.why_no_seat()).into());
        }
    }
}

/// Gives the host a bot for each seat that is meant for one, if it has a bot to spare.
fn bring_bots(seating: &mut Seating, Parts { controls, settings, .. }: &mut Parts) {
    for seat in seating.for_bots().iter().skip(controls.bots().into()) {
        if settings.has_spare_bot {
            controls.add_bot()
        } else {
            seating.assign(seat, Owner::Nobody)
        }
    }
}
