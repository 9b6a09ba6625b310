//! The peer as its game and its transport see it.

use std::sync::Arc;
use std::time::Duration;

use instep_replay::Recorder;
use instep_sim::{Bot, Checkpoint, Game, Seat, Seats, Start, Tick, limits};

use super::context::Context;
use super::controls::Controls;
use super::event::Events;
use super::lobby::Lobby;
use super::member::{Member, News};
use super::observe::{Backfill, Follower};
use super::roster::{Epoch, Roster};
use super::switchboard::Switchboard;
use super::timeline::Timeline;
use super::wire::Terms;
use super::{
    Address, Config, Delay, Ending, Event, Failure, Hosting, Identity, InputError, LeaveReason,
    MAX_DELAY, MAX_PREDICTION, Phase, Player, Presence, Secret, Stats, Time, Transmit, Version,
};

/// One participant of a match: a host, a guest or a spectator. It does no I/O and reads no clock.
///
/// Its driver hands it what arrives, calls [`update`](Self::update) after that and at each
/// [`deadline`](Self::deadline), and drains [`poll_transmit`](Self::poll_transmit) and
/// [`poll_event`](Self::poll_event). Most games use [`Session`](crate::Session), which does all that.
pub struct Peer<G: Game> {
    pub(super) cx: Context<G>,
    pub(super) terms: Option<Arc<Terms<G>>>,
    /// The host's, until the start.
    pub(super) lobby: Option<Lobby<G>>,
    /// The host's round trips, as a guest in the lobby is told them.
    pub(super) lobby_pings: Vec<Option<Duration>>,
    pub(super) timeline: Option<Timeline<G>>,
    pub(super) member: Option<Box<Member<G>>>,
    pub(super) follower: Follower<G>,
    pub(super) backfill: Backfill,
    /// The epoch in which this peer was last dropped.
    pub(super) dropped_in: Option<Epoch>,
    /// What it knew then. It may be the only one alive that knows of its own removal.
    pub(super) old_news: News,
    /// Admissions in a row that led to no seat.
    pub(super) failed_admissions: u8,
    /// The last of them ran out of time.
    pub(super) was_too_slow: bool,
    pub(super) ending: Option<Ending>,
    /// When it closes at the latest, once it is on its way out.
    pub(super) closes_at: Option<Time>,
    pub(super) closed: bool,
    pub(super) upkeep_at: Time,
    pub(super) deadline: Time,
}

impl<G: Game> Peer<G> {
    /// Opens a lobby. Fails if the match cannot be played as asked.
    pub fn host(
        now: Time,
        identity: Identity,
        secret: Secret,
        hosting: Hosting<G>,
        config: Config<G>,
    ) -> Result<Self, Failure> {
        let Hosting { setup, seed, seats, start_with, max_ticks, speed, resume } = hosting;
        let terms = Arc::new(Terms {
            setup,
            start: Start { seed, seats },
            origin: resume,
            max_ticks,
            speed,
        });
        terms.check().map_err(Failure::Invalid)?;
        let (local, start_with) = (config.local.len(), start_with.unwrap_or(seats));
        if !(1..=seats.into()).contains(&local) {
            return Err(Failure::Invalid(format!(
                "a host has 1 to {seats} local players, not {local}"
            )));
        }
        if !(1..=seats).contains(&start_with) {
            return Err(Failure::Invalid(format!(
                "a match of {seats} seats cannot start with {start_with}"
            )));
        }
        let mut peer = Self::join(now, identity, secret, Vec::new(), config);
        peer.lobby = Some(Lobby::new(terms.clone(), start_with));
        peer.take_terms(terms);
        peer.cx.failure.clone().map_or(Ok(peer), Err)
    }

    /// Looks for the match at the `known` addresses, any player's will do.
    pub fn join(
        now: Time,
        identity: Identity,
        secret: Secret,
        known: Vec<Address>,
        mut config: Config<G>,
    ) -> Self {
        let refusal = check(&config).err();
        let mut board = Switchboard::new(now, identity, &config.name, secret, Version::of::<G>());
        board.set_players(known.iter());
        let controls = Controls::new(std::mem::take(&mut config.local));
        let mut cx = Context {
            now,
            config,
            board,
            controls,
            events: Events::new(),
            roster: Roster::default(),
            failure: None,
        };
        refusal.into_iter().for_each(|why| cx.fail_on(why));
        Self {
            cx,
            terms: None,
            lobby: None,
            lobby_pings: Vec::new(),
            timeline: None,
            member: None,
            follower: Follower::new(now),
            backfill: Backfill::default(),
            dropped_in: None,
            old_news: News::default(),
            failed_admissions: 0,
            was_too_slow: false,
            ending: None,
            closes_at: None,
            closed: false,
            upkeep_at: now,
            deadline: now,
        }
    }

