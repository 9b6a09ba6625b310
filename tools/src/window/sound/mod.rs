//! The window's sounds.

mod cues;
#[cfg(not(target_family = "wasm"))]
#[cfg_attr(all(unix, not(target_vendor = "apple")), path = "pulse.rs")]
#[cfg_attr(not(all(unix, not(target_vendor = "apple"))), path = "native.rs")]
mod device;
mod mixer;
#[cfg_attr(target_family = "wasm", path = "browser.rs")]
mod speaker;
#[cfg(test)]
mod tests;

mod volume;

use speaker::Speaker;
pub(super) use volume::{install, play, slider};

/// A short sound that the kit makes itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sound {
    /// Something was picked up, placed or chosen.
    Click,
    /// Something was bought or gained.
    Coin,
    /// Something was refused or lost.
    Refusal,
    /// A blow has landed.
    Hit,
    /// A skill or a spell.
    Spell,
    /// A turn or a round begins.
    Begin,
    /// The match is won.
    Victory,
    /// The match is lost.
    Defeat,
    /// A player has written, come or gone.
    Message,
    /// A player points at something.
    Ping,
    /// The player is needed now.
    Alarm,
}
