//! Final Assault and Hidden Core.

use instep_defense::area::{Arena, Gate, tile};
use instep_defense::*;
use instep_sim::grid::Dir;
use instep_sim::{Game, Seat};
use serde_json::json;

use crate::support::*;

fn assault(lab: Lab, seats: u8, prepare: impl FnOnce(&mut Play)) -> Play {
    let mut play = lab.start(seats);
    prepare(&mut play);
    play.jump(14);
    play.fight();
    play
}

fn team(play: &Play) -> Team {
    play.state.team.unwrap()
}

/// A guard that strikes the huge boss for 100 in the first tick, and each second after.
fn striker() -> (Lab, impl Fn(&mut Play)) {
    let lab = Lab::new().with(|lab| lab.0.enemies[10].defence = 0);
    (lab, |play: &mut Play| {
        (0..play.state.players.len() as u8).for_each(|seat| play.put(seat, "Guard", tile(11, 8)));
    })
}

#[test]
fn the_right_player_is_mirrored_with_right_and_left_exchanged() {
    for (facing, mirrored) in [
        (Dir::Right, Dir::Left),
        (Dir::Left, Dir::Right),
        (Dir::Up, Dir::Up),
        (Dir::Down, Dir::Down),
    ] {
        let play = assault(Lab::new(), 2, |play| {
            for seat in 0..2 {
                play.put(seat, "Archer", tile(10, 4));
                play.player(seat).pieces[0].facing = facing;
            }
        });
        let stances: Vec<_> = play.field().fighters.iter().map(|it| (it.at, it.facing)).collect();
        assert_eq!(stances, [(tile(3, 4), facing), (tile(3, 16), mirrored)]);
    }
}

#[test]
fn survivors_pair_by_seat_and_an_odd_one_fights_alone_on_the_left_half() {
    let play = assault(Lab::new(), 4, |play| play.player(1).lp = 0);
    let fields: Vec<_> =
        play.state.fields.iter().map(|it| (it.arena, it.seat, it.partner)).collect();
    assert_eq!(fields, [(Arena::Boss, Seat(0), Some(Seat(2))), (Arena::SoloBoss, Seat(3), None)]);
}

#[test]
fn life_points_are_summed_and_all_fields_damage_one_pool_scaled_by_the_players() {
    let (lab, strikers) = striker();
    let health = lab.0.enemies[10].health;
    let mut play = assault(lab, 3, |play| {
        strikers(play);
        play.player(2).lp = 5;
    });
    assert_eq!(team(&play), Team { lp: 61, boss_pool: 3 * health });
    play.run(1);
    assert_eq!(team(&play).boss_pool, 3 * health - 300);
}

#[test]
fn the_boss_countdown_ends_at_tick_7200_and_the_battle_goes_on() {
    let mut play = assault(Lab::new(), 1, |_| {});
    assert_eq!(play.state.countdown(&play.setup), Some(120));
    assert_eq!(play.until(|play| play.state.countdown(&play.setup) == Some(0)), 7200);
    play.run(600);
    assert_eq!((play.state.phase, team(&play).lp), (Phase::Boss, 28));
}

#[test]
fn overtime_takes_its_first_point_at_tick_9060_then_one_every_60() {
    let mut play = assault(Lab::new(), 1, |_| {});
    assert_eq!(play.state.overtime_at(&play.setup), Some(9000));
    assert_eq!(play.until(|play| team(play).lp == 27), 9060);
    assert_eq!(play.until(|play| team(play).lp == 26), 60);
    assert_eq!(play.until_phase(Phase::Over(Outcome::Defeat)), 26 * 60);
}

#[test]
fn an_empty_pool_wins_even_in_the_tick_that_takes_the_last_life_point() {
    let (lab, strikers) = striker();
    let mut play = assault(lab, 1, strikers);
    (play.state.clock, play.state.team) = (9059, Some(Team { lp: 1, boss_pool: 100 }));
    play.run(1);
    assert_eq!((team(&play).lp, play.state.outcome()), (0, Some(Outcome::Victory)));
}

/// Final Assault is won with `lp` left.
fn won_with(lp: u16) -> Play {
    let (lab, strikers) = striker();
    let mut play = assault(lab, 1, strikers);
    play.state.team = Some(Team { lp, boss_pool: 1 });
    play.run(1);
    play
}

#[test]
fn hidden_core_opens_with_enough_life_points_and_losing_it_keeps_the_win() {
    let least = bundled().config().hidden_core_min_lp;
    assert_eq!(won_with(least - 1).state.outcome(), Some(Outcome::Victory));
    let mut play = won_with(least);
    play.until_phase(Phase::Prep);
    play.fight();
    assert_eq!(
        (play.setup.round(play.state.round).kind, team(&play).lp),
        (RoundKind::HiddenCore, least)
    );
    play.until_phase(Phase::Over(Outcome::HiddenCoreLost));
    assert!(Outcome::HiddenCoreLost.is_win());
}

#[test]
fn hidden_core_is_cleared_by_emptying_its_pool() {
    let mut play = won_with(99);
    play.put(0, "Guard", tile(9, 8));
    play.until_phase(Phase::Boss);
    play.state.team = Some(Team { lp: 99, boss_pool: 1 });
    play.until_phase(Phase::Over(Outcome::HiddenCoreCleared));
}

#[test]
fn a_walking_boss_that_leaks_costs_a_point_and_comes_again_at_the_other_player() {
    let lab = Lab::new().enemy("King", json!({"boss": true}));
    let mut play =
        assault(lab.with(|lab| lab.mode().final_assault.boss = "King".into()), 2, |_| {});
    assert_eq!(play.until(|play| team(play).lp == 55), 8 * 60);
    play.run(60);
    assert_eq!(play.position(0), tile(2, 11).center());
}

#[test]
fn the_escort_comes_again_and_again_at_each_player_and_each_leak_costs_a_point() {
    let lab = Lab::new().with(|lab| lab.mode().final_assault.escort = "Test".into());
    let mut play = assault(lab, 2, |_| {});
    assert_eq!(play.times(60, |cue| matches!(cue, Cue::Spawned(_))), [1, 1, 1, 31, 31]);
    assert_eq!([1, 2].map(|nth| play.position(nth)), [tile(2, 9).center(), tile(2, 11).center()]);
    // A pair comes every 30 ticks, and walks 8 tiles of 60 ticks: 25 pairs are through by 1,200.
    play.run(1200 - 60);
    assert_eq!(team(&play).lp, 56 - 2 * 25);
}

#[test]
fn a_lost_final_assault_is_named_in_the_outcome() {
    let mut play = assault(Lab::new(), 1, |_| {});
    play.until_phase(Phase::Over(Outcome::Defeat));
    assert_eq!(Defense::outcome(&play.setup, &play.state).unwrap(), "defeat in Final Assault");
}

#[test]
fn the_paths_of_the_right_half_mirror_those_of_the_left_on_every_stage() {
    let setup = bundled();
    for (stage, gate) in setup.stages().flat_map(|stage| Gate::ALL.map(|gate| (stage, gate))) {
        let path = |right| setup.ground(stage, Arena::Boss).path(RouteId::new(gate, right));
        let mirrored: Vec<_> = path(false).map(|cell| tile(cell.y, 20 - cell.x)).collect();
        assert_eq!(path(true).collect::<Vec<_>>(), mirrored, "{}", setup.stage(stage).name);
    }
}
