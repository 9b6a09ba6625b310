//! What a tick costs: its step, its hash, and the copy that rollback keeps.

use std::hint::black_box;
use std::time::{Duration, Instant};

use instep_sim::{Frame, Game, Rng, Seat, Start, Tick, encoding};
use rts::{Rts, Setup, UNITS};

/// A minute and a half, in which the armies meet.
const TICKS: u32 = 2700;

fn main() {
    let (setup, mut rng) = (Setup::new(UNITS), Rng::new(7));
    let mut state = Rts::start(&setup, &Start { seed: 7, seats: 2 });
    let mut copy = state.clone();
    let [mut steps, mut hashes, mut copies] = [Duration::ZERO; 3];
    for tick in (1..=TICKS).map(Tick) {
        let inputs = [0, 1].map(|seat| rts::bot(&setup, &state, Seat(seat), &mut rng));
        let frame = Frame::new(tick, inputs.into());
        timed(&mut steps, || Rts::step(&setup, &mut state, &frame, &mut Vec::new()));
        timed(&mut hashes, || encoding::hash(&state));
        timed(&mut copies, || black_box(&mut copy).clone_from(&state));
    }
    let [step, hash, copy] = [steps, hashes, copies].map(|total| (total / TICKS).as_micros());
    let bytes = encoding::encode(&state).map_or(0, |bytes| bytes.len());
    println!("{} units, {bytes} bytes, {:?} kills", state.units.len(), state.kills);
    println!("step {step} µs, hash {hash} µs, copy {copy} µs");
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) {
    let began = Instant::now();
    black_box(work());
    *total += began.elapsed();
}
