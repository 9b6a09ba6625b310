//! Who may stand where, facings, and summons.

use instep_defense::area::{Station, tile};
use instep_defense::*;
use instep_sim::Seat;
use instep_sim::grid::Dir;
use serde_json::json;

use crate::support::*;

/// Which of the `glyphs` the unit may be deployed on.
fn allowed(name: &str, glyphs: &str) -> String {
    let takes = |&glyph: &char| {
        let mut play = Lab::new().tile(11, 4, glyph).start(1);
        play.put(0, name, hand(0));
        let listed =
            play.state.legal_tiles(&play.setup, Seat(0), hand(0)).any(|it| it == tile(11, 4));
        assert_eq!(play.shift(hand(0), tile(11, 4)).is_ok(), listed);
        listed
    };
    glyphs.chars().filter(takes).collect()
}

const GLYPHS: &str = ".a=^b#mg~x";

#[test]
fn melee_units_stand_on_low_tiles_that_are_buildable_by_all_or_melee() {
    assert_eq!(allowed("Guard", GLYPHS), ".abmgx");
}

#[test]
fn ranged_units_stand_on_ranged_tiles_and_on_low_melee_tiles() {
    assert_eq!(allowed("Archer", GLYPHS), ".a^bmgx");
}

#[test]
fn the_high_ground_trait_opens_ranged_tiles_to_a_melee_unit_normal_or_elite() {
    assert_eq!(allowed("Grappler", GLYPHS), ".a^bmgx");
    let mut play = Lab::new().start(1);
    play.put(0, "Grappler", hand(0));
    play.player(0).pieces[0].elite = true;
    assert_eq!(play.shift(hand(0), tile(12, 4)), Ok(()));
}

#[test]
fn on_high_ground_a_melee_unit_attacks_and_blocks_nothing() {
    let mut play = Lab::new().unit("Hook", json!({"highGround": true})).start(1);
    play.put(0, "Hook", tile(10, 8));
    play.player(0).pieces[0].facing = Dir::Down;
    play.fight();
    assert!(!play.times(479, is_attack).is_empty());
    assert_eq!(play.until_phase(Phase::Settlement), 1);
    assert!(!play.setup.tile(StageId(0), tile(10, 8)).unwrap().lets_block());
}

#[test]
fn on_a_fenced_tile_a_unit_attacks_and_blocks_nothing() {
    let mut play = Lab::new().start(1);
    play.put(0, "Guard", tile(10, 3));
    play.player(0).pieces[0].facing = Dir::Down;
    play.fight();
    assert!(!play.times(479, is_attack).is_empty());
    assert_eq!(play.until_phase(Phase::Settlement), 1);
    assert!(!play.setup.tile(StageId(0), tile(10, 3)).unwrap().lets_block());
}

#[test]
fn fenced_tiles_are_passable_to_flyers_only() {
    let mut play = Lab::new().tile(9, 6, 'b').battle(&[]);
    play.run(4 * 60);
    assert_ne!(play.position(0), tile(9, 6).center());
    let mut play = Lab::new().tile(9, 6, 'b').enemy("Walker", json!({"flying": true})).battle(&[]);
    play.run(4 * 60);
    assert_eq!(play.position(0), tile(9, 6).center());
}

#[test]
fn deep_sea_refuses_deployment_until_a_platform_floats_there() {
    let (mut play, sea) = (Lab::new().start(1), tile(10, 7));
    play.put(0, "Guard", hand(0));
    play.put(0, "platform", hand(1));
    assert_eq!(play.shift(hand(0), sea), Err(Refusal::NeedsPlatform));
    assert_eq!(play.shift(hand(1), tile(9, 4)), Err(Refusal::NeedsDeepSea));
    assert_eq!(play.shift(hand(1), sea), Ok(()));
    assert_eq!(play.shift(hand(0), sea), Ok(()));
    // The unit is on top, so the platform cannot be pulled from under it.
    assert_eq!(play.shift(sea, hand(5)), Ok(()));
    assert!(play.player(0).has_platform(sea));
    assert_eq!(play.send(0, Command::Sell(sea)), Err(Refusal::NotForSale));
}

