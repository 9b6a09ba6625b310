use instep_sim::grid::{Cell, Dir, FlowField, Grid, Rect, iso, line_of_sight, shapes};
use instep_sim::{Fx, Rng, Vec2, fx};

#[test]
fn offsets_rotate_with_the_facing() {
    let turned = [Dir::Right, Dir::Up, Dir::Left, Dir::Down].map(|to| Cell::new(2, 1).rotated(to));
    assert_eq!(turned.map(|cell| (cell.y, cell.x)), [(1, 2), (2, -1), (-1, -2), (-2, 1)]);
    assert_eq!(Dir::ALL.map(|dir| Cell::new(1, 0).rotated(dir)), Dir::ALL.map(Dir::offset));
    assert_eq!(Dir::ALL.map(Dir::mirrored), [Dir::Up, Dir::Left, Dir::Down, Dir::Right]);
}

#[test]
fn a_point_on_an_edge_is_in_the_higher_cell() {
    assert_eq!(Cell::containing(Vec2::new(fx!(2.5), fx!(-2.5))), Cell::new(3, -2));
    assert_eq!(Cell::containing(Vec2::new(Fx::MAX, Fx::MIN)), Cell::new(i16::MAX, i16::MIN));
}

#[test]
fn shapes_have_their_sizes() {
    let at = Cell::new(4, -2);
    assert_eq!([1, 2, 3].map(|steps| shapes::radius(at, steps).count()), [5, 13, 25]);
    assert_eq!([1, 2, 3].map(|steps| shapes::square(at, steps).count()), [9, 25, 49]);
    assert!(shapes::ray(at, Cell::new(-1, 1), 2).eq([Cell::new(3, -1), Cell::new(2, 0)]));
    assert_eq!(at.adjacent().filter(|&cell| at.chebyshev(cell) == 1).count(), 8);
    assert_eq!(at.step_toward(Cell::new(1, 1)), Some(Cell::new(-1, 1)));
    assert_eq!([at, Cell::new(1, 0)].map(|to| at.step_toward(to)), [None, None]);
}

#[test]
fn a_box_covers_what_it_overlaps_and_not_what_it_touches() {
    let center = Cell::new(10, 4).center();
    let expected = Rect::new(Cell::new(8, 3), Cell::new(12, 5));
    assert_eq!(shapes::covered(center, Vec2::new(fx!(4.95), fx!(2.95))), expected);
    assert_eq!(shapes::covered(center, Vec2::new(fx!(5), fx!(3))), expected);
}

#[test]
fn sight_is_blocked_by_exactly_the_cells_that_the_line_enters() {
    let from = Cell::new(3, -1);
    for to in shapes::square(from, 9) {
        for wall in shapes::square(from, 10) {
            let (Cell { x: dx, y: dy }, Cell { x: a, y: b }) = (to - from, wall - from);
            let blocks = Rect::spanning(from, to).contains(wall)
                && ![from, to].contains(&wall)
                && 2 * (dx * b - dy * a).abs() < dx.abs() + dy.abs();
            assert_eq!(line_of_sight(from, to, |cell| cell == wall), !blocks, "{to} {wall}");
            assert_eq!(line_of_sight(to, from, |cell| cell == wall), !blocks, "{to} {wall}");
        }
    }
    assert!(line_of_sight(Cell::new(i16::MIN, 0), Cell::new(i16::MAX, 9), |_| false));
}

#[test]
fn flow_fields_agree_with_plain_relaxation() {
    let bounds = Rect::new(Cell::new(-2, 9), Cell::new(6, 14));
    let goal = Cell::new(0, 10);
    for seed in 0..200 {
        let mut rng = Rng::new(seed);
        let costs = Grid::from_fn(bounds, |_| Some(rng.below(4)).filter(|&cost| cost > 0));
        let field = FlowField::weighted(bounds, [goal], |from, _| costs[from]);
        let mut best = Grid::from_fn(bounds, |cell| (cell == goal).then_some(0));
        for cell in bounds.cells().flat_map(|_| bounds.cells()).filter(|&cell| cell != goal) {
            let onward = cell.cardinals().into_iter().filter_map(|to| *best.get(to)?).min();
            best[cell] = onward.zip(costs[cell]).map(|(rest, step)| rest + step);
        }
        for (cell, &distance) in best.iter() {
            assert_eq!(field.distance(cell), distance, "seed {seed}, {cell}");
            let ways =
                Dir::ALL.into_iter().filter_map(|dir| Some(((*best.get(cell + dir)?)?, dir)));
            let first = ways.min().filter(|_| distance > Some(0)).map(|way| way.1);
            assert_eq!(field.direction(cell), first, "seed {seed}, {cell}");
            assert_eq!(field.path(cell).last(), distance.map(|_| goal), "seed {seed}, {cell}");
        }
    }
}

#[test]
fn ties_break_up_then_right_then_down() {
    let field = FlowField::new(Rect::sized(3, 3), [Cell::new(1, 1)], |_| true);
    let ways = [(0, 0), (2, 0), (0, 2), (2, 2)].map(|(x, y)| field.direction(Cell::new(x, y)));
    assert_eq!(ways, [Dir::Up, Dir::Up, Dir::Right, Dir::Down].map(Some));
}

#[test]
fn isometric_picking_inverts_the_projection() {
    let width = fx!(64);
    assert_eq!(iso::top_corner(Cell::new(3, 1), width), Vec2::new(fx!(64), fx!(64)));
    for cell in shapes::square(Cell::ZERO, 6) {
        let top = iso::top_corner(cell, width);
        assert_eq!(iso::cell_at(iso::center(cell, width), width), cell);
        assert_eq!(iso::cell_at(top, width), cell);
        let just_above = top - Vec2::new(Fx::ZERO, Fx::EPSILON);
        assert_eq!(iso::cell_at(just_above, width), cell - Cell::new(1, 1));
    }
}

#[test]
fn a_grid_has_one_value_for_each_cell() {
    let grid = Grid::from_fn(Rect::new(Cell::new(-1, 5), Cell::new(1, 6)), |cell| cell);
    assert!(grid.iter().all(|(cell, value)| cell == *value && grid[cell] == cell));
    assert_eq!(grid.get(Cell::new(2, 5)), None);
    let short = r#"{"bounds": {"min": [0, 0], "max": [1, 1]}, "cells": [1, 2, 3]}"#;
    let error = serde_json::from_str::<Grid<u8>>(short).unwrap_err();
    assert!(error.to_string().contains("one value for each cell"), "{error}");
}
