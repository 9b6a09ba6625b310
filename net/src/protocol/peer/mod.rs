//! The peer as its transport, its disk and its game see it.

mod calls;
mod status;

use std::time::Duration;

use instep_replay::Replay;

use crate::protocol::chat::Chat;
use crate::protocol::connections::{Connections, Dialling};
use crate::protocol::controls::Controls;
use crate::protocol::dispatch::Dispatch;
use crate::protocol::exit::Exit;
use crate::protocol::lobby::{Lobby, Plan};
use crate::protocol::membership::{Epoch, Membership};
use crate::protocol::memory::Memory;
use crate::protocol::observe::Backfill;
use crate::protocol::participation::Participation;
use crate::protocol::parts::Parts;
use crate::protocol::party::{Party, Whereabouts};
use crate::protocol::playback::Playback;
use crate::protocol::replica::Replica;
use crate::protocol::search::Search;
use crate::protocol::standing::{Role, Standing};
use crate::protocol::{
    Address, Credentials, Failure, Invitation, LinkEvent, Outlook, Phase, Secret, Settings, Time,
    Transmit,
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
}
