//! What floors do.

use instep_tactics::CellState::*;
use instep_tactics::*;

use crate::arena::*;

fn leaving(state: CellState, turns: u8) -> Ability {
    Ability { leaves: Some(Leaves { state, turns }), ..ranged() }
}

#[test]
fn a_cell_has_one_state_and_a_new_one_replaces_the_old() {
    let mut arena = Arena::armed("a^e", leaving(Sticky, 2));
    arena.send(0, aim(0, 1, 0)).unwrap();
    let ground = Ground { state: Sticky, owner: EntityId(0), turns: 2 };
    assert_eq!(arena.state.battle.ground(at(1, 0)), Some(ground));
}

#[test]
fn a_cell_state_lasts_some_of_its_owners_turns() {
    let mut arena = Arena::armed("a.e", leaving(Oily, 2));
    arena.aim(1, 0).unwrap();
    arena.next_turn();
    arena.send(0, Command::EndTurn).unwrap();
    assert_eq!(arena.state.phase, Phase::Turn(Team::Enemies));
    assert_eq!(arena.cells_in(Oily).len(), 1);
    arena.until(Phase::Turn(Team::Players));
    assert_eq!(arena.cells_in(Oily).len(), 0);
}

#[test]
fn a_cell_state_of_a_fallen_owner_ages_with_its_teams_turns() {
    let mut arena = Arena::armed("a.ee", Ability { damage: 10, ..ranged() });
    arena
        .state
        .battle
        .set_ground(at(1, 0), Some(Ground { state: Pit, owner: EntityId(ENEMY), turns: 1 }));
    arena.aim(2, 0).unwrap();
    assert_eq!(arena.cells_in(Pit).len(), 1);
    arena.send(0, Command::EndTurn).unwrap();
    assert_eq!(arena.cells_in(Pit).len(), 0);
}

#[test]
fn burning_hurts_the_occupant_as_its_turn_starts_and_ends() {
    let mut arena = Arena::new("a^^e");
    arena.lay(at(3, 0), Burning);
    let health = |arena: &Arena| [0, ENEMY].map(|id| arena.entity(id).health);
    arena.walk(2, 0).unwrap();
    assert_eq!(health(&arena), [10, 10]);
    arena.send(0, Command::EndTurn).unwrap();
    assert_eq!(health(&arena), [9, 9]);
    arena.until(Phase::Turn(Team::Players));
    assert_eq!(health(&arena), [8, 8]);
}

/// Where the first hero is after one step to the right.
fn slide(map: &str) -> Vec<i16> {
    let arena = Arena::with(map, 1, |setup| setup.heroes[0].movement = 1);
    arena.reach().into_iter().filter(|cell| cell.y == 0 && cell.x > 0).map(|cell| cell.x).collect()
}

#[test]
fn who_enters_slippery_slides_on_until_a_cell_that_is_not_slippery() {
    assert_eq!(slide("a~~..e"), [3]);
    assert_eq!(slide("a~~O.e"), [2]);
}

#[test]
fn who_enters_slippery_slides_on_until_an_edge() {
    assert_eq!(slide("a~~~ ...e"), [3]);
}

#[test]
fn who_enters_slippery_slides_on_until_an_occupant() {
    assert_eq!([slide("a~~e."), slide("a~~b.e"), slide("a~~#.e")], [[2]; 3]);
}

#[test]
fn who_is_pushed_onto_slippery_slides_too() {
    let mut arena = Arena::armed("ae~~..", Ability { push: true, ..ranged() });
    arena.aim(1, 0).unwrap();
    assert_eq!(arena.status(ENEMY), (at(4, 0), 10));
}

#[test]
fn leaving_sticky_costs_2_movement() {
    let mut arena = Arena::new("a*...e");
    assert_eq!(arena.walk(3, 0), Err(Refusal::Unreachable));
    arena.walk(1, 0).unwrap();
    assert_eq!(arena.entity(0).movement, 2);
    arena.walk(2, 0).unwrap();
    assert_eq!(arena.entity(0).movement, 0);
}

#[test]
fn leaving_sticky_costs_the_last_1_movement() {
    assert_eq!(Arena::new("a.*..e").reach(), set(marked("xxxx", 'x')));
}

#[test]
fn fire_turns_oily_and_its_cardinal_oily_neighbours_to_burning() {
    let mut arena = Arena::armed("a%%%% .%%.. ....e", leaving(Burning, 1));
    arena.aim(2, 0).unwrap();
    assert_eq!(arena.cells_in(Burning), set(marked(".xxx. ..x..", 'x')));
    assert_eq!(arena.cells_in(Oily), set([at(4, 0), at(1, 1)]));
}

#[test]
fn fire_beside_oily_does_not_light_it() {
    let mut arena = Arena::armed("a.%e", leaving(Burning, 1));
    arena.aim(1, 0).unwrap();
    assert_eq!(arena.cells_in(Oily), set([at(2, 0)]));
}

#[test]
fn a_pit_is_not_walkable_but_can_be_left() {
    let mut arena = Arena::new(".aO.e");
    arena.lay(at(1, 0), Pit);
    assert_eq!(arena.reach(), set([at(0, 0), at(1, 0)]));
}

#[test]
fn flyers_ignore_cell_states() {
    let mut arena = Arena::with("a~*O^e", 1, |setup| {
        (setup.heroes[0].flies, setup.heroes[0].movement) = (true, 4);
    });
    let costs: Vec<_> =
        arena.state.battle.routes(arena.entity(0)).values().map(|it| it.cost).collect();
    assert_eq!(costs, [0, 1, 2, 3, 4]);
    arena.walk(4, 0).unwrap();
    arena.next_turn();
    assert_eq!(arena.entity(0).health, 10);
}
