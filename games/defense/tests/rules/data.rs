//! The bundled content, and mistakes in data files.

use std::collections::BTreeSet;

use instep_defense::area::BOARD;
use instep_defense::content::{Charge, UnitDef};
use instep_defense::*;
use instep_sim::encoding::{decode, encode};
use instep_sim::{Game, Start};
use serde_json::json;

use crate::support::*;

fn refusal(lab: Lab) -> String {
    Setup::new(lab.0, None, None).unwrap_err().to_string()
}

#[test]
fn the_bundled_content_uses_every_tile_trait_and_range_rule() {
    let setup = bundled();
    let content = setup.content();
    let units = |is: fn(&UnitDef) -> bool| content.roster.units.iter().filter(|it| is(it)).count();
    assert!(setup.stages().count() >= 4 && units(|it| it.tier.is_some()) >= 18);
    let traits: [fn(&UnitDef) -> bool; 9] = [
        |it| it.high_ground,
        |it| it.owner_range,
        |it| it.owner_range_outside && it.ranged_tiles_only,
        |it| it.tier.is_none() && !it.owner_range && !it.owner_range_outside,
        |it| it.range_extend > 0 && it.skill.iter().any(|it| it.targeting.no_range_extend),
        |it| it.range_extend > 0 && it.skill.iter().any(|it| !it.targeting.no_range_extend),
        |it| it.aura.is_some(),
        |it| it.splash > Default::default(),
        |it| it.skill.iter().any(|it| it.burst.is_some() && it.charge == Charge::Hit),
    ];
    assert!(traits.map(units).iter().all(|&count| count > 0));

    let (bosses, others): (Vec<_>, Vec<_>) = content.enemies.iter().partition(|it| it.boss);
    assert!(others.len() >= 10);
    assert_eq!(bosses.iter().map(|it| it.hit_area.is_some()).collect::<Vec<_>>(), [true, false]);
    let on_boards = setup.stages().flat_map(|stage| BOARD.cells().map(move |cell| (stage, cell)));
    let kinds: BTreeSet<_> =
        on_boards.map(|(stage, at)| &setup.tile(stage, at).unwrap().name).collect();
    // All but the hand, the temp slots, the pen and what is outside.
    assert_eq!(kinds.len(), content.stages.legend.len() - 4);
}

#[test]
fn combat_time_limit_is_read_from_the_round_or_the_mode_and_refused_if_they_differ() {
    let with = |own, listed: &[u16]| {
        Lab::new().with(|lab| {
            lab.mode().rounds[0].combat_time_limit = own;
            lab.mode().combat_time_limit = listed.to_vec();
        })
    };
    for lab in [with(Some(50), &[]), with(None, &[50]), with(Some(50), &[50])] {
        assert_eq!(lab.start(1).setup.round(1).combat_ticks, 3000);
    }
    assert_eq!(
        refusal(with(Some(50), &[45])),
        "config.json: mode `standard`, round 1: \
         combatTimeLimit is 50 in the round and 45 in the mode's list"
    );
    assert!(refusal(with(None, &[])).contains("combatTimeLimit is missing"));
}

#[test]
fn a_mistake_is_reported_with_its_file_place_and_rule() {
    let lab = Lab::new;
    let cases = [
        (
            lab().tile(11, 4, '?'),
            "stages.json: stage `Lantern Quay`: `?` at row 11, column 4 is not in the legend",
        ),
        (
            lab().tile(9, 10, '.'),
            "stages.json: stage `Lantern Quay`: row 9, column 10 must be a gate",
        ),
        (lab().tile(10, 4, 'E'), "row 10, column 4 cannot be a gate or an objective"),
        (lab().tile(9, 3, '#'), "no path leads from row 9, column 10 to row 9, column 2"),
        (
            lab().with(|lab| lab.0.stages.stages[0].rows[0].push('-')),
            "row 18 (row 0 is the last) has 22 glyphs",
        ),
        (lab().with(|lab| lab.0.stages.stages.truncate(1)), "exactly one of kind `unite`"),
        (
            lab().unit("Guard", json!({"block": 4})),
            "units.json: unit `Guard`: block must be from 1 to 3, not 4",
        ),
        (
            lab().unit("Guard", json!({"range": "far"})),
            "there is no range `far`, only: around, bow",
        ),
        (lab().unit("Guard", json!({"summon": "Porter"})), "`Porter` has a tier"),
        (lab().unit("GUARD", json!({})), "the name `GUARD` is given twice"),
        (lab().enemy("\u{1b}[2J", json!({})), "one line of at most 200 characters"),
        (
            lab().wave(json!([{"enemy": "Walker", "at": 90}])),
            "wave `Test` is still spawning at the time limit",
        ),
        (
            lab().wave(json!([{"enemy": "The Hollow King"}])),
            "waves.json: wave `Test`: `The Hollow King` is a boss",
        ),
        (
            lab().with(|lab| lab.0.config.boss_overtime_drain_per_sec = 0),
            "bossOvertimeDrainPerSec must be",
        ),
    ];
    for (lab, expected) in cases {
        let message = refusal(lab);
        assert!(message.contains(expected), "{message}");
    }
    let config = &FILES.config.replace("startLp", "startLife");
    let unknown = Content::read(Files { config, ..FILES }).unwrap_err().to_string();
    assert!(
        unknown.starts_with("config.json: line 4") && unknown.contains("`startLife`"),
        "{unknown}"
    );
}

#[test]
fn a_setup_holds_only_the_chosen_mode_and_stage() {
    let content = || Content::read(FILES).unwrap();
    let setup = Setup::new(content(), Some(" SHORT"), Some("reed marsh")).unwrap();
    let setup: Setup = decode(&encode(&setup).unwrap()).unwrap();
    assert_eq!((setup.content().mode_names(), setup.rounds().len()), (vec!["short".into()], 5));
    let state = Defense::start(&setup, &Start { seed: 9, seats: 1 });
    assert_eq!(setup.stage(state.stage).name, "Reed Marsh");
    assert!(Setup::new(content(), None, Some("The Causeway")).is_err());
}

#[test]
fn a_setup_that_could_not_be_played_does_not_decode() {
    let bytes = encode(&Lab::new().tile(9, 3, '#').0).unwrap();
    assert!(decode::<Setup>(&bytes).unwrap_err().to_string().contains("no path leads"));
}

#[test]
fn skills_describe_themselves_from_their_numbers() {
    let skill = json!({"name": "Test", "charge": "hit", "cost": 4, "duration": 7.5, "attack": 60,
        "heal": 10, "targeting": {"targets": 2}});
    assert_eq!(
        serde_json::from_value::<content::Skill>(skill).unwrap().description(),
        "Every 4 hits taken: regains 10% health, +60% attack, 2 targets for 7.5 s"
    );
}