#[test]
fn a_platform_counts_in_the_prep_deploy_map_only() {
    let lab = Lab::new().tile(9, 7, '~').tile(2, 7, '~');
    let mut play = lab.battle(&[("platform", 9, 7), ("Archer", 9, 7)]);
    play.fighter(0).wait = u16::MAX;
    play.fighter(0).health = 0;
    play.run(240);
    assert!(play.wounds()[0] > 0, "the tile is still deep sea to the enemies");
    let lineup = play.state.lineup(&play.setup, Seat(0), Station::BossLeft);
    assert_eq!(lineup[0].1, tile(9, 6));
}

#[test]
fn column_10_takes_no_unit_on_any_map() {
    let mut play = Lab::new().tile(10, 10, 'a').start(1);
    play.put(0, "Guard", hand(0));
    assert_eq!(play.shift(hand(0), tile(10, 10)), Err(Refusal::WrongTile));
    assert_eq!(play.shift(hand(0), tile(10, 11)), Err(Refusal::OutOfBounds));
    assert_eq!(play.shift(hand(0), tile(8, 4)), Err(Refusal::OutOfBounds));

    // Column 2 of the first unite defender's board comes to lie on column 10.
    let open = |lab: &mut Lab| lab.0.stages.stages[1].rows[7] = "--aaaaaaaaaaaaaaa=#--".into();
    let mut play = Lab::new().with(open).start(1);
    play.put(0, "Guard", tile(11, 2));
    let lineup = play.state.lineup(&play.setup, Seat(0), Station::UniteFront);
    assert_eq!(lineup[0].1, tile(11, 3));
}

#[test]
fn a_facing_is_right_by_default_can_be_changed_in_place_and_persists_across_rounds() {
    let (mut play, at) = (Lab::new().start(1), tile(11, 4));
    play.send(0, Command::Buy(0)).unwrap();
    assert_eq!(play.player(0).pieces[0].facing, Dir::Right);
    assert_eq!(
        play.send(0, Command::Turn { at: hand(0), facing: Dir::Up }),
        Err(Refusal::NotDeployed)
    );
    play.send(0, Command::Move { from: hand(0), to: at, facing: Dir::Left }).unwrap();
    assert_eq!(play.player(0).pieces[0].facing, Dir::Left);
    play.send(0, Command::Turn { at, facing: Dir::Up }).unwrap();
    play.fight();
    assert_eq!(play.fighter(0).facing, Dir::Up);
    play.until(|play| play.state.round == 2);
    assert_eq!(play.player(0).piece_at(at).unwrap().facing, Dir::Up);
}

#[test]
fn two_units_change_places_if_both_tiles_are_legal() {
    let mut play = Lab::new().start(1);
    play.put(0, "Guard", tile(9, 4));
    play.put(0, "Archer", tile(12, 4));
    play.put(0, "Archer", hand(0));
    assert_eq!(play.shift(tile(12, 4), tile(9, 4)), Err(Refusal::Occupied));
    assert_eq!(play.shift(hand(0), tile(9, 4)), Ok(()));
    assert_eq!(play.pieces("Guard")[0].at, hand(0));
}

#[test]
fn at_most_8_units_stand_on_a_board_and_summons_do_not_count() {
    let mut play = with_summon("Houndmaster");
    assert_eq!(play.shift(hand(0), tile(11, 5)), Ok(()));
    (2..=7).for_each(|column| play.put(0, "Archer", tile(12, column)));
    (0..2).for_each(|slot| play.put(0, "Guard", hand(slot)));
    assert_eq!(play.shift(hand(0), tile(9, 3)), Ok(()));
    assert_eq!(play.shift(hand(1), tile(9, 4)), Err(Refusal::BoardFull));
    assert_eq!(play.shift(tile(9, 3), tile(9, 4)), Ok(()));
}

/// The owner stands in row 11, column 4, facing right, and its summon waits in slot 0.
fn with_summon(owner: &str) -> Play {
    let mut play = Lab::new().start(1);
    play.put(0, owner, hand(0));
    play.shift(hand(0), tile(11, 4)).unwrap();
    play
}

fn summon_tiles(play: &Play) -> Vec<(i16, i16)> {
    places(play.state.legal_tiles(&play.setup, Seat(0), hand(0)))
}

