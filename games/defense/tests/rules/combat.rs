//! Blocking, targets, damage, skills and returns.

use instep_defense::area::tile;
use instep_defense::content::DamageKind::{Magic, Physical};
use instep_defense::*;
use instep_sim::grid::Dir;
use instep_sim::{Vec2, fx};
use serde_json::{Value, json};

use crate::support::*;

fn blockers(play: &Play) -> Vec<Option<u8>> {
    play.field().enemies.iter().map(|enemy| enemy.blocker).collect()
}

fn walkers(count: u8, every: f64) -> Value {
    json!([{"enemy": "Walker", "count": count, "every": every}])
}

fn is_cast(cue: Cue) -> bool {
    matches!(cue, Cue::Cast(_))
}

#[test]
fn an_enemy_is_blocked_once_its_squared_distance_is_under_a_half() {
    // After 77 ticks it is 43/60 from the guard, which squares to 0.514; after 78, 0.49.
    let mut play = Lab::new().battle(&[("Guard", 9, 8)]);
    assert_eq!(play.until(|play| blockers(play) == [Some(0)]), 78);
    let stopped = play.position(0);
    play.run(100);
    assert_eq!(play.position(0), stopped);
}

#[test]
fn a_unit_blocks_up_to_its_capacity() {
    let lab = Lab::new().unit("Wall", json!({"block": 3})).wave(walkers(5, 0.0));
    let mut play = lab.battle(&[("Guard", 9, 5), ("Wall", 9, 8)]);
    play.run(400);
    assert_eq!(blockers(&play), [Some(1), Some(1), Some(1), Some(0), None]);
}

#[test]
fn the_nearest_unit_with_capacity_blocks() {
    for (left, blocker) in [(fx!(3.65), 1), (fx!(3.45), 0)] {
        let mut play = Lab::new().battle(&[("Guard", 9, 5), ("Guard", 9, 6)]);
        play.run(1);
        play.enemy(0).left = left;
        play.run(1);
        assert_eq!(blockers(&play), [Some(blocker)]);
    }
}

#[test]
fn flyers_go_straight_and_cannot_be_blocked_or_hit_by_melee() {
    let lab = Lab::new().enemy("Walker", json!({"flying": true}));
    let mut play = lab.wave(json!([{"enemy": "Walker", "gate": "upper"}])).start(1);
    play.put(0, "Guard", tile(11, 7));
    play.jump(4);
    play.fight();
    // The line from the upper gate is the root of 73 long: 512.6 ticks.
    assert!(play.times(256, is_attack).is_empty());
    assert!(play.position(0).within(Vec2::new(fx!(6), fx!(10.5)), fx!(0.01)));
    assert_eq!(play.until_phase(Phase::Settlement), 513 - 256);

    let mut play = Lab::new().enemy("Walker", json!({"flying": true})).battle(&[("Archer", 9, 4)]);
    assert!(!play.times(256, is_attack).is_empty());
}

/// An archer in column 4 strikes once at enemies with these distances left. Returns their wounds.
fn one_shot(lefts: [instep_sim::Fx; 2]) -> Vec<u32> {
    let lab = Lab::new().enemy("Walker", json!({"moveSpeed": 0})).wave(walkers(2, 0.0));
    let mut play = lab
        .unit("Archer", json!({"position": "RANGED", "range": "around"}))
        .battle(&[("Archer", 9, 4)]);
    play.run(1);
    (play.enemy(0).left, play.enemy(1).left) = (lefts[0], lefts[1]);
    play.run(10);
    play.wounds()
}

#[test]
fn a_unit_takes_the_enemy_it_blocks_then_the_least_path_left_then_the_earliest() {
    assert_eq!(one_shot([fx!(1), fx!(2.5)]), [0, 100]);
    assert_eq!(one_shot([fx!(3), fx!(1)]), [0, 100]);
    assert_eq!(one_shot([fx!(3), fx!(3)]), [100, 0]);
}

#[test]
fn a_unit_attacks_what_it_blocks_even_outside_its_range() {
    let mut play = Lab::new().battle(&[("Guard", 9, 8)]);
    play.fighter(0).facing = Dir::Left;
    assert_eq!(play.times(80, is_attack), [78]);
}

#[test]
fn a_unit_with_several_targets_strikes_each_once() {
    let lab = Lab::new().unit("Twin", json!({"targets": 2})).wave(walkers(3, 0.0));
    let mut play = lab.battle(&[("Twin", 9, 8)]);
    play.run(31);
    assert_eq!(play.wounds(), [100, 100, 0]);
}

#[test]
fn a_healer_takes_the_lowest_share_of_health() {
    let lab = Lab::new().unit("Small", json!({"health": 1000}));
    let lab = lab.unit("Medic", json!({"position": "RANGED", "range": "bow", "damage": "healing"}));
    let mut play =
        lab.battle(&[("Medic", 11, 2), ("Small", 11, 3), ("Guard", 11, 4), ("Guard", 11, 8)]);
    (play.fighter(1).health, play.fighter(2).health, play.fighter(3).health) = (950, 9450, 1);
    play.run(1);
    assert_eq!(play.healths(), [10_000, 950, 9550, 1]);
    play.run(30);
    assert_eq!(play.healths(), [10_000, 1000, 9550, 1]);
}

#[test]
fn an_enemy_takes_its_blocker_and_a_ranged_one_otherwise_the_unit_deployed_last() {
    let lab = Lab::new().enemy("Walker", json!({"attack": 10, "rangeRadius": 9}));
    let mut play = lab.start(1);
    [(9, 8), (11, 7), (11, 8)]
        .into_iter()
        .for_each(|(row, column)| play.put(0, "Guard", tile(row, column)));
    play.shift(tile(11, 7), tile(11, 6)).unwrap();
    play.fight();
    play.run(80);
    assert_eq!(play.healths(), [10_000, 10_000, 9970]);
    play.run(30);
    assert_eq!(play.healths(), [9990, 10_000, 9970]);
}

