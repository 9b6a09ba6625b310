//! Picking pieces up, setting them down, and turning them on the wheel.

use instep_defense::area::{BOARD, HAND};
use instep_defense::{Command, Piece};
use instep_sim::grid::{Cell, Dir};
use instep_tools::window::egui::{
    CursorIcon, Event, InputState, Key, PointerButton, Pos2, Rect, Sense, StrokeKind, Vec2, vec2,
};
use instep_tools::window::{input, theme};

use super::screen::{Screen, centered, gold};
use super::stage::{self, Figure};
use super::{art, board, pings};
use crate::draw::Pen;

/// The wheel's buttons: each one's direction, label and key.
const SPOKES: [(Dir, &str, Key); 4] = [
    (Dir::Up, "Face up", Key::ArrowUp),
    (Dir::Right, "Face right", Key::ArrowRight),
    (Dir::Down, "Face down", Key::ArrowDown),
    (Dir::Left, "Face left", Key::ArrowLeft),
];
/// From the middle of the wheel to its buttons, in hundredths of a tile.
const SPOKE: f32 = 72.0;
/// How far the pointer moves before a click becomes a drag, as egui has it.
const DRAG_POINTS: f32 = 6.0;

/// What the player is doing with the piece on a tile.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grip {
    #[default]
    Free,
    /// It was clicked, and the next click says where it goes.
    Chosen(Cell),
    Dragged(Cell),
    /// The wheel is open around it.
    Turning(Cell),
}

impl Grip {
    pub fn cell(self) -> Option<Cell> {
        match self {
            Self::Free => None,
            Self::Chosen(cell) | Self::Dragged(cell) | Self::Turning(cell) => Some(cell),
        }
    }

    /// Draws the player's pieces, with all that shows what a click or a drop would do, and takes
    /// the pointer's doings.
    pub fn show(&mut self, screen: &mut Screen) {
        let cancelled = input::pressed(screen.ui, Key::Escape)
            || screen.ui.input(|it| it.pointer.secondary_clicked());
        let held = self.cell().and_then(|cell| screen.player.piece_at(cell)).copied();
        let dragged = matches!(self, Self::Dragged(_));
        let held = held.filter(|_| screen.may_arrange() && (dragged || !cancelled));

        let pointed = screen.pointer.and_then(|at| screen.layout.cell_at(at));
        let mut facing = None;
        match (*self, held) {
            (Self::Turning(at), Some(piece)) => {
                facing = screen.pointer.and_then(|pointer| spoke_at(screen, at, pointer));
                show_range(screen, &piece, at, facing.unwrap_or(piece.facing));
            }
            (_, Some(piece)) => show_targets(screen, &piece, pointed),
            (_, None) => {
                *self = Self::Free;
                if let Some(piece) = pointed.and_then(|cell| screen.player.piece_at(cell)) {
                    show_range(screen, piece, piece.at, piece.facing);
                }
            }
        }
        board::pieces(screen, self.cell().filter(|_| dragged));
        if screen.may_arrange() {
            let before = *self;
            self.take_drag(screen, held);
            self.take_click(screen, held);
            if let (Self::Turning(_), Some(piece)) = (before, held) {
                self.wheel(screen, &piece, facing);
            }
        }
    }

    /// Draws the piece that is being dragged, over everything else.
    pub fn show_dragged(self, screen: &Screen) {
        let (Self::Dragged(from), Some(pointer)) = (self, screen.pointer) else { return };
        let Some(piece) = screen.player.piece_at(from) else { return };
        if screen.check(Command::Sell(from)).is_ok() {
            let shop = screen.layout.shop;
            let edge = if shop.contains(pointer) { theme::ACCENT } else { theme::LINE };
            screen.painter.rect(shop, theme::CORNER, theme::PANEL, (2.0, edge), StrokeKind::Inside);
            centered(
                screen.painter,
                shop.center() - vec2(30.0, 0.0),
                "Drop here to sell for",
                18.0,
                theme::TEXT,
            );
            gold(
                screen.painter,
                shop.center() + vec2(70.0, 0.0),
                screen.setup.config().economy.sell_price,
                18.0,
            );
        }
        let figure = Figure { base: None, ..board::figure(piece, screen.seat) };
        figure.draw(Pen::new(screen.painter, pointer, screen.layout.board.tile), screen.setup);
        screen.ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
    }

