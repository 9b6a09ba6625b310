//! The rules of Shove: together, push every crate off a round table before time runs out.
//!
//! rapier's `enhanced-determinism` feature makes its floats the same on every platform. The code
//! here keeps to operations that are the same too; docs/floats.md lists them.

use instep_sim::{Frame, Game, GameSimulation, Rng, Seat, Start};
use rapier2d::prelude::{ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Vector};
use serde::{Deserialize, Serialize};

/// The radius of the table. Players and crates are 1 wide.
pub const TABLE: f32 = 8.0;
/// Ticks until the match is lost. rapier's default step is one tick, a sixtieth of a second.
pub const TIME: u32 = 20 * 60;
const CRATES: u8 = 6;

#[derive(Serialize, Deserialize)]
pub struct State {
    pub world: PhysicsWorld,
    /// One body a seat.
    pub players: Vec<RigidBodyHandle>,
    /// The crates that are still on the table.
    pub crates: Vec<RigidBodyHandle>,
    pub ticks_left: u32,
}

/// Rollback clones the state. `PhysicsWorld` is not `Clone`, so a copy goes through its bytes.
impl Clone for State {
    fn clone(&self) -> Self {
        let bytes = GameSimulation::<Shove>::encode(self).expect("a state can be encoded");
        GameSimulation::<Shove>::decode(&bytes).expect("and read again")
    }
}

/// Where a player pushes, from -1 to 1 on each axis.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stick {
    pub x: f32,
    pub y: f32,
}

/// A crate has gone over the edge, at this place.
#[derive(Clone, Debug, PartialEq)]
pub struct Fell(pub Vector);

pub struct Shove;

impl Game for Shove {
    const NAME: &'static str = "shove";
    const RULES_VERSION: u32 = 1;
    const FLOATS: bool = true;
    type Setup = ();
    type State = State;
    type Input = Stick;
    type Event = Fell;

    fn start(_: &(), start: &Start) -> State {
        let mut rng = Rng::new(start.seed);
        // The table is seen from above, so damping stands in for friction and nothing falls.
        let mut world = PhysicsWorld { gravity: Vector::ZERO, ..PhysicsWorld::default() };
        let mut add = |at: Vector, shape: ColliderBuilder| {
            let body = RigidBodyBuilder::dynamic().linear_damping(2.0).angular_damping(2.0);
            world.insert(body.translation(at), shape.restitution(0.3)).0
        };
        let players = (0..start.seats).map(|seat| add(home(seat), ColliderBuilder::ball(0.5)));
        let players = players.collect();
        let crates = (0..CRATES).map(|index| {
            let at = Vector::new(f32::from(index % 3) - 1.0, f32::from(index / 3)) * 1.5;
            let offset = Vector::new(rng.fraction().to_f32(), rng.fraction().to_f32()) * 0.4;
            add(at + offset, ColliderBuilder::cuboid(0.5, 0.5))
        });
        let crates = crates.collect();
        State { world, players, crates, ticks_left: TIME }
    }

    fn step(_: &(), state: &mut State, frame: &Frame<Stick>, events: &mut Vec<Fell>) {
        let State { world, players, crates, ticks_left } = state;
        for ((seat, stick), &player) in frame.by_seat().zip(&*players) {
            let body = &mut world.bodies[player];
            if body.translation().length() > TABLE {
                body.set_translation(home(seat.0), true);
                body.set_linvel(Vector::ZERO, true);
            }
            body.apply_impulse(stick.push() * 0.2, true);
        }
        world.step();
        crates.retain(|&handle| {
            let at = world.bodies[handle].translation();
            let fell = at.length() > TABLE;
            if fell {
                world.remove_body(handle);
                events.push(Fell(at));
            }
            !fell
        });
        *ticks_left = ticks_left.saturating_sub(1);
    }

    fn outcome(_: &(), state: &State) -> Option<String> {
        match (state.crates.len(), state.ticks_left) {
            (0, _) => Some("the table is clear".into()),
            (left, 0) => Some(format!("time is up, with {left} of {CRATES} crates left")),
            _ => None,
        }
    }

    fn max_players(_: &()) -> u8 {
        4
    }
}

impl Stick {
    /// Any bits can come from a peer, and one NaN would spread through the world.
    fn push(&self) -> Vector {
        let axis = |value: f32| if value.is_nan() { 0.0 } else { value.clamp(-1.0, 1.0) };
        Vector::new(axis(self.x), axis(self.y))
    }
}

/// Where a seat's player starts, and comes back after a fall.
fn home(seat: u8) -> Vector {
    Vector::new(f32::from(seat) * 2.0 - 3.0, -3.0)
}

/// Gets behind the nearest crate, and pushes it outwards.
pub fn bot(_: &(), state: &State, seat: Seat, _: &mut Rng) -> Stick {
    let place = |&body: &RigidBodyHandle| state.world.bodies[body].translation();
    let me = place(&state.players[seat.index()]);
    let crates = state.crates.iter().map(place);
    let Some(nearest) = crates.min_by(|a, b| a.distance(me).total_cmp(&b.distance(me))) else {
        return Stick::default();
    };
    let behind = nearest - nearest.normalize_or_zero() * 0.7;
    let Vector { x, y } = (behind - me).normalize_or_zero();
    Stick { x, y }
}
