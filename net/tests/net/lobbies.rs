//! Choices, ready flags, and what a host can change before the start.

use std::sync::Arc;

use instep_net::Owner;
use instep_sim::Encoded;

use crate::support::*;

pub fn choosing(choice: u8) -> Config<Tally> {
    Config { choice: Some(Encoded(vec![choice])), ..Config::default() }
}

fn waiting(name: u8) -> Config<Tally> {
    Config { wait_for_ready: true, ..choosing(name) }
}

/// The first `players` nodes in a lobby, none of them ready.
fn lobby(game: &Match) -> Outcome<Lab<Tally>> {
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), waiting(10))?;
    for node in nodes(1..game.players) {
        lab.join(node, HOST, waiting(10 + node.0 as u8));
        lab.run_for(secs(1))?;
    }
    Ok(lab)
}

fn get_ready(lab: &mut Lab<Tally>, ready: impl IntoIterator<Item = usize>) -> Outcome {
    for node in nodes(ready) {
        assert_eq!(lab.steer(node, |peer| peer.lobby().set_ready(true)), Some(true));
    }
    lab.run_for(secs(1))
}

fn ready_flags(lab: &Lab<Tally>, node: Node) -> Vec<bool> {
    lab.peer(node, |peer| peer.players().iter().map(|player| player.ready).collect()).unwrap()
}

/// Each choice in the true history: its tick, its seat and its one byte.
fn choices(verdict: &Verdict<Tally>) -> Vec<(u32, u8, u8)> {
    let frames = verdict.frames.iter();
    frames
        .flat_map(|it| it.choices::<u8>().map(|(seat, choice)| (it.tick.0, seat.0, choice)))
        .collect()
}

#[test]
fn choices_arrive_with_their_players_and_stay_in_every_replay() -> Outcome {
    let game = Match { spare_seats: 1, ticks: 900, ..of(2) };
    let mut lab = game.start_with(|node| choosing(10 + node.0 as u8))?;
    lab.join(Node(2), HOST, choosing(12));
    lab.join(Node(3), HOST, spectator());
    wait_for(&mut lab, Node(2), Phase::Playing)?;
    let verdict = lab.finish()?;
    let joined = verdict.frames.iter().find(|frame| frame.joined.contains(Seat(2))).unwrap();
    assert_eq!(choices(&verdict), [(1, 0, 10), (1, 1, 11), (joined.tick.0, 2, 12)]);
    assert_eq!(verdict.replays.len(), 4);
    for (_, replay) in &verdict.replays {
        let chosen = replay.raw_frames().map(|frame| frame.unwrap().chosen.len());
        assert_eq!((chosen.sum::<usize>(), replay.info().format), (3, 2));
    }
    Ok(())
}

#[test]
fn a_restarted_player_brings_the_choice_that_it_made_before() -> Outcome {
    let mut lab = Match { ticks: 900, ..of(3) }.start_with(|node| choosing(10 + node.0 as u8))?;
    lab.join(Node(1), HOST, Config::default());
    let seat_1: Vec<_> =
        choices(&lab.finish()?).into_iter().filter(|it| it.1 == 1).map(|it| it.2).collect();
    assert_eq!(seat_1, [11, 11]);
    Ok(())
}

#[test]
fn the_match_waits_until_all_are_ready_and_a_move_clears_that() -> Outcome {
    let mut lab = lobby(&Match { ticks: 120, ..of(3) })?;
    get_ready(&mut lab, [1, 2])?;
    assert_eq!(ready_flags(&lab, Node(1)), [false, true, true]);
    assert_eq!(lab.steer(Node(1), |peer| peer.lobby().swap_seats(Seat(0), Seat(2))), Some(false));
    assert_eq!(lab.steer(HOST, |peer| peer.lobby().swap_seats(Seat(0), Seat(2))), Some(true));
    get_ready(&mut lab, [0])?;
    assert_eq!(
        (lab.phase(HOST), ready_flags(&lab, Node(2))),
        (Phase::Lobby, vec![false, false, true])
    );
    get_ready(&mut lab, [1, 2])?;
    assert_eq!(choices(&lab.finish()?), [(1, 0, 12), (1, 1, 11), (1, 2, 10)]);
    Ok(())
}

#[test]
fn a_setup_that_cannot_be_played_leaves_the_lobby_as_it_was() -> Outcome {
    let game = Match { ticks: 120, ..of(3) };
    let mut lab = lobby(&game)?;
    get_ready(&mut lab, [1, 2])?;
    for seats in [2, 17] {
        let hosting = Hosting::<Tally>::new(800, seats, 9).into_raw().unwrap();
        assert_eq!(lab.steer(HOST, |peer| peer.lobby().change_match(hosting)), Some(true));
    }
    get_ready(&mut lab, [0])?;
    let refusals = lab.events(HOST).iter().filter(|(_, it)| matches!(it, Event::SetupRefused(_)));
    assert_eq!(refusals.count(), 2);
    assert!(!saw(&lab, Node(1), |event| matches!(event, Event::SetupChanged)));
    assert_eq!(lab.finish()?.finishers.len(), 3);
    Ok(())
}

#[test]
fn kept_seats_wait_for_their_owners_also_after_the_start() -> Outcome {
    let game = Match { spare_seats: 2, ticks: 900, ..of(2) };
    let owners =
        vec![Owner::named("node 2"), Owner::Bot, Owner::named("node 1"), Owner::named("node 0")];
    let mut lab = game.lab();
    let host = Config { spare_bot: Some(Arc::new(Tally::bot) as _), ..Config::default() };
    lab.host(HOST, Hosting { owners, start_with: Some(3), ..game.hosting() }, host)?;
    for stranger in [Node(3), Node(4)] {
        lab.join(stranger, HOST, Config::default());
        assert_eq!(failure(&mut lab, stranger, secs(5))?, Refusal::Reserved.into());
        if stranger == Node(3) {
            lab.join(Node(1), HOST, Config::default());
            run_to(&mut lab, HOST, 60)?;
        }
    }
    lab.join(Node(2), HOST, Config::default());
    wait_for(&mut lab, Node(2), Phase::Playing)?;
    let seat = |node, local| lab.peer(Node(node), |peer| peer.seat_of(local)).flatten();
    assert_eq!(
        [seat(0, 0), seat(0, 1), seat(1, 0), seat(2, 0)],
        [3, 1, 2, 0].map(|it| Some(Seat(it)))
    );
    Ok(())
}
