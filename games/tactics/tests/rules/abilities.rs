//! Aiming, damage, healing and pushes.

use instep_tactics::*;

use crate::arena::*;

fn hit(damage: u16) -> Ability {
    Ability { damage, ..ranged() }
}

fn line(shape: Shape) -> Ability {
    Ability { shape, damage: 1, ..Ability::default() }
}

fn shove(map: &str, x: i16, y: i16) -> Arena {
    let mut arena = Arena::armed(map, Ability { push: true, ..ranged() });
    arena.aim(x, y).unwrap();
    arena
}

#[test]
fn an_ability_is_aimed_within_its_range() {
    let mut arena = Arena::armed("a.. ..e", Ability { range: 2, ..hit(1) });
    assert_eq!(arena.aim(2, 1), Err(Refusal::OutOfRange));
    assert_eq!(arena.aim(-1, 0), Err(Refusal::OffGrid));
    assert_eq!(arena.aim(1, 1), Ok(()));
}

#[test]
fn only_an_ability_that_needs_sight_is_stopped_by_cover() {
    let aimed = |needs_sight| Arena::armed("a#e", Ability { needs_sight, ..hit(1) }).aim(2, 0);
    assert_eq!([aimed(true), aimed(false)], [Err(Refusal::OutOfSight), Ok(())]);
}

#[test]
fn a_cardinal_line_hits_all_units_in_one_cardinal_direction() {
    let mut arena = Arena::armed("ea.eee ..e...", line(Shape::CardinalLine(3)));
    assert_eq!(arena.aim(2, 1), Err(Refusal::OutOfRange));
    arena.aim(2, 0).unwrap();
    assert_eq!([3, 4, 5, 6, 7].map(|id| arena.entity(id).health), [10, 9, 9, 10, 10]);
}

#[test]
fn a_diagonal_line_hits_all_units_in_one_diagonal_direction() {
    let mut arena = Arena::armed("e... .ae. ..e. ...e", line(Shape::DiagonalLine(3)));
    assert_eq!(arena.aim(2, 1), Err(Refusal::OutOfRange));
    arena.aim(2, 2).unwrap();
    assert_eq!([3, 4, 5, 6].map(|id| arena.entity(id).health), [10, 10, 9, 9]);
}

#[test]
fn a_line_that_needs_sight_ends_at_the_first_cover() {
    let mut arena =
        Arena::armed("a.#e", Ability { needs_sight: true, ..line(Shape::CardinalLine(3)) });
    arena.aim(1, 0).unwrap();
    assert_eq!([ENEMY, 4].map(|id| arena.entity(id).health), [10, 9]);
}

#[test]
fn damage_spares_the_users_team_and_healing_spares_its_opponents() {
    let mut arena = Arena::armed("abe", Ability { shape: Shape::Radius(2), heal: 5, ..hit(3) });
    arena.lay(at(1, 0), CellState::Burning);
    arena.next_turn();
    assert_eq!(arena.entity(1).health, 8);
    arena.aim(1, 0).unwrap();
    assert_eq!([0, 1, ENEMY].map(|id| arena.entity(id).health), [10, 10, 7]);
}

#[test]
fn an_ability_rests_for_its_cooldown() {
    let mut arena = Arena::armed("ae", Ability { cooldown: 2, ..hit(1) });
    for expected in [Ok(()), Err(Refusal::CoolingDown), Err(Refusal::CoolingDown), Ok(())] {
        assert_eq!(arena.aim(1, 0), expected);
        arena.next_turn();
    }
}

#[test]
fn a_push_moves_its_target_one_cell() {
    assert_eq!(shove("ae..", 1, 0).status(ENEMY), (at(2, 0), 10));
    assert_eq!(shove(". e . a", 0, 1).status(ENEMY), (at(0, 0), 10));
}

#[test]
fn a_push_that_is_exactly_diagonal_goes_along_x() {
    assert_eq!(shove("a.. .e. ...", 1, 1).status(ENEMY), (at(2, 1), 10));
}

#[test]
fn a_push_into_an_entity_hurts_both_and_moves_neither() {
    for (map, other) in [("aee.", 4), ("aeb.", 1), ("ae#.", 4)] {
        let arena = shove(map, 1, 0);
        assert_eq!([arena.status(ENEMY), arena.status(other)], [(at(1, 0), 8), (at(2, 0), 8)]);
    }
}

#[test]
fn a_push_into_an_edge_hurts_the_target() {
    assert_eq!(shove("ae", 1, 0).status(ENEMY), (at(1, 0), 8));
}

#[test]
fn a_push_toward_a_pit_moves_only_a_flyer() {
    assert_eq!(shove("aeO", 1, 0).status(ENEMY), (at(1, 0), 10));
    assert_eq!(shove("afO", 1, 0).status(ENEMY), (at(2, 0), 10));
}

#[test]
fn a_shape_pushes_outward_from_its_centre_and_the_farthest_first() {
    let mut arena =
        Arena::armed("a.e.ee.", Ability { shape: Shape::Radius(2), push: true, ..ranged() });
    arena.aim(3, 0).unwrap();
    assert_eq!([3, 4, 5].map(|id| arena.status(id)), [1, 5, 6].map(|x| (at(x, 0), 10)));
}

#[test]
fn cover_can_be_pushed() {
    let arena = shove("a#.e", 1, 0);
    assert_eq!(arena.status(4), (at(2, 0), 10));
    assert!(arena.reach().contains(&at(1, 0)));
}

#[test]
fn cover_can_be_destroyed() {
    let mut arena = Arena::armed("a#.e", hit(10));
    arena.aim(1, 0).unwrap();
    assert!(arena.state.battle.in_sight(at(0, 0), at(3, 0)));
    assert_eq!(arena.walk(2, 0), Ok(()));
}
