//! Links with little bandwidth and a long queue, through real QUIC.

use std::sync::Arc;

use instep_net::lab::{Bandwidth, Traffic};

use crate::games::Pad;
use crate::support::*;

/// Four players at 60 Hz on rtt80, and six idle nodes. `narrow` sets the links up.
fn four_players(busy: bool, narrow: impl FnOnce(&mut Lab<Pad>)) -> Outcome<Lab<Pad>> {
    let mut lab = Lab::<Pad>::new(Wire::Quic, 10, Profile::RTT80, 1);
    narrow(&mut lab);
    let hosting = Hosting::new(TickRate::per_second(60), 4, 1);
    let config = |_| Config::<Pad> {
        local: vec![busy.then(|| Arc::new(Pad::bot) as _)],
        ..Config::default()
    };
    gather(&mut lab, Hosting { max_ticks: Some(Tick(3000)), ..hosting }, 4, config)?;
    lab.run_for(secs(15))?;
    Ok(lab)
}

fn limit(lab: &mut Lab<Pad>, node: Node, kbit: u64) {
    let line = Some(Bandwidth::kbit(kbit, secs(1)));
    lab.network().set_uplink(node, line);
    lab.network().set_downlink(node, line);
}

/// The bytes that the players have sent to `node`, with all headers.
fn sent_to(lab: &Lab<Pad>, node: Node) -> u64 {
    nodes(0..4).into_iter().map(|player| lab.traffic(player, node).bytes).sum()
}

fn limit_the_hosts_uplink(lab: &mut Lab<Pad>) {
    lab.network().set_uplink(HOST, Some(Bandwidth::kbit(256, secs(1))));
}

fn six_spectators_come(lab: &mut Lab<Pad>) {
    nodes(4..10).into_iter().for_each(|node| lab.join(node, HOST, spectator()));
}

/// The downlink is wide, since no host can keep six callers' first packets from coming at once.
#[test]
fn six_spectators_of_a_host_at_256_kbit_raise_no_delay_by_more_than_a_tick() -> Outcome {
    let mut lab = four_players(true, limit_the_hosts_uplink)?;
    let before = measure(&mut lab, 4, secs(5))?;
    six_spectators_come(&mut lab);
    let (arriving, watching) = (measure(&mut lab, 4, secs(10))?, measure(&mut lab, 4, secs(10))?);
    let delays = [&before, &arriving, &watching]
        .map(|spells| spells.iter().map(|spell| spell.mean_delay).collect::<Vec<_>>());
    println!("the players' delays before, as the spectators come and after: {delays:.2?}");
    for (player, spell) in arriving.iter().enumerate().chain(watching.iter().enumerate()) {
        assert!(spell.mean_delay <= before[player].mean_delay + 1.0, "{delays:.2?}");
        assert!(spell.ticks >= 597, "{spell:?}");
    }
    for node in nodes(4..10) {
        if lab.phase(node) != Phase::Spectating {
            assert_eq!(failure(&mut lab, node, secs(70))?, Failure::Refused(Refusal::Crowded));
        }
    }
    finish_undisturbed(&mut lab).map(drop)
}

#[test]
fn a_spectator_costs_the_players_at_most_8_kbit_with_idle_inputs() -> Outcome {
    // With a narrow downlink too, the spectators get to know the other players.
    for narrow in [limit_the_hosts_uplink, |lab: &mut Lab<Pad>| limit(lab, HOST, 256)] {
        let mut lab = four_players(false, narrow)?;
        six_spectators_come(&mut lab);
        lab.run_for(secs(10))?;
        let before: Vec<_> = nodes(4..10).into_iter().map(|it| (it, sent_to(&lab, it))).collect();
        lab.run_for(secs(10))?;
        let served = before.into_iter().filter(|(node, _)| lab.phase(*node) == Phase::Spectating);
        let kbit = |(node, before)| (sent_to(&lab, node) - before) as f64 * 8.0 / 10_000.0;
        let costs: Vec<_> = served.map(kbit).collect();
        println!("kbit/s to each spectator: {costs:.1?}");
        assert!(!costs.is_empty() && costs.iter().all(|&kbit| kbit <= 8.0), "{costs:.1?}");
    }
    Ok(())
}

/// `floor` is the longest way from one player to another, in whole ticks.
fn plays_at_full_speed(name: &str, floor: f64, narrow: impl FnOnce(&mut Lab<Pad>)) -> Outcome {
    let mut lab = four_players(true, narrow)?;
    let before = lab.traffic(HOST, Node(1));
    let spells = measure(&mut lab, 4, secs(30))?;
    let Traffic { packets, bytes } = lab.traffic(HOST, Node(1)) - before;
    println!(
        "{name}: the host sends a guest {} packets/s of {} bytes",
        packets / 30,
        bytes / packets
    );
    for spell in &spells {
        let (rate, Spell { mean_delay, mean_latency, .. }) = (spell.ticks as f64 / 30.0, spell);
        println!(
            "{name}: {rate:.1} ticks/s, delay {mean_delay:.2} over a floor of {floor}, {mean_latency:.0?}"
        );
    }
    for spell in &spells {
        assert!(spell.ticks >= 1800 * 995 / 1000 && spell.mean_delay <= floor + 6.0, "{spells:?}");
    }
    finish_undisturbed(&mut lab).map(drop)
}

#[test]
fn four_players_at_64_kbit_play_at_full_speed_within_6_ticks_of_the_floor() -> Outcome {
    // 40 ms are 2.4 ticks.
    plays_at_full_speed("all at 64 kbit/s", 3.0, |lab| {
        nodes(0..4).into_iter().for_each(|node| limit(lab, node, 64));
    })
}

#[test]
fn a_host_at_256_kbit_forwards_for_three_at_full_speed_within_6_ticks_of_the_floor() -> Outcome {
    // 80 ms are 4.8 ticks.
    plays_at_full_speed("forwarding at 256 kbit/s", 5.0, |lab| {
        limit(lab, HOST, 256);
        [(1, 2), (1, 3), (2, 3)].into_iter().for_each(|(a, b)| lab.network().cut(Node(a), Node(b)));
    })
}
