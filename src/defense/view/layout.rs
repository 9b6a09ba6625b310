//! Where things are on the screen.

use instep_defense::area::{
    self, Arena, BOARD, BOSS_LEFT, BOSS_RIGHT, HAND, PARTNER_DISPLAY, TEMP,
};
use instep_sim::grid::{Cell, Rect as Cells};
use instep_tools::window::egui::{Painter, Pos2, Rect, Vec2, pos2, vec2};

use crate::draw::Pen;

const GAP: f32 = 10.0;
/// The height of one gate's pen.
const PEN: f32 = 34.0;

/// Places a stage's tiles in a part of the screen. Row 0 is the bottom.
#[derive(Clone, Copy)]
pub struct Grid {
    pub cells: Cells,
    pub frame: Rect,
    pub tile: f32,
}

impl Grid {
    /// The largest view of `cells` in the middle of `room`.
    pub fn fit(cells: Cells, room: Rect) -> Self {
        let count = vec2(cells.width() as f32, cells.height() as f32);
        let tile = (room.size() / count).min_elem();
        Self { cells, frame: Rect::from_center_size(room.center(), count * tile), tile }
    }

    /// The same for the part of `arena` on which anything happens.
    pub fn of(arena: Arena, room: Rect) -> Self {
        Self::fit(shown_cells(arena), room)
    }

    /// A point of the stage, in tiles.
    pub fn point(self, at: Pos2) -> Pos2 {
        let (left, top) = (f32::from(self.cells.min.x), f32::from(self.cells.max.y));
        self.frame.min + vec2(at.x - left + 0.5, top - at.y + 0.5) * self.tile
    }

    pub fn rect(self, cell: Cell) -> Rect {
        let middle = self.point(pos2(cell.x.into(), cell.y.into()));
        Rect::from_center_size(middle, Vec2::splat(self.tile))
    }

    pub fn pen(self, painter: &Painter, cell: Cell) -> Pen<'_> {
        Pen::new(painter, self.rect(cell).center(), self.tile)
    }

    pub fn cell_at(self, point: Pos2) -> Option<Cell> {
        self.cells.cells().find(|&cell| self.rect(cell).contains(point))
    }
}

/// The part of `arena` on which anything happens.
pub fn shown_cells(arena: Arena) -> Cells {
    match arena {
        Arena::Normal => BOARD,
        Arena::Unite => Cells::new(BOARD.min, PARTNER_DISPLAY.max),
        Arena::Boss => Cells::new(BOSS_LEFT.min, BOSS_RIGHT.max),
        // The boss stands on the last column, and reaches past it.
        Arena::SoloBoss => Cells::new(BOSS_LEFT.min, BOSS_LEFT.max + area::tile(0, 2)),
    }
}

/// A point of the stage, as the rules give it.
pub fn point(at: instep_sim::Vec2) -> Pos2 {
    pos2(at.x.to_f32(), at.y.to_f32())
}

/// The parts of the screen. A battle takes the room of the board, the pen and the hand.
pub struct Layout {
    pub bar: Rect,
    pub hint: Rect,
    pub board: Grid,
    /// Beside the board: the list of the coming enemies.
    pub coming: Rect,
    pub hand: Grid,
    pub temp: Grid,
    pub shop: Rect,
    pub battle: Rect,
    pub card: Rect,
    pub partner: Rect,
    pub action: Rect,
}

impl Layout {
    pub fn of(screen: Rect) -> Self {
        let (bar, rest) = screen.split_top_bottom_at_y(screen.top() + 58.0);
        let (main, side) = rest.shrink(GAP).split_left_right_at_x(rest.right() - 268.0);
        let main = main.with_max_x(main.right() - GAP);
        let (hint, main) = main.split_top_bottom_at_y(main.top() + 22.0);
        let (battle, shop) = main.split_top_bottom_at_y(main.bottom() - 112.0);
        let battle = battle.shrink2(vec2(0.0, GAP));
        let slot = (battle.width() / 15.5).min(76.0).min(battle.height() * 0.15);
        let (stage, slots) = battle.split_top_bottom_at_y(battle.bottom() - slot);
        let stage = stage.with_max_y(stage.bottom() - 24.0);
        // The pen lies above the board, and reaches three columns past it.
        let below_pen = stage.with_min_y(stage.top() + 2.0 * PEN + 4.0);
        let (board, _) = below_pen.split_left_right_at_fraction(0.735);
        let board = Grid::of(Arena::Normal, board);
        let (hand, temp) = slots.split_left_right_at_fraction(0.66);
        let (side, action) = side.split_top_bottom_at_y(side.bottom() - 52.0);
        let (card, partner) = side.split_top_bottom_at_y(side.bottom() - 146.0);
        Self {
            bar,
            hint,
            board,
            coming: board
                .frame
                .with_max_x(stage.right())
                .with_min_x(board.frame.right() + 2.0 * GAP),
            hand: Grid::fit(HAND, hand.with_max_x(hand.left() + slot * HAND.width() as f32)),
            temp: Grid::fit(TEMP, temp.with_min_x(temp.right() - slot * TEMP.width() as f32)),
            shop,
            battle,
            card,
            partner: partner.shrink2(vec2(0.0, 7.0)),
            action,
        }
    }

    /// The board, the hand and the temp slots: all the tiles that hold a player's pieces.
    pub fn holders(&self) -> [Grid; 3] {
        [self.board, self.hand, self.temp]
    }

    pub fn cell_at(&self, point: Pos2) -> Option<Cell> {
        self.holders().into_iter().find_map(|grid| grid.cell_at(point))
    }

    pub fn holder(&self, cell: Cell) -> Grid {
        self.holders().into_iter().find(|grid| grid.cells.contains(cell)).unwrap_or(self.board)
    }

    /// The pen of `gate`: over the same columns as on the stage, but flatter.
    pub fn pen_of(&self, gate: area::Gate) -> Rect {
        let [left, right] =
            [area::LOWER_PEN.min, area::LOWER_PEN.max].map(|it| self.board.rect(it));
        let above = if gate == area::Gate::Upper { 2.0 * PEN + 9.0 } else { PEN + 6.0 };
        let corner = pos2(left.left(), self.board.frame.top() - above);
        Rect::from_min_size(corner, vec2(right.right() - left.left(), PEN))
    }
}

/// `room` cut into `count` columns with gaps between them.
pub fn columns(room: Rect, count: usize) -> impl Iterator<Item = Rect> {
    let step = (room.width() + 8.0) / count as f32;
    (0..count).map(move |number| {
        let corner = room.min + vec2(step * number as f32, 0.0);
        Rect::from_min_size(corner, vec2(step - 8.0, room.height()))
    })
}
