//! Chat, signals, changes of speed, and tickets for watching.

use std::cell::RefCell;
use std::rc::Rc;

use instep_net::{InputError, Speed};
use instep_sim::Encoded;

use crate::support::*;

fn lines(lab: &Lab<Tally>, node: Node) -> Vec<String> {
    let line = |(_, event): &(_, Event<Tally>)| match event {
        Event::Chat { name, text, .. } => Some(format!("{name}: {text}")),
        _ => None,
    };
    lab.events(node).iter().filter_map(line).collect()
}

fn say(lab: &mut Lab<Tally>, node: Node, text: &str) -> Result<(), InputError> {
    lab.steer(node, |peer| peer.chat(text)).unwrap()
}

#[test]
fn chat_reaches_everyone_once_in_the_lobby_in_a_pause_and_around_a_cut() -> Outcome {
    let game = Match { ticks: 900, ..of(3) };
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), Config::default())?;
    lab.join(Node(1), HOST, Config::default());
    lab.join(Node(3), HOST, spectator());
    lab.run_for(secs(1))?;
    say(&mut lab, Node(1), "  hello\u{1b}[2J\u{202e}\nthere ").unwrap();
    lab.run_for(secs(1))?;
    lab.join(Node(2), HOST, Config::default());
    run_to(&mut lab, HOST, 120)?;
    lab.steer(HOST, |peer| peer.pause(true));
    lab.network().cut(Node(1), Node(2));
    lab.run_for(secs(2))?;
    say(&mut lab, Node(2), "太郎 is away").unwrap();
    lab.steer(Node(1), |peer| peer.signal(0, Encoded(vec![4, 2]))).unwrap().unwrap();
    lab.run_for(secs(1))?;
    let all = ["node 1: hello[2J there", "node 2: 太郎 is away"];
    for node in nodes([0, 1, 3]) {
        assert_eq!(lines(&lab, node), all, "{node}");
    }
    assert!(saw(
        &lab,
        Node(2),
        |it| matches!(it, Event::Signal { seat: Seat(1), signal } if signal.0 == [4, 2])
    ));
    lab.finish().map(drop)
}

#[test]
fn chat_is_limited_in_size_and_rate_and_to_players() -> Outcome {
    let mut lab = of(2).start()?;
    lab.join(Node(2), HOST, spectator());
    assert_eq!(say(&mut lab, Node(2), "boo"), Err(InputError::NoSuchPlayer(0)));
    assert_eq!(say(&mut lab, HOST, &"é".repeat(301)), Err(InputError::TooWordy(301)));
    let signal = lab.steer(HOST, |peer| peer.signal(0, Encoded(vec![0; 256])));
    assert_eq!(signal, Some(Err(InputError::TooLong(256))));
    let long = "😀".repeat(300);
    let burst = |lab: &mut Lab<Tally>| (0..30).filter(|_| say(lab, HOST, &long).is_ok()).count();
    assert_eq!(burst(&mut lab), 10);
    lab.run_for(ms(2050))?;
    assert_eq!(burst(&mut lab), 4);
    lab.run_for(secs(1))?;
    assert_eq!(lines(&lab, Node(1)).len(), 14);
    Ok(())
}

#[test]
fn the_speed_changes_at_one_tick_for_all_and_a_late_joiner_has_it() -> Outcome {
    let mut lab = Match { spare_seats: 1, ticks: 4000, ..of(3) }.start()?;
    lab.join(Node(3), HOST, spectator());
    for (asker, times) in [(Node(1), 4.0), (Node(2), 0.5), (HOST, 2.0)] {
        lab.steer(asker, |peer| peer.set_speed(times)).unwrap().unwrap();
        lab.run_for(secs(4))?;
        let change = |node| {
            lab.events(node).iter().rev().find_map(|(_, event)| match event {
                Event::Speed { tick, speed } => Some((*tick, *speed)),
                _ => None,
            })
        };
        assert_eq!(change(HOST).map(|(_, speed)| speed), Some(Speed::Times(times)));
        assert!(nodes(1..4).into_iter().all(|node| change(node) == change(HOST)));
        for spell in measure(&mut lab, 3, secs(3))? {
            assert!(
                (spell.ticks as f64 / (180.0 * times) - 1.0).abs() < 0.03,
                "{times}: {spell:?}"
            );
            // One way takes 40 ms, so a delay of 50 ms and the rounding are enough.
            assert!(
                spell.stalled == 0 && spell.mean_delay <= 3.0 * times + 1.5,
                "{times}: {spell:?}"
            );
        }
    }
    lab.join(Node(4), HOST, Config::default());
    wait_for(&mut lab, Node(4), Phase::Playing)?;
    assert_eq!(lab.peer(Node(4), Peer::speed), Some(Some(Speed::Times(2.0))));
    assert!(lab.steer(Node(3), |peer| peer.set_speed(2.0)).unwrap().is_err());
    for times in [f64::NAN, 0.001] {
        assert!(lab.steer(HOST, |peer| peer.set_speed(times)).unwrap().is_err());
    }
    finish_undisturbed(&mut lab).map(drop)
}

#[test]
fn a_watcher_is_sent_no_secret_chat_key_or_address_of_another_player() -> Outcome {
    let (game, watcher) = (Match { spare_seats: 1, ticks: 1200, ..of(2) }, Node(3));
    let mut lab = game.lab();
    lab.host(HOST, game.hosting(), Config::default())?;
    let sent = Rc::new(RefCell::new(Vec::<u8>::new()));
    let log = sent.clone();
    lab.tap(HOST, move |outgoing| {
        log.borrow_mut().extend(outgoing.bytes.iter().filter(|_| outgoing.to == watcher));
        Fate::Send
    });
    lab.join_to_watch(watcher, HOST, spectator());
    lab.run_for(secs(1))?;
    lab.join(Node(1), HOST, Config::default());
    wait_for(&mut lab, watcher, Phase::Spectating)?;
    say(&mut lab, Node(1), "between us").unwrap();
    lab.join(Node(2), HOST, Config::default());
    wait_for(&mut lab, Node(2), Phase::Playing)?;
    lab.join(Node(1), HOST, Config::default());
    lab.join_to_watch(Node(4), HOST, Config::default());
    assert_eq!(failure(&mut lab, Node(4), secs(5))?, Refusal::WatchOnly.into());
    assert!(lab.finish()?.finishers.contains(&watcher));

    let holds = |part: &[u8]| sent.borrow().windows(part.len()).any(|window| window == part);
    assert!(holds(b"node 2") && holds(&lab.address(HOST).key.0));
    assert!(!holds(&lab.secret.0) && !holds(b"between us"));
    for player in nodes([1, 2]) {
        let address = lab.address(player);
        let route = instep_sim::encoding::encode(&address.routes[0]).unwrap();
        assert!(!holds(&address.key.0) && !holds(&route), "{player}");
        assert_eq!(lab.traffic(watcher, player).packets, 0);
    }
    Ok(())
}
