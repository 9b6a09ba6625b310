//! Range grids, and the tests of what is in range.

use instep_defense::area::tile;
use instep_defense::content::EnemyDef;
use instep_defense::*;
use instep_sim::grid::{Cell, Dir};
use instep_sim::{Fx, Vec2, fx};
use serde_json::{Value, json};

use crate::support::*;

fn with_grid(grid: &[(i8, i8)], mut unit: Value) -> Lab {
    unit["range"] = json!("test");
    Lab::new()
        .with(|lab| drop(lab.0.roster.ranges.insert("test".into(), grid.into())))
        .unit("Test", unit)
}

fn huge() -> EnemyDef {
    Content::read(FILES).unwrap().enemies.into_iter().find(|it| it.hit_area.is_some()).unwrap()
}

#[test]
fn range_offsets_rotate_with_the_facing() {
    let play = with_grid(&[(1, 2)], json!({})).start(1);
    let offsets = [Dir::Right, Dir::Up, Dir::Left, Dir::Down]
        .map(|facing| places(play.setup.range(play.id("Test"), Cell::ZERO, facing))[0]);
    assert_eq!(offsets, [(1, 2), (2, -1), (-1, -2), (-2, 1)]);
}

#[test]
fn range_extend_lengthens_each_row_before_rotating() {
    let play = with_grid(&[(0, 0), (0, 1), (1, 0)], json!({"rangeExtend": 2})).start(1);
    let range = |facing| places(play.setup.range(play.id("Test"), Cell::ZERO, facing));
    assert_eq!(range(Dir::Right), [(0, 0), (0, 1), (0, 2), (0, 3), (1, 0), (1, 1), (1, 2)]);
    assert_eq!(range(Dir::Up), [(0, -1), (0, 0), (1, -1), (1, 0), (2, -1), (2, 0), (3, 0)]);
}

/// The tick in which a unit in column 3 first attacks, with a skill that is always ready.
fn first_attack_with(targeting: Value) -> u32 {
    let skill = json!({"name": "Test", "charge": "time", "cost": 1, "duration": 99, "targeting": targeting});
    let lab = with_grid(&[(0, 0)], json!({"rangeExtend": 2, "skill": skill}));
    lab.battle(&[("Test", 9, 3)]).times(470, is_attack)[0]
}

#[test]
fn range_extend_applies_to_a_running_skills_range() {
    // Two tiles and two more reach column 7, which the enemy enters after 2.5 tiles.
    assert_eq!(first_attack_with(json!({"range": "reach"})), 151);
}

#[test]
fn no_range_extend_keeps_a_skills_range_as_it_is() {
    assert_eq!(first_attack_with(json!({"range": "reach", "noRangeExtend": true})), 271);
}

#[test]
fn an_enemy_is_in_range_by_the_tile_that_contains_it() {
    // At 5.5 it is still in column 6, for a half rounds up.
    let mut play = Lab::new().unit("Spear", json!({"range": "reach"})).battle(&[("Spear", 9, 3)]);
    assert!(play.times(270, is_attack).is_empty());
    assert_eq!(play.position(0).x, fx!(5.5));
    assert_eq!(play.times(1, is_attack), [271]);
}

#[test]
fn a_huge_enemy_is_in_range_by_every_tile_that_its_rectangle_overlaps() {
    let covered = huge().tiles(tile(3, 10).center());
    assert_eq!((covered.min, covered.max), (tile(3, 8), tile(5, 12)));
    for (row, column, hits) in [(12, 7, true), (10, 7, true), (12, 6, false), (9, 7, false)] {
        let lab = Lab::new().tile(3, 7, 'a').unit("Hook", json!({"highGround": true}));
        let mut play = lab.start(1);
        play.put(0, "Hook", tile(row, column));
        play.jump(14);
        play.fight();
        assert_eq!(play.times(1, is_attack).len(), usize::from(hits), "{row}, {column}");
    }
}

#[test]
fn a_rectangle_that_touches_a_tiles_edge_does_not_overlap_it() {
    let mut enemy = huge();
    let area = enemy.hit_area.as_mut().unwrap();
    (area.columns, area.rows) = (fx!(5), fx!(3));
    let covered = enemy.tiles(tile(3, 10).center());
    assert_eq!((covered.min, covered.max), (tile(3, 8), tile(5, 12)));
}

#[test]
fn a_radius_is_euclidean_and_includes_its_boundary() {
    let enemy = EnemyDef { hit_area: None, ..huge() };
    let at = Vec2::new(fx!(3), fx!(4));
    assert!(enemy.is_within(at, Vec2::ZERO, fx!(5)));
    assert!(!enemy.is_within(at, Vec2::ZERO, fx!(5) - Fx::EPSILON));
}

#[test]
fn auras_and_bursts_measure_to_a_huge_enemys_rectangle() {
    // The rectangle begins at 10 - 4.95 / 2 = 7.525, which is 1.525 from column 6.
    for (radius, damage) in [(1.53, 50), (1.52, 0)] {
        let aura = json!({"aura": {"radius": radius, "power": 50}});
        let mut play =
            Lab::new().with(|lab| lab.0.enemies[10].resistance = 0).unit("Aura", aura).start(1);
        play.put(0, "Aura", tile(11, 6));
        play.jump(14);
        play.fight();
        play.run(30);
        assert_eq!(play.wounds(), [damage]);
    }
}

#[test]
fn splash_is_tested_against_positions_even_of_a_huge_enemy() {
    // The target stands in the gate, 1 from the huge enemy's position and 0.525 from its rectangle.
    for (splash, hit) in [(1.0, true), (0.99, false)] {
        let gun = json!({"position": "RANGED", "range": "reach", "splash": splash});
        let lab = Lab::new().unit("Gun", gun).enemy("Walker", json!({"moveSpeed": 0}));
        let mut play = lab.with(|lab| lab.mode().final_assault.escort = "Test".into()).start(1);
        play.put(0, "Gun", tile(9, 8));
        play.jump(14);
        play.fight();
        play.run(10);
        assert_eq!((play.wounds()[0] > 0, play.wounds()[1]), (hit, 100));
    }
}

#[test]
fn a_ranged_enemy_reaches_a_collider_of_a_quarter_tile() {
    let enemy = EnemyDef { range_radius: fx!(2), ..huge() };
    assert!(enemy.reaches(Vec2::ZERO, Vec2::new(fx!(2.25), Fx::ZERO)));
    assert!(!enemy.reaches(Vec2::ZERO, Vec2::new(fx!(2.26), Fx::ZERO)));

    let lab = Lab::new().enemy("Walker", json!({"attack": 10, "rangeRadius": 2}));
    let mut play = lab.battle(&[("Guard", 9, 4)]);
    play.until(|play| {
        play.field().enemies.first().is_some_and(|_| play.position(0).x == fx!(6.25))
    });
    assert_eq!(play.field().shots, []);
    play.run(1);
    assert_eq!(play.field().shots.len(), 1);
}
