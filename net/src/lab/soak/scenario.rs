//! Who takes part in a soaked match, and with what options.

use std::sync::Arc;
use std::time::Duration;

use instep_sim::{Rng, Start, Tick, limits, simulation};

use super::{Count, Counts, Soak};
use crate::lab::checker::recovery_time;
use crate::lab::cluster::Cluster;
use crate::lab::game_loop::Controls;
use crate::lab::network::happens;
use crate::lab::{Bandwidth, Node, Profile};
use crate::{Config, Delay, Hosting, Raw, Speed};

/// Ticks a second, each with how often it is chosen. A match costs as much as it has ticks.
const RATES: [(u32, u32); 11] = [
    (1, 4),
    (2, 3),
    (5, 5),
    (10, 10),
    (15, 6),
    (20, 10),
    (30, 12),
    (50, 3),
    (120, 2),
    (144, 1),
    (240, 1),
];
/// How long a match of an evening lasts.
const EVENING_MATCH: Duration = Duration::from_secs(4);
const LINES_KBIT: [u64; 6] = [64, 128, 256, 512, 1000, 5000];

pub(super) struct Scenario {
    setup: Arc<[u8]>,
    seats: u8,
    pub profile: Profile,
    pub speed: Speed,
    /// How long a tick lasts.
    pub tick: Duration,
    pub ticks: Tick,
    /// The faults end at this tick, or after this time if the match stands still for long.
    pub faults_until: (Tick, Duration),
    /// One a node. The first is the host.
    pub roles: Vec<Role>,
}

#[derive(Debug)]
pub(super) struct Role {
    /// 0 for a spectator.
    pub players: u8,
    /// It comes after the start.
    pub late: bool,
    pub clock_rate: f64,
    pub controls: Controls,
    pub uplink: Option<Bandwidth>,
    pub downlink: Option<Bandwidth>,
    pub waits_for_ready: bool,
    rematch: bool,
    inject_desync: Option<Tick>,
    delay: Delay,
    rollback: u32,
}

impl Scenario {
    pub fn draw(soak: &Soak<Raw>, seed: u64, rng: &mut Rng) -> Result<Self, simulation::Error> {
        let (mut world, mut state) = ((soak.factory)(), Vec::new());
        let mut start = |seats| world.start(&soak.setup, &Start { seed, seats });
        let terms = start(soak.seats.unwrap_or(2)).or_else(|why| start(1).map_err(|_| why))?;
        world.export(&mut state)?;
        let most = terms.max_players.clamp(1, limits::PLAYERS);
        let seats = rng.weighted(2..=most, |&seats| weight_of(seats));
        let seats = soak.seats.or(seats).unwrap_or(most);

        let own = terms.tick_rate.duration(1);
        let rate =
            rng.weighted(RATES, |(_, weight)| *weight).filter(|_| happens(rng, soak.other_rates));
        let times = rate.map_or(1.0, |(rate, _)| (own * rate).as_secs_f64().clamp(0.001, 1000.0));
        let tick = own.div_f64(times);
        let speed =
            if rate.is_none() && rng.chance(1, 16) { Speed::Max } else { Speed::Times(times) };

        let ticks_in = |time: Duration| time.div_duration_f64(tick).ceil() as u32;
        let mut roles = draw_roles(seats, rng);
        for role in &mut roles {
            if let Delay::Fixed(delay) = &mut role.delay {
                // Nobody would choose a delay of seconds.
                *delay = ticks_in(Duration::from_millis(600)).min(*delay);
            }
        }
        if speed != Speed::Max && rng.chance(1, 4) {
            // Each link gets what it has among four players at 60 Hz on 64 kbit/s, or three quarters
            // of that at lower rates, and a joiner's bytes take a second.
            let packets =
                (roles.len() as u64 - 1) * u64::from(ticks_in(Duration::from_secs(1)).max(45));
            let least = (packets * 35 / 100).max((soak.setup.len() + state.len()) as u64 / 125);
            for role in &mut roles {
                (role.uplink, role.downlink) = (draw_line(least, rng), draw_line(least, rng));
            }
        }
        let lines = roles.iter().flat_map(|role| [role.uplink, role.downlink]).flatten();
        let narrowest = lines.map(|line| line.bits_per_second).min();
        // Some faults last to the final tick. After the others there is time to see everyone back.
        let calm = if rng.chance(1, 6) {
            0
        } else {
            ticks_in(recovery_time(tick, roles.len(), narrowest) + Duration::from_secs(2))
        };
        let ticks = soak.ticks.min(Tick(ticks_in(soak.faults_for)) + 4 + calm);
        let faults_until = ((ticks - calm).max(Tick(ticks.0 / 5)), soak.faults_for * 2 + tick * 4);

        if soak.desyncs && rng.chance(1, 10) {
            let victim =
                rng.below(roles.iter().filter(|it| it.players > 0).count() as u32) as usize;
            roles[victim].inject_desync = Some(Tick(rng.below(faults_until.0.0 + 1).max(1)));
        }
        let (setup, profile) = (soak.setup.clone(), draw_profile(rng));
        Ok(Self { setup, seats, profile, speed, tick, ticks, faults_until, roles })
    }

