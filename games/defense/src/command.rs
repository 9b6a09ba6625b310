//! What a player can ask for, and why it may be refused.

use instep_sim::grid::{Cell, Dir};
use serde::{Deserialize, Serialize};

/// One thing that a player does. [`State::check`](crate::State::check) says whether it would be
/// refused. A piece is named by its tile, in the hand as on the board.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Command {
    /// Takes the card at this position of the draft.
    Pick(u8),
    /// Buys the offer at this position of the shop.
    Buy(u8),
    /// Sells the unit on this tile.
    Sell(Cell),
    /// Buys new offers.
    Reroll,
    /// Keeps the shop's offers for the next round, or lets them go.
    Freeze(bool),
    /// Raises the shop's level.
    LevelUp,
    /// Moves a piece. Two units change places if one is moved onto the other.
    Move {
        /// Its tile.
        from: Cell,
        /// A tile of the board or of the hand.
        to: Cell,
        /// The way that it will face.
        facing: Dir,
    },
    /// Turns a unit where it stands.
    Turn {
        /// Its tile on the board.
        at: Cell,
        /// The way that it will face.
        facing: Dir,
    },
    /// Finishes prep, or takes that back.
    Ready(bool),
}

/// Why a command is refused. It prints as a sentence for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum Refusal {
    #[error("You are out of the match")]
    Out,
    #[error("That can be done only during prep")]
    NotPrep,
    #[error("It is not your turn to pick")]
    NotYourPick,
    #[error("That is not on offer")]
    NotOnOffer,
    #[error("Not enough gold")]
    TooPoor,
    #[error("Your hand is full")]
    HandFull,
    #[error("The shop is at its highest level")]
    TopLevel,
    #[error("There is nothing there")]
    NothingThere,
    #[error("Summons and platforms cannot be sold")]
    NotForSale,
    #[error("Only a unit on the board can be turned")]
    NotDeployed,
    #[error("Pieces go on your board or in your hand")]
    OutOfBounds,
    #[error("That tile is taken")]
    Occupied,
    #[error("Your board is full")]
    BoardFull,
    #[error("That unit cannot stand on that tile")]
    WrongTile,
    #[error("Deep sea takes a unit only on a floating platform")]
    NeedsPlatform,
    #[error("A platform floats only on deep sea")]
    NeedsDeepSea,
    #[error("That summon must stand within its owner's range")]
    OutsideOwnerRange,
    #[error("That summon must stand outside its owner's range")]
    InsideOwnerRange,
}
