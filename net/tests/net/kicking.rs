//! Who may remove a player, and what keeps that one out.

use crate::support::*;

const KICKED: Failure = Failure::Refused(Refusal::Banned(LeaveReason::Kicked));
const OLD_TICKET: Failure = Failure::Refused(Refusal::OldTicket);

#[test]
fn only_the_host_kicks_or_its_successor_once_it_is_gone() -> Outcome {
    let mut lab = of(5).start()?;
    for (by, victim) in [(1, 0), (1, 2), (4, 1), (0, 0)] {
        assert!(!lab.kick(Node(by), Node(victim)), "{by} kicked {victim}");
    }
    lab.run_for(secs(3))?;
    assert_eq!(seated(&lab, HOST), Seats::first(5));

    lab.crash(HOST);
    lab.run_for(secs(4))?;
    assert_eq!([2, 3, 1].map(|by| lab.kick(Node(by), Node(4))), [false, false, true]);
    assert_eq!(failure(&mut lab, Node(4), secs(2))?, KICKED);
    assert_eq!(lab.finish()?.finishers, nodes(1..4));
    Ok(())
}

#[test]
fn after_a_kick_old_tickets_admit_no_new_key_and_still_bring_players_back() -> Outcome {
    for wire in WIRES {
        let mut lab = Match { wire, ..of(3) }.start()?;
        assert!(lab.kick(HOST, Node(2)));
        assert_eq!(failure(&mut lab, Node(2), secs(2))?, KICKED);
        for (via, config) in [(0, Config::default()), (1, Config::default()), (1, spectator())] {
            lab.join_at(Node(3), lab.address(Node(via)), config);
            assert_eq!(failure(&mut lab, Node(3), secs(2))?, OLD_TICKET);
            assert_eq!(lab.peer(Node(3), Peer::seat_count), Some(None), "it has the setup");
        }
        for node in nodes(0..2) {
            assert!(saw(&lab, node, |event| matches!(event, Event::TicketChanged)));
        }
        lab.join(Node(4), Node(1), Config::default());
        wait_for(&mut lab, Node(4), Phase::Playing)?;
        lab.join_at(Node(1), lab.address(HOST), Config::default());
        assert_eq!(lab.finish()?.finishers, nodes([0, 1, 4]));
    }
    Ok(())
}

#[test]
fn after_a_kick_in_the_lobby_old_tickets_admit_no_new_key() -> Outcome {
    let game = Match { ticks: 600, spare_seats: 1, ..of(3) };
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), Config::default())?;
    lab.join(Node(1), HOST, Config::default());
    lab.run_for(secs(1))?;
    assert!(!lab.kick(Node(1), HOST) && lab.kick(HOST, Node(1)));
    assert_eq!(failure(&mut lab, Node(1), secs(2))?, KICKED);
    lab.join_at(Node(2), lab.address(HOST), Config::default());
    assert_eq!(failure(&mut lab, Node(2), secs(2))?, OLD_TICKET);

    nodes(3..5).into_iter().for_each(|node| lab.join(node, HOST, Config::default()));
    run_to(&mut lab, HOST, 60)?;
    lab.join_at(Node(2), lab.address(Node(3)), Config::default());
    assert_eq!(failure(&mut lab, Node(2), secs(2))?, OLD_TICKET);
    assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes([0, 3, 4]));
    Ok(())
}

#[test]
fn a_player_that_is_kicked_during_a_cut_is_told_and_so_is_its_spectator() -> Outcome {
    for (players, cut) in [(2, 1), (2, 10), (3, 1), (3, 10)] {
        let (victim, watcher) = (Node(players - 1), Node(players));
        let mut lab = of(players).start()?;
        lab.network().split(&[victim, watcher]);
        lab.join(watcher, victim, spectator());
        lab.run_for(ms(300))?;
        assert!(lab.kick(HOST, victim));
        lab.run_for(secs(cut))?;
        lab.network().mend_all();
        assert_eq!(failure(&mut lab, victim, secs(8))?, KICKED);
        lab.run_for(secs(8))?;
        if lab.phase(watcher) != Phase::Spectating {
            assert_eq!(failure(&mut lab, watcher, secs(1))?, OLD_TICKET);
        }
        assert!(lab.finish()?.finishers.starts_with(&nodes(0..players - 1)));
    }
    Ok(())
}
