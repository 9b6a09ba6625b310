//! Cells, shapes, sight and passing.

use std::collections::BTreeSet;

use instep_sim::grid::{Cell, iso};
use instep_sim::{Fx, Vec2, fx};
use instep_tactics::*;

use crate::arena::*;

const OPEN: &str = "a...... ....... ....... ....... ....... ....... ......e";

fn area(map: &str, shape: Shape, target: Cell) -> BTreeSet<Cell> {
    let arena = Arena::new(map);
    set(arena.state.battle.area(&Ability { shape, ..ranged() }, arena.entity(0).cell, target))
}

fn point(x: i32, y: i32) -> Vec2 {
    Vec2::new(Fx::from_int(x), Fx::from_int(y))
}

#[test]
fn entities_are_constrained_to_the_grid_by_its_edges() {
    let mut arena = Arena::new("a. .e");
    assert_eq!(arena.reach(), set([at(0, 0), at(1, 0), at(0, 1)]));
    for (x, y) in [(-1, 0), (0, -1), (2, 0), (0, 2)] {
        assert_eq!(arena.walk(x, y), Err(Refusal::OffGrid));
    }
}

#[test]
fn each_cell_is_twice_as_wide_as_it_is_tall() {
    let corner = |x, y| iso::top_corner(at(x, y), fx!(64));
    assert_eq!(corner(1, 0) - corner(0, 1), point(64, 0));
    assert_eq!(corner(1, 1) - corner(0, 0), point(0, 32));
}

#[test]
fn the_top_cell_is_the_origin_and_x_points_to_the_bottom_right_and_y_to_the_bottom_left() {
    let corners = [at(0, 0), at(3, 0), at(0, 3)].map(|cell| iso::top_corner(cell, fx!(64)));
    assert_eq!(corners, [point(0, 0), point(96, 48), point(-96, 48)]);
}

#[test]
fn the_inverse_of_a_screen_position_floors_also_left_of_the_origin() {
    let cells = [point(0, 1), point(-2, 0), point(2, 0), point(0, -1), point(-40, 30)];
    let expected = [at(0, 0), at(-1, 0), at(0, -1), at(-1, -1), at(0, 1)];
    assert_eq!(cells.map(|it| iso::cell_at(it, fx!(64))), expected);
}

#[test]
fn cardinal_cells_share_a_side() {
    assert_eq!(set(at(1, 1).cardinals()), set(marked(".x. x.x .x.", 'x')));
}

#[test]
fn diagonal_cells_share_a_corner_and_no_side() {
    assert_eq!(set(at(1, 1).diagonals()), set(marked("x.x ... x.x", 'x')));
}

#[test]
fn adjacent_cells_share_a_side_or_a_corner() {
    assert_eq!(area(OPEN, Shape::Adjacent, at(1, 1)), set(marked("xxx x.x xxx", 'x')));
}

#[test]
fn a_radius_holds_what_so_many_cardinal_steps_reach() {
    assert_eq!([1, 2, 3].map(|it| area(OPEN, Shape::Radius(it), at(3, 3)).len()), [5, 13, 25]);
    let two = marked("..x.. .xxx. xxxxx .xxx. ..x..", 'x');
    assert_eq!(area(OPEN, Shape::Radius(2), at(2, 2)), set(two));
}

#[test]
fn a_radius_ignores_what_stands_between() {
    assert!(area("a.#.e", Shape::Radius(2), at(1, 0)).contains(&at(3, 0)));
}

#[test]
fn a_square_of_x_has_a_side_of_2x_plus_1() {
    assert_eq!([1, 2, 3].map(|it| area(OPEN, Shape::Square(it), at(3, 3)).len()), [9, 25, 49]);
}

#[test]
fn all_surrounding_cells_are_a_square_of_1_that_spares_its_centre() {
    let ability = Ability { shape: Shape::Square(1), spares_centre: true, ..ranged() };
    let cells = Arena::new(OPEN).state.battle.area(&ability, at(0, 0), at(3, 3));
    assert_eq!(set(cells), area(OPEN, Shape::Adjacent, at(3, 3)));
}

#[test]
fn shapes_are_clipped_at_the_edges() {
    assert_eq!(area(OPEN, Shape::Square(1), at(0, 0)), set(marked("xx xx", 'x')));
    assert_eq!(area(OPEN, Shape::Radius(2), at(0, 0)), set(marked("xxx xx. x..", 'x')));
    assert_eq!(area(OPEN, Shape::CardinalLine(12), at(1, 0)).len(), 6);
}

