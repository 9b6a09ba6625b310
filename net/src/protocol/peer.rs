//! The peer as its transport, its disk and its game see it.

use std::time::Duration;

use instep_replay::{Owner, Replay};
use instep_sim::simulation::Latch;
use instep_sim::{Encoded, Seat, Seats, Tick};

use super::chat::{Chat, Content};
use super::connections::{Connections, Dialling};
use super::controls::Controls;
use super::dispatch::Dispatch;
use super::exit::Exit;
use super::lobby::{Lobby, LobbyCalls, Placement, Plan};
use super::membership::{Epoch, Membership, Roster};
use super::memory::Memory;
use super::observe::Backfill;
use super::participation::Participation;
use super::parts::Parts;
use super::party::{Party, Whereabouts};
use super::playback::Playback;
use super::replica::Replica;
use super::search::Search;
use super::standing::{Role, Standing};
use super::{
    Address, Credentials, Decision, Delay, Ending, Failure, InputError, Invitation, Key,
    LeaveReason, LinkEvent, Outlook, Phase, Player, Secret, Settings, Speed, Stats, Time, Transmit,
    stats,
};

const UPKEEP_EVERY: Duration = Duration::from_millis(50);
/// A call this long after its deadline means that the process has stood still.
const FROZEN: Duration = Duration::from_millis(400);

/// One participant of a match: a host, a guest or a spectator. It does no I/O and reads no clock.
///
/// Its driver [hands](Self::handle) it what arrives, calls [`update`](Self::update) after that and
/// at each [`deadline`](Self::deadline), and drains [`poll_transmit`](Self::poll_transmit) and
/// [`poll_store`](Self::poll_store). [`Playing`](crate::playing::Playing) makes one, and plays its
/// frames. Most games use [`Session`](crate::Session) or [`Match`](crate::Match), which do all that.
pub struct Peer {
    parts: Parts,
    standing: Standing,
    backfill: Backfill,
    party: Party,
    chat: Chat,
    invitation: Invitation,

    /// An earlier process has used this key.
    has_memory: bool,
    /// What the playing side was last told that it may do.
    outlook: Outlook,
    upkeep_at: Time,
    deadline: Time,
}

impl Peer {
    /// Opens a lobby for a match that the game has accepted.
    pub(crate) fn host(
        now: Time,
        (credentials, secret): (&Credentials, Secret),
        plan: Plan,
        settings: Settings,
    ) -> Result<Self, Failure> {
        let invitation = Invitation { secret, pass: None, is_watch_only: false };
        let mut peer = Self::join(now, credentials, invitation, &[], None, settings);
        peer.failure().cloned().map_or(Ok(()), Err)?;
        peer.parts.replica.opened(plan.opening.clone());
        let lobby = Lobby::new(plan, &mut peer.parts).map_err(Failure::Invalid)?;
        peer.standing.role = Role::Lobby(Box::new(lobby));
        Ok(peer)
    }

    /// Looks for the match at the `known` addresses, and at those in the `memory` of an earlier
    /// process with this key.
    pub(crate) fn join(
        now: Time,
        credentials: &Credentials,
        invitation: Invitation,
        known: &[Address],
        memory: Option<&[u8]>,
        settings: Settings,
    ) -> Self {
        let has_memory = memory.is_some();
        let mut memory = memory.and_then(Memory::decode).unwrap_or_default();
        let mut replica = Replica::default();
        replica.awaits_start = memory.opening.is_some();
        let mut connections = Connections::new(now, credentials, invitation.secret, &settings);
        known
            .iter()
            .chain(&memory.addresses)
            .for_each(|address| connections.book.add(address, now));
        connections.book.is_closed = invitation.is_watch_only;
        connections.enter(memory.round);
        let inviter =
            known.first().map(|address| address.key).filter(|&key| key != credentials.key);
        let mut standing = Standing::new(Search::new(now, inviter), memory.replay_epoch);
        standing.stored_opening = memory.opening.take();
        let mut controls = Controls::new(&settings, std::mem::take(&mut memory.choices));
        let had = memory.roster.as_ref().map_or(0, |roster| roster.bots_of(credentials.key));
        if settings.has_spare_bot {
            (controls.bots()..had).for_each(|_| controls.add_bot());
        }
        let party = Party::new(now, settings.rematches);
        let membership =
            Membership::new(now, credentials, settings.silence, invitation.pass, memory);
        let exit = Exit::default();
        let mut parts = Parts { now, settings, connections, membership, replica, controls, exit };
        parts.settings.check().unwrap_or_else(|why| parts.fail(Failure::Invalid(why)));
        Self {
            parts,
            standing,
            backfill: Backfill::default(),
            party,
            chat: Chat::default(),
            invitation,
            has_memory,
            outlook: Outlook::default(),
            upkeep_at: now,
            deadline: now,
        }
    }