    /// Goes by where the button went down and up. A widget would go by where the pointer is at the
    /// end of the frame, and so lose a quick drag.
    fn take_drag(&mut self, screen: &mut Screen, held: Option<Piece>) {
        let (ui, layout) = (screen.ui, screen.layout);
        if let (Self::Dragged(from), Some(piece)) = (*self, held) {
            if ui.input(|input| input.pointer.primary_down()) {
                return;
            }
            *self = Self::Free;
            let dropped = ui.input(|input| input.events.iter().find_map(release));
            let dropped = dropped.map(|at| input::in_view(ui, at));
            if dropped.is_some_and(|at| layout.shop.contains(at)) {
                screen.asks.commands.push(Command::Sell(from));
            } else if let Some(to) = dropped.and_then(|at| layout.cell_at(at)) {
                *self = set_down(screen, &piece, to);
            }
        } else if let Some(origin) = ui.input(drag_origin)
            && ui.ctx().layer_id_at(origin).is_none_or(|layer| layer.order == ui.layer_id().order)
            && let origin = input::in_view(ui, origin)
            && let Some(cell) = layout.cell_at(origin)
            && screen.player.piece_at(cell).is_some()
            && !matches!(*self, Self::Turning(at) if spoke_at(screen, at, origin).is_some())
        {
            *self = Self::Dragged(cell);
        }
    }

    fn take_click(&mut self, screen: &mut Screen, held: Option<Piece>) {
        for grid in screen.layout.holders() {
            for cell in grid.cells.cells() {
                let response =
                    theme::control(screen.ui, grid.rect(cell), &label(cell), Sense::click());
                let piece = screen.player.piece_at(cell);
                if piece.is_some() && response.hovered() {
                    screen.ui.ctx().set_cursor_icon(CursorIcon::Grab);
                }
                if response.clicked() && !pings::clicked(screen.ui) {
                    *self = match (*self, held) {
                        (Self::Chosen(from), Some(held))
                            if from != cell && !both_in_hand(from, piece) =>
                        {
                            set_down(screen, &held, cell)
                        }
                        (grip, _) if grip.cell() == Some(cell) => Self::Free,
                        _ => piece.map_or(Self::Free, |piece| pick_up(screen, piece)),
                    };
                }
            }
        }
    }

    fn wheel(&mut self, screen: &mut Screen, piece: &Piece, pointed: Option<Dir>) {
        let pen = screen.layout.board.pen(screen.painter, piece.at);
        pen.faded(0.6).circle((0.0, 0.0), SPOKE, 9.0, art::INK);
        pen.circle((0.0, 0.0), SPOKE, 2.5, theme::TEXT);
        for (facing, label, key) in SPOKES {
            let (toward, lit) = (art::heading(facing), facing == pointed.unwrap_or(piece.facing));
            let button = pen.moved(toward.x * SPOKE, toward.y * SPOKE);
            button.dot((0.0, 0.0), 25.0, if lit { theme::ACCENT } else { theme::RAISED });
            button.circle((0.0, 0.0), 25.0, 2.5, theme::TEXT);
            art::arrow(button, toward, -7.0, 15.0, if lit { art::INK } else { theme::TEXT });
            let clicked =
                theme::control(screen.ui, spoke(screen, piece.at, facing), label, Sense::click())
                    .clicked();
            if clicked && !pings::clicked(screen.ui) || input::pressed(screen.ui, key) {
                let turn = Command::Turn { at: piece.at, facing };
                screen.asks.commands.extend((facing != piece.facing).then_some(turn));
                *self = Self::Free;
            }
        }
    }
}

