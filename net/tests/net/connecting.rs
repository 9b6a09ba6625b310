//! Getting into a match, and being told why not.

use instep_net::protocol::{Address, DialError};

use crate::support::*;

#[test]
fn connecting_hangs_not_when_the_address_drops_every_packet() -> Outcome {
    for wire in WIRES {
        let mut lab = Match { wire, ..of(2) }.start()?;
        lab.network().split(&[Node(2)]);
        lab.join(Node(2), HOST, Config { patience: secs(8), ..spectator() });
        let failure = failure(&mut lab, Node(2), secs(10))?;
        assert_eq!(failure, Failure::Unreachable(DialError::NoAnswer));
    }
    Ok(())
}

#[test]
fn connecting_hangs_not_when_the_ticket_is_wrong() -> Outcome {
    for wire in WIRES {
        let mut lab = Match { wire, spare_seats: 1, ticks: 600, ..of(2) }.start()?;
        let wrong_key = Address { key: lab.address(Node(5)).key, ..lab.address(HOST) };
        lab.join_at(Node(2), wrong_key, Config::default());
        assert_eq!(failure(&mut lab, Node(2), secs(2))?, Failure::Unreachable(DialError::WrongKey));

        lab.secret.0[0] ^= 1;
        lab.join(Node(3), HOST, Config::default());
        assert_eq!(failure(&mut lab, Node(3), secs(2))?, Failure::WrongSecret);
        let learnt = |peer: &Peer| (peer.seat_count().is_some(), peer.players().len());
        assert_eq!(lab.peer(Node(3), learnt), Some((false, 0)));
        assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes(0..2));
    }
    Ok(())
}

#[test]
fn connecting_hangs_not_when_the_match_is_full() -> Outcome {
    let mut lab = of(2).start()?;
    lab.join(Node(2), Node(1), Config::default());
    assert_eq!(failure(&mut lab, Node(2), secs(2))?, Failure::Refused(Refusal::Full));
    finish_undisturbed(&mut lab).map(drop)
}

#[test]
fn a_ticket_from_a_player_that_is_cut_off_leads_to_the_others() -> Outcome {
    let mut lab = Match { spare_seats: 1, ..of(2) }.start()?;
    lab.network().cut(HOST, Node(1));
    wait_for(&mut lab, Node(1), Phase::NoQuorum)?;
    lab.join(Node(2), Node(1), Config::default());
    assert!(wait_for(&mut lab, Node(2), Phase::Playing)? < secs(4));
    assert_eq!(lab.finish()?.finishers, nodes(0..3));
    Ok(())
}

#[test]
fn two_who_want_the_last_seat_do_not_both_get_it() -> Outcome {
    let mut lab = Match { spare_seats: 1, ..of(2) }.start()?;
    lab.join(Node(2), HOST, Config::default());
    lab.join(Node(3), Node(1), Config::default());
    lab.run_for(secs(8))?;
    let loser = if lab.phase(Node(2)) == Phase::Playing { Node(3) } else { Node(2) };
    assert_eq!(failure(&mut lab, loser, secs(2))?, Failure::Refused(Refusal::Full));
    assert_eq!(lab.finish()?.finishers.len(), 3);
    Ok(())
}

#[test]
fn a_lobby_outlasts_guests_that_crash_quit_or_restart() -> Outcome {
    for wire in WIRES {
        let game = Match { wire, ticks: 600, ..of(5) };
        let mut lab = game.lab();
        lab.host(HOST, game.hosting(), Config::default())?;
        nodes(1..4).into_iter().for_each(|node| lab.join(node, HOST, Config::default()));
        lab.run_for(secs(60))?;
        lab.crash(Node(1));
        lab.quit(Node(2));
        lab.join(Node(3), HOST, Config::default());
        lab.run_for(secs(7))?;
        assert_eq!(lab.peer(HOST, |host| host.players().len()), Some(2));
        nodes(4..7).into_iter().for_each(|node| lab.join(node, HOST, Config::default()));
        assert_eq!(finish_undisturbed(&mut lab)?.finishers, nodes([0, 3, 4, 5, 6]));
    }
    Ok(())
}

#[test]
fn guests_are_told_when_the_host_closes_the_lobby() -> Outcome {
    let game = of(3);
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), Config::default())?;
    lab.join(Node(1), HOST, Config::default());
    wait_for(&mut lab, Node(1), Phase::Lobby)?;
    lab.quit(HOST);
    assert_eq!(failure(&mut lab, Node(1), secs(1))?, Failure::Refused(Refusal::LobbyClosed));
    Ok(())
}

#[test]
fn a_guest_with_a_long_timeout_waits_in_the_lobby() -> Outcome {
    let game = of(3);
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), Config::default())?;
    lab.join(Node(1), HOST, Config { silence: secs(30), ..Config::default() });
    lab.run_for(secs(100))?;
    assert_eq!(lab.phase(Node(1)), Phase::Lobby);
    Ok(())
}