    /// When [`update`](Self::update) must be called if nothing arrives before.
    pub fn deadline(&self) -> Time {
        self.deadline
    }

    /// The next thing for the transport to do.
    pub fn poll_transmit(&mut self) -> Option<Transmit<'_>> {
        self.cx.board.poll_transmit()
    }

    /// The next thing that the game should know.
    pub fn poll_event(&mut self) -> Option<Event<G>> {
        self.cx.events.pop()
    }

    /// Queues a command of a local player. Each is played once, in order, one a tick.
    pub fn send(&mut self, local: usize, command: G::Input) -> Result<(), InputError> {
        self.cx.controls.send(local, command)
    }

    /// Sets the input of a local player for every tick without a command, until it is set again.
    pub fn hold(&mut self, local: usize, input: G::Input) -> Result<(), InputError> {
        self.cx.controls.hold(local, input)
    }

    /// The commands of a local player that [`state`](Self::state) does not show yet, oldest first.
    pub fn pending(&self, local: usize) -> impl Iterator<Item = &G::Input> {
        self.cx.controls.pending(local, self.tick())
    }

    /// Asks to pause, which the game may refuse, or to go on, which anyone may.
    pub fn pause(&mut self, paused: bool) {
        self.cx.controls.pause = Some(paused);
    }

    /// Changes the input delay during play. More than [`MAX_DELAY`] counts as that.
    pub fn set_delay(&mut self, delay: Delay) {
        self.cx.config.delay = delay;
        self.member.iter_mut().for_each(|member| member.choose_delay(&self.cx));
    }

    /// Leaves, and tells the others, so that they need not wait.
    pub fn leave(&mut self) {
        self.wind_down();
        self.hurry();
    }

    /// Removes the player in `seat` for the rest of the match. In the lobby only the host can,
    /// and it can also take out a bot that it has added.
    pub fn kick(&mut self, seat: Seat) {
        let holder = self.cx.roster.members.iter().find(|member| member.seats.contains(seat));
        match (&mut self.lobby, &mut self.member, holder.map(|holder| holder.address.key)) {
            (Some(lobby), _, Some(key)) if key != self.cx.board.key => {
                lobby.kick(key, &mut self.cx)
            }
            (Some(lobby), _, _) => lobby.remove_bot(seat, &mut self.cx),
            (_, Some(member), _) => member.accuse(seat, LeaveReason::Kicked),
            _ => {}
        }
        self.hurry();
    }

    /// Has the host start with those who are there. The empty seats stay open.
    pub fn start(&mut self) {
        self.lobby.iter_mut().for_each(|lobby| lobby.start_with = 1);
        self.hurry();
    }

    /// Gives the lobby's last free seat to a bot on the host's machine, so that people sit together.
    /// Returns whether there was one.
    pub fn add_bot(&mut self, bot: Arc<dyn Bot<G>>) -> bool {
        self.hurry();
        self.lobby.as_mut().is_some_and(|lobby| lobby.add_bot(bot, &mut self.cx))
    }

    /// Without a quorum, goes on from the present state as a match of its own.
    /// The others keep their seats in it only if they start their programs again.
    pub fn go_on_alone(&mut self) {
        if let Some((member, timeline)) = self.member.as_mut().zip(self.timeline.as_mut()) {
            member.go_on_alone(timeline, &mut self.cx);
        }
        self.hurry();
    }

    /// Has the next update come at once, and look at everything.
    pub(super) fn hurry(&mut self) {
        (self.upkeep_at, self.deadline) = (self.cx.now, self.cx.now);
    }

    /// What the peer is doing.
    pub fn phase(&self) -> Phase {
        match &self.member {
            _ if self.closed => Phase::Closed,
            _ if self.closes_at.is_some() => Phase::Closing,
            Some(member) if member.cut_off_since.is_some() => Phase::NoQuorum,
            Some(member) if member.tenure.votes() => Phase::Playing,
            Some(_) => Phase::Joining,
            None if self.timeline.is_none() && self.follower.fork.is_some() => Phase::Connecting,
            None if self.timeline.is_none() && self.terms.is_some() => Phase::Lobby,
            None if self.timeline.is_none() => Phase::Connecting,
            None if !self.follower.accepted => Phase::Reconnecting,
            None if self.cx.controls.count() == 0 => Phase::Spectating,
            None => Phase::Joining,
        }
    }

    /// Whether nothing more will happen. The last transmits may still wait.
    pub fn is_closed(&self) -> bool {
        self.closed
    }

    /// How the match ended, once all players agree on that.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// Why the peer gave up, if it did.
    pub fn failure(&self) -> Option<&Failure> {
        self.cx.failure.as_ref()
    }

    /// The match's setup, once it is here.
    pub fn setup(&self) -> Option<&Arc<G::Setup>> {
        self.terms.as_ref().map(|terms| &terms.setup)
    }

    /// How many seats the match has, once that is known.
    pub fn seat_count(&self) -> Option<u8> {
        self.terms.as_ref().map(|terms| terms.start.seats)
    }

    /// The match as played with everyone's real inputs.
    pub fn confirmed(&self) -> Option<&Checkpoint<G>> {
        self.timeline.as_ref().map(Timeline::at)
    }

    fn shown(&self) -> Option<(&G::State, Tick)> {
        let predicted = self.member.as_ref().and_then(|member| member.predicted());
        predicted.or(self.confirmed().map(|at| (&at.state, at.tick)))
    }

    /// The state to draw: the predicted one under rollback, or else the confirmed one.
    pub fn state(&self) -> Option<&G::State> {
        self.shown().map(|(state, _)| state)
    }

    /// The tick of [`state`](Self::state).
    pub fn tick(&self) -> Tick {
        self.shown().map_or(Tick::ZERO, |(_, tick)| tick)
    }

    /// How far to draw from the state before [`state`](Self::state) towards it, from 0 to 1.
    pub fn fraction(&self, now: Time) -> f32 {
        let fraction =
            match (&self.member, self.terms.as_ref().and_then(|terms| terms.ticks_per_second())) {
                (_, None) => 1.0,
                (Some(member), _) => member.position(now) - f64::from(self.tick().0),
                (None, Some(rate)) => self.follower.fraction(now, rate),
            };
        fraction.clamp(0.0, 1.0) as f32
    }

    /// The local players' seats, in order; none while it has none.
    pub fn seats(&self) -> Seats {
        let own = self.cx.roster.by_key(self.cx.board.key);
        own.filter(|own| own.incarnation == self.cx.board.me.incarnation)
            .map_or(Seats::NONE, |own| own.seats)
    }

    /// Everyone who has or had a seat, lowest first.
    pub fn players(&self) -> Vec<Player> {
        let Context { roster, board, .. } = &self.cx;
        let peers = self.stats().peers;
        let present = roster.members.iter().enumerate().map(|(index, member)| {
            let measured =
                peers.iter().find(|peer| peer.seats == member.seats).map(|peer| peer.round_trip);
            let told = self.lobby_pings.get(index).copied().flatten();
            Player {
                seats: member.seats,
                name: member.name.clone(),
                local: member.address.key == board.key,
                presence: if member.votes() { Presence::Present } else { Presence::Joining },
                ping: measured.or(told).or_else(|| board.link_to(member.address.key)?.round_trip),
            }
        });
        let absent = roster.absent.iter().filter(|absentee| roster.by_key(absentee.key).is_none());
        let absent = absent.map(|absentee| Player {
            seats: absentee.seats,
            name: absentee.name.clone(),
            local: absentee.key == board.key,
            presence: Presence::Gone(absentee.reason),
            ping: None,
        });
        let mut players: Vec<_> = present.chain(absent).collect();
        players
            .iter_mut()
            .for_each(|player| player.name = super::switchboard::clean_name(&player.name));
        players.sort_by_key(|player| player.seats.lowest());
        players
    }

    /// How the match and the links are doing.
    pub fn stats(&self) -> Stats {
        let Some(timeline) = &self.timeline else { return Stats::default() };
        let stats =
            self.member.as_ref().map(|member| member.stats(timeline, &self.cx)).unwrap_or_default();
        Stats {
            tick: timeline.tick(),
            agreed: timeline.agreed(),
            buffered: stats.buffered
                + timeline.buffered()
                + self.follower.buffered()
                + self.cx.board.buffered(),
            ..stats
        }
    }

    /// Where the other players are: what [`join`](Self::join) needs to find them after a restart.
    pub fn addresses(&self) -> Vec<Address> {
        self.cx.board.addresses()
    }

    /// The replay, for the driver to finish once the peer has closed.
    pub fn take_recorder(&mut self) -> Option<Recorder<G>> {
        self.timeline.as_mut()?.recorder.take()
    }
}

fn check<G: Game>(config: &Config<G>) -> Result<(), String> {
    match *config {
        Config { delay: Delay::Fixed(delay), .. } if delay > MAX_DELAY => {
            Err(format!("the input delay is at most {MAX_DELAY} ticks, not {delay}"))
        }
        Config { rollback, .. } if rollback > MAX_PREDICTION => {
            Err(format!("rollback predicts at most {MAX_PREDICTION} ticks, not {rollback}"))
        }
        Config { silence, patience, .. }
            if silence < Duration::from_millis(200) || silence.max(patience).as_secs() > 86_400 =>
        {
            Err("silence must be at least 0.2 s, and it and patience at most a day".into())
        }
        _ if config.local.len() > usize::from(limits::PLAYERS) => {
            Err(format!("a match has at most {} players", limits::PLAYERS))
        }
        _ => Ok(()),
    }
}