/// What tests and screen readers call a tile.
fn label(cell: Cell) -> String {
    match cell {
        _ if BOARD.contains(cell) => format!("Row {}, column {}", cell.y, cell.x),
        _ if HAND.contains(cell) => format!("Hand slot {}", cell.x),
        _ => format!("Temp slot {}", cell.x),
    }
}

/// A click on another piece of the hand chooses that one, rather than swapping the two.
fn both_in_hand(from: Cell, other: Option<&Piece>) -> bool {
    !BOARD.contains(from) && other.is_some_and(|other| !other.is_deployed())
}

fn pick_up(screen: &Screen, piece: &Piece) -> Grip {
    let turns = screen.check(Command::Turn { at: piece.at, facing: piece.facing }).is_ok();
    if turns { Grip::Turning(piece.at) } else { Grip::Chosen(piece.at) }
}

/// The piece moves at once, so that closing the wheel loses nothing.
fn set_down(screen: &mut Screen, piece: &Piece, to: Cell) -> Grip {
    if to == piece.at {
        return pick_up(screen, piece);
    }
    let command = Command::Move { from: piece.at, to, facing: piece.facing };
    screen.asks.commands.push(command);
    let turns = screen.check(command).is_ok() && BOARD.contains(to) && piece.unit.is_some();
    if turns { Grip::Turning(to) } else { Grip::Free }
}

fn spoke(screen: &Screen, at: Cell, facing: Dir) -> Rect {
    let (grid, toward) = (screen.layout.board, art::heading(facing) * SPOKE);
    let middle: Pos2 = grid.pen(screen.painter, at).at(toward.x, toward.y);
    Rect::from_center_size(middle, Vec2::splat(grid.tile * 0.7))
}

fn spoke_at(screen: &Screen, at: Cell, point: Pos2) -> Option<Dir> {
    Dir::ALL.into_iter().find(|&facing| spoke(screen, at, facing).contains(point))
}

fn drag_origin(input: &InputState) -> Option<Pos2> {
    let (origin, now) = input.pointer.press_origin().zip(input.pointer.latest_pos())?;
    (input.pointer.primary_down() && origin.distance(now) > DRAG_POINTS).then_some(origin)
}

fn release(event: &Event) -> Option<Pos2> {
    match *event {
        Event::PointerButton { pos, button: PointerButton::Primary, pressed: false, .. } => {
            Some(pos)
        }
        _ => None,
    }
}

fn show_range(screen: &Screen, piece: &Piece, at: Cell, facing: Dir) {
    if let Some(unit) = piece.unit.filter(|_| BOARD.contains(at)) {
        stage::range(
            screen,
            screen.layout.board,
            screen.setup.range(unit, at, facing),
            theme::INFO,
        );
    }
}

/// Dims the tiles that would refuse `piece`, and shows its range from the one that is pointed at.
fn show_targets(screen: &mut Screen, piece: &Piece, pointed: Option<Cell>) {
    let (grid, painter) = (screen.layout.board, screen.painter);
    let legal: Vec<_> = screen.state.legal_tiles(screen.setup, screen.seat, piece.at).collect();
    for cell in grid.cells.cells() {
        if legal.contains(&cell) {
            grid.pen(painter, cell).circle((0.0, 0.0), 13.0, 4.0, theme::GOOD);
        } else {
            painter.rect_filled(grid.rect(cell), 0, theme::BACKGROUND.gamma_multiply(0.6));
        }
    }
    let home = screen.layout.holder(piece.at).rect(piece.at).shrink(2.0);
    painter.rect_stroke(home, theme::CORNER, (2.0, theme::ACCENT), StrokeKind::Inside);
    let Some(to) = pointed.filter(|&cell| BOARD.contains(cell)) else { return };
    match screen.check(Command::Move { from: piece.at, to, facing: piece.facing }) {
        Ok(()) => show_range(screen, piece, to, piece.facing),
        Err(reason) => screen.asks.objection = Some(reason),
    }
}
