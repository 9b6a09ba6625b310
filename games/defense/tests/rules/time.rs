//! Ticks, limits, countdowns and pause.

use instep_defense::*;
use instep_sim::{Frame, Game, Seats, Tick, TickRate, advance};
use serde_json::json;

use crate::support::*;

#[test]
fn a_tick_is_a_30th_of_a_game_second_and_combat_runs_at_twice_real_time() {
    assert_eq!(TICKS_PER_GAME_SECOND, 30);
    assert_eq!(Defense::tick_rate(&bundled()), TickRate::per_second(60));
}

#[test]
fn combat_time_scale_sets_the_tick_rate_and_keeps_the_countdown() {
    let play = Lab::new().with(|lab| lab.0.config.combat_time_scale = 3).battle(&[]);
    assert_eq!(Defense::tick_rate(&play.setup), TickRate::per_second(90));
    assert_eq!(play.state.deadline(&play.setup), Some(45 * 90));
    assert_eq!(play.state.countdown(&play.setup), Some(45));
}

#[test]
fn a_combat_time_limit_of_45_is_2700_ticks_and_counts_down_from_45() {
    let mut play = Lab::new().enemy("Walker", json!({"moveSpeed": 0})).battle(&[]);
    assert_eq!(play.state.countdown(&play.setup), Some(45));
    play.run(60);
    assert_eq!(play.state.countdown(&play.setup), Some(44));
    assert_eq!(play.until_phase(Phase::Settlement), 2700 - 60);
}

#[test]
fn living_enemies_leak_when_time_runs_out() {
    let lab = Lab::new().enemy("Walker", json!({"moveSpeed": 0}));
    let mut play = lab.wave(json!([{"enemy": "Walker", "count": 3}])).battle(&[]);
    play.until_phase(Phase::Settlement);
    assert_eq!(play.lps(), [25]);
}

#[test]
fn limits_and_deadlines_rise_over_thirteen_rounds() {
    let setup = bundled();
    let rounds: Vec<_> = setup.rounds().iter().filter(|it| it.kind == RoundKind::Normal).collect();
    let seconds = |ticks: fn(&Round) -> u32| {
        assert!(rounds.is_sorted_by_key(|round| ticks(round)));
        [ticks(rounds[0]) / 60, ticks(rounds[12]) / 60]
    };
    assert_eq!(rounds.len(), 13);
    assert_eq!(seconds(|round| round.combat_ticks), [45, 115]);
    assert_eq!(seconds(|round| round.prep_ticks), [65, 195]);
    assert_eq!([0, 12].map(|round| setup.wave(rounds[round].waves[0]).spawns.len()), [5, 38]);
}

#[test]
fn prep_ends_at_its_deadline() {
    assert_eq!(Lab::new().start(2).until_phase(Phase::Combat), 65 * 60);
}

#[test]
fn prep_ends_when_all_are_ready() {
    let mut play = Lab::new().start(2);
    for (seat, ready) in [(0, true), (0, false), (1, true)] {
        play.send(seat, Command::Ready(ready)).unwrap();
        assert_eq!(play.state.phase, Phase::Prep);
    }
    play.send(0, Command::Ready(true)).unwrap();
    assert_eq!(play.state.phase, Phase::Combat);
}

#[test]
fn a_seat_whose_player_has_left_keeps_its_board_and_is_ready_until_the_player_returns() {
    let mut play = Lab::new().start(2);
    play.put(1, "Guard", area::tile(11, 4));
    play.step(|frame| frame.left = Seats(0b10));
    play.send(0, Command::Ready(true)).unwrap();
    assert_eq!(play.state.fields[1].fighters.len(), 1);
    play.until_phase(Phase::Prep);
    play.step(|frame| frame.joined = Seats(0b10));
    play.send(0, Command::Ready(true)).unwrap();
    assert_eq!(play.state.phase, Phase::Prep);
}

#[test]
fn combat_takes_no_commands() {
    let mut play = Lab::new().battle(&[("Guard", 9, 4)]);
    for command in [Command::Buy(0), Command::Sell(area::tile(9, 4)), Command::Reroll] {
        assert_eq!(play.send(0, command), Err(Refusal::NotPrep));
    }
}

#[test]
fn a_solo_pause_stops_the_field_clock_and_every_deadline() {
    let mut play = Lab::new().battle(&[]);
    play.run(100);
    assert!(Defense::may_pause(&play.setup, &play.state));
    let before = play.state.clone();
    let paused = Frame { paused: true, ..Frame::idle(Tick(1), 1) };
    advance::<Defense>(&play.setup, &mut play.state, &paused, &mut play.events);
    assert_eq!(play.state, before);
}

#[test]
fn co_op_battles_never_pause() {
    let mut play = Lab::new().start(2);
    play.step(|frame| frame.left = Seats(0b10));
    play.fight();
    assert!(!Defense::may_pause(&play.setup, &play.state));
}
