//! The rules of a small real-time strategy game: select units, send them off, and outfight the
//! other armies. The fallen are replaced at their base, so the armies stay as large as they began.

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

pub mod terrain;
pub mod unit;

use instep_sim::{Frame, Fx64Vec2, Game, Id, Rng, Seat, SpatialIndex, Start, Store, TickRate};
use serde::{Deserialize, Serialize};

use self::terrain::{BASES, Paths, Terrain};
use self::unit::{March, Unit};

/// The units of all armies together, unless the host chooses another number.
pub const UNITS: u32 = 10_000;
const MOST_UNITS: u32 = 100_000;

#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// The first army to kill as many wins.
    pub units: u32,
    pub terrain: Terrain,
}

impl Setup {
    pub fn new(units: u32) -> Self {
        Self { units, terrain: Terrain::generate(&mut Rng::new(1)) }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct State {
    pub units: Store<Unit>,
    /// For each army.
    pub kills: Vec<u32>,
    rng: Rng,
    /// A cache whose answers depend on the terrain alone, so a restored state plays alike without it.
    #[serde(skip)]
    paths: Paths,
}

/// The selection is a part of the state, so an order to thousands of units takes a few bytes.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Command {
    /// Selects the player's units in the rectangle with these corners, and no others.
    Select(Fx64Vec2, Fx64Vec2),
    /// Sends the selected units there.
    Send(Fx64Vec2),
}

/// Where each army's units were as the tick began.
type Armies = [SpatialIndex<(Id<Unit>, Fx64Vec2)>];

pub struct Rts;

impl Game for Rts {
    const NAME: &'static str = "rts";
    const RULES_VERSION: u32 = 1;
    type Setup = Setup;
    type State = State;
    type Input = Option<Command>;
    type Event = ();

    fn start(setup: &Setup, start: &Start) -> State {
        let (armies, mut rng) = (start.seats.max(2), Rng::new(start.seed));
        let owners = (0..setup.units).zip((0..armies).map(Seat).cycle());
        let units = owners.map(|(_, army)| Unit::recruit(army, &mut rng)).collect();
        State { units, kills: vec![0; armies.into()], rng, paths: Paths::default() }
    }

    fn step(setup: &Setup, state: &mut State, frame: &Frame<Option<Command>>, _: &mut Vec<()>) {
        let armies = state.armies();
        for (seat, command) in frame.by_seat() {
            command.iter().for_each(|command| state.obey(seat, command, &armies));
        }
        let goals = state.units.values().filter_map(|unit| Some(unit.march?.goal));
        state.paths.keep_only(goals, &setup.terrain);
        let acts = state.units.iter_mut().filter_map(|(id, unit)| {
            Some((unit.army, unit.act(id, &armies, &setup.terrain, &state.paths)?))
        });
        for (army, victim) in acts.collect::<Vec<_>>() {
            state.hit(army, victim);
        }
    }

    fn outcome(setup: &Setup, state: &State) -> Option<String> {
        let winner = state.kills.iter().position(|&kills| kills >= setup.units)?;
        Some(format!("seat {winner} won"))
    }

    fn tick_rate(_: &Setup) -> TickRate {
        TickRate::per_second(30)
    }

    fn max_players(_: &Setup) -> u8 {
        BASES
    }

    fn check_setup(setup: &Setup) -> Result<(), String> {
        match (BASES.into()..=MOST_UNITS).contains(&setup.units) {
            true => Ok(()),
            false => Err(format!("there must be {BASES} to {MOST_UNITS} units")),
        }
    }

    /// A command is not repeated.
    fn guess(_: &Option<Command>) -> Option<Command> {
        None
    }
}

impl State {
    fn armies(&self) -> Box<Armies> {
        let index = |(army, _)| {
            let units = self.units.iter().filter(|(_, unit)| unit.army == Seat(army));
            SpatialIndex::new(unit::RANGE * 2, units.map(|(id, unit)| (unit.at, (id, unit.at))))
        };
        (0..).zip(&self.kills).map(index).collect()
    }

    fn obey(&mut self, seat: Seat, command: &Command, armies: &Armies) {
        let own = self.units.values_mut().filter(|unit| unit.army == seat);
        match *command {
            Command::Select(corner, other) => {
                own.for_each(|unit| unit.is_selected = false);
                for &(id, _) in armies[seat.index()].in_rect(corner, other) {
                    self.units[id].is_selected = true;
                }
            }
            Command::Send(goal) => {
                let selected: Vec<_> = own.filter(|unit| unit.is_selected).collect();
                let march = March::new(terrain::cell_at(goal), selected.len());
                selected.into_iter().for_each(|unit| unit.march = Some(march));
            }
        }
    }

    /// The `victim` may have fallen earlier in this tick. Its id then names nothing.
    fn hit(&mut self, army: Seat, victim: Id<Unit>) {
        let Some(unit) = self.units.get_mut(victim) else { return };
        unit.health = unit.health.saturating_sub(1);
        if unit.health == 0 {
            let recruit = Unit::recruit(unit.army, &mut self.rng);
            self.units.remove(victim);
            self.units.insert(recruit);
            self.kills[army.index()] = self.kills[army.index()].saturating_add(1);
        }
    }
}

/// Now and then selects the units around one of its own, or sends them at an enemy.
pub fn bot(_: &Setup, state: &State, seat: Seat, rng: &mut Rng) -> Option<Command> {
    let selects = rng.chance(1, 10).then(|| rng.chance(1, 2))?;
    let units = state.units.values().filter(|unit| (unit.army == seat) == selects);
    let at = rng.choose(&units.collect::<Vec<_>>())?.at;
    let reach = Fx64Vec2::new(terrain::CELL * 5, terrain::CELL * 5);
    Some(if selects { Command::Select(at - reach, at + reach) } else { Command::Send(at) })
}