    /// Whether `replay` is of the match that the process which has left `memory` was in.
    pub(crate) fn remembers(memory: &[u8], replay: &Replay) -> bool {
        Memory::decode(memory).is_some_and(|memory| memory.start == Some(replay.info().start))
    }

    /// The calls of the playing side.
    pub(crate) fn playback(&mut self) -> Playback<'_> {
        let Self { parts, standing, backfill, outlook, deadline, .. } = self;
        Playback { parts, standing, backfill, outlook, deadline }
    }

    /// Whether the playing side has anything to do.
    pub fn has_work(&self) -> bool {
        Playback::has_work(&self.parts, &self.standing, &self.outlook)
    }

    fn set_time(&mut self, now: Time) {
        let before = self.parts.now;
        self.parts.now = before.max(now);
        self.parts.connections.set_time(self.parts.now);
        if now.saturating_sub(self.deadline.max(before)) > FROZEN {
            self.parts.membership.wake(now);
            self.standing.search.follower.served_at = now;
            self.party.wake(now);
        }
    }

    /// Has the next update come at once, and look at everything.
    fn hurry(&mut self) {
        (self.upkeep_at, self.deadline) = (self.parts.now, self.parts.now);
    }

    /// Takes what the transport reports.
    pub fn handle(&mut self, now: Time, event: LinkEvent<impl AsRef<[u8]>>) {
        self.set_time(now);
        let Self { parts, standing, backfill, party, chat, .. } = self;
        match event {
            LinkEvent::Up { link, key, dialled, seen_at } => {
                parts.connections.link_up(link, key, dialled, seen_at);
                if parts.exit.is_closed() {
                    parts.connections.close(link);
                }
                return;
            }
            _ if parts.exit.is_closed() => return,
            LinkEvent::Datagram(link, bytes) => {
                Dispatch { parts, standing, backfill, party, chat }.datagram(link, bytes.as_ref());
                if standing
                    .member()
                    .is_some_and(|member| member.lockstep.awaits_packets(&parts.replica))
                {
                    self.deadline = parts.now;
                }
                return;
            }
            LinkEvent::Stream(link, lane, bytes) => {
                Dispatch { parts, standing, backfill, party, chat }.stream_data(
                    link,
                    lane,
                    bytes.as_ref(),
                )
            }
            LinkEvent::DialFailed(key, error) => {
                parts.connections.book.settle(parts.now, key, Some(error.into()))
            }
            LinkEvent::Moved(link, route) => parts.connections.link_moved(link, route),
            LinkEvent::Down(link) => parts.connections.link_down(link),
        }
        self.hurry();
    }

    /// Does what is due: takes inputs, sends, votes, and looks after the links.
    pub fn update(&mut self, now: Time) {
        self.set_time(now);
        let now = self.parts.now;
        if now < self.deadline || self.is_closed() {
            return;
        }
        self.standing.host(&mut self.parts);
        let mut deadline = self.standing.follow(&mut self.parts).unwrap_or(Time::MAX);
        if let Some(member) = self.standing.member_mut() {
            deadline = member.update(&mut self.parts);
        }
        if now >= self.upkeep_at {
            self.upkeep_at = now + UPKEEP_EVERY;
            self.upkeep();
        }
        self.standing.vote(&mut self.parts);
        if self.parts.exit.look_for_the_end(now, &mut self.parts.replica) {
            self.backfill.try_again(now);
        }
        self.wind_down();
        // A member's heartbeat brings it round often enough.
        let idle = self.upkeep_at + UPKEEP_EVERY * u32::from(self.standing.member().is_some());
        self.deadline = if self.is_closed() { Time::MAX } else { deadline.min(idle) };
    }

    /// Leaves this round's lobby or match for the round at `there`, on the same links.
    fn go_to(&mut self, there: Whereabouts) {
        let Self { parts, standing, party, .. } = self;
        party.leave_round(standing, parts);
        std::mem::take(&mut parts.exit).hand_back(&mut parts.controls, &mut parts.replica);
        parts.controls.start_over(&parts.settings);
        parts.replica.clear();
        parts.membership.start_over(parts.now, &there.round.tag(), parts.settings.silence);
        parts.connections.enter(there.round);
        *standing = Standing::new(Search::new(parts.now, None), Epoch(0));
        if let Some(lobby) = (!there.has_started()).then(|| party.open_lobby(parts)).flatten() {
            standing.role = Role::Lobby(Box::new(lobby));
        }
        self.backfill = Backfill::default();
        self.hurry();
    }

    fn upkeep(&mut self) {
        if let Some(there) = self.party.review(&self.standing, &mut self.parts) {
            self.go_to(there);
        }
        let Self { parts, standing, backfill, .. } = self;
        let quorum = parts.membership.count_quorum(parts.now);
        if standing.member().is_some() && parts.exit.is_open() {
            Participation::tell_quorum(quorum, &mut parts.replica);
        }
        standing.upkeep(parts);
        // A joiner needs its line for catching up first.
        let is_joining = standing.phase(parts) == Phase::Joining;
        let Parts { now, connections, membership, replica, controls, .. } = parts;
        if let Some(roster) = membership.roster().filter(|_| replica.has_state() && !is_joining) {
            backfill.upkeep(*now, roster.branch(), connections);
        }
        let needed =
            standing.member().map_or(replica.agreed(), |it| it.feeds.needed(replica.agreed()));
        replica.prune(needed);
        let is_hosting = matches!(standing.role, Role::Lobby(_));
        let has_source = standing.search.follower.source().is_some();
        connections.dialling = match standing.member() {
            // Two parts of a party may each have opened a lobby.
            _ if is_hosting && connections.whereabouts().round.host.is_some() => Dialling::Everyone,
            _ if is_hosting || has_source && controls.count() == 0 && backfill.is_served() => {
                Dialling::Nobody
            }
            Some(_) if membership.cut_off_since().is_none() => Dialling::Members,
            _ => Dialling::Everyone,
        };
        connections.expects_states =
            standing.member().is_none_or(|it| !it.votes() || it.lockstep.recovery.is_open());
        connections.upkeep(is_hosting);
        if std::mem::take(&mut connections.book.changed) {
            membership.journal.touch();
        }
    }

    /// Closes, or goes back to the lobby, once it is on its way out and nobody needs it.
    fn wind_down(&mut self) {
        let Self { parts, standing, backfill, .. } = self;
        let Some(since) = parts.exit.closing_since() else { return };
        standing.host(parts);
        if standing.wind_down(since, backfill.is_content(), parts)
            || parts.exit.is_overdue(parts.now)
        {
            if let Some(member) = standing.member_mut() {
                member.lockstep.send(parts.now, &parts.replica, &mut parts.connections);
                member.lockstep.recovery.abandon(&mut parts.replica);
            }
            if self.party.stays() && parts.exit.ending().is_some() {
                let there = self.party.after_the_end(standing, parts);
                return self.go_to(there);
            }
            parts.connections.close_all();
            parts.exit.close(&mut parts.controls, &mut parts.replica);
        }
    }

    /// When [`update`](Self::update) must be called if nothing arrives before.
    pub fn deadline(&self) -> Time {
        self.deadline
    }

    /// Whether something waits for the transport or the disk.
    pub fn has_output(&self) -> bool {
        self.parts.connections.has_transmit() || self.wants_store()
    }

    /// The next thing for the transport to do.
    pub fn poll_transmit(&mut self) -> Option<Transmit<'_>> {
        self.parts.connections.poll_transmit()
    }

    fn wants_store(&self) -> bool {
        self.parts.membership.journal.wants_write() && !self.parts.is_spectator()
    }

    /// What a later process with this key must know. Once it is durable, call
    /// [`stored`](Self::stored): votes wait for that.
    pub fn poll_store(&mut self) -> Option<Vec<u8>> {
        self.wants_store().then(|| {
            self.parts.membership.journal.begin_write();
            let (addresses, replay_epoch) =
                (self.addresses(), self.standing.replay_epoch.begin_write());
            let replica = &self.parts.replica;
            let opening = replica.offered().filter(|_| replica.awaits_start).cloned();
            let (round, choices) =
                (self.parts.connections.whereabouts().round, self.parts.controls.choices());
            let (start, votes) =
                (replica.opening().map(|opening| opening.start), self.parts.membership.memory());
            Memory { addresses, round, start, choices, replay_epoch, opening, ..votes }.encode()
        })
    }

    /// What [`poll_store`](Self::poll_store) last gave is durable.
    pub fn stored(&mut self, now: Time) {
        self.set_time(now);
        self.standing.replay_epoch.end_write();
        self.parts.membership.stored(&mut self.parts.connections);
        self.deadline = self.deadline.min(self.parts.now);
    }

    /// Queues a command of a local player. Each is played once, in order, or handed back.
    pub fn send(&mut self, local: usize, command: &[u8]) -> Result<(), InputError> {
        if self.is_closed() {
            return Err(InputError::Closed);
        }
        self.parts.controls.send(local, command, None)
    }

    /// What a local player holds in every tick without a command.
    pub fn latch(&mut self, local: usize) -> Result<&mut Latch, InputError> {
        self.parts.controls.latch(local)
    }

    /// The commands of a local player that a state at tick `shown` does not show yet, oldest first.
    pub fn pending(&self, local: usize, shown: Tick) -> impl Iterator<Item = &[u8]> {
        self.parts.controls.pending(local, shown)
    }

    /// Asks to pause, which the game may refuse, or to go on, which anyone may.
    pub fn pause(&mut self, paused: bool) {
        self.parts.controls.pause(paused);
    }

    /// Changes the input delay during play. More than [`MAX_DELAY`](super::MAX_DELAY) counts as that.
    pub fn set_delay(&mut self, delay: Delay) {
        self.parts.settings.delay = delay;
        let rollback = self.parts.settings.rollback;
        self.standing
            .member_mut()
            .into_iter()
            .for_each(|it| it.lockstep.set_delay(delay, rollback));
    }

    /// Leaves, and tells the others, so that they need not wait.
    pub fn leave(&mut self) {
        self.party.leave();
        self.parts.exit.leave(self.parts.now);
        self.hurry();
    }

    /// Whether this peer may kick: it opened the match, or has been in it longest while that
    /// player is away.
    pub fn is_host(&self) -> bool {
        let host = self.parts.membership.roster().and_then(Roster::host);
        match &self.standing.role {
            Role::Lobby(_) => true,
            Role::Observer => false,
            Role::Member(_) => host.is_some_and(|host| host.key() == self.parts.connections.key),
        }
    }

    /// Removes the player in `seat` for the rest of the match. Older tickets then admit no new
    /// player. Says whether this peer [may](Self::is_host), and there is such a player.
    pub fn kick(&mut self, seat: Seat) -> bool {
        self.hurry();
        let roster = self
            .standing
            .roster(&self.parts)
            .filter(|_| self.is_host() && self.parts.exit.is_open());
        let mut others = roster
            .iter()
            .flat_map(|it| &it.members)
            .filter(|it| it.key() != self.parts.connections.key);
        let Some((id, key)) =
            others.find(|it| it.seats.contains(seat)).map(|it| (it.id(), it.key()))
        else {
            return false;
        };
        match &mut self.standing.role {
            Role::Lobby(_) if self.parts.replica.has_state() => return false,
            Role::Lobby(lobby) => {
                let pass = self
                    .parts
                    .membership
                    .draw_pass(Epoch(!(lobby.table().roster.banned.len() as u64)));
                lobby.kick(key, pass, &mut self.parts.connections);
                self.parts.take_pass(pass, lobby.table().roster.lock);
            }
            _ => self.parts.membership.detector.suspect(id, LeaveReason::Kicked),
        }
        true
    }

    /// The calls for the lobby.
    pub fn lobby(&mut self) -> LobbyCalls<'_> {
        self.hurry();
        LobbyCalls { parts: &mut self.parts, standing: &mut self.standing }
    }

    /// Has the host start once those who are there are ready. The empty seats stay open.
    pub fn start(&mut self) {
        self.lobby().start();
    }

    /// Sends everyone a line of text.
    pub fn chat(&mut self, text: &str) -> Result<(), InputError> {
        self.chat.say(
            self.seat_of(0),
            Content::Text(text.into()),
            &self.standing,
            &mut self.parts,
        )?;
        self.hurry();
        Ok(())
    }

    /// Sends everyone a small value of the game's, from a local player.
    pub fn signal(&mut self, local: usize, signal: Encoded) -> Result<(), InputError> {
        let seat = self.seat_of(local).ok_or(InputError::NoSuchPlayer(local))?;
        self.chat.say(Some(seat), Content::Signal(signal), &self.standing, &mut self.parts)?;
        self.hurry();
        Ok(())
    }

    /// Asks that the match run at so many `times` its tick rate.
    pub fn set_speed(&mut self, times: f64) -> Result<(), InputError> {
        let speed = self.parts.membership.roster().map(|it| it.timing.speed_after(Tick::MAX));
        let member = self.standing.member_mut().filter(|member| member.votes());
        match member.zip(speed) {
            _ if !Speed::RANGE.contains(&times) => Err("the speed must be from 0.001 to 1000"),
            None => Err("only a seated player can change the speed"),
            Some((_, Speed::Max)) => Err(Speed::UNCLOCKED),
            Some((member, speed)) => {
                member.wanted_speed = Some(Speed::Times(times)).filter(|wanted| *wanted != speed);
                Ok(())
            }
        }
        .map_err(InputError::Speed)
    }

    /// Without a quorum, goes on from the present state as a fork: a match of its own.
    pub fn go_on_alone(&mut self) {
        self.standing.go_on_alone(&mut self.parts);
        self.hurry();
    }

    /// Leaves this match for the fork that [`Event::Forked`](crate::Event::Forked) has told of.
    /// Says whether there is one.
    pub fn join_fork(&mut self) -> bool {
        self.hurry();
        self.standing.join_fork(&mut self.parts)
    }

    /// What a ticket from this peer must hold now.
    pub fn invitation(&self) -> Invitation {
        Invitation { pass: self.parts.membership.pass, ..self.invitation }
    }

    /// Whether a new player can come in with that. After a kick it cannot, until the new pass is here.
    pub fn can_invite(&self) -> bool {
        let lock = self.standing.roster(&self.parts).and_then(|roster| roster.lock);
        lock.is_none_or(|lock| lock.admits(self.parts.membership.pass, true))
    }

    /// What the peer is doing.
    pub fn phase(&self) -> Phase {
        self.standing.phase(&self.parts)
    }

    /// Whether nothing more will happen. The last transmits may still wait.
    pub fn is_closed(&self) -> bool {
        self.parts.exit.is_closed()
    }

    /// How the match ended, once all players agree on that.
    pub fn ending(&self) -> Option<&Ending> {
        self.parts.exit.ending()
    }

    /// Why the peer gave up, if it did.
    pub fn failure(&self) -> Option<&Failure> {
        self.parts.exit.failure()
    }

    /// Whether a match may still keep a seat or a vote for this key.
    pub fn may_have_seat(&self) -> bool {
        let Parts { membership, connections, .. } = &self.parts;
        // A guest may be on the first roster without knowing it.
        let is_guest = connections.has_connected && !self.standing.has_hosted;
        let is_known = membership.roster().is_some() || is_guest || self.has_memory;
        is_known && self.ending().is_none() && !self.parts.is_spectator()
    }

    /// How many seats the match has, once that is known.
    pub fn seat_count(&self) -> Option<u8> {
        let offered = self.parts.replica.opening().map(|opening| opening.start.seats);
        self.standing.table().map(|table| table.roster.seats).or(offered)
    }

    /// How many ticks pass in a second at full speed, if the match has begun and has a clock.
    pub fn ticks_per_second(&self) -> Option<f64> {
        self.parts.membership.roster()?.timing.rate_after(self.tick())
    }

    /// How fast the match runs, or will once it starts.
    pub fn speed(&self) -> Option<Speed> {
        self.standing.roster(&self.parts).map(|roster| roster.timing.speed_after(self.tick()))
    }

    /// Where the match ends at the latest.
    pub fn max_ticks(&self) -> Option<Tick> {
        self.standing.roster(&self.parts)?.timing.max_ticks
    }

    /// Whether the match goes on from a saved state.
    pub fn is_resumed(&self) -> bool {
        self.parts.replica.opening().is_some_and(|opening| opening.origin.is_some())
    }

    /// Whether this peer is ready for the lobby as it is now, though the host may not know yet.
    pub fn is_ready(&self) -> bool {
        self.standing
            .table()
            .is_some_and(|table| self.parts.controls.readiness.holds(table.changes))
    }

    /// How many matches the party has finished.
    pub fn matches_played(&self) -> u32 {
        self.parts.connections.whereabouts().round.number
    }

    /// The round that both the protocol and the playing side are in.
    #[cfg(feature = "lab")]
    pub(crate) fn round(&self) -> Option<super::Round> {
        (!self.parts.replica.is_clearing()).then(|| self.parts.connections.whereabouts().round)
    }

    /// Whether this peer could open the next lobby.
    #[cfg(feature = "lab")]
    pub(crate) fn can_host(&self) -> bool {
        self.parts.connections.whereabouts().can_host
    }

    /// The setup of the match or the lobby, once the game has accepted it.
    pub fn setup(&self) -> Option<std::sync::Arc<[u8]>> {
        self.parts.replica.opening().map(|opening| opening.setup.clone())
    }

    /// Who has each seat, last had it, or is awaited in it.
    pub fn owners(&self) -> Vec<Owner> {
        self.standing.roster(&self.parts).map(Roster::owners).unwrap_or_default()
    }

    /// The last tick that the game has played with everyone's real inputs.
    pub fn tick(&self) -> Tick {
        self.parts.replica.played()
    }

    /// The local players' seats; none while it has none.
    pub fn seats(&self) -> Seats {
        self.placement().seats
    }

    /// The seat of a local player, while it has one.
    pub fn seat_of(&self, local: usize) -> Option<Seat> {
        self.placement().in_order().nth(local)
    }

    fn placement(&self) -> Placement {
        let (key, incarnation) =
            (self.parts.connections.key, self.parts.connections.me().incarnation);
        let is_out = self.standing.member().is_none() && self.parts.membership.roster().is_some();
        let own = self
            .standing
            .roster(&self.parts)
            .filter(|_| !is_out)
            .and_then(|roster| roster.by_key(key));
        own.filter(|own| own.incarnation == incarnation)
            .map(|own| own.placement())
            .unwrap_or_default()
    }

    /// Everyone who has or had a seat, lowest first.
    pub fn players(&self) -> Vec<Player> {
        let told = self.standing.search.lobby.as_ref().map_or(&[][..], |lobby| &lobby.pings);
        let list = |roster| {
            stats::players(
                roster,
                self.standing.table(),
                &self.stats().peers,
                told,
                &self.parts.connections,
            )
        };
        self.standing.roster(&self.parts).map(list).unwrap_or_default()
    }

    /// How the match and the links are doing.
    pub fn stats(&self) -> Stats {
        let Parts { now, settings, membership, replica, connections, .. } = &self.parts;
        let member = self.standing.member();
        let stats = member.map(|member| member.lockstep.stats(*now)).unwrap_or_default();
        let cut_off_since = membership.cut_off_since().filter(|_| member.is_some());
        let follower = &self.standing.search.follower;
        Stats {
            tick: replica.played(),
            agreed: replica.agreed(),
            rollbacks: replica.rollbacks.0,
            rolled_back_ticks: replica.rollbacks.1,
            download: connections.download(),
            gives_up_in: cut_off_since
                .map(|since| (since + settings.patience).saturating_sub(*now)),
            spectators: member.map_or(0, |member| member.feeds.len()),
            buffered: stats.buffered
                + replica.buffered()
                + follower.buffered()
                + connections.buffered(),
            ..stats
        }
    }

    /// Where the other players are.
    pub fn addresses(&self) -> Vec<Address> {
        self.parts.connections.book.addresses()
    }

    /// The epoch of the newest roster: it counts the changes of players.
    pub fn epoch(&self) -> Option<u64> {
        self.parts.membership.roster().map(|roster| roster.epoch.0)
    }

    /// The keys that vote on the next change of players, with their seats.
    pub fn voters(&self) -> Vec<(Key, Seats)> {
        let voters = self.parts.membership.roster().into_iter().flat_map(Roster::voters);
        voters.map(|voter| (voter.key(), voter.seats)).collect()
    }

    /// The last few changes of players that this process has seen decided, oldest first.
    pub fn decisions(&self) -> impl Iterator<Item = Decision> {
        self.parts.membership.decisions().cloned()
    }
}
