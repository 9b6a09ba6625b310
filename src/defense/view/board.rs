//! What is shown between battles: the board, the hand, the pen and the partner's board.

use instep_defense::area::{Arena, BOSS_POST, Gate, Station, TEMP};
use instep_defense::{Model, Piece, Player};
use instep_sim::Seat;
use instep_sim::grid::Cell;
use instep_tools::window::egui::{Rect, Sense, Shape, StrokeKind, vec2};
use instep_tools::window::theme;

use super::layout::Grid;
use super::pings::Map;
use super::screen::{Screen, Subject};
use super::stage::{self, Figure};
use super::{art, pen};
use crate::draw::{Pen, write};

/// The board's tiles and routes, the empty slots, and the pen.
pub fn floor(screen: &mut Screen) {
    let (layout, painter, player) = (screen.layout, screen.painter, screen.player);
    stage::board(screen);
    screen.asks.maps.push(Map::new(screen.seat, Arena::Normal, layout.board));
    let models = screen.state.pen(screen.setup);
    for (gate, flying) in Gate::ALL.into_iter().flat_map(|gate| [(gate, false), (gate, true)]) {
        let comes =
            |model: &Model| model.gate == gate && screen.setup.enemy(model.enemy).flying == flying;
        if models.iter().any(comes) {
            stage::route(screen, gate, flying);
        }
    }
    boss_post(screen);
    moves(screen);
    pen::show(screen, &models);

    let overflows = player.pieces.iter().any(|piece| TEMP.contains(piece.at));
    let temp = match overflows {
        true => ("Temp slots: lost when prep ends, so make room", theme::BAD),
        false => ("Temp slots, for gifts that do not fit", theme::MUTED),
    };
    let limit = screen.setup.config().economy.board_limit;
    let hand = format!("Hand  ·  {} of {limit} units on the board", player.deployed().count());
    for (grid, (caption, color), fill) in [
        (layout.hand, (&*hand, theme::MUTED), theme::PANEL),
        (layout.temp, temp, theme::BACKGROUND),
    ] {
        write(painter, grid.frame.left_top() + vec2(3.0, -9.0), caption, 13.0, color);
        for slot in grid.cells.cells().map(|cell| grid.rect(cell).shrink(2.0)) {
            painter.rect(slot, theme::CORNER, fill, (1.0, theme::RAISED), StrokeKind::Inside);
        }
    }
}

/// The player's pieces, platforms first. The one that is `lifted` stays behind as a ghost.
pub fn pieces(screen: &mut Screen, lifted: Option<Cell>) {
    let (platforms, units): (Vec<&Piece>, _) =
        screen.player.pieces.iter().partition(|piece| piece.unit.is_none());
    for piece in platforms.into_iter().chain(units) {
        let grid = screen.layout.holder(piece.at);
        let is_lifted = lifted.and_then(|cell| screen.player.piece_at(cell)) == Some(piece);
        let pen = grid.pen(screen.painter, piece.at).faded(if is_lifted { 0.3 } else { 1.0 });
        figure(piece, screen.seat).draw(pen, screen.setup);
        if screen.pointer.is_some_and(|pointer| grid.rect(piece.at).contains(pointer)) {
            screen.asks.subject = Some(screen.subject(piece.unit, piece.elite));
        }
    }
}

pub fn figure(piece: &Piece, seat: Seat) -> Figure {
    let base = piece.is_deployed().then_some((seat, piece.facing));
    Figure { unit: piece.unit, elite: piece.elite, base }
}

fn boss_is_to_come(screen: &Screen) -> bool {
    screen.post().0 != Station::Home
}

/// The tiles by which a boss that stands still can be hit, where they lie on the board.
fn boss_post(screen: &Screen) {
    let Some(boss) = screen.standing_boss().filter(|_| boss_is_to_come(screen)) else { return };
    let (grid, body) = (screen.layout.board, boss.tiles(BOSS_POST.center()));
    let covered = || grid.cells.cells().filter(|&cell| body.contains(Station::BossLeft.cell(cell)));
    stage::range(screen, grid, covered(), theme::BAD);
    if let Some(all) = covered().map(|cell| grid.rect(cell)).reduce(Rect::union) {
        art::enemy(
            Pen::new(screen.painter, all.center(), all.size().min_elem() * 0.7).faded(0.6),
            boss,
            0.0,
        );
    }
}

/// Before a boss, a ghost on the tile to which each unit will move, if it cannot stay.
fn moves(screen: &Screen) {
    let ((station, _), grid) = (screen.post(), screen.layout.board);
    let lineup = screen.state.lineup(screen.setup, screen.seat, station);
    for (piece, to) in lineup.iter().filter(|(piece, to)| piece.at != *to) {
        let ends = [piece.at, *to].map(|cell| grid.rect(cell).center());
        screen.painter.extend(Shape::dashed_line(&ends, (2.0, theme::ACCENT), 5.0, 4.0));
        let pen = grid.pen(screen.painter, *to);
        figure(piece, screen.seat).draw(pen.faded(0.45), screen.setup);
        pen.moved(0.0, -36.0).tag("Moves here", 11.0, theme::ACCENT);
    }
}

/// The partner's board or, before a boss, the field where both boards will stand.
pub fn partner(screen: &mut Screen) {
    let (state, room) = (screen.state, screen.layout.partner);
    let partner = state.partner(screen.seat);
    let (caption, map) = room.split_top_bottom_at_y(room.top() + 20.0);
    let mut pairs = state.pairs();
    let pair = pairs.find(|&(left, right)| left == screen.seat || right == Some(screen.seat));
    let (words, arena, posts) = match (boss_is_to_come(screen), pair, partner) {
        (true, Some((left, right)), _) => {
            let arena = if right.is_some() { Arena::Boss } else { Arena::SoloBoss };
            let posts = [Some((left, Station::BossLeft)), right.map(|it| (it, Station::BossRight))];
            ("The boss field, as it will be".to_owned(), arena, posts)
        }
        (.., Some(partner)) => {
            let posts = [Some((partner, Station::Home)), None];
            (format!("Partner: {}", screen.who(partner)), Arena::Normal, posts)
        }
        _ => return,
    };
    write(&screen.painter.with_clip_rect(room), caption.left_center(), words, 13.0, theme::MUTED);
    let grid = Grid::of(arena, map);
    stage::ground(screen, grid, arena);
    for (seat, station) in posts.into_iter().flatten() {
        state.player(seat).into_iter().for_each(|it| lineup(screen, grid, it, seat, station));
        screen.asks.maps.push(Map { owner: seat, arena: Arena::Normal, grid, station });
    }
    if theme::control(screen.ui, grid.frame, "Partner's board", Sense::click()).clicked() {
        screen.asks.watch = partner;
    }
}

fn lineup(screen: &mut Screen, grid: Grid, player: &Player, seat: Seat, station: Station) {
    let setup = screen.setup;
    for (piece, cell) in screen.state.lineup(setup, seat, station) {
        let (cell, base) = (station.cell(cell), Some((seat, station.facing(piece.facing))));
        Figure { base, ..figure(&piece, seat) }
            .draw(grid.pen(screen.painter, cell).scaled(1.15), setup);
        let spot = grid.rect(cell);
        if let Some(unit) =
            piece.unit.filter(|_| screen.pointer.is_some_and(|at| spot.contains(at)))
        {
            let (elite, bonus) = (piece.elite, player.bonus);
            screen.asks.subject = Some(Subject::Unit { unit, elite, bonus, health: None });
        }
    }
}