#[test]
fn a_summon_follows_its_own_position() {
    let play = with_summon("Tidecaller");
    let low = [(9, 3..=8), (10, 3..=3), (10, 5..=6), (11, 2..=3), (11, 5..=8)];
    let low = low.into_iter().flat_map(|(row, columns)| columns.map(move |column| (row, column)));
    assert_eq!(summon_tiles(&play), low.collect::<Vec<_>>());
}

#[test]
fn an_owner_range_summon_stands_within_its_owners_rotated_range() {
    let mut play = with_summon("Houndmaster");
    assert_eq!(summon_tiles(&play), [(10, 5), (10, 6), (11, 5), (11, 6)]);
    assert_eq!(play.shift(hand(0), tile(9, 4)), Err(Refusal::OutsideOwnerRange));
    play.send(0, Command::Turn { at: tile(11, 4), facing: Dir::Left }).unwrap();
    assert_eq!(summon_tiles(&play), [(10, 3), (11, 2), (11, 3)]);
}

#[test]
fn an_owner_range_outside_and_ranged_tiles_only_summon_stands_on_high_ground_outside_it() {
    let mut play = with_summon("Tinker");
    assert_eq!(summon_tiles(&play), [(10, 2), (10, 8), (12, 2), (12, 3), (12, 7), (12, 8)]);
    assert_eq!(play.shift(hand(0), tile(12, 4)), Err(Refusal::InsideOwnerRange));
    assert_eq!(play.shift(hand(0), tile(9, 8)), Err(Refusal::WrongTile));
}

#[test]
fn a_summon_goes_back_when_its_owner_moves_or_turns_its_tile_illegal() {
    let mut play = with_summon("Houndmaster");
    let hound = |play: &Play| places(play.pieces("Hound").iter().map(|it| it.at));
    play.shift(hand(0), tile(11, 5)).unwrap();
    play.send(0, Command::Turn { at: tile(11, 4), facing: Dir::Up }).unwrap();
    assert_eq!(hound(&play), [(11, 5)]);
    play.send(0, Command::Turn { at: tile(11, 4), facing: Dir::Left }).unwrap();
    assert_eq!(hound(&play), [(7, 0)]);
    play.shift(hand(0), tile(11, 3)).unwrap();
    play.shift(tile(11, 4), tile(11, 2)).unwrap();
    assert_eq!(hound(&play), [(7, 0)]);
    play.shift(tile(11, 2), hand(3)).unwrap();
    assert_eq!(hound(&play), []);
}

#[test]
fn a_summon_cannot_be_sold_and_leaves_with_its_owner() {
    let mut play = with_summon("Houndmaster");
    assert_eq!(play.send(0, Command::Sell(hand(0))), Err(Refusal::NotForSale));
    play.send(0, Command::Sell(tile(11, 4))).unwrap();
    assert_eq!(play.player(0).pieces, []);
}

#[test]
fn on_another_map_an_illegal_unit_takes_the_nearest_free_tile_lowest_row_then_column() {
    let moved = |lab: Lab| {
        let mut play = lab.tile(4, 5, '#').start(1);
        play.put(0, "Guard", tile(11, 5));
        play.put(0, "Guard", tile(9, 4));
        play.jump(14);
        play.fight();
        play.fighter(0).at
    };
    assert_eq!(moved(Lab::new()), tile(3, 5));
    assert_eq!(moved(Lab::new().tile(3, 5, '#')), tile(4, 4));
    // Three tiles are 2 away; the unit that is legal where it stands keeps its own.
    assert_eq!(moved(Lab::new().tile(3, 5, '#').tile(4, 4, '#').tile(4, 6, '#')), tile(2, 5));
}

#[test]
fn on_another_map_a_unit_without_a_legal_tile_sits_out() {
    let lanes = (2..=5).flat_map(|row| (3..=8).map(move |column| (row, column)));
    let lab = lanes.fold(Lab::new(), |lab, (row, column)| lab.tile(row, column, '='));
    let mut play = lab.tile(4, 2, '=').start(1);
    play.put(0, "Guard", tile(9, 4));
    play.put(0, "Archer", tile(9, 5));
    play.jump(14);
    play.fight();
    assert_eq!(places(play.field().fighters.iter().map(|it| it.at)), [(3, 2)]);
}
