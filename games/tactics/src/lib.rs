//! A turn-based co-op battle on the instep kit: one to three players share three heroes.
//!
//! A [`Setup`] holds the content, and a [`State`] one run of [`Battle`]s. The queries that the
//! rules decide by are public, so that a view shows exactly what will happen: [`Battle::routes`],
//! [`Battle::check_aim`], [`Battle::area`], [`Battle::in_sight`], and [`State::obey`] on a copy.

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

mod aim;
mod battle;
mod bot;
mod check;
mod command;
mod effects;
mod movement;
mod party;
mod plan;
mod setup;
mod state;

use instep_sim::{Frame, Game, Start, TickRate};

pub use battle::{Battle, Entity, EntityId, Ground, Kind, Properties, Team};
pub use bot::TacticsBot;
pub use command::{Action, Cause, Command, Event, Refusal};
pub use movement::Route;
pub use party::HeroChoice;
pub use setup::{
    Ability, CellState, Combat, Encounter, HEROES, Layout, Layouts, Leaves, Rules, Setup, Shape,
    Unit,
};
pub use state::{Phase, State};

/// The game.
#[derive(Clone, Copy, Debug)]
pub struct Tactics;

impl Game for Tactics {
    const NAME: &'static str = "tactics";
    const RULES_VERSION: u32 = 1;

    type Setup = Setup;
    type State = State;
    type Input = Option<Command>;
    type Event = Event;

    fn start(setup: &Setup, start: &Start) -> State {
        State::new(setup, start)
    }

    fn step(setup: &Setup, state: &mut State, frame: &Frame<Self::Input>, events: &mut Vec<Event>) {
        state.step(setup, frame, events);
    }

    fn outcome(setup: &Setup, state: &State) -> Option<String> {
        let Phase::Over(winner) = state.phase else { return None };
        let (battle, turns) = (state.encounter.saturating_add(1), state.total_turns);
        Some(match winner {
            Team::Players => format!("victory on turn {turns}"),
            Team::Enemies => {
                format!("defeat in battle {battle} of {}, on turn {turns}", setup.run.len())
            }
        })
    }

    fn tick_rate(setup: &Setup) -> TickRate {
        TickRate::per_second(setup.rules.ticks_per_second.into())
    }

    fn max_players(_: &Setup) -> u8 {
        HEROES
    }

    fn check_setup(setup: &Setup) -> Result<(), String> {
        setup.check().map_err(|error| error.to_string())
    }

    fn guess(_: &Self::Input) -> Self::Input {
        None
    }
}