#[test]
fn physical_damage_is_attack_less_defence_magic_is_cut_in_percent_and_both_keep_5_percent() {
    assert_eq!(mitigated(500, Physical, 120, 50), 380);
    assert_eq!(mitigated(500, Magic, 120, 30), 350);
    assert_eq!([mitigated(500, Physical, 490, 0), mitigated(500, Magic, 0, 100)], [25, 25]);
    assert_eq!(mitigated(10, Physical, 490, 0), 1);

    let lab = Lab::new().enemy("Walker", json!({"defence": 30, "attack": 200, "damage": "magic"}));
    let mut play =
        lab.unit("Guard", json!({"resistance": 25, "defence": 999})).battle(&[("Guard", 9, 8)]);
    play.run(79);
    assert_eq!((play.wounds(), play.healths()), (vec![2 * 70], vec![10_000 - 150]));
}

#[test]
fn the_attack_interval_is_base_times_100_over_attack_speed_rounded_up_to_ticks() {
    let cases = [(fx!(1), 100), (fx!(1.2), 100), (fx!(1.05), 100), (fx!(1), 170), (fx!(1), 40)];
    assert_eq!(cases.map(|(base, speed)| attack_interval(base, speed)), [30, 36, 32, 18, 75]);
    assert_eq!(Lab::new().battle(&[("Guard", 9, 8)]).times(100, is_attack), [31, 61, 91]);
}

#[test]
fn projectiles_fly_12_tiles_a_game_second() {
    let lab = Lab::new().enemy("Walker", json!({"moveSpeed": 0}));
    let lab = lab.unit("Archer", json!({"position": "RANGED", "rangeExtend": 5}));
    let mut play = lab.battle(&[("Archer", 9, 4)]);
    assert_eq!(play.times(20, |cue| matches!(cue, Cue::EnemyHit { .. })), [15]);
}

#[test]
fn in_a_tick_enemies_act_before_units_and_projectiles_move_after_both() {
    // Each would kill the other with one blow.
    let lab = Lab::new().enemy("Walker", json!({"attack": 10_000, "health": 100}));
    let mut play = lab.battle(&[("Guard", 9, 8)]);
    play.fighter(0).wait = 79;
    play.run(79);
    assert_eq!((play.healths(), play.wounds()), (vec![0], vec![0]));

    let mut play = Lab::new().battle(&[("Archer", 9, 8)]);
    play.run(1);
    assert!(play.field().shots[0].at.x > fx!(8.39));
}

fn skilled(mut skill: Value) -> Play {
    skill["name"] = json!("Test");
    let lab = Lab::new().enemy("Walker", json!({"attack": 1000}));
    lab.unit("Guard", json!({"skill": skill, "defence": 100})).battle(&[("Guard", 9, 8)])
}

#[test]
fn skills_charge_by_time_by_attack_or_by_being_hit_and_cast_themselves() {
    let casts = |charge, cost| skilled(json!({"charge": charge, "cost": cost})).times(200, is_cast);
    assert_eq!(casts("time", 3), [90, 180]);
    // It attacks in ticks 31, 61, ... and is hit in ticks 79, 109, ...
    assert_eq!(casts("attack", 3), [92, 182]);
    assert_eq!(casts("hit", 2), [109, 169]);
    // Charged in tick 30, it waits for a target.
    assert_eq!(casts("time", 1)[0], 31);
}

#[test]
fn a_skill_raises_attack_speed_and_defence_while_it_runs_and_does_not_charge_meanwhile() {
    let mut play = skilled(json!({"charge": "time", "cost": 2, "duration": 1, "attack": 50,
        "attackSpeed": 100, "defence": 200}));
    assert_eq!(play.times(125, is_attack), [31, 61, 76, 91, 121]);
    assert_eq!(
        (play.wounds(), play.healths()),
        (vec![3 * 100 + 2 * 150], vec![10_000 - 700 - 900])
    );
    assert_eq!(play.times(50, is_cast), [150]);
}

#[test]
fn a_skill_can_heal_its_caster_and_stun_the_enemies_around() {
    let burst = json!({"radius": 1, "power": 300, "stun": 2});
    let mut play = skilled(json!({"charge": "time", "cost": 3, "heal": 5, "burst": burst}));
    play.run(90);
    assert_eq!((play.wounds(), play.healths()), (vec![2 * 100 + 300], vec![10_000 - 900 + 500]));
    assert_eq!(play.times(80, |cue| matches!(cue, Cue::UnitHit(_))), [90 + 60 + 1]);
}

#[test]
fn a_fallen_unit_lets_go_returns_after_a_timer_and_is_whole_next_round() {
    let lab = Lab::new().enemy("Walker", json!({"attack": 10_000, "moveSpeed": 0.25}));
    let mut play = lab.battle(&[("Guard", 9, 8), ("Guard", 11, 2)]);
    play.until(|play| play.healths()[0] == 0);
    assert_eq!(blockers(&play), [None]);
    assert_eq!(play.until(|play| play.healths()[0] == 10_000), 30 * 30);
    assert_eq!([play.fighter(0).rank, play.fighter(1).rank], [1, 0]);
    play.fighter(0).health = 1;
    play.until_phase(Phase::Prep);
    play.fight();
    assert_eq!(play.healths(), [10_000, 10_000]);
}
