//! The players' choice of heroes.

use instep_sim::{Encoded, Seat, Seats};
use instep_tactics::*;

use crate::arena::*;

const WARDEN: u8 = 0;
const RANGER: u8 = 1;
const KINDLER: u8 = 2;

/// The bundled heroes, of 24, 16 and 16 health, beside an enemy of 1 health that does nothing.
fn arena(seats: u8) -> Arena {
    Arena::with("a.e b.. c..", seats, |setup| {
        setup.heroes = bundled().heroes;
        setup.enemies[0].health = 1;
    })
}

fn choose(arena: &mut Arena, choices: &[(u8, u8)]) -> Vec<Event> {
    arena.tick(|frame| frame.chosen = choices.iter().map(|it| choice(it.0, it.1)).collect())
}

fn assert_party(arena: &Arena, party: [u8; 3]) {
    assert_eq!([0, 1, 2].map(|id| arena.entity(id).kind), party.map(Kind::Hero));
}

/// Has fire take `damage` from the hero in `slot`, and plays on to the players' next turn.
fn scorch(arena: &mut Arena, slot: u16, damage: u16) {
    let cell = arena.entity(slot).cell;
    arena.setup.rules.burn_damage = damage;
    arena.lay(cell, CellState::Burning);
    arena.until(Phase::Turn(Team::Enemies));
    arena.state.battle.set_ground(cell, None);
    arena.until(Phase::Turn(Team::Players));
}

#[test]
fn a_chosen_hero_starts_whole_and_a_seat_without_a_choice_keeps_its_own() {
    let mut arena = arena(3);
    assert_eq!(choose(&mut arena, &[(2, WARDEN)]), [Event::Replaced(EntityId(2))]);
    assert_party(&arena, [WARDEN, RANGER, WARDEN]);
    assert_eq!(arena.entity(2), &Entity { cell: at(0, 2), ..arena.entity(0).clone() });
    assert_eq!((arena.entity(2).health, arena.entity(2).movement), (24, 4));
}

#[test]
fn every_player_may_choose_the_same_hero() {
    let mut arena = arena(3);
    choose(&mut arena, &[(0, KINDLER), (1, KINDLER), (2, KINDLER)]);
    assert_party(&arena, [KINDLER; 3]);
}

#[test]
fn a_slot_without_a_player_gives_up_a_chosen_hero_for_a_missing_one() {
    for (seats, choices, party) in [
        (1, &[(0, KINDLER)][..], [KINDLER, RANGER, WARDEN]),
        (1, &[(0, RANGER)], [RANGER, WARDEN, KINDLER]),
        (2, &[(1, KINDLER)], [WARDEN, KINDLER, RANGER]),
        (2, &[(0, RANGER), (1, RANGER)], [RANGER, RANGER, KINDLER]),
        (2, &[(0, KINDLER), (1, KINDLER)], [KINDLER, KINDLER, WARDEN]),
    ] {
        let mut arena = arena(seats);
        choose(&mut arena, choices);
        assert_party(&arena, party);
    }
    let mut arena = arena(3);
    arena.tick(|frame| (frame.left, frame.chosen) = (Seats(0b100), vec![choice(0, KINDLER)]));
    assert_party(&arena, [KINDLER, RANGER, WARDEN]);
}

#[test]
fn a_player_who_returns_with_the_hero_it_has_changes_nothing() {
    let [mut returning, mut staying] = [(); 2].map(|()| {
        let mut arena = arena(2);
        choose(&mut arena, &[(0, KINDLER), (1, WARDEN)]);
        scorch(&mut arena, 0, 5);
        arena.walk(1, 0).unwrap();
        arena
    });
    assert_eq!(choose(&mut returning, &[(0, KINDLER), (1, WARDEN)]), []);
    staying.tick(|_| {});
    assert_eq!(returning.state, staying.state);
}

#[test]
fn a_late_choice_gains_neither_points_nor_a_share_of_health() {
    // 12 of 24 is 8 of 16; 23 of 24 is 15.3 of 16; 1 of 24 still stands; 0 stays down.
    for (slot, damage, hero, health) in [
        (0, 12, RANGER, 8),
        (0, 1, RANGER, 15),
        (0, 23, RANGER, 1),
        (0, 24, RANGER, 0),
        (1, 4, WARDEN, 12),
        (1, 0, WARDEN, 16),
    ] {
        let mut arena = arena(3);
        scorch(&mut arena, slot.into(), damage);
        choose(&mut arena, &[(slot, hero)]);
        let entity = arena.entity(slot.into());
        assert_eq!((entity.kind, entity.health), (Kind::Hero(hero), health));
    }
}

#[test]
fn a_late_choice_costs_the_turn_and_starts_every_cooldown() {
    let mut arena = arena(1);
    arena.walk(1, 0).unwrap();
    choose(&mut arena, &[(0, KINDLER)]);
    assert_party(&arena, [KINDLER, RANGER, KINDLER]);
    assert_eq!(arena.walk(0, 0), Err(Refusal::Unreachable));
    assert_eq!(arena.aim(1, 1), Err(Refusal::AlreadyActed));
    // Ember has no cooldown, Cold Snap one of 1 and Mend one of 2.
    for ready in [[true, false, false], [true, true, false], [true; 3]] {
        arena.next_turn();
        assert_eq!([0, 1, 2].map(|it| arena.entity(0).ready(&arena.setup, it).is_ok()), ready);
    }
}

#[test]
fn a_hero_that_has_done_nothing_in_the_first_turn_is_replaced_for_free() {
    let mut arena = arena(3);
    arena.walk(1, 0).unwrap();
    choose(&mut arena, &[(1, WARDEN)]);
    let hero = arena.entity(1);
    assert_eq!((hero.health, hero.movement, hero.may_act), (24, 4, true));
}

#[test]
fn the_chosen_heroes_go_on_to_the_next_battle() {
    let mut arena = arena(3);
    choose(&mut arena, &[(0, RANGER), (1, WARDEN)]);
    arena.aim(2, 0).unwrap();
    arena.until(Phase::Turn(Team::Players));
    assert_eq!(arena.state.encounter, 1);
    assert_party(&arena, [RANGER, WARDEN, KINDLER]);
    assert_eq!([0, 1, 2].map(|id| arena.entity(id).health), [16, 24, 16]);
}

#[test]
fn a_choice_of_no_hero_or_from_no_player_is_ignored() {
    let (mut given, mut plain) = (arena(2), arena(2));
    let junk = [Encoded::of(&()), Encoded::of(&"Ranger")].map(|it| (Seat(0), it.unwrap()));
    let wrong = [choice(0, 3), choice(1, 255), choice(2, WARDEN), choice(255, WARDEN)];
    given.tick(|frame| frame.chosen = junk.into_iter().chain(wrong).collect());
    plain.tick(|_| {});
    assert_eq!(given.state, plain.state);
}
