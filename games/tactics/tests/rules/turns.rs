//! Turns, seats, and how battles end.

use instep_sim::{Game, Seat, Seats};
use instep_tactics::*;

use crate::arena::*;

const PARTY: &str = "a.b.c ..... ....e";
const PLAYERS: Phase = Phase::Turn(Team::Players);
const ENEMIES: Phase = Phase::Turn(Team::Enemies);

fn party(seats: u8) -> Arena {
    Arena::with(PARTY, seats, |setup| arm(setup, Ability { damage: 10, ..ranged() }))
}

fn commanders(arena: &Arena) -> [Option<u8>; 3] {
    [0, 1, 2].map(|hero| arena.state.commander(hero).map(|seat| seat.0))
}

/// Enemies that move 2 and deal 5 to a cardinal cell.
fn hostile(map: &str) -> Arena {
    Arena::with(map, 1, |setup| {
        setup.enemies[0].movement = 2;
        setup.enemies[0].abilities[0] = Ability { range: 1, damage: 5, ..Ability::default() };
    })
}

#[test]
fn one_to_three_players_share_three_heroes() {
    assert_eq!(Tactics::max_players(&bundled()), 3);
    let expected = [[0, 0, 0], [0, 1, 0], [0, 1, 2]].map(|seats| seats.map(Some));
    assert_eq!([1, 2, 3].map(|seats| commanders(&party(seats))), expected);
    assert_eq!(party(3).send(0, walk(1, 2, 1)), Err(Refusal::NotYourHero));
    assert_eq!(party(3).send(0, walk(3, 3, 2)), Err(Refusal::NotYourHero));
}

#[test]
fn the_teams_alternate_players_first() {
    let mut arena = party(1);
    for turn in 1..4 {
        assert_eq!((arena.state.phase, arena.state.turn), (PLAYERS, turn));
        arena.send(0, Command::EndTurn).unwrap();
        assert_eq!(arena.state.phase, ENEMIES);
        assert_eq!(arena.walk(0, 1), Err(Refusal::NotYourTurn));
        arena.until(PLAYERS);
    }
}

#[test]
fn an_entity_may_move_up_to_its_allowance_and_use_one_ability() {
    let mut arena = party(1);
    arena.walk(0, 2).unwrap();
    arena.aim(1, 1).unwrap();
    assert_eq!(arena.aim(1, 1), Err(Refusal::AlreadyActed));
    assert_eq!(arena.walk(2, 2), Err(Refusal::Unreachable));
    arena.walk(1, 2).unwrap();
    assert_eq!(arena.walk(2, 2), Err(Refusal::Unreachable));
    arena.next_turn();
    assert_eq!([arena.walk(3, 1), arena.aim(1, 1)], [Ok(()); 2]);
}

#[test]
fn players_act_at_the_same_time_and_commands_of_one_tick_apply_in_seat_order() {
    let mut arena = party(3);
    let commands = [walk(0, 0, 1), walk(1, 3, 0), walk(2, 3, 0)];
    let events = arena.tick(|frame| frame.inputs = commands.map(Some).into());
    assert_eq!([0, 1, 2].map(|id| arena.entity(id).cell), [at(0, 1), at(3, 0), at(4, 0)]);
    let refusal = Event::Refused { seat: Seat(2), command: commands[2], reason: Refusal::Occupied };
    assert_eq!(events.last(), Some(&refusal));
}

#[test]
fn a_turn_ends_when_all_have_ended_it() {
    let mut arena = party(3);
    for (seat, phase) in [(2, PLAYERS), (0, PLAYERS), (1, ENEMIES)] {
        arena.send(seat, Command::EndTurn).unwrap();
        assert_eq!(arena.state.phase, phase);
    }
}

#[test]
fn a_player_who_has_ended_the_turn_does_nothing_more() {
    let mut arena = party(2);
    arena.send(0, Command::EndTurn).unwrap();
    assert_eq!([arena.walk(0, 1), arena.send(0, Command::EndTurn)], [Err(Refusal::TurnEnded); 2]);
}

