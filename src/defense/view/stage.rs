//! What the board and the battles both show: ground, ranges, and units on their bases.

use instep_defense::area::{Arena, Gate, Station};
use instep_defense::{RouteId, Setup, UnitId};
use instep_sim::Seat;
use instep_sim::grid::{Cell, Dir};
use instep_tools::window::egui::{Color32, Shape, StrokeKind};
use instep_tools::window::theme;

use super::art;
use super::layout::Grid;
use super::screen::{Screen, Subject};
use crate::draw::Pen;

/// Below this width of a tile, in points, patterns would only be noise.
const DETAILED: f32 = 36.0;

/// Draws the tiles, and describes the one that is pointed at.
pub fn ground(screen: &mut Screen, grid: Grid, arena: Arena) {
    tiles(screen, grid, arena, Station::Home);
    if let Some(cell) = screen.pointer.and_then(|pointer| grid.cell_at(pointer)) {
        screen.asks.subject = Some(Subject::Tile(arena, cell));
    }
}

/// The same for the player's board, with the ground that its next battle is fought on.
pub fn board(screen: &mut Screen) {
    let ((station, arena), grid) = (screen.post(), screen.layout.board);
    tiles(screen, grid, arena, station);
    if let Some(cell) = screen.pointer.and_then(|pointer| grid.cell_at(pointer)) {
        screen.asks.subject = Some(Subject::BoardTile(cell));
    }
}

/// Draws on each cell of `grid` the tile on which that cell lies at `station`.
fn tiles(screen: &Screen, grid: Grid, arena: Arena, station: Station) {
    let (painter, ground) = (screen.painter, screen.setup.ground(screen.state.stage, arena));
    for cell in grid.cells.cells() {
        let Some(tile) = ground.tile(station.cell(cell)) else { continue };
        if grid.tile >= DETAILED {
            art::tile(grid.pen(painter, cell), tile, screen.time);
        } else {
            painter.rect_filled(grid.rect(cell).shrink(0.5), 0, art::ground_color(tile));
        }
        if station.cell(cell) == arena.gate(Gate::Upper)
            && Gate::Upper.in_round(screen.state.round) != Gate::Upper
        {
            let shut = grid.pen(painter, cell);
            shut.line(&[(-38.0, -32.0), (38.0, 22.0)], 11.0, art::WOOD);
            shut.line(&[(-38.0, 22.0), (38.0, -32.0)], 11.0, art::darker(art::WOOD, 0.2));
        }
    }
}

/// Arrows that march along the way that walkers take from `gate`, or a dashed line for flyers.
pub fn route(screen: &Screen, gate: Gate, flying: bool) {
    let ((station, arena), grid) = (screen.post(), screen.layout.board);
    let ground = screen.setup.ground(screen.state.stage, arena);
    let path = ground.path(RouteId::new(gate, station == Station::BossRight));
    let path = path.map(|cell| grid.rect(station.on_board(cell)).center());
    let path: Vec<_> = path.collect();
    if let (true, [first, .., last]) = (flying, &path[..]) {
        let ends = [first.lerp(*last, 0.05), first.lerp(*last, 0.95)];
        screen.painter.extend(Shape::dashed_line(&ends, (2.0, art::MAGIC), 8.0, 8.0));
        return;
    }
    screen.painter.line(path.clone(), (grid.tile * 0.04, theme::BAD.gamma_multiply(0.35)));
    for step in path.windows(2) {
        let toward = (step[1] - step[0]).normalized();
        let pen =
            Pen::new(screen.painter, step[0].lerp(step[1], (screen.time * 0.6).fract()), grid.tile);
        art::arrow(pen.faded(0.8), (toward.x, -toward.y).into(), -5.0, 10.0, theme::BAD);
    }
}

/// Marks the tiles of a range.
pub fn range(screen: &Screen, grid: Grid, cells: impl Iterator<Item = Cell>, color: Color32) {
    for cell in cells.filter(|&cell| grid.cells.contains(cell)) {
        let rect = grid.rect(cell).shrink(grid.tile * 0.04);
        screen.painter.rect(rect, 4, color.gamma_multiply(0.3), (2.0, color), StrokeKind::Inside);
    }
}

/// A unit as it stands.
#[derive(Clone, Copy)]
pub struct Figure {
    /// `None` for a platform.
    pub unit: Option<UnitId>,
    pub elite: bool,
    /// Its owner and facing, if it stands on a field.
    pub base: Option<(Seat, Dir)>,
}

impl Figure {
    pub fn draw(self, pen: Pen, setup: &Setup) {
        let Some(unit) = self.unit else { return art::raft(pen) };
        if let Some((seat, facing)) = self.base {
            let color = theme::seat_color(seat);
            pen.faded(0.55).dot((0.0, 0.0), 37.0, art::INK);
            pen.circle((0.0, 0.0), 37.0, 3.0, color);
            art::arrow(pen, art::heading(facing), 36.0, 13.0, color);
        }
        let mirrored = matches!(self.base, Some((_, Dir::Left)));
        let size = if self.base.is_some() { 0.86 } else { 1.0 };
        art::unit(Pen { mirrored, ..pen.scaled(size) }.moved(-2.0, -3.0), setup.unit(unit));
        if self.elite {
            pen.dot((-31.0, 31.0), 15.0, art::INK);
            art::star(pen.moved(-31.0, 31.0), 14.0, theme::ACCENT);
        }
    }
}
