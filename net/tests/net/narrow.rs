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

/// Six spectators come to a host with 256 kbit/s. Gives the kbit/s of those that are served.
fn six_spectators_come(busy: bool) -> Outcome<Vec<f64>> {
    // Only the uplink: no host can keep six callers' first packets from coming at once.
    let uplink = Some(Bandwidth::kbit(256, secs(1)));
    let mut lab = four_players(busy, |lab| lab.network().set_uplink(HOST, uplink))?;
    let before = measure(&mut lab, 4, secs(5))?;
    nodes(4..10).into_iter().for_each(|node| lab.join(node, HOST, spectator()));
    let arriving = measure(&mut lab, 4, secs(10))?;
    let bytes: Vec<_> = nodes(4..10).into_iter().map(|node| sent_to(&lab, node)).collect();
    let watching = measure(&mut lab, 4, secs(10))?;

    let mut costs = Vec::new();
    for (node, bytes) in nodes(4..10).into_iter().zip(bytes) {
        if lab.phase(node) == Phase::Spectating {
            costs.push((sent_to(&lab, node) - bytes) as f64 * 8.0 / 10_000.0);
        } else {
            assert_eq!(failure(&mut lab, node, secs(1))?, Failure::Refused(Refusal::Crowded));
        }
    }
    let delays = [&before, &arriving, &watching]
        .map(|spells| spells.iter().map(|spell| spell.mean_delay).collect::<Vec<_>>());
    let figures =
        format!("delays before, as they come and after: {delays:.2?}; kbit/s {costs:.1?}");
    println!("busy {busy}: {figures}");
    let sent = nodes(0..4).into_iter().map(|player| lab.traffic(player, Node(4)));
    println!("each player has sent the first spectator {:?}", sent.collect::<Vec<_>>());
    for (player, spell) in arriving.iter().enumerate().chain(watching.iter().enumerate()) {
        assert!(spell.mean_delay <= before[player].mean_delay + 1.0, "{figures}");
        assert!(spell.ticks >= 597, "{spell:?}");
    }
    finish_undisturbed(&mut lab)?;
    Ok(costs)
}

#[test]
fn six_spectators_of_a_host_at_256_kbit_raise_no_delay_by_more_than_a_tick() -> Outcome {
    six_spectators_come(true).map(drop)
}

#[test]
fn a_spectator_costs_at_most_8_kbit_with_idle_inputs() -> Outcome {
    let costs = six_spectators_come(false)?;
    assert!(!costs.is_empty() && costs.iter().all(|&kbit| kbit <= 8.0), "{costs:?}");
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
