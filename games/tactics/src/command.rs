//! What players ask for, why they may be refused, and what comes of it.

use instep_sim::Seat;
use instep_sim::grid::Cell;
use serde::{Deserialize, Serialize};

use crate::{EntityId, Kind, Team};

/// What a player does in one tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Command {
    /// One of the player's heroes does something.
    Order {
        /// The hero's slot, from 0.
        hero: u8,
        /// What it does.
        action: Action,
    },
    /// Ends the turn of all the player's heroes.
    EndTurn,
}

/// What an entity does on its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    /// Goes to a cell by the cheapest route.
    Move(Cell),
    /// Uses an ability.
    Use {
        /// Which one, from 0.
        ability: u8,
        /// The centre of its shape, or any cell of its line.
        target: Cell,
    },
}

/// Why a command did nothing. The text is for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's text describes it")]
pub enum Refusal {
    #[error("It is not the players' turn")]
    NotYourTurn,
    #[error("That hero is not yours")]
    NotYourHero,
    #[error("That hero has fallen")]
    Fallen,
    #[error("You have ended your turn")]
    TurnEnded,
    #[error("That is off the grid")]
    OffGrid,
    #[error("That cell is taken")]
    Occupied,
    #[error("No way there with the movement left")]
    Unreachable,
    #[error("There is no such ability")]
    NoSuchAbility,
    #[error("Only one ability a turn")]
    AlreadyActed,
    #[error("That ability is not ready yet")]
    CoolingDown,
    #[error("Out of range")]
    OutOfRange,
    #[error("No line of sight")]
    OutOfSight,
}

/// What hurt an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An ability.
    Ability,
    /// A push into an entity or an edge.
    Collision,
    /// A burning cell.
    Burning,
}

/// Something that happened, in the order in which it did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants describe their fields")]
pub enum Event {
    /// That battle of the run, counted from 0, has begun.
    BattleStarted(u8),
    /// That team has wiped out the other.
    BattleWon(Team),
    /// That team's turn has begun.
    TurnStarted(Team),
    /// An entity walked or was `pushed` along `path`, which starts where it stood.
    Moved { id: EntityId, path: Vec<Cell>, pushed: bool },
    /// An entity at `from` used an ability on the cells of `area`.
    Used { id: EntityId, ability: u8, from: Cell, target: Cell, area: Vec<Cell> },
    /// An entity lost health, `by` the doing of whoever used the ability or lit the fire.
    Hurt { id: EntityId, kind: Kind, cell: Cell, amount: u16, cause: Cause, by: EntityId },
    /// An entity regained health, `by` an ability of that one.
    Healed { id: EntityId, cell: Cell, amount: u16, by: EntityId },
    /// An entity lost the last of its health, and left the grid.
    Fell { id: EntityId, kind: Kind, cell: Cell, by: EntityId },
    /// A player's choice has put another hero in that one's place.
    Replaced(EntityId),
    /// Fire has caught the oil on that cell.
    Ignited(Cell),
    /// A seat's command did nothing.
    Refused { seat: Seat, command: Command, reason: Refusal },
}
