//! Rollback, replays and a determinism check for Bevy games.
//!
//! The game's systems run in [`MatchStart`] and [`MatchUpdate`], on ordinary entities. One line of
//! [`RollbackApp`] makes a component or a resource a part of the match's state. It is then rolled
//! back, hashed, sent to late joiners, saved and compared.
//!
//! | To | Use |
//! |---|---|
//! | Describe the game | [`Rules`], [`InstepPlugin`], [`RollbackApp`] |
//! | Write its systems | [`Inputs`], [`MatchSetup`], [`InOrder`], [`Cues`] |
//! | Play it | [`Online`], [`Lobby`], [`MatchEvent`], [`Playback`] |
//! | Draw it | [`Progress`], [`Interpolated`] |
//! | Test it | `Check`, [`BevySimulation`] |

#[cfg(feature = "check")]
mod check;
mod interpolate;
mod mirror;
mod online;
mod playback;
mod plugin;
mod rules;
mod simulation;
mod state;
mod systems;
mod typed;

#[cfg(feature = "check")]
pub use check::{Check, Diagnosis, Report};
pub use instep_net as net;
pub use instep_replay as replay;
pub use instep_sim as sim;
pub use interpolate::{Interpolated, Progress};
pub use mirror::RollbackId;
pub use online::{Lobby, MatchClosed, MatchEvent, Online};
pub use playback::Playback;
pub use plugin::{InstepPlugin, InstepSystems, RollbackApp};
pub use rules::Rules;
pub use simulation::BevySimulation;
pub use systems::{Cues, InOrder, Inputs, MatchSetup, MatchStart, MatchUpdate};
pub use typed::{Bot, Hosting, Options, Typed};

/// What most games import.
pub mod prelude {
    pub use crate::{
        Cues, Hosting, InOrder, Inputs, InstepPlugin, InstepSystems, Interpolated, Lobby,
        MatchClosed, MatchEvent, MatchSetup, MatchStart, MatchUpdate, Online, Options, Playback,
        Progress, RollbackApp, RollbackId, Rules,
    };
}

/// The game in the manual must compile.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
