//! The rules of Arena: dash into the others, and push them off the floor.

#![deny(
    clippy::arithmetic_side_effects,
    clippy::cast_possible_truncation,
    clippy::cast_sign_loss,
    clippy::disallowed_macros,
    clippy::disallowed_methods,
    clippy::disallowed_types,
    clippy::float_arithmetic,
    clippy::iter_over_hash_type
)]

use instep_sim::{Frame, Fx, Game, Rng, Seat, Start, Vec2, fx};
use serde::{Deserialize, Serialize};

/// The radius of the floor. A fighter is 1 wide.
pub const FLOOR: Fx = fx!(6);
/// The match ends when somebody has fallen so often.
pub const FALLS: u8 = 5;
/// Ticks between two dashes.
pub const COOLDOWN: u8 = 45;

#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub fighters: Vec<Fighter>,
    rng: Rng,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fighter {
    pub at: Vec2,
    speed: Vec2,
    pub cooldown: u8,
    pub falls: u8,
}

/// What one player holds in one tick.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pad {
    pub x: i8,
    pub y: i8,
    pub dash: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Cue {
    Bump(Vec2),
    Fall(Vec2),
}

pub struct Arena;

impl Game for Arena {
    const NAME: &'static str = "arena";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = State;
    type Input = Pad;
    type Event = Cue;

    fn start(_: &(), start: &Start) -> State {
        let mut rng = Rng::new(start.seed);
        let fighters = (0..start.seats).map(|_| Fighter::enter(&mut rng, 0)).collect();
        State { fighters, rng }
    }

    fn step(_: &(), state: &mut State, frame: &Frame<Pad>, cues: &mut Vec<Cue>) {
        for (seat, handicap) in frame.choices::<u8>() {
            let fighter = &mut state.fighters[seat.index()];
            fighter.falls = fighter.falls.max(handicap.min(FALLS - 1));
        }
        for (fighter, pad) in state.fighters.iter_mut().zip(&frame.inputs) {
            fighter.steer(pad);
            if !fighter.at.within(Vec2::ZERO, FLOOR) {
                cues.push(Cue::Fall(fighter.at));
                *fighter = Fighter::enter(&mut state.rng, fighter.falls.saturating_add(1));
            }
        }
        let mut rest = &mut state.fighters[..];
        while let Some((fighter, others)) = rest.split_first_mut() {
            cues.extend(others.iter_mut().filter_map(|other| fighter.bump(other)));
            rest = others;
        }
    }

    fn outcome(_: &(), state: &State) -> Option<String> {
        let loser = state.fighters.iter().position(|fighter| fighter.falls >= FALLS)?;
        Some(format!("seat {loser} fell {FALLS} times"))
    }

    fn max_players(_: &()) -> u8 {
        8
    }
}

impl Fighter {
    fn enter(rng: &mut Rng, falls: u8) -> Self {
        let at = Vec2::from_angle(rng.fraction() * Fx::TAU).with_length(fx!(3));
        Self { at, falls, ..Self::default() }
    }

    fn steer(&mut self, pad: &Pad) {
        // Any bytes can come from a peer, so only the stick's direction counts.
        let stick = Vec2::new(Fx::from_int(pad.x.into()), Fx::from_int(pad.y.into()));
        self.speed = self.speed * fx!(0.95) + stick.with_length(fx!(0.004));
        self.cooldown = self.cooldown.saturating_sub(1);
        if pad.dash && self.cooldown == 0 && stick != Vec2::ZERO {
            self.speed += stick.with_length(fx!(0.16));
            self.cooldown = COOLDOWN;
        }
        self.at += self.speed;
    }

    fn bump(&mut self, other: &mut Self) -> Option<Cue> {
        let towards = (other.at - self.at).normalized();
        let closing = (self.speed - other.speed).dot(towards);
        (self.at.within(other.at, Fx::ONE) && closing > Fx::ZERO).then(|| {
            self.speed -= towards * closing;
            other.speed += towards * closing;
            Cue::Bump(self.at.lerp(other.at, fx!(0.5)))
        })
    }
}

/// Charges the nearest fighter.
pub fn bot(_: &(), state: &State, seat: Seat, rng: &mut Rng) -> Pad {
    let me = &state.fighters[seat.index()];
    let others = state.fighters.iter().map(|other| other.at).filter(|&at| at != me.at);
    let target = others.min_by_key(|at| at.distance(me.at)).unwrap_or(Vec2::ZERO);
    let stick = (target - me.at).with_length(fx!(4));
    let axis = |value: Fx| i8::try_from(value.round()).unwrap_or_default();
    let dash = me.at.within(target, fx!(2.5)) && rng.chance(1, 3);
    Pad { x: axis(stick.x), y: axis(stick.y), dash }
}