#[test]
fn a_turn_does_not_wait_for_a_player_whose_hero_has_fallen() {
    let mut arena = Arena::with("a.e", 3, |_| {});
    assert_eq!(arena.send(1, walk(1, 1, 0)), Err(Refusal::Fallen));
    arena.send(0, Command::EndTurn).unwrap();
    assert_eq!(arena.state.phase, ENEMIES);
}

#[test]
fn a_turn_ends_at_a_timer() {
    let mut arena = party(3);
    (0..99).for_each(|_| drop(arena.tick(|_| {})));
    assert_eq!(arena.state.ticks_left(&arena.setup), Some(1));
    arena.tick(|_| {});
    assert_eq!(arena.state.phase, ENEMIES);
}

#[test]
fn the_heroes_of_a_player_who_has_left_pass_to_the_others_until_that_player_returns() {
    let mut arena = party(3);
    arena.tick(|frame| frame.left = Seat(0).into());
    assert_eq!(commanders(&arena), [1, 1, 2].map(Some));
    assert_eq!(arena.send(1, walk(0, 0, 1)), Ok(()));
    arena.tick(|frame| frame.left = Seats::first(3));
    assert_eq!(commanders(&arena), [None; 3]);
    arena.tick(|frame| frame.joined = Seats::first(3));
    assert_eq!(commanders(&arena), [0, 1, 2].map(Some));
}

#[test]
fn a_hero_that_passes_to_a_player_who_has_ended_the_turn_can_still_act() {
    let mut arena = party(2);
    arena.send(0, Command::EndTurn).unwrap();
    arena.tick(|frame| frame.left = Seat(1).into());
    assert_eq!(arena.send(0, walk(1, 2, 1)), Ok(()));
}

#[test]
fn wiping_out_the_enemies_wins_the_battle_and_the_last_battle_wins_the_run() {
    let mut arena = party(1);
    arena.aim(4, 2).unwrap();
    assert_eq!(Tactics::outcome(&arena.setup, &arena.state), None);
    assert!(arena.until(PLAYERS).contains(&Event::BattleStarted(1)));
    arena.aim(4, 2).unwrap();
    assert_eq!(Tactics::outcome(&arena.setup, &arena.state).unwrap(), "victory on turn 2");
}

#[test]
fn wiping_out_the_heroes_loses_the_run() {
    let mut arena = hostile("ae");
    arena.until(Phase::Over(Team::Enemies));
    let outcome = Tactics::outcome(&arena.setup, &arena.state).unwrap();
    assert_eq!(outcome, "defeat in battle 1 of 2, on turn 2");
}

/// The party's health as the second battle starts, when two heroes burned in the first.
fn health_after_a_battle(revive_health: u16) -> [u16; 3] {
    let mut arena = Arena::with(PARTY, 1, |setup| {
        arm(setup, Ability { damage: 10, ..ranged() });
        (setup.heroes[2].health, setup.rules.revive_health) = (2, revive_health);
    });
    arena.lay(at(2, 0), CellState::Burning);
    arena.lay(at(4, 0), CellState::Burning);
    arena.next_turn();
    arena.aim(4, 2).unwrap();
    arena.until(PLAYERS);
    [0, 1, 2].map(|id| arena.entity(id).health)
}

#[test]
fn heroes_keep_their_health_between_battles() {
    assert_eq!(health_after_a_battle(0), [10, 8, 0]);
}

#[test]
fn a_fallen_hero_gets_up_for_the_next_battle_if_the_rules_say_so() {
    assert_eq!(health_after_a_battle(1), [10, 8, 1]);
}

#[test]
fn an_enemy_closes_in_and_attacks_once_it_can() {
    let mut arena = hostile("a....e");
    arena.next_turn();
    assert_eq!((arena.entity(ENEMY).cell, arena.entity(0).health), (at(3, 0), 10));
    arena.next_turn();
    assert_eq!((arena.entity(ENEMY).cell, arena.entity(0).health), (at(1, 0), 5));
}

#[test]
fn an_enemy_breaks_cover_that_walls_it_off() {
    let mut arena = hostile("a.#.e");
    (0..3).for_each(|_| drop(arena.next_turn()));
    assert_eq!([0, 4].map(|id| arena.entity(id).health), [5, 0]);
}
