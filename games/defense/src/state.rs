//! All that changes in a match. It is hashed every tick, so it holds narrow numbers and nothing
//! that follows from the rest.

use std::fmt;

use instep_sim::grid::{Cell, Dir};
use instep_sim::{Paged, Rng, Seat, Seats};
use serde::{Deserialize, Serialize};

use crate::area::{BOARD, HAND, TEMP};
use crate::combat::{Field, Leak};
use crate::content::Bonus;
use crate::num::numbered;
use crate::setup::{CardId, StageId, UnitId, WaveId};

/// A match at one tick.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// All of the match's chance.
    pub rng: Rng,
    /// The stage that it is played on.
    pub stage: StageId,
    /// The round, counted from 1. The boss rounds follow the last ordinary one.
    pub round: u8,
    /// This round's wave; in a boss round, the escort.
    pub wave: WaveId,
    /// The part of the round.
    pub phase: Phase,
    /// Ticks since the phase began, or in a draft since the last pick.
    pub clock: u32,
    /// The seats whose players have left.
    pub away: Seats,
    /// The copies of each unit that nobody holds or is offered, by [`UnitId`].
    pub pool: Vec<u8>,
    /// The players, by seat. No battle changes them, so their hash is seldom worked out again.
    pub players: Paged<Player>,
    /// The cards on the table, during a draft.
    pub draft: Option<Draft>,
    /// The battles being fought.
    pub fields: Vec<Field>,
    /// The enemies that got through in this round's latest battle.
    pub leaks: Vec<Leak>,
    /// During unite, the enemies that leaked before it, in the order in which they return.
    pub returning: Vec<Leak>,
    /// From the first boss battle on, what the survivors share.
    pub team: Option<Team>,
}

/// The part of a round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// Players pick cards in turn.
    Draft,
    /// Players buy, place and turn units.
    Prep,
    /// Each board meets the wave.
    Combat,
    /// Players without leaks meet the enemies that got past the others.
    Unite,
    /// Final Assault or Hidden Core.
    Boss,
    /// The round's result is shown.
    Settlement,
    /// The match has ended.
    Over(Outcome),
}

/// How a match ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    /// Every player is out, or Final Assault is lost.
    Defeat,
    /// Final Assault is won, and Hidden Core was not opened.
    Victory,
    /// Final Assault is won, and Hidden Core is lost.
    HiddenCoreLost,
    /// Both are won.
    HiddenCoreCleared,
}

impl Outcome {
    /// Whether the team won. Losing Hidden Core keeps the win.
    pub fn is_win(self) -> bool {
        self != Self::Defeat
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Defeat => "defeat",
            Self::Victory => "victory",
            Self::HiddenCoreLost => "victory, Hidden Core lost",
            Self::HiddenCoreCleared => "victory, Hidden Core cleared",
        })
    }
}

/// What the survivors share in the boss rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Team {
    /// Their summed life points. The players' own no longer change.
    pub lp: u16,
    /// What is left of the boss's health.
    pub boss_pool: u32,
}

/// One player.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Player {
    /// Life points. At 0 the player is out.
    pub lp: u8,
    /// Gold, which is not saved for the next round.
    pub gold: u8,
    /// The shop's level, counted from 1.
    pub level: u8,
    /// Rounds since the shop reached that level.
    pub waited: u8,
    /// Whether the player has finished prep.
    pub ready: bool,
    /// Whether the shop keeps its offers for the next round.
    pub frozen: bool,
    /// What the player's cards add.
    pub bonus: Bonus,
    /// The shop's offers; `None` once bought.
    pub shop: Vec<Option<UnitId>>,
    /// All that is on the board, in the hand and in the temp slots, the last moved last.
    pub pieces: Vec<Piece>,
}

/// Something that a player can move. Its tile says where it is: hand and temp slots are tiles too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Piece {
    /// The kind of unit or summon, or `None` for a floating platform.
    pub unit: Option<UnitId>,
    /// Whether three copies were merged into it, or into its owner.
    pub elite: bool,
    /// Its tile.
    pub at: Cell,
    /// The way that it faces.
    pub facing: Dir,
    /// For a summon, the tile of its owner.
    pub owner: Option<Cell>,
}

