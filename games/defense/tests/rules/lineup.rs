//! Where units stand on the unite and boss maps.
//!
//! At home, walkers from the lower gate keep to row 9. On the unite map they pass, in the board's
//! columns, (11, 8), (11, 7), (12, 7) to (12, 4), (11, 4) to (11, 2), and (10, 2).

use instep_defense::area::{Station, tile};
use instep_defense::*;
use instep_sim::Seat;
use serde_json::json;

use crate::support::*;

/// The rows and columns of the board that these units take at `station` in `round`.
fn lineup(lab: Lab, round: u8, station: Station, units: &[(&str, i16, i16)]) -> Vec<(i16, i16)> {
    let mut play = lab.start(2);
    play.jump(round);
    units.iter().for_each(|&(name, row, column)| play.put(0, name, tile(row, column)));
    let lineup = play.state.lineup(&play.setup, Seat(0), station);
    lineup.into_iter().map(|(_, at)| (at.y, at.x)).collect()
}

fn in_unite(units: &[(&str, i16, i16)]) -> Vec<(i16, i16)> {
    lineup(Lab::new(), 1, Station::UniteRear, units)
}

#[test]
fn a_unit_in_the_way_at_home_takes_the_nearest_tile_in_the_way_in_unite() {
    // Row 9, column 7 is fenced there: a legal tile, but nobody walks over it.
    assert_eq!(in_unite(&[("Guard", 9, 7)]), [(11, 7)]);
    assert_eq!(in_unite(&[("Archer", 9, 7)]), [(11, 7)]);
    assert_eq!(lineup(Lab::new(), 1, Station::UniteFront, &[("Guard", 9, 7)]), [(11, 7)]);
    // Of (10, 2) and (11, 3), both two steps away, the lower row wins.
    assert_eq!(in_unite(&[("Guard", 9, 3)]), [(10, 2)]);
}

#[test]
fn a_unit_out_of_the_way_at_home_moves_only_if_its_tile_is_not_legal() {
    assert_eq!(in_unite(&[("Guard", 10, 4), ("Archer", 10, 3)]), [(10, 4), (10, 3)]);
    // Row 10, column 5 is high ground there, and (9, 5) is the lowest of the tiles beside it.
    assert_eq!(in_unite(&[("Guard", 10, 5)]), [(9, 5)]);
}

#[test]
fn those_that_can_stay_do_and_a_blocker_chooses_before_others_that_must_move() {
    // Of (11, 8) and (12, 7), the lower row wins.
    assert_eq!(in_unite(&[("Guard", 9, 7), ("Archer", 11, 7)]), [(11, 8), (11, 7)]);
    // The first would take (11, 7) if the second left it free.
    let first_moves = [("Guard", 10, 6), ("Guard", 11, 6), ("Guard", 9, 7)];
    assert_eq!(in_unite(&first_moves), [(10, 6), (12, 6), (11, 7)]);
}

#[test]
fn a_path_from_a_gate_that_is_still_shut_is_nobodys_way() {
    // With (10, 9) walled, the upper gate's walkers follow row 11 as far as column 6.
    let lab = || Lab::new().tile(10, 9, '#').tile(10, 7, '#');
    let on_their_path = [("Guard", 10, 6)];
    assert_eq!(lineup(lab(), 3, Station::UniteRear, &on_their_path), [(10, 6)]);
    assert_eq!(lineup(lab(), 4, Station::UniteRear, &on_their_path), [(11, 7)]);
}

#[test]
fn a_blocker_keeps_its_tile_if_no_tile_in_the_way_is_legal() {
    let lanes = |lab: &mut Lab| {
        for row in &mut lab.0.stages.stages[1].rows {
            *row = row.replace('.', "=");
        }
    };
    assert_eq!(lineup(Lab::new().with(lanes), 1, Station::UniteRear, &[("Guard", 9, 7)]), [(9, 7)]);
}

#[test]
fn a_blocker_follows_the_path_of_its_own_half_of_the_boss_field() {
    // On the right half alone, a fence in row 2 sends the walkers round by row 3.
    let lab = || Lab::new().tile(2, 14, 'b').tile(3, 13, '.');
    assert_eq!(lineup(lab(), 14, Station::BossLeft, &[("Guard", 9, 6)]), [(9, 6)]);
    assert_eq!(lineup(lab(), 14, Station::BossRight, &[("Guard", 9, 6)]), [(9, 5)]);
}

#[test]
fn a_blocker_from_home_holds_a_returning_enemy() {
    let lab = Lab::new().unit("Slayer", json!({"attack": 60_000}));
    let mut play = lab.start(2);
    play.put(0, "Slayer", tile(9, 7));
    play.fight();
    play.until_phase(Phase::Unite);
    play.fighter(0).wait = u16::MAX;
    play.run(1500);
    assert_eq!((play.state.phase, play.enemy(0).blocker), (Phase::Unite, Some(0)));
}
