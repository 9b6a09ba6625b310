//! The same tools for a [`Game`], with its own types instead of bytes.

mod bots;
mod player;
mod recorder;
mod report;

pub use bots::BotMatch;
use instep_sim::{Frame, Game, GameSimulation, RawFrame};
pub use player::Player;
pub use recorder::Recorder;
pub use report::Report;

/// A frame whose inputs the game has accepted.
pub fn decode_frame<G: Game>(frame: &RawFrame) -> Frame<G::Input> {
    let inputs = frame.inputs.iter().map(|bytes| GameSimulation::<G>::decode(bytes));
    frame.with_inputs(inputs.map(Result::unwrap_or_default).collect())
}
