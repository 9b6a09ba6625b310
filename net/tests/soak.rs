//! Random faults under the strict checker.
//!
//! `SOAK_SEEDS=A..B` plays other seeds than the usual ones. `SOAK_STORY=1` tells the story of every
//! seed that fails, and not only of the first.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use instep_net::lab::{Count, Counts, Fate, Lab, Node, Profile, Soak, Tally, Violation, Wire};
use instep_net::{Config, Hosting};
use instep_sim::Tick;

/// The least that each count must come to in a hundred seeds.
const FLOORS: [(Count, u64); 30] = [
    (Count::Finished, 85),
    (Count::TwoPlayers, 27),
    (Count::MajorityKilled, 22),
    (Count::LowRate, 8),
    (Count::HighRate, 2),
    (Count::Commands, 5000),
    (Count::HandedBack, 50),
    (Count::Presses, 500),
    (Count::Predictions, 500),
    (Count::Replays, 200),
    (Count::Crash, 100),
    (Count::Restart, 100),
    (Count::Quit, 10),
    (Count::Kick, 2),
    (Count::Split, 30),
    (Count::OneWay, 30),
    (Count::CutPair, 20),
    (Count::Freeze, 30),
    (Count::Hitch, 15),
    (Count::DiskStall, 10),
    (Count::NarrowLine, 25),
    (Count::Drift, 40),
    (Count::SlowCpu, 10),
    (Count::LinkChange, 10),
    (Count::PortChange, 10),
    (Count::LateJoin, 10),
    (Count::Spectator, 15),
    (Count::Pause, 10),
    (Count::Desync, 4),
    (Count::Revival, 10),
];

const EVENING_FLOORS: [(Count, u64); 12] = [
    (Count::Evening, 100),
    (Count::Resumed, 25),
    (Count::Rematch, 250),
    (Count::HostReplaced, 10),
    (Count::ChoicePlayed, 1000),
    (Count::Ready, 1000),
    (Count::SetupChange, 100),
    (Count::SeatSwap, 100),
    (Count::SpeedChange, 100),
    (Count::LineHeard, 1000),
    (Count::Crash, 100),
    (Count::Split, 50),
];

fn seeds_or(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("SOAK_SEEDS") else { return usual };
    let (first, end) = text.split_once("..").expect("SOAK_SEEDS is A..B");
    first.parse().unwrap()..end.parse().unwrap()
}

/// Plays `seeds` on all cores, and fails if any does.
fn run(
    test: &str,
    seeds: Range<u64>,
    play: impl Fn(Soak<Tally>, u64) -> Result<Counts, Violation> + Sync,
) -> Counts {
    let soak = || Soak {
        desyncs: true,
        other_rates: 0.8,
        evening_every: 0,
        ..Soak::<Tally>::new(64, Arc::new(Tally::bot))
    };
    let (next, results) =
        (AtomicU64::new(seeds.start), Mutex::new((Counts::default(), Vec::new())));
    let take_seed = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|it| seeds.contains(it));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = take_seed() {
                    match play(soak(), seed).inspect_err(|violation| println!("{violation}")) {
                        Ok(counts) => results.lock().unwrap().0 += counts,
                        Err(violation) => results.lock().unwrap().1.push(violation),
                    }
                }
            });
        }
    });
    let (counts, mut failed) = results.into_inner().unwrap();
    failed.sort_by_key(|violation| violation.seed);
    let stories = if std::env::var_os("SOAK_STORY").is_some() { failed.len() } else { 1 };
    failed.iter().take(stories).for_each(|violation| println!("\n{violation:?}"));
    counts.iter().for_each(|(count, times)| println!("{times:>12}  {}", count.name()));
    if let Some(Violation { seed, .. }) = failed.first() {
        let repeat =
            format!("SOAK_SEEDS={seed}..{} cargo test -p instep-net --test soak {test}", seed + 1);
        panic!("{} seeds failed. To repeat the first: {repeat}", failed.len());
    }
    counts
}

#[test]
fn on_the_bare_wire() {
    let seeds = seeds_or(0..400);
    let counts = run("on_the_bare_wire", seeds.clone(), |soak, seed| soak.run(seed));
    assert_floors(&counts, &FLOORS, seeds);
}

#[test]
fn evenings() {
    let seeds = seeds_or(0..100);
    let counts = run("evenings", seeds.clone(), |soak, seed| soak.run_evening(seed));
    assert_floors(&counts, &EVENING_FLOORS, seeds);
}

fn assert_floors(counts: &Counts, floors: &[(Count, u64)], seeds: Range<u64>) {
    for &(count, in_a_hundred) in floors {
        // Whole hundreds, so that a single seed can be repeated.
        let floor = (seeds.end - seeds.start) / 100 * in_a_hundred;
        assert!(counts.get(count) >= floor, "{} is below {floor}", count.name());
    }
}

#[test]
fn through_real_quic() {
    let seeds = seeds_or(1000..1006);
    let counts = run("through_real_quic", seeds.clone(), |soak, seed| {
        Soak { wire: Wire::Quic, ..soak }.run(seed)
    });
    assert!(counts.get(Count::Finished) >= (seeds.end - seeds.start) / 2);
}

/// Three players on a sound network, three seconds into their match.
fn calm_match() -> Result<Lab<Tally>, Violation> {
    let mut lab = Lab::<Tally>::new(Wire::Bare, 3, Profile::RTT80, 1);
    lab.play_by(Arc::new(Tally::bot));
    let hosting = Hosting { max_ticks: Some(Tick(600)), ..Hosting::new(0, 3, 1) };
    lab.host(Node(0), hosting, Config::default())?;
    (1..3).for_each(|node| lab.join(Node(node), Node(0), Config::default()));
    lab.run_for(Duration::from_secs(3))?;
    Ok(lab)
}

#[test]
fn a_calm_match_passes() -> Result<(), Violation> {
    let verdict = calm_match()?.finish()?;
    assert_eq!((verdict.finishers.len(), verdict.frames.len()), (3, 600));
    assert!(verdict.commands > 100, "{}", verdict.commands);
    Ok(())
}

#[test]
fn the_checker_objects_when_a_peer_is_told_other_inputs_than_the_rest() -> Result<(), Violation> {
    let mut lab = calm_match()?;
    let (honest, forged) = ([0x5a; 2], [0x77; 2]);
    lab.tap(Node(2), move |sent| {
        let found = sent.bytes.windows(2).position(|bytes| bytes == honest);
        if let Some(at) = found.filter(|_| sent.to == Node(0)) {
            sent.bytes[at..at + 2].copy_from_slice(&forged);
        }
        Fate::Send
    });
    lab.send(Node(2), 0, honest.into()).unwrap();
    let what = lab.run_for(Duration::from_secs(1)).unwrap_err().what;
    assert!(what.contains("two inputs for seats {2}"), "{what}");
    Ok(())
}

#[test]
fn the_checker_objects_to_a_command_that_it_was_not_told_of() -> Result<(), Violation> {
    let mut lab = calm_match()?;
    let command = instep_sim::encoding::encode(&vec![7_u8]).unwrap();
    lab.steer(Node(1), |peer| peer.send(0, &command)).unwrap().unwrap();
    let what = lab.finish().err().expect("the ledger objects").what;
    assert!(what.starts_with("seat 1"), "{what}");
    Ok(())
}
