//! instep, playing a game that costs next to nothing.

pub mod bare;
pub mod quic;

use std::marker::PhantomData;

use anyhow::Result;
use instep_net::Peer;
use instep_replay::{Destination, RecordOptions, Recorder, Saved};
use instep_sim::{Frame, Game, Runner, Start, Tick, TickRate};

use crate::inputs::{Input, Inputs, RATE};

/// The whole game, for us and for the rivals: every input is folded into one number.
pub fn fold<I: Input>(state: u64, input: &I) -> u64 {
    let first = input.as_ref().first_chunk().copied().map_or(0, u32::from_le_bytes);
    state.rotate_left(7).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ u64::from(first) ^ 1
}

pub struct Trivial<I>(PhantomData<I>);

impl<I: Input> Game for Trivial<I> {
    const NAME: &'static str = "trivial";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = u64;
    type Input = I;
    type Event = ();

    fn start((): &(), start: &Start) -> u64 {
        start.seed
    }

    fn step((): &(), state: &mut u64, frame: &Frame<I>, _: &mut Vec<()>) {
        *state = frame.inputs.iter().fold(*state, fold);
    }

    fn tick_rate((): &()) -> TickRate {
        TickRate::per_second(RATE)
    }

    fn guess(last: &I) -> I {
        if I::IS_COMMAND { I::default() } else { last.clone() }
    }
}

/// Hands `input` over as a game's loop would.
fn give<I: Input>(peer: &mut Peer<Trivial<I>>, input: I) -> Result<()> {
    match I::IS_COMMAND {
        true if input == I::default() => {}
        true => peer.send(0, input)?,
        false => peer.hold(0, input)?,
    }
    Ok(())
}

/// A recorder that has been given `ticks` of `inputs`.
pub fn recording<I: Input>(
    inputs: &Inputs,
    ticks: usize,
    to: Destination,
) -> Result<Recorder<Trivial<I>>> {
    let start = Start { seed: 1, seats: inputs.seats() };
    let mut runner = Runner::new(().into(), &start)?;
    let mut recorder = Recorder::new(to, RecordOptions::default(), &(), &start, None)?;
    recorder.begin(runner.checkpoint());
    let mut frame = Frame::idle(Tick::ZERO, start.seats);
    for tick in 0..ticks {
        frame.tick = frame.tick.next();
        (0..).zip(&mut frame.inputs).for_each(|(seat, input)| *input = inputs.get(seat, tick));
        runner.step(&frame, &mut Vec::new())?;
        recorder.frame(&frame, runner.checkpoint());
    }
    Ok(recorder)
}

/// The finished replay of `inputs`.
pub fn replay<I: Input>(inputs: &Inputs) -> Result<Saved> {
    Ok(recording::<I>(inputs, inputs.ticks(), Destination::Memory)?.finish(Some("over"))?)
}
