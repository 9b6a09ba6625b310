//! Who takes part in a soaked match, and with what options.

use std::time::Duration;

use instep_sim::{Game, Rng, Tick, limits};

use super::Soak;
use crate::lab::{Node, Profile};
use crate::protocol::{Config, Delay, Speed};

pub(super) struct Cast {
    pub seats: u8,
    pub profile: Profile,
    pub speed: Speed,
    /// One a node. The first is the host.
    pub parts: Vec<Part>,
}

#[derive(Debug)]
pub(super) struct Part {
    /// 0 for a spectator.
    pub players: u8,
    /// It comes after the start.
    pub late: bool,
    pub clock_rate: f64,
    pub inject_desync: Option<Tick>,
    delay: Delay,
    rollback: u32,
}

impl Cast {
    pub fn draw<G: Game>(soak: &Soak<G>, rng: &mut Rng) -> Self {
        let most = G::max_players(&soak.setup).clamp(1, limits::PLAYERS);
        let seats = rng.weighted(2..=most, |&seats| weight_of(seats));
        let seats = soak.seats.or(seats).unwrap_or(most);
        let (mut parts, mut free) = (Vec::new(), seats);
        while free > 0 {
            let players = if free > 1 && seats > 2 && rng.chance(1, 12) { 2 } else { 1 };
            let late = !parts.is_empty() && rng.chance(1, 10);
            parts.push(Part::draw(players, late, rng));
            free -= players;
        }
        if soak.desyncs && rng.chance(1, 8) {
            let victim = rng.below(parts.len() as u32) as usize;
            parts[victim].inject_desync = Some(Tick(rng.below(soak.ticks.0 + 1)));
        }
        for _ in 0..2 {
            if rng.chance(1, 4) {
                parts.push(Part::draw(0, rng.chance(2, 3), rng));
            }
        }
        let speed = if rng.chance(1, 16) { Speed::Max } else { Speed::Times(1.0) };
        Self { seats, profile: draw_profile(rng), speed, parts }
    }

    pub fn nodes(&self) -> impl Iterator<Item = (Node, &Part)> + Clone {
        (0..).map(Node).zip(&self.parts)
    }
}

/// A match costs the square of its players, and most faults need only a few.
fn weight_of(seats: u8) -> u32 {
    match seats {
        2 => 24,
        3 | 4 => 40,
        5 => 24,
        6..=8 => 8,
        9..=15 => 1,
        _ => 2,
    }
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

impl Part {
    fn draw(players: u8, late: bool, rng: &mut Rng) -> Self {
        let drift = if rng.chance(1, 4) { f64::from(rng.below(2001)) / 1e5 - 0.01 } else { 0.0 };
        Self {
            players,
            late,
            clock_rate: 1.0 + drift,
            inject_desync: None,
            delay: if rng.chance(1, 10) { Delay::Fixed(4 + rng.below(16)) } else { Delay::Auto },
            rollback: if rng.chance(1, 8) { 1 + rng.below(12) } else { 0 },
        }
    }

    pub fn config<G: Game>(&self) -> Config<G> {
        Config {
            local: vec![None; self.players.into()],
            delay: self.delay,
            rollback: self.rollback,
            inject_desync: self.inject_desync,
            ..Config::default()
        }
    }
}
