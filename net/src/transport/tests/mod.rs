//! What the transport does to narrow, lossy and broken links, with no protocol above it.
//! `--nocapture` prints the figures.

mod rig;

use std::time::Duration;

use tokio::time::Instant;

use self::rig::{HOST, Rig, TICK};
use super::{Lane, Route};
use crate::lab::{Bandwidth, Node, Profile};

const SECOND: Duration = Duration::from_secs(1);

/// Milliseconds that the host's datagrams took beyond `floor`.
#[derive(Debug)]
struct Waits {
    mean: u128,
    p99: u128,
    worst: u128,
}

impl Waits {
    /// Of those that have reached `guest` since the last call.
    fn take(rig: &mut Rig, guest: usize, floor: Duration) -> Self {
        let trips = rig.guests[guest].trips.drain(..);
        let mut waits: Vec<_> = trips.map(|trip| trip.saturating_sub(floor).as_millis()).collect();
        waits.sort_unstable();
        Self {
            mean: waits.iter().sum::<u128>() / waits.len() as u128,
            p99: waits[waits.len() * 99 / 100],
            worst: waits[waits.len() - 1],
        }
    }
}

/// A host with one player, on an uplink of `kbit`.
async fn pair(profile: Profile, kbit: u64, buffer: Duration) -> Rig {
    let mut rig = Rig::new(1, 1, profile);
    rig.network().set_uplink(HOST, Some(Bandwidth::kbit(kbit, buffer)));
    rig.seat(1).await;
    rig.run(SECOND).await;
    rig.guests[1].trips.clear();
    rig
}

/// The kbit/s that the host offers guest 1 over `time`.
async fn offered(rig: &mut Rig, time: Duration) -> u64 {
    let before = rig.network().traffic(HOST, Node(1));
    rig.run(time).await;
    (rig.network().traffic(HOST, Node(1)) - before).bytes * 8 / time.as_millis() as u64
}

#[tokio::test(start_paused = true)]
async fn an_outage_during_a_transfer_floods_no_link_and_holds_up_no_datagram() {
    for lane in [Lane::Bulk, Lane::Control] {
        for kbit in [1000, 2000, 5000] {
            let mut rig = pair(Profile::RTT80, kbit, SECOND).await;
            rig.write(1, lane, 20 << 20);
            rig.run(SECOND * 4).await;
            let before_cut = Waits::take(&mut rig, 1, Profile::RTT80.round_trip / 2);
            rig.network().cut(HOST, Node(1));
            rig.run(SECOND).await;
            rig.network().mend_all();
            let (before, mut peak) = (rig.guests[1].received, 0);
            for _ in 0..50 {
                peak = peak.max(offered(&mut rig, SECOND / 10).await);
            }
            let carried = (rig.guests[1].received - before) as u64 * 8 / 5000;
            let waits = Waits::take(&mut rig, 1, Profile::RTT80.round_trip / 2);
            println!("{lane:?} at {kbit} kbit/s: peak {peak}, carried {carried}");
            println!("  before {before_cut:?}, after {waits:?}");
            assert!(peak <= kbit * 13 / 10 && carried >= kbit / 2);
            assert!(before_cut.worst.max(waits.worst) <= 4 * TICK.as_millis());
        }
    }
}

#[tokio::test(start_paused = true)]
async fn six_snapshots_keep_the_queue_short_on_a_narrow_uplink_that_carries_a_match() {
    for (round_trip, apart) in [(2, 0), (2, 400), (30, 100), (80, 0), (80, 400), (200, 400)] {
        let mut rig = Rig::new(1, 9, Profile::steady(round_trip));
        rig.network().set_uplink(HOST, Some(Bandwidth::kbit(256, SECOND)));
        for player in 1..4 {
            rig.seat(player).await;
        }
        rig.run(SECOND).await;
        let inputs = 3 * offered(&mut rig, SECOND).await;
        let floor = *rig.guests[3].trips.last().unwrap();
        if apart == 0 {
            (4..10).for_each(|spectator| rig.dial(spectator));
        }
        for spectator in 4..10 {
            if apart > 0 {
                rig.run(Duration::from_millis(apart)).await;
                rig.dial(spectator);
            }
            rig.linked(spectator).await;
            rig.write(spectator, Lane::Bulk, 1 << 20);
        }
        rig.run(SECOND).await;
        let arriving = Waits::take(&mut rig, 3, floor);
        rig.run(SECOND * 20).await;
        let waits = Waits::take(&mut rig, 3, floor);
        let got: Vec<_> = rig.guests[4..].iter().map(|guest| guest.received / 1000).collect();
        println!("{round_trip} ms, {apart} ms apart, beside {inputs} kbit/s: {got:?} kB");
        println!("  with the handshakes {arriving:?}, then {waits:?}");
        assert!(arriving.worst <= 120 && waits.p99 <= 3 * TICK.as_millis() && waits.mean <= 10);
        // The datagrams leave about 400 kB, headers included.
        assert!(got.iter().sum::<usize>() >= 200 && got.iter().all(|&got| got >= 15));
    }
}

