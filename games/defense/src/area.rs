//! The fixed parts of every stage. A [`Cell`]'s `x` is its column and `y` its row; row 0 is the
//! bottom.

use instep_sim::grid::{Cell, Dir, Rect};
use serde::{Deserialize, Serialize};

/// The tile in `row` and `column`.
pub const fn tile(row: i16, column: i16) -> Cell {
    Cell::new(column, row)
}

/// A whole stage: 19 rows of 21 columns.
pub const STAGE: Rect = Rect::new(tile(0, 0), tile(18, 20));
/// A player's own board.
pub const BOARD: Rect = Rect::new(tile(9, 2), tile(12, 10));
/// The part of the board that can take units: all but the gates' column.
pub const DEPLOYMENT: Rect = Rect::new(tile(9, 2), tile(12, 9));
/// The hand. A slot's index is its column.
pub const HAND: Rect = Rect::new(tile(7, 0), tile(7, 9));
/// The temp slots, where gifts wait when the hand is full.
pub const TEMP: Rect = Rect::new(tile(8, 4), tile(8, 8));
/// Where a partner's board is shown, and where the first of two unite defenders stands.
pub const PARTNER_DISPLAY: Rect = Rect::new(tile(9, 11), tile(12, 18));
/// From a tile of the board to its tile in the partner display.
pub const PARTNER_SHIFT: Cell = tile(0, 8);
/// The left player's half of the boss field.
pub const BOSS_LEFT: Rect = Rect::new(tile(1, 2), tile(5, 10));
/// The right player's half of the boss field.
pub const BOSS_RIGHT: Rect = Rect::new(tile(1, 10), tile(5, 18));
/// From a tile of the board to its tile in the left half of the boss field.
pub const BOSS_SHIFT: Cell = tile(-7, 0);
/// Where a boss that does not move stands.
pub const BOSS_POST: Cell = tile(3, 10);
/// The pen of the enemies that will come by the upper gate.
pub const UPPER_PEN: Rect = Rect::new(tile(17, 7), tile(18, 13));
/// The pen of the enemies that will come by the lower gate.
pub const LOWER_PEN: Rect = Rect::new(tile(14, 7), tile(15, 13));

/// The column that takes no unit on any map.
const MIDDLE_COLUMN: i16 = 10;

/// `cell` as seen from the other side of the stage.
pub const fn mirrored(cell: Cell) -> Cell {
    Cell::new(STAGE.max.x.saturating_sub(cell.x), cell.y)
}

/// One of a field's two entrances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Gate {
    /// In the objective's row.
    #[default]
    Lower,
    /// Three rows up. It stays shut in rounds 1 to 3.
    Upper,
}

impl Gate {
    /// Both, the lower first.
    pub const ALL: [Self; 2] = [Self::Lower, Self::Upper];

    /// The gate that an enemy bound for this one takes in `round`.
    pub fn in_round(self, round: u8) -> Self {
        if round <= 3 { Self::Lower } else { self }
    }
}

/// A kind of field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Arena {
    /// One player's board.
    Normal,
    /// The unite map.
    Unite,
    /// The boss field, for two players.
    Boss,
    /// The left half of the boss field, for one.
    SoloBoss,
}

impl Arena {
    /// The tiles of the battle. No path leaves them.
    pub const fn rect(self) -> Rect {
        match self {
            Self::Normal => Rect::new(tile(9, 0), tile(12, 10)),
            Self::Unite => Rect::new(tile(9, 0), tile(12, 20)),
            Self::Boss => Rect::new(tile(0, 0), tile(5, 20)),
            Self::SoloBoss => Rect::new(tile(0, 0), tile(5, 10)),
        }
    }

    /// Where `gate` is.
    pub fn gate(self, gate: Gate) -> Cell {
        let on_board = match gate {
            Gate::Lower => tile(9, 10),
            Gate::Upper => tile(12, 10),
        };
        match self {
            Self::Normal => on_board,
            Self::Unite => on_board + PARTNER_SHIFT,
            Self::Boss | Self::SoloBoss => on_board + BOSS_SHIFT,
        }
    }

    /// What the enemies make for: one tile, and on the boss field the right player's after it.
    pub const fn objectives(self) -> &'static [Cell] {
        match self {
            Self::Normal | Self::Unite => const { &[tile(9, 2)] },
            Self::Boss => const { &[tile(2, 2), tile(2, 18)] },
            Self::SoloBoss => const { &[tile(2, 2)] },
        }
    }
}

/// Where a board is set down in a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Station {
    /// As it is, on the round's stage.
    Home,
    /// On the unite map, in its own columns.
    UniteRear,
    /// On the unite map, 8 columns to the right.
    UniteFront,
    /// 7 rows down.
    BossLeft,
    /// 7 rows down, and mirrored.
    BossRight,
}

impl Station {
    /// The kind of field that it lies in. The left half of the boss field is also a field alone.
    pub fn arena(self, paired: bool) -> Arena {
        match self {
            Self::Home => Arena::Normal,
            Self::UniteRear | Self::UniteFront => Arena::Unite,
            Self::BossLeft if !paired => Arena::SoloBoss,
            Self::BossLeft | Self::BossRight => Arena::Boss,
        }
    }

    /// Where a tile of the board comes to lie.
    pub fn cell(self, on_board: Cell) -> Cell {
        match self {
            Self::Home | Self::UniteRear => on_board,
            Self::UniteFront => on_board + PARTNER_SHIFT,
            Self::BossLeft => on_board + BOSS_SHIFT,
            Self::BossRight => mirrored(on_board + BOSS_SHIFT),
        }
    }

    /// The tile of the board that comes to lie on `cell`.
    pub fn on_board(self, cell: Cell) -> Cell {
        match self {
            Self::Home | Self::UniteRear => cell,
            Self::UniteFront => cell - PARTNER_SHIFT,
            Self::BossLeft => cell - BOSS_SHIFT,
            Self::BossRight => mirrored(cell) - BOSS_SHIFT,
        }
    }

    /// What a facing on the board comes to be.
    pub fn facing(self, on_board: Dir) -> Dir {
        if self == Self::BossRight { on_board.mirrored() } else { on_board }
    }

    /// Whether a tile of the board is among those that can take a unit here.
    pub(crate) fn admits(self, on_board: Cell) -> bool {
        BOARD.contains(on_board) && self.cell(on_board).x != MIDDLE_COLUMN
    }
}