    /// The same people in an evening of short matches, under faults for three times as long.
    pub fn into_evening(mut self, rng: &mut Rng) -> Self {
        self.ticks = self.ticks.min(Tick(EVENING_MATCH.div_duration_f64(self.tick) as u32 + 4));
        self.faults_until = (Tick::MAX, self.faults_until.1 * 3 / 2);
        for role in &mut self.roles {
            (role.waits_for_ready, role.rematch) = (rng.chance(3, 4), true);
            (role.inject_desync, role.controls) = (None, Controls::Commands);
        }
        self
    }

    /// How many times as fast as its tick rate the match runs, if it has a clock.
    pub fn times(&self) -> f64 {
        if let Speed::Times(times) = self.speed { times } else { 1.0 }
    }

    /// Gives the machines of `cluster` their clocks, controls and lines.
    pub fn equip(&self, cluster: &mut Cluster) {
        let Self { profile, tick, ticks, speed, .. } = self;
        cluster.note(format_args!("{ticks} ticks of {tick:.1?}, {speed:?}, on {profile:?}"));
        for (node, role) in self.nodes() {
            cluster.note(format_args!("{node} is {role:?}"));
            cluster.machines[node.0].clock_rate = role.clock_rate;
            cluster.users[node.0].controls = role.controls;
            cluster.network.set_uplink(node, role.uplink);
            cluster.network.set_downlink(node, role.downlink);
        }
    }

    pub fn nodes(&self) -> impl Iterator<Item = (Node, &Role)> {
        (0..).map(Node).zip(&self.roles)
    }

    pub fn hosting(&self, seed: u64) -> Hosting<Raw> {
        Hosting {
            start_with: Some(self.roles.iter().filter(|it| !it.late).map(|it| it.players).sum()),
            max_ticks: Some(self.ticks),
            speed: self.speed,
            ..Hosting::new(self.setup.clone(), self.seats, seed)
        }
    }

    /// What is known of the match before it starts.
    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        counts.add(Count::TwoPlayers, usize::from(self.seats == 2));
        counts.add(Count::Large, usize::from(self.seats > 8));
        counts.add(Count::LowRate, usize::from(self.tick > Duration::from_millis(110)));
        counts.add(Count::HighRate, usize::from(self.tick < Duration::from_millis(10)));
        for role in &self.roles {
            counts.add(Count::Drift, usize::from(role.clock_rate != 1.0));
            counts.add(Count::Desync, role.inject_desync.iter().len());
            counts.add(Count::NarrowLine, usize::from(role.uplink.or(role.downlink).is_some()));
            counts.add(Count::Spectator, usize::from(role.players == 0 && !role.late));
        }
        counts
    }
}

/// A match costs the square of its players, and most faults need only a few.
fn weight_of(seats: u8) -> u32 {
    match seats {
        2 => 320,
        3 => 330,
        4 => 220,
        5 => 80,
        6..=8 => 14,
        _ => 1,
    }
}

fn draw_roles(seats: u8, rng: &mut Rng) -> Vec<Role> {
    let (mut roles, mut free) = (Vec::new(), seats);
    while free > 0 {
        let players = if free > 1 && seats > 2 && rng.chance(1, 12) { 2 } else { 1 };
        let late = !roles.is_empty() && rng.chance(1, 10);
        roles.push(Role::draw(players, late, rng));
        free -= players;
    }
    for _ in 0..2 {
        if rng.chance(1, 6) {
            roles.push(Role::draw(0, rng.chance(2, 3), rng));
        }
    }
    roles
}

fn draw_line(least_kbit: u64, rng: &mut Rng) -> Option<Bandwidth> {
    let mut wide_enough = LINES_KBIT.into_iter().filter(|&rate| rate >= least_kbit);
    let rate = wide_enough.nth(rng.below(10) as usize)?;
    Some(Bandwidth::kbit(rate, Duration::from_millis(rng.range(100..=1000))))
}

pub(super) fn draw_profile(rng: &mut Rng) -> Profile {
    match Profile::STANDARD.into_iter().nth(rng.below(8) as usize) {
        Some((_, standard)) => standard,
        None if rng.chance(1, 2) => Profile::steady(rng.below(20).into()),
        None => Profile {
            jitter: Duration::from_millis(25),
            loss: 0.03,
            duplicates: 0.05,
            stragglers: 0.02,
            ..Profile::steady(60 + u64::from(rng.below(240)))
        },
    }
}

impl Role {
    fn draw(players: u8, late: bool, rng: &mut Rng) -> Self {
        let drift = if rng.chance(1, 4) { f64::from(rng.below(2001)) / 1e5 - 0.01 } else { 0.0 };
        Self {
            players,
            late,
            clock_rate: 1.0 + drift,
            controls: if rng.chance(1, 4) { Controls::Held } else { Controls::Commands },
            uplink: None,
            downlink: None,
            waits_for_ready: false,
            rematch: false,
            inject_desync: None,
            delay: if rng.chance(1, 10) { Delay::Fixed(4 + rng.below(16)) } else { Delay::Auto },
            rollback: if rng.chance(1, 6) { 1 + rng.below(12) } else { 0 },
        }
    }

    pub fn config(&self) -> Config<Raw> {
        Config {
            local: vec![None; self.players.into()],
            delay: self.delay,
            rollback: self.rollback,
            inject_desync: self.inject_desync,
            wait_for_ready: self.waits_for_ready,
            rematches: if self.rematch { u32::MAX } else { 0 },
            ..Config::default()
        }
    }
}