#[tokio::test(start_paused = true)]
async fn a_transfer_gets_on_in_spite_of_jitter_loss_and_short_buffers() {
    let short = ("short buffer", Profile::RTT80, SECOND / 500);
    let standard = Profile::STANDARD.map(|(name, profile)| (name, profile, SECOND));
    for (name, profile, buffer) in standard.into_iter().chain([short]) {
        for (kbit, bytes) in [(20_000, 8_000), (20_000, 2_000_000), (1000, 500_000)] {
            let mut rig = pair(profile.clone(), kbit, buffer).await;
            let (began, before) = (Instant::now(), rig.network().traffic(HOST, Node(1)));
            rig.write(1, Lane::Bulk, bytes);
            while rig.guests[1].received < bytes && began.elapsed() < SECOND * 60 {
                rig.run(TICK).await;
            }
            let (took, waits) = (began.elapsed(), Waits::take(&mut rig, 1, profile.round_trip / 2));
            let sent = (rig.network().traffic(HOST, Node(1)) - before).bytes;
            println!("{name}, {kbit} kbit/s: {bytes} B as {sent} in {took:.2?}, {waits:?}");
            let least = SECOND * (bytes * 8) as u32 / (kbit * 1000) as u32;
            assert!(took < least * 2 + profile.round_trip * 30);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_transfer_goes_on_when_the_path_gets_longer() {
    let mut rig = pair(Profile::RTT80, 2000, SECOND).await;
    rig.write(1, Lane::Bulk, 20 << 20);
    rig.run(SECOND * 3).await;
    rig.network().set_all_of(Node(1), &Profile::RTT200);
    rig.run(SECOND * 8).await;
    let kbit = offered(&mut rig, SECOND * 2).await;
    assert!(kbit > 1200, "{kbit}");
}

#[tokio::test(start_paused = true)]
async fn losses_and_delays_between_transfers_do_not_slow_the_next_one() {
    let mut rig = pair(Profile::BURSTY, 20_000, SECOND).await;
    for _ in 0..60 {
        rig.write(1, Lane::Control, 500);
        rig.run(SECOND).await;
    }
    let before = rig.guests[1].received;
    rig.write(1, Lane::Bulk, 100_000);
    rig.run(SECOND * 3).await;
    assert!(rig.guests[1].received >= before + 100_000);
}

#[tokio::test(start_paused = true)]
async fn a_receiver_on_a_narrow_line_does_not_stop_the_transfer_to_another() {
    let mut rig = Rig::new(1, 2, Profile::RTT80);
    rig.network().set_downlink(Node(2), Some(Bandwidth::kbit(64, SECOND)));
    for guest in [2, 1] {
        rig.seat(guest).await;
        rig.write(guest, Lane::Bulk, 1 << 20);
    }
    rig.run(SECOND * 10).await;
    println!("{} and {} bytes", rig.guests[1].received, rig.guests[2].received);
    assert!(rig.guests[1].received == 1 << 20 && rig.guests[2].received > 10_000);
}

#[tokio::test(start_paused = true)]
async fn under_loss_no_datagram_waits_and_none_costs_more_than_its_headers() {
    let mut rig = pair(Profile { loss: 0.1, ..Profile::RTT80 }, 100_000, SECOND).await;
    let before = rig.network().traffic(HOST, Node(1));
    for _ in 0..60 {
        rig.write(1, Lane::Control, 20);
        rig.run(SECOND).await;
    }
    let sent = rig.network().traffic(HOST, Node(1)) - before;
    let waits = Waits::take(&mut rig, 1, Profile::RTT80.round_trip / 2);
    println!("{sent:?}, {waits:?}");
    // One millisecond is the rounding of tokio's timers.
    assert!(waits.worst <= 1);
    assert!(sent.packets <= 3700 && sent.bytes <= 3700 * (28 + 16 + 30));
}

#[tokio::test(start_paused = true)]
async fn a_short_message_does_not_wait_behind_a_transfer() {
    let mut rig = pair(Profile::RTT80, 64, SECOND).await;
    rig.write(1, Lane::Bulk, 1 << 20);
    for _ in 0..10 {
        rig.run(SECOND).await;
        let before = rig.guests[1].messages;
        rig.write(1, Lane::Control, 40);
        rig.run(Profile::RTT80.round_trip / 2 + TICK * 6).await;
        assert_eq!(rig.guests[1].messages, before + 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_host_that_is_back_on_its_old_port_is_reached_at_once() {
    // The guest still has its old link, and a dial from before the restart is under way.
    for dead_for in [0, 800, 3700] {
        let mut rig = pair(Profile::RTT80, 100_000, SECOND).await;
        rig.kill_host();
        rig.dial(1);
        rig.run(Duration::from_millis(dead_for)).await;
        rig.restart_host();
        let restarted = Instant::now();
        rig.dial(1);
        rig.linked(1).await;
        println!("dead for {dead_for} ms: linked after {:?}", restarted.elapsed());
        assert!(restarted.elapsed() < Duration::from_millis(200));
    }
}

#[tokio::test(start_paused = true)]
async fn a_callers_change_of_port_is_reported_once() {
    let mut rig = pair(Profile::RTT80, 100_000, SECOND).await;
    rig.network().change_port(Node(1));
    rig.run(SECOND).await;
    assert_eq!(rig.guests[1].moves, [Route::Udp(rig.network().address(Node(1)))]);
}
