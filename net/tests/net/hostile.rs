//! Members that flood, or send nonsense or ticks far ahead.

use instep_net::lab::Outgoing;
use instep_net::protocol::Lane;
use instep_sim::Rng;

use crate::mutation::{Mutation, survive};
use crate::support::*;

const ROGUE: Node = Node(2);

/// For ten seconds the rogue sends the host what `forge` makes, `each_ms` times a millisecond.
/// Returns why it lost its seat, if it did.
fn assail(
    each_ms: usize,
    lane: Option<Lane>,
    mut forge: impl FnMut(usize) -> Vec<u8>,
) -> Outcome<Option<LeaveReason>> {
    let mut lab = Match { ticks: 1200, ..of(3) }.start()?;
    lab.excuse(ROGUE);
    let mut outcome = Ok(());
    let heap = allocation_counter::measure(|| {
        outcome = (0..10_000).try_for_each(|millis| {
            for number in millis * each_ms..(millis + 1) * each_ms {
                if !lab.inject(ROGUE, Outgoing { to: HOST, lane, bytes: forge(number) }) {
                    break;
                }
            }
            lab.run_for(ms(1))
        });
    });
    outcome?;
    // This counts all three peers, the checker's history and the packets in flight.
    assert!(heap.bytes_max < 4 << 20, "the heap grew by {} bytes", heap.bytes_max);
    assert!(lab.tick(Node(1)) > Tick(660), "the others were held up: {}", lab.tick(Node(1)));
    let left = leaves(&lab, HOST);
    assert_eq!(left, leaves(&lab, Node(1)));
    assert!(left.iter().all(|(seat, ..)| *seat == Seat(2)), "{left:?}");
    assert!(lab.finish()?.finishers.starts_with(&nodes(0..2)));
    Ok(left.first().map(|(_, _, reason)| *reason))
}

/// A stream's message for the other end of the link.
fn framed(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_le_bytes()[..], &[0], body].concat()
}

#[test]
fn a_member_that_floods_with_datagrams_is_dropped() -> Outcome {
    // A probe, which asks for an answer.
    assert_eq!(assail(50, None, |_| vec![0x61, 0, 0, 0])?, Some(LeaveReason::Flooded));
    Ok(())
}

#[test]
fn a_member_that_floods_with_requests_is_dropped() -> Outcome {
    // Message 11 asks for history: of fork 0, never revived, ticks 1 to 100.
    let request =
        instep_sim::encoding::encode(&(11u32, 0u64, 0u64, vec![Tick(1)..Tick(100)])).unwrap();
    assert_eq!(assail(2, Some(Lane::Control), |_| framed(&request))?, Some(LeaveReason::Flooded));
    Ok(())
}

#[test]
fn a_member_that_sends_nonsense_is_dropped() -> Outcome {
    assert_eq!(assail(1, None, |_| vec![0, 0xff])?, Some(LeaveReason::Nonsense));
    for lane in [Lane::Control, Lane::Bulk] {
        assert_eq!(assail(1, Some(lane), |_| framed(&[0xff; 9]))?, Some(LeaveReason::Nonsense));
    }
    Ok(())
}

#[test]
fn a_member_that_sends_ticks_far_ahead_is_dropped() -> Outcome {
    // Inputs, in epoch 0: from tick 100 on, 2^28 unchanged entries.
    let packet = vec![4, 0, 100, 0, 0, 0x80, 0x80, 0x80, 0x80, 1];
    assert_eq!(assail(1, None, |_| packet.clone())?, Some(LeaveReason::FarAhead));
    Ok(())
}

#[test]
fn a_message_that_claims_gigabytes_is_not_waited_for() -> Outcome {
    for lane in [Lane::Control, Lane::Bulk] {
        assail(1, Some(lane), |_| vec![0xf0; 1200])?;
    }
    Ok(())
}

/// `MUTATION_SEEDS=N` tries more.
#[test]
fn mutated_messages_cause_no_panic_livelock_or_growth() {
    let count = std::env::var("MUTATION_SEEDS").map_or(300, |count| count.parse().unwrap());
    for seed in 0..count {
        let mut rng = Rng::new(seed);
        let mutations = (0..1 + rng.below(6)).map(|_| Mutation::from(rng.next_u64().to_le_bytes()));
        let mutations: Vec<_> = mutations.collect();
        let survived = std::panic::catch_unwind(|| survive(&mutations));
        assert!(matches!(survived, Ok(Ok(()))), "seed {seed}, {mutations:?}: {survived:?}");
    }
}

#[test]
fn a_peer_that_stops_for_desyncs_with_ticks_still_due_does_not_spin() -> Outcome {
    let mutations = [
        0xff81_f9ff_ffff_2b01_u64,
        0x0000_0000_0000_04ff,
        0x0655_556d_5555_5555,
        0xffff_ffff_ffff_ffff,
        0x7a5a_7200_0004_ff06,
        0x55ab_92aa_aaaa_a9ff,
        0xfdff_ffff_ffff_ff7a,
    ];
    survive(&mutations.map(|bits| bits.to_be_bytes().into()))
}

#[test]
fn a_roster_with_an_absurd_number_makes_nobody_spin() -> Outcome {
    survive(&[Mutation::from([0x2e, 0x3a, 0x9a, 0xc9, 0xff, 0x04, 0xf6, 0x05])])
}