/// The cards on the table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    /// The cards.
    pub offers: Vec<Offer>,
    /// Who has yet to pick. It is the first one's turn.
    pub pickers: Vec<Seat>,
}

/// A card on the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Offer {
    /// The card.
    pub card: CardId,
    /// The unit that it gives, if it gives one.
    pub unit: Option<UnitId>,
    /// Who picked it.
    pub taken_by: Option<Seat>,
}

impl State {
    /// The player in `seat`.
    pub fn player(&self, seat: Seat) -> Option<&Player> {
        self.players.get(seat.index())
    }

    /// The players who are not out, in seat order.
    pub fn survivors(&self) -> impl Iterator<Item = (Seat, &Player)> {
        let seated = numbered(self.players.iter()).map(|(seat, player)| (Seat(seat), player));
        seated.filter(|(_, player)| player.lp > 0)
    }

    /// The survivors two by two, as they would meet the boss: left, and right if there is one.
    pub fn pairs(&self) -> impl Iterator<Item = (Seat, Option<Seat>)> {
        let mut seats = self.survivors().map(|(seat, _)| seat);
        std::iter::from_fn(move || Some((seats.next()?, seats.next())))
    }

    /// The survivor who is paired with `seat`, whose board the partner display shows.
    pub fn partner(&self, seat: Seat) -> Option<Seat> {
        self.pairs().find_map(|(left, right)| {
            if left == seat { right } else { (right == Some(seat)).then_some(left) }
        })
    }

    /// The battle that concerns `seat`: its own, or the unite battle.
    pub fn field_of(&self, seat: Seat) -> Option<&Field> {
        let concerns = |field: &&Field| field.seat == seat || field.partner == Some(seat);
        self.fields.iter().find(|field| self.phase == Phase::Unite || concerns(field))
    }

    /// How the match ended, or `None` while it goes on.
    pub fn outcome(&self) -> Option<Outcome> {
        if let Phase::Over(outcome) = self.phase { Some(outcome) } else { None }
    }
}

impl Player {
    /// The piece at `cell`. Where a unit stands on a platform, it is the unit.
    pub fn piece_at(&self, cell: Cell) -> Option<&Piece> {
        self.pieces.iter().filter(|piece| piece.at == cell).max_by_key(|piece| piece.unit)
    }

    /// The units on the board, which count toward its limit: not summons, and not platforms.
    pub fn deployed(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().filter(|piece| piece.is_deployed() && piece.copies() > 0)
    }

    /// Whether a floating platform lies at `cell`.
    pub fn has_platform(&self, cell: Cell) -> bool {
        self.pieces.iter().any(|piece| piece.at == cell && piece.unit.is_none())
    }

    /// The first empty slot of the hand.
    pub fn free_hand_slot(&self) -> Option<Cell> {
        HAND.cells().find(|&slot| self.piece_at(slot).is_none())
    }

    /// Where a gift would go: the hand, or else a temp slot.
    pub(crate) fn free_slot(&self) -> Option<Cell> {
        HAND.cells().chain(TEMP.cells()).find(|&slot| self.piece_at(slot).is_none())
    }
}

impl Piece {
    /// A normal unit, or with `None` a platform, that faces right.
    pub fn new(unit: Option<UnitId>, at: Cell) -> Self {
        Self { unit, elite: false, at, facing: Dir::Right, owner: None }
    }

    /// Whether it is on the board.
    pub fn is_deployed(&self) -> bool {
        BOARD.contains(self.at)
    }

    /// The copies from the pool that it holds: none for a summon or a platform.
    pub fn copies(&self) -> u8 {
        match (self.unit, self.owner, self.elite) {
            (Some(_), None, true) => 3,
            (Some(_), None, false) => 1,
            _ => 0,
        }
    }
}
