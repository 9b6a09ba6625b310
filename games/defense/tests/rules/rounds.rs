//! Leaks, unite, and being out.

use instep_defense::area::{Arena, tile};
use instep_defense::*;
use instep_sim::Seat;
use instep_sim::grid::Dir;
use serde_json::json;

use crate::support::*;

/// Each seat has so many slayers, the first of which kills all that come along row 9.
fn boards(lab: Lab, slayers: &[i16]) -> Play {
    let slayer = json!({"attack": 60_000, "attackInterval": 0.1});
    let mut play = lab.unit("Slayer", slayer).start(slayers.len() as u8);
    for (seat, &slayers) in (0..).zip(slayers) {
        for at in [tile(9, 5), tile(11, 3), tile(11, 4)].into_iter().take(slayers as usize) {
            play.put(seat, "Slayer", at);
        }
    }
    play
}

fn phases(play: &mut Play) -> Vec<Phase> {
    play.events.clear();
    play.until_phase(Phase::Settlement);
    let began = |it: &Event| if let Event::Began { phase, .. } = it { Some(*phase) } else { None };
    play.events.iter().filter_map(began).collect()
}

#[test]
fn a_round_is_draft_prep_combat_unite_and_settlement() {
    let mut play = boards(Lab::new().with(|lab| lab.mode().rounds[2].draft = true), &[0, 1]);
    play.jump(3);
    assert_eq!(play.state.phase, Phase::Draft);
    assert_eq!(phases(&mut play), [Phase::Prep, Phase::Combat, Phase::Unite, Phase::Settlement]);
}

#[test]
fn leaks_cost_1_of_28_life_points_each_and_at_most_10_a_round() {
    for (count, lp) in [(1, 27), (10, 18), (11, 18)] {
        let mut play = Lab::new().wave(json!([{"enemy": "Walker", "count": count}])).battle(&[]);
        play.until_phase(Phase::Settlement);
        assert_eq!(play.lps(), [lp]);
    }
}

#[test]
fn a_player_is_out_at_0_and_the_match_is_lost_when_all_are() {
    let mut play = Lab::new().start(2);
    (play.player(0).lp, play.player(1).lp) = (1, 2);
    play.fight();
    play.until_phase(Phase::Prep);
    assert_eq!(play.send(0, Command::Reroll), Err(Refusal::Out));
    play.send(1, Command::Ready(true)).unwrap();
    assert_eq!(play.state.fields.len(), 1);
    play.until_phase(Phase::Over(Outcome::Defeat));
}

#[test]
fn unite_runs_only_when_someone_leaked_and_someone_did_not() {
    for (slayers, unite) in [([0, 0], false), ([1, 1], false), ([1, 0], true)] {
        let mut play = boards(Lab::new(), &slayers);
        play.fight();
        assert_eq!(phases(&mut play).contains(&Phase::Unite), unite, "{slayers:?}");
    }
}

fn unite(lab: Lab, slayers: &[i16]) -> Play {
    let mut play = boards(lab, slayers);
    play.fight();
    play.until_phase(Phase::Unite);
    play
}

#[test]
fn the_two_with_the_most_units_defend_in_unite_then_the_lower_seat() {
    let defenders = |slayers| {
        let play = unite(Lab::new(), slayers);
        (play.field().seat, play.field().partner)
    };
    assert_eq!(defenders(&[1, 2, 0, 3]), (Seat(3), Some(Seat(1))));
    assert_eq!(defenders(&[0, 2, 2, 2]), (Seat(1), Some(Seat(2))));
    assert_eq!(defenders(&[0, 0, 1]), (Seat(2), None));
}

#[test]
fn the_first_of_two_unite_defenders_stands_8_columns_right_unmirrored() {
    let stances = |slayers, seat| {
        let play = unite(Lab::new(), slayers);
        let own = play.field().fighters.iter().filter(|it| it.seat == Seat(seat));
        own.map(|it| (it.at, it.facing)).collect::<Vec<_>>()
    };
    assert_eq!(stances(&[2, 2, 0], 0)[1], (tile(11, 11), Dir::Right));
    assert_eq!(stances(&[2, 2, 0], 1)[1], (tile(11, 3), Dir::Right));
    assert_eq!(stances(&[2, 0], 0)[1], (tile(11, 3), Dir::Right));
}

#[test]
fn unite_is_fought_on_its_own_map_with_the_rounds_limit() {
    let mut play = unite(Lab::new(), &[1, 0]);
    assert_eq!((play.field().arena, play.state.deadline(&play.setup)), (Arena::Unite, Some(2700)));
    play.run(60);
    assert_eq!(play.position(0), tile(9, 17).center());
    assert_eq!(play.setup.tile(play.state.stage, tile(9, 17)).unwrap().name, "Outside");
}

#[test]
fn unite_defenders_keep_their_health_and_leaked_enemies_return_whole() {
    let mut play = boards(Lab::new(), &[2, 0]);
    play.fight();
    play.run(1);
    play.fighter(0).health = 1234;
    (play.fighter(1).health, play.fighter(1).wait) = (0, u16::MAX);
    play.state.fields[1].enemies[0].health = 5;
    play.until_phase(Phase::Unite);
    play.run(1);
    assert_eq!((play.healths(), play.wounds()), (vec![1234, 0], vec![0]));
}

#[test]
fn what_leaks_again_in_unite_costs_its_first_owner_and_what_dies_costs_nobody() {
    for (fallen, lps) in [(true, [28, 27]), (false, [28, 28])] {
        let mut play = unite(Lab::new(), &[1, 0]);
        if fallen {
            (play.fighter(0).health, play.fighter(0).wait) = (0, u16::MAX);
        }
        play.until_phase(Phase::Settlement);
        assert_eq!(play.lps(), lps);
    }
}
