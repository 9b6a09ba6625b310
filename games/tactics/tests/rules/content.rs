//! The data files: what the bundled ones hold, and how mistakes in them are reported.

use std::collections::BTreeSet;

use instep_sim::encoding;
use instep_tactics::*;

use crate::arena::*;

#[test]
fn there_are_6_layouts_of_different_sizes_not_all_square_and_a_boss_layout() {
    let Layouts { pool, bosses } = bundled().layouts;
    let sizes: BTreeSet<_> = pool.iter().map(|it| (it.width, it.height)).collect();
    assert!(sizes.len() >= 6 && sizes.iter().any(|(width, height)| width != height));
    assert!(!bosses.is_empty());
}

#[test]
fn there_are_3_heroes_with_3_abilities_each() {
    assert_eq!(bundled().heroes.iter().map(|it| it.abilities.len()).collect::<Vec<_>>(), [3; 3]);
}

#[test]
fn there_are_5_enemies_and_a_boss_with_a_flyer_among_them() {
    let (bosses, others): (Vec<_>, Vec<_>) =
        bundled().enemies.into_iter().partition(|it| it.layout.is_some());
    assert_eq!([others.len(), bosses.len()], [5, 1]);
    assert!(others.iter().any(|it| it.flies));
}

#[test]
fn a_run_has_normal_elite_and_boss_battles() {
    let combats: Vec<_> = bundled().run.iter().map(|it| it.combat).collect();
    assert_eq!(combats, [Combat::Normal, Combat::Normal, Combat::Elite, Combat::Boss]);
}

#[test]
fn the_abilities_use_every_shape_line_of_sight_a_push_and_each_cell_state() {
    use CellState::*;
    let setup = bundled();
    let all: Vec<_> =
        setup.heroes.iter().chain(&setup.enemies).flat_map(|it| &it.abilities).collect();
    for shape in ["Radius", "Square", "CardinalLine", "DiagonalLine", "Adjacent"] {
        assert!(all.iter().any(|it| format!("{:?}", it.shape).starts_with(shape)), "{shape}");
    }
    assert!(all.iter().any(|it| it.needs_sight) && all.iter().any(|it| it.push));
    for state in [Burning, Slippery, Sticky, Oily, Pit] {
        assert!(all.iter().filter_map(|it| it.leaves).any(|it| it.state == state), "{state:?}");
    }
}

#[test]
fn a_setup_survives_its_encoding() {
    assert_eq!(encoding::decode(&encoding::encode(&bundled()).unwrap()), Ok(bundled()));
}

#[test]
fn files_with_a_byte_order_mark_and_windows_line_ends_read_the_same() {
    assert_eq!(load(|_, text| format!("\u{feff}{}", text.replace('\n', "\r\n"))), Ok(bundled()));
}

#[test]
fn a_mistake_is_reported_with_the_file_the_place_and_the_rule() {
    for (file, right, wrong, message) in [
        ("rules", "30", "0", "the whole file: `ticks_per_second` must be 1 to 240, not 0"),
        (
            "run",
            r#""combat""#,
            r#""kombat""#,
            "line 2, column 30, at [0]: unknown key `kombat`, expected one of: name, combat, enemies",
        ),
        (
            "run",
            "Ram",
            "Ewe",
            "battle `The Gatekeepers`: the enemy `Ewe` is not in tactics/enemies.json",
        ),
        ("heroes", "Ranger", "warden", "hero `warden`: the name is used twice"),
        (
            "heroes",
            r#""range": 6"#,
            r#""range": 60"#,
            "hero `Ranger`: ability `Longshot`: `range` must be 0 to 12, not 60",
        ),
        (
            "enemies",
            "Furnace Hall",
            "Attic",
            "enemy `Furnace King`: the layout `Attic` is not in tactics/layouts.json",
        ),
    ] {
        let file = format!("tactics/{file}.json");
        let edit = |name: &str, text: String| {
            if name == file { text.replacen(right, wrong, 1) } else { text }
        };
        assert_eq!(load(edit).unwrap_err().to_string(), format!("{file}: {message}"));
    }
}