#[test]
fn units_move_one_cardinal_cell_at_a_time() {
    let arena = Arena::new(OPEN);
    assert_eq!(arena.reach(), set(marked("xxxx xxx. xx.. x...", 'x')));
    for route in arena.state.battle.routes(arena.entity(0)).values() {
        assert!(route.path.windows(2).all(|step| step[0].manhattan(step[1]) == 1));
        assert_eq!(route.path.len(), usize::from(route.cost) + 1);
    }
}

#[test]
fn a_cell_holds_at_most_one_entity() {
    let mut arena = Arena::new("#ab .e.");
    for (x, y) in [(0, 0), (2, 0), (1, 1)] {
        assert_eq!(arena.walk(x, y), Err(Refusal::Occupied));
    }
}

#[test]
fn each_cell_knows_whether_it_is_walkable_movable_occupied_and_obstructed() {
    let arena = Arena::new("a.be#O");
    let found = [1, 2, 3, 4, 5].map(|x| {
        let it = arena.state.battle.properties(arena.entity(0), at(x, 0));
        [it.walkable, it.movable, it.occupied, it.obstructed].map(u8::from)
    });
    let [free, ally, opponent] = [[1, 1, 0, 0], [1, 1, 1, 0], [1, 0, 1, 0]];
    let [cover, pit] = [[0, 1, 1, 1], [0, 1, 0, 0]];
    assert_eq!(found, [free, ally, opponent, cover, pit]);
}

fn flying(map: &str) -> Arena {
    Arena::with(map, 1, |setup| setup.heroes[0].flies = true)
}

#[test]
fn grounded_entities_cannot_pass_an_unwalkable_cell_and_ungrounded_ones_ignore_this() {
    for map in ["a#.e", "aO.e"] {
        assert_eq!(Arena::new(map).walk(2, 0), Err(Refusal::Unreachable));
        assert_eq!(flying(map).walk(2, 0), Ok(()));
    }
}

#[test]
fn an_opponents_cell_is_unmovable_for_grounded_and_ungrounded_entities() {
    assert_eq!(Arena::new("ae.").reach(), set([at(0, 0)]));
    assert_eq!(flying("ae.").reach(), set([at(0, 0)]));
}

#[test]
fn an_allys_cell_can_be_passed_but_not_landed_on() {
    assert_eq!(Arena::new("ab.e").reach(), set([at(0, 0), at(2, 0)]));
}

#[test]
fn cover_can_be_flown_over_but_not_landed_on() {
    assert_eq!(flying("a#.e").reach(), set([at(0, 0), at(2, 0)]));
}

#[test]
fn an_obstructed_cell_blocks_line_of_sight_and_allies_and_opponents_do_not() {
    let sees = |map| Arena::new(map).state.battle.in_sight(at(0, 0), at(3, 0));
    assert_eq!([sees("a#.e"), sees("abee"), sees("aO.e")], [false, true, true]);
}

#[test]
fn line_of_sight_excludes_its_ends() {
    assert!(Arena::new("#.# a.e").state.battle.in_sight(at(0, 0), at(2, 0)));
}

#[test]
fn a_diagonal_shot_passes_between_two_covers_that_touch_at_a_corner() {
    assert!(Arena::new("a# #e").state.battle.in_sight(at(0, 0), at(1, 1)));
}

#[test]
fn line_of_sight_is_symmetric_and_follows_its_formula() {
    let map = "a....... ..#..... .....#.. ...#.... .#....#. ....#... .......e";
    let (battle, covers) = (Arena::new(map).state.battle, marked(map, '#'));
    for from in battle.bounds().cells() {
        for to in battle.bounds().cells() {
            let (dx, dy) = (to.x - from.x, to.y - from.y);
            let blocked = covers.iter().filter(|it| ![from, to].contains(it)).any(|cover| {
                let (a, b) = (cover.x - from.x, cover.y - from.y);
                let in_box = a * (dx - a) >= 0 && b * (dy - b) >= 0;
                in_box && 2 * (dx * b - dy * a).abs() < dx.abs() + dy.abs()
            });
            assert_eq!([battle.in_sight(from, to), battle.in_sight(to, from)], [!blocked; 2]);
        }
    }
}
