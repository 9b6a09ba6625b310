//! A setup from before a rule changed keeps the earlier rule.

use instep_defense::area::{Arena, Gate, Station, tile};
use instep_defense::content::Revisions;
use instep_defense::*;
use instep_sim::{Game, Seat, Start};
use serde_json::json;

use crate::support::*;

/// A match whose setup is stored as the first release stored it.
fn released(content: Content, seats: u8) -> Play {
    let mut stored = json!(content);
    stored.as_object_mut().unwrap().remove("revisions").unwrap();
    Play::new(serde_json::from_value(stored).unwrap(), Start { seed: 1, seats })
}

#[test]
fn data_files_are_played_by_the_present_rules_and_a_stored_setup_keeps_them() {
    let stored: Setup = serde_json::from_value(json!(bundled())).unwrap();
    assert_eq!(stored.revisions(), Revisions::ALL);
}

#[test]
fn an_earlier_setup_leaves_a_blocker_on_its_fenced_tile_in_unite() {
    let mut play = released(Lab::new().0, 2);
    play.put(0, "Guard", tile(9, 7));
    assert_eq!(play.state.lineup(&play.setup, Seat(0), Station::UniteRear)[0].1, tile(9, 7));
}

#[test]
fn an_earlier_setup_breaks_ties_the_same_way_on_both_halves() {
    let Play { setup, .. } = released(Content::read(FILES).unwrap(), 2);
    let marsh = setup.stages().find(|&it| setup.stage(it).name == "Reed Marsh").unwrap();
    let path = |right| setup.ground(marsh, Arena::Boss).path(RouteId::new(Gate::Upper, right));
    assert!(path(false).any(|cell| cell == tile(2, 3)));
    assert!(path(true).any(|cell| cell == tile(3, 18)));
}

#[test]
fn an_earlier_setup_caps_boss_leaks_and_numbers_the_round_of_a_defeat() {
    let lab = Lab::new().with(|lab| lab.mode().final_assault.escort = "Test".into());
    let mut play = released(lab.0, 2);
    play.jump(14);
    play.fight();
    play.run(2000);
    assert_eq!(play.state.team.unwrap().lp, 56 - 20);
    play.until_phase(Phase::Over(Outcome::Defeat));
    assert_eq!(Defense::outcome(&play.setup, &play.state).unwrap(), "defeat in round 14");
}
