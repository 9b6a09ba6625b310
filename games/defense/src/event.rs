//! Cues for sound and effects.

use instep_sim::grid::Cell;
use instep_sim::{Seat, Vec2};

use crate::combat::Leak;
use crate::command::{Command, Refusal};
use crate::setup::{EnemyId, UnitId};
use crate::state::Phase;

/// Something that happened in a tick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A phase began.
    Began {
        /// The round, counted from 1.
        round: u8,
        /// The phase.
        phase: Phase,
    },
    /// A command was carried out. An automatic pick is reported as a [`Command::Pick`].
    Done {
        /// Whose it was.
        seat: Seat,
        /// The command.
        command: Command,
        /// The gold that it cost.
        paid: u8,
    },
    /// A command was refused, and changed nothing.
    Refused {
        /// Whose it was.
        seat: Seat,
        /// The command.
        command: Command,
        /// Why.
        reason: Refusal,
    },
    /// Three copies became an elite.
    Merged {
        /// Whose they were.
        seat: Seat,
        /// Their kind.
        unit: UnitId,
        /// The elite's tile.
        at: Cell,
    },
    /// A gift found no room, or was still in a temp slot when prep ended.
    GiftLost {
        /// Whose it was.
        seat: Seat,
        /// The kind of unit, or `None` for a platform.
        unit: Option<UnitId>,
    },
    /// Something happened in a battle.
    Combat {
        /// The battle's position in [`State::fields`](crate::State::fields).
        field: u8,
        /// Where.
        at: Vec2,
        /// What.
        cue: Cue,
    },
    /// A player paid for this round's leaks, if there were any.
    Settled {
        /// Who.
        seat: Seat,
        /// The life points lost.
        lost: u8,
        /// The life points left. At 0 the player is out.
        lp: u8,
    },
    /// Overtime took life points from the team.
    Overtime {
        /// How many.
        lost: u8,
    },
}

/// Something that happened in a battle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cue {
    /// An enemy came in.
    Spawned(EnemyId),
    /// A unit attacked or healed.
    Attacked(UnitId),
    /// An enemy took damage from a unit.
    EnemyHit {
        /// The enemy's kind.
        enemy: EnemyId,
        /// How much.
        damage: u32,
        /// Whose unit it was.
        by: Seat,
    },
    /// A unit took this much damage from an enemy.
    UnitHit(u32),
    /// A unit regained this much health.
    Healed(u32),
    /// A unit cast its skill.
    Cast(UnitId),
    /// An enemy died.
    Killed {
        /// Its kind.
        enemy: EnemyId,
        /// Whose unit struck the last blow, or `None` if terrain killed it.
        by: Option<Seat>,
    },
    /// A unit fell.
    Fell(UnitId),
    /// A fallen unit came back.
    Returned(UnitId),
    /// An enemy reached the objective, or outlived the time limit.
    Leaked {
        /// Its kind and its owner.
        leak: Leak,
        /// Whether it was in unite, where every enemy has leaked once already.
        again: bool,
    },
}
