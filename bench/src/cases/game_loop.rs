//! What a game's loop feels of a match, in real time over a round trip of 80 ms.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use instep_net::{Config, Hosting, Match, Raw, Session, Stats, Types};
use instep_sim::{Frame, Game, Start, TickRate};

use crate::Bench;
use crate::cases::rollback;
use crate::inputs::{Inputs, Pad, RATE};
use crate::live::{distant, frames, options};
use crate::meter::{median, quantile};
use crate::rivals::Settings;
use crate::table::Row;
use crate::worlds::{Field, World};

const ROUND_TRIP: Duration = Duration::from_millis(80);
/// In seconds.
const WARM_UP: usize = 5;
const MEASURED: usize = 30;
const TICKS: usize = (WARM_UP + MEASURED) * RATE as usize;
/// The frames a second of the loop beside a slow step.
const FAST_LOOP: u32 = 144;

pub fn run(Bench { table, seed, .. }: &mut Bench) -> Result<()> {
    let inputs = Inputs::pad(2, TICKS, *seed);
    for (mode, rolls_back) in [("lockstep", false), ("rollback", true)] {
        let case = format!("beside a 10 ms step, {mode}");
        if table.wants(&case) {
            for (call, micros) in beside_a_slow_step(&inputs, rolls_back)? {
                let row = Row::new(format!("{call} {case}"), quantile(micros.clone(), 0.99), "us");
                table.add(row.with("median", median(micros)))?;
            }
        }
        let case = format!("frames that play one tick, {mode}");
        if table.wants(&case) {
            table.add(steady_loop(case, &inputs, rolls_back)?)?;
        }
    }
    Ok(())
}

fn config<T: Types>(rolls_back: bool) -> Config<T> {
    if rolls_back { rollback::config(Settings::ROLLBACK) } else { Config::default() }
}

/// Fails unless the match has been played at nearly full speed, over the delayed path.
fn check(stats: &Stats) -> Result<()> {
    ensure!(stats.ticks as usize > TICKS * 3 / 4, "only {} ticks were played", stats.ticks);
    let is_distant = stats.peers.iter().all(|peer| peer.round_trip > ROUND_TRIP * 9 / 10);
    ensure!(is_distant && !stats.peers.is_empty(), "the other player is gone, or is too near");
    Ok(())
}

/// A game of 64 KB whose step keeps a core busy for so many milliseconds.
struct Slow<const MILLIS: u64>;

impl<const MILLIS: u64> Game for Slow<MILLIS> {
    const NAME: &'static str = "slow";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = Vec<u64>;
    type Input = Pad;
    type Event = ();

    fn start((): &(), start: &Start) -> Vec<u64> {
        vec![start.seed; 8192]
    }

    fn step((): &(), state: &mut Vec<u64>, frame: &Frame<Pad>, _: &mut Vec<()>) {
        let began = Instant::now();
        state[0].advance(frame.inputs.iter().map(|input| &input[..]));
        while began.elapsed() < Duration::from_millis(MILLIS) {}
    }

    fn tick_rate((): &()) -> TickRate {
        TickRate::per_second(RATE)
    }
}

/// The microseconds of each call of `hold` and of `view`. Only the host's step is slow.
fn beside_a_slow_step(inputs: &Inputs, rolls_back: bool) -> Result<[(&'static str, Vec<f64>); 2]> {
    let mut host = Session::<Slow<10>>::host(Hosting::new((), 2, 1), options(config(rolls_back)))?;
    let ticket = distant(host.ticket(), ROUND_TRIP)?;
    let mut guest = Session::<Slow<0>>::join(&ticket, options(config(rolls_back)))?;
    let (mut holds, mut views) = (Vec::new(), Vec::new());
    let ticks = frames(FAST_LOOP).map(|frame| frame * RATE as usize / FAST_LOOP as usize);
    for tick in ticks.take_while(|tick| *tick < TICKS) {
        let (input, began) = (inputs.get(0, tick), Instant::now());
        host.hold(0, input)?;
        let held = Instant::now();
        let seen = host.view(|view| view.state[0]);
        let viewed = Instant::now();
        guest.hold(0, inputs.get(1, tick))?;
        if tick >= WARM_UP * RATE as usize {
            ensure!(seen.is_some(), "the match has not begun");
            holds.push((held - began).as_secs_f64() * 1e6);
            views.push((viewed - held).as_secs_f64() * 1e6);
        }
    }
    let stats = host.stats();
    ensure!(rolls_back == (stats.rollbacks > 0), "there were {} rollbacks", stats.rollbacks);
    check(&stats).map(|()| [("hold", holds), ("view", views)])
}

/// The share of two peers' frames that play exactly one tick.
fn steady_loop(case: String, inputs: &Inputs, rolls_back: bool) -> Result<Row> {
    let (mut hosts, mut guests) = (Field::new(64), Field::new(64));
    let host = Match::host(Hosting::new(vec![], 2, 1), options(config(rolls_back)), &mut hosts)?;
    let ticket = distant(host.ticket(), ROUND_TRIP)?;
    let guest = Match::join(&ticket, options(config(rolls_back)), &mut guests)?;
    let played = thread::scope(|scope| {
        let guest = scope.spawn(|| play(guest, guests, inputs, 1));
        let host = play(host, hosts, inputs, 0);
        anyhow::Ok([host?, guest.join().expect("the guest does not panic")?].concat())
    })?;
    let percent = |count: usize| 100.0 * count as f64 / played.len() as f64;
    let even = played.iter().filter(|ticks| **ticks == 1).count();
    let missed = 2 * MEASURED * RATE as usize - played.len();
    Ok(Row::new(case, percent(even), "%").with("percent_of_frames_missed", percent(missed)))
}

/// The ticks that each frame after the warm-up has played.
fn play(mut game: Match<Raw>, mut world: Field, inputs: &Inputs, seat: usize) -> Result<Vec<u32>> {
    let mut played = Vec::new();
    for frame in frames(RATE).take_while(|frame| *frame < TICKS) {
        game.hold(0, inputs.get(seat, frame))?;
        let ticks = game.advance(&mut world);
        played.extend((frame >= WARM_UP * RATE as usize).then_some(ticks));
        // In the last second the other player may have left.
        if frame / RATE as usize == WARM_UP + MEASURED - 2 {
            check(&game.stats())?;
        }
    }
    Ok(played)
}
