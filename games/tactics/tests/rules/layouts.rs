//! Layouts: how they are checked, chosen and filled.

use instep_sim::{Game, Rng, Start};
use instep_tactics::*;

use crate::arena::*;

fn battle(setup: &Setup, encounter: usize, seed: u64) -> Battle {
    Battle::new(
        setup,
        &setup.run[encounter],
        &[0, 1, 2].map(|it| (Kind::Hero(it), u16::from(it) + 1)),
        &mut Rng::new(seed),
    )
}

/// Why the Courtyard is refused after `edit`.
fn refusal(edit: impl FnOnce(&mut Layout)) -> String {
    let mut setup = bundled();
    edit(&mut setup.layouts.pool[0]);
    let error = setup.check().unwrap_err();
    assert_eq!([error.file, error.place], ["tactics/layouts.json", "layout `Courtyard`"]);
    error.rule
}

/// Each layout, with a battle on it against ten enemies.
fn each_layout(check: impl Fn(&Setup, &Layout, Battle)) {
    let mut setup = bundled();
    setup.run[0].enemies = (0..10).map(|number| setup.enemies[number % 5].name.clone()).collect();
    for layout in bundled().layouts.all() {
        setup.layouts.pool = vec![layout.clone()];
        check(&setup, layout, battle(&setup, 0, 0));
    }
}

#[test]
fn the_grid_is_a_rectangle_of_the_layouts_width_and_height() {
    each_layout(|_, layout, battle| {
        let corner = at(i16::from(layout.width) - 1, i16::from(layout.height) - 1);
        assert_eq!((battle.bounds().min, battle.bounds().max), (at(0, 0), corner));
        assert!(battle.bounds().cells().all(|cell| battle.contains(cell)));
    });
}

#[test]
fn the_partys_slots_fill_the_player_spawns_in_order() {
    each_layout(|_, layout, battle| {
        let found = layout.player_spawns.iter().map(|&cell| battle.occupant(cell).unwrap().1.kind);
        assert!(found.eq([0, 1, 2].map(Kind::Hero)));
    });
}

#[test]
fn the_encounters_enemies_fill_the_enemy_spawns_in_order() {
    each_layout(|_, layout, battle| {
        let found = layout.enemy_spawns.iter().map(|&cell| battle.occupant(cell).unwrap().1.kind);
        assert!(found.eq((0..10).map(|number| Kind::Enemy(number % 5))));
    });
}

#[test]
fn the_number_of_enemies_is_the_encounters_and_at_most_10() {
    let mut setup = bundled();
    setup.run[0].enemies = vec!["Ram".into(); 2];
    assert_eq!(battle(&setup, 0, 0).team(Team::Enemies).count(), 2);
    setup.run[0].enemies = vec!["Ram".into(); 11];
    assert_eq!(setup.check().unwrap_err().rule, "there must be 1 to 10 enemies, not 11");
}

#[test]
fn cover_spawns_at_every_one_of_any_number_of_locations() {
    each_layout(|_, layout, battle| {
        let cover = battle.standing().filter(|(_, it)| it.kind == Kind::Cover);
        assert!(cover.map(|(_, it)| it.cell).eq(layout.cover_spawns.iter().copied()));
    });
    assert!(bundled().layouts.all().any(|layout| layout.cover_spawns.is_empty()));
}

#[test]
fn there_must_be_exactly_3_player_spawns() {
    let rule = "there must be exactly 3 player spawns";
    assert_eq!(refusal(|it| it.player_spawns.truncate(2)), format!("{rule}, not 2"));
    assert_eq!(refusal(|it| it.player_spawns.push(at(0, 8))), format!("{rule}, not 4"));
}

#[test]
fn there_must_be_exactly_10_enemy_spawns() {
    let rule = "there must be exactly 10 enemy spawns";
    assert_eq!(refusal(|it| it.enemy_spawns.truncate(9)), format!("{rule}, not 9"));
    assert_eq!(refusal(|it| it.enemy_spawns.push(at(0, 8))), format!("{rule}, not 11"));
}

#[test]
fn none_of_the_spawns_may_overlap() {
    assert_eq!(
        refusal(|it| it.cover_spawns[1] = it.player_spawns[0]),
        "cover spawn 2 at (4, 7) must not overlap player spawn 1"
    );
    assert_eq!(
        refusal(|it| it.enemy_spawns[9] = it.enemy_spawns[0]),
        "enemy spawn 10 at (4, 0) must not overlap enemy spawn 1"
    );
}

#[test]
fn all_spawns_must_lie_inside_the_grid() {
    for cell in [at(9, 0), at(0, 9), at(-1, 0)] {
        let rule = format!("player spawn 3 at {cell} must lie inside the 9 × 9 grid");
        assert_eq!(refusal(|it| it.player_spawns[2] = cell), rule);
    }
}

#[test]
fn the_choice_of_a_layout_is_seeded_and_uniform_over_the_pool() {
    let setup = bundled();
    let chosen =
        |seed| Tactics::start(&setup, &Start { seed, seats: 1 }).battle.layout(&setup).unwrap();
    let draws: Vec<_> = (0..7000).map(chosen).collect();
    assert!((0..100).map(chosen).eq(draws[..100].iter().copied()));
    for layout in &setup.layouts.pool {
        // Each of 7 is expected 1000 times, with a standard deviation of 29.
        assert!((880..1120).contains(&draws.iter().filter(|it| **it == layout).count()));
    }
}

#[test]
fn room_and_combat_type_are_no_factors_in_the_choice_of_a_layout() {
    let mut setup = bundled();
    setup.run[3].enemies = vec!["Ram".into()];
    for seed in 0..50 {
        let layouts = [0, 1, 2, 3].map(|encounter| battle(&setup, encounter, seed).layout(&setup));
        assert_eq!(layouts, [layouts[0]; 4]);
    }
}

#[test]
fn a_boss_may_define_a_layout_that_is_used_every_time() {
    let mut setup = bundled();
    setup.run[0].enemies.push("Furnace King".into());
    for (encounter, seed) in (0..50).flat_map(|seed| [(0, seed), (3, seed)]) {
        assert_eq!(battle(&setup, encounter, seed).layout(&setup).unwrap().name, "Furnace Hall");
    }
}
