//! The four special terrains.

use instep_defense::*;
use instep_sim::{Fx, fx};
use serde_json::json;

use crate::support::*;

/// Columns 4 to 9 of row 9 are `glyph`. A walker steps onto them in tick 31.
fn paved(glyph: char) -> Lab {
    (4..=9).fold(Lab::new(), |lab, column| lab.tile(9, column, glyph))
}

/// How far the first enemy goes in the next game second.
fn pace(play: &mut Play) -> Fx {
    let before = play.enemy(0).left;
    play.run(30);
    before - play.enemy(0).left
}

fn is_close(a: Fx, b: Fx) -> bool {
    (a - b).abs() <= Fx::EPSILON
}

fn is_enemy_attack(cue: Cue) -> bool {
    matches!(cue, Cue::UnitHit(_))
}

#[test]
fn mire_gives_a_stack_on_entry_and_each_second_up_to_10_each_costing_5_percent_of_movement() {
    let mut play = paved('m').battle(&[]);
    play.run(31);
    assert_eq!(play.enemy(0).exposure.mire_stacks(), 0);
    for stacks in (1..=10).chain([10, 10]) {
        assert!(is_close(pace(&mut play), Fx::ratio(100 - 5 * stacks, 200)), "{stacks}");
    }
}

#[test]
fn mire_is_cleared_on_leaving() {
    let mut play = Lab::new().tile(9, 9, 'm').battle(&[]);
    play.until(|play| !play.field().enemies.is_empty() && play.position(0).x < fx!(8.5));
    assert_eq!(play.enemy(0).exposure.mire_stacks(), 3);
    assert_eq!(pace(&mut play), fx!(0.5));
}

#[test]
fn each_stack_of_mire_costs_units_and_enemies_5_attack_speed() {
    let mut play = paved('m').enemy("Walker", json!({"attack": 1})).battle(&[("Guard", 9, 8)]);
    // Two stacks in tick 31 make an attack speed of 90.
    assert_eq!(play.times(70, is_attack), [31, 31 + 34]);
    play.run(400);
    for wanted in [is_attack, is_enemy_attack] {
        let times = play.times(120, wanted);
        assert_eq!(times[1] - times[0], 60);
    }
}

#[test]
fn a_unit_in_smog_is_targeted_only_by_an_enemy_that_it_blocks() {
    let lab = paved('g').enemy("Walker", json!({"attack": 10, "rangeRadius": 9}));
    let mut play = lab.battle(&[("Guard", 9, 8)]);
    assert_eq!(play.times(100, is_enemy_attack), [80]);
}

#[test]
fn deep_sea_deals_40_true_damage_a_second_and_slows_to_0_6() {
    let armoured = json!({"defence": 9999, "resistance": 100});
    let mut play = paved('~').enemy("Walker", armoured).battle(&[]);
    play.run(31);
    assert!(is_close(pace(&mut play), fx!(0.3)));
    assert_eq!(play.wounds(), [40]);
}

#[test]
fn deep_sea_costs_an_enemy_60_attack_speed() {
    let lab = Lab::new().tile(9, 9, '~').enemy("Walker", json!({"attack": 1}));
    let times = lab.battle(&[("Guard", 9, 8)]).times(300, is_enemy_attack);
    assert_eq!(times[1] - times[0], 75);
}

#[test]
fn infection_deals_70_true_damage_a_second_and_gives_20_percent_attack_and_20_attack_speed() {
    let mut play = paved('x').enemy("Walker", json!({"attack": 50})).battle(&[("Guard", 9, 8)]);
    play.run(30);
    assert_eq!(play.healths(), [10_000 - 70]);
    assert_eq!(
        play.times(30, |cue| matches!(cue, Cue::EnemyHit { damage: 120, .. })),
        [31, 31 + 25]
    );
    assert_eq!(play.times(50, |cue| cue == Cue::UnitHit(60)), [79, 79 + 25]);
}

#[test]
fn infection_lasts_300_seconds_from_the_last_contact() {
    let lab = Lab::new().tile(9, 9, 'x').unit("Guard", json!({"attack": 0}));
    let mut play = lab
        .with(|lab| lab.mode().rounds[0].combat_time_limit = Some(200))
        .battle(&[("Guard", 9, 4)]);
    // It is on the tile for 60 ticks, of which the last begins the 9,000.
    play.run(11_000);
    assert_eq!(play.wounds(), [(59 + 9000) * 70 / 30 + 1]);
    assert_eq!(play.enemy(0).exposure, Exposure::default());
}

#[test]
fn flyers_ignore_terrain() {
    for glyph in "m~x".chars() {
        let mut play = paved(glyph).enemy("Walker", json!({"flying": true})).battle(&[]);
        play.run(100);
        assert_eq!((pace(&mut play), play.wounds()), (fx!(0.5), vec![0]));
    }
}
