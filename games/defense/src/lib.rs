//! A co-op tower defense for 1 to 4 players: buy units, place and turn them, then watch them fight.
//!
//! [`Content`] is what the data files say, a [`Setup`] is that content checked, and a [`State`] is
//! a match at one tick. Players send [`Command`]s and hear of [`Event`]s. What a view needs to know
//! it can ask the rules:
//!
//! | Question | Answer |
//! |---|---|
//! | Would this command be refused, and why? | [`State::check`] |
//! | Where may this piece go? | [`State::legal_tiles`], [`State::lineup`] |
//! | What does a unit cover? | [`Setup::range`], [`Setup::skill_range`] |
//! | What does it cost? | [`Setup::price`], [`Player::level_cost`] |
//! | What comes next? | [`State::pen`], [`Ground::path`] |
//! | How long is left? | [`State::countdown`], [`State::deadline`], [`State::overtime_at`] |
//! | Where is everything? | [`area`], [`Setup::tile`], [`State::field_of`], [`Enemy::position`] |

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

pub mod area;
mod bot;
mod clock;
mod combat;
mod command;
pub mod content;
mod describe;
mod event;
mod num;
mod pen;
mod prep;
mod rounds;
mod setup;
mod state;

use instep_sim::{Frame, Game, Start, TickRate};

pub use bot::bot;
pub use combat::{Aim, Enemy, Exposure, Field, Fighter, Leak, Shot, attack_interval, mitigated};
pub use command::{Command, Refusal};
pub use content::{Content, Files};
pub use event::{Cue, Event};
pub use num::TICKS_PER_GAME_SECOND;
pub use pen::Model;
pub use setup::{
    Boss, CardId, EnemyId, Ground, Round, RoundKind, RouteId, Setup, Spawn, StageId, UnitId, Wave,
    WaveId,
};
pub use state::{Draft, Offer, Outcome, Phase, Piece, Player, State, Team};

/// The most players in a match.
pub const MAX_PLAYERS: u8 = 4;

/// The game.
#[derive(Clone, Copy, Debug)]
pub struct Defense;

impl Game for Defense {
    const NAME: &'static str = "defense";
    const RULES_VERSION: u32 = 1;

    /// It needs no `check_setup`: one that could not be played does not decode.
    type Setup = Setup;
    type State = State;
    type Input = Option<Command>;
    type Event = Event;

    fn start(setup: &Setup, start: &Start) -> State {
        rounds::start(setup, start)
    }

    fn step(setup: &Setup, state: &mut State, frame: &Frame<Self::Input>, events: &mut Vec<Event>) {
        rounds::step(setup, state, frame, events);
    }

    fn outcome(setup: &Setup, state: &State) -> Option<String> {
        let named = setup.revisions().named_final_assault
            && setup.round(state.round).kind == RoundKind::FinalAssault;
        Some(match state.outcome()? {
            Outcome::Defeat if named => "defeat in Final Assault".into(),
            Outcome::Defeat => format!("defeat in round {}", state.round),
            won => won.to_string(),
        })
    }

    fn tick_rate(setup: &Setup) -> TickRate {
        TickRate::per_second(setup.ticks_per_second())
    }

    fn max_players(_: &Setup) -> u8 {
        MAX_PLAYERS
    }

    /// A co-op match never pauses. The kit lets one person with bots pause all the same.
    fn may_pause(_: &Setup, state: &State) -> bool {
        state.players.len() == 1
    }

    fn guess(_: &Self::Input) -> Self::Input {
        None
    }
}
