//! Random faults. `SOAK_SEEDS=A..B` plays other seeds than the usual ones, and prints the counts.

use std::ops::Range;
use std::sync::Arc;

use instep_net::lab::{Count, Counts, Soak};

use crate::support::*;

fn soak(wire: Wire) -> Soak<Tally> {
    Soak { wire, desyncs: true, ..Soak::new(64, Arc::new(Tally::bot)) }
}

pub fn seeds_or(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("SOAK_SEEDS") else { return usual };
    let (first, end) = text.split_once("..").expect("SOAK_SEEDS is A..B");
    first.parse().unwrap()..end.parse().unwrap()
}

fn run(test: &str, wire: Wire, seeds: impl IntoIterator<Item = u64>) -> Counts {
    let (soak, mut counts, mut failed) = (soak(wire), Counts::default(), Vec::new());
    for seed in seeds {
        match soak.run(seed) {
            Ok(more) => counts += more,
            Err(violation) => {
                println!("{violation}");
                failed.push(violation);
            }
        }
    }
    counts.iter().for_each(|(count, times)| println!("{times:>12}  {}", count.name()));
    if let Some(first @ Violation { seed, .. }) = failed.first() {
        let repeat = format!("SOAK_SEEDS={seed}..{} cargo test -p instep-net {test}", seed + 1);
        panic!("{first:?}\n{} seeds failed. To repeat the first: {repeat}", failed.len());
    }
    counts
}

#[test]
fn on_the_bare_wire() {
    let counts = run("soak::on_the_bare_wire", Wire::Bare, seeds_or(0..200));
    if counts.get(Count::Finished) >= 150 {
        use Count::*;
        for fault in [Crash, Restart, Quit, Kick, Split, OneWay, Freeze, Drift, LateJoin, Large] {
            assert!(counts.get(fault) > 0, "{fault:?} never fired");
        }
    }
}

/// Each of these needs a rare coincidence, which a change to the soak's draws takes away.
#[test]
fn on_seeds_with_rare_races() {
    let seeds = [
        2152,  // A request for a seat arrives in its sender's next admission.
        2764,  // A player dropped for stalling knows only an old port of the other's.
        6666,  // A joiner loses ground in two outages in a row.
        7858,  // The match ends while a newcomer that has asked for its seat is cut off.
        23719, // A join that a freeze has spoilt fails after the healing.
        24651, // A player dies while a dead newcomer keeps a pause from being agreed.
        25230, // The host dies before one guest has heard of the start, or of the other.
        26551, // The match ends while a guest that never heard of its start is cut off.
        37699, // Every try of a guest's handshake is lost.
    ];
    run("soak::on_the_bare_wire", Wire::Bare, seeds);
}

#[test]
fn through_real_quic() {
    run("soak::through_real_quic", Wire::Quic, seeds_or(1000..1006));
}

#[test]
fn the_judge_objects_when_a_peer_is_told_other_inputs_than_the_rest() -> Outcome {
    let mut lab = of(3).start()?;
    let (honest, forged) = ([0x5a; 2], [0x77; 2]);
    lab.tap(Node(2), move |sent| {
        let found = sent.bytes.windows(2).position(|bytes| bytes == honest);
        if let Some(at) = found.filter(|_| sent.to == HOST) {
            sent.bytes[at..at + 2].copy_from_slice(&forged);
        }
        Fate::Send
    });
    lab.send(Node(2), 0, honest.into()).unwrap();
    let what = lab.run_for(secs(1)).unwrap_err().what;
    assert!(what.contains("two inputs for seats {2}"), "{what}");
    Ok(())
}
