//! Events say whose a blow, a kill, a leak and a payment were.

use std::collections::BTreeSet;

use instep_defense::area::tile;
use instep_defense::*;
use instep_sim::Seat;
use serde_json::json;

use crate::support::*;

fn cues(play: &Play) -> impl Iterator<Item = Cue> {
    play.events.iter().filter_map(|event| match *event {
        Event::Combat { cue, .. } => Some(cue),
        _ => None,
    })
}

#[test]
fn blows_and_shots_on_a_shared_field_go_to_their_own_seats() {
    let lab = Lab::new().with(|lab| lab.0.enemies[10].defence = 0);
    let mut play = lab.unit("Guard", json!({"attack": 1000})).start(2);
    // The second seat strikes half as hard again, and shoots from farther off.
    play.player(1).bonus.attack = 50;
    for (seat, archer) in [(0, tile(10, 8)), (1, tile(11, 6))] {
        play.put(seat, "Guard", tile(11, 8));
        play.put(seat, "Archer", archer);
    }
    play.jump(14);
    play.fight();
    play.run(300);
    let hit = |cue| match cue {
        Cue::EnemyHit { damage, by, .. } => Some((by.0, damage)),
        _ => None,
    };
    let hits: BTreeSet<_> = cues(&play).filter_map(hit).collect();
    assert_eq!(hits, [(0, 100), (0, 1000), (1, 150), (1, 1500)].into());
}

#[test]
fn a_kill_in_unite_is_the_defenders_and_a_second_leak_is_marked() {
    let lab = Lab::new().unit("Slayer", json!({"attack": 60_000}));
    for (fallen, expected) in [
        (false, ["0 kills", "1 leaks", "0 kills"]),
        (true, ["0 kills", "1 leaks", "1 leaks again"]),
    ] {
        let mut play = Lab(lab.0.clone()).start(2);
        play.put(0, "Slayer", tile(9, 7));
        play.fight();
        play.until_phase(Phase::Unite);
        if fallen {
            (play.fighter(0).health, play.fighter(0).wait) = (0, u16::MAX);
        }
        play.until_phase(Phase::Settlement);
        let told = |cue| match cue {
            Cue::Killed { by, .. } => Some(format!("{} kills", by?)),
            Cue::Leaked { leak, again: false } => Some(format!("{} leaks", leak.owner)),
            Cue::Leaked { leak, again: true } => Some(format!("{} leaks again", leak.owner)),
            _ => None,
        };
        assert_eq!(cues(&play).filter_map(told).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_command_says_what_it_cost() {
    let mut play = Lab::new().start(1);
    play.player(0).gold = 20;
    for (command, paid) in [
        (Command::Buy(0), 2),
        (Command::Reroll, 1),
        (Command::LevelUp, 5),
        (Command::Sell(hand(0)), 0),
    ] {
        play.events.clear();
        play.send(0, command).unwrap();
        assert_eq!(play.events[0], Event::Done { seat: Seat(0), command, paid });
    }
}
