//! instep's side of each comparison.

pub mod bare;
pub mod quic;

use anyhow::Result;
use instep_net::protocol::Peer;
use instep_replay::{Destination, RecordOptions, Recorder, Saved};
use instep_sim::simulation::InputRules;
use instep_sim::{Frame, GameSimulation, Runner, Start, Tick};

use crate::inputs::{Input, Inputs, typed};
use crate::worlds::Trivial;

/// A match's inputs as the protocol takes them: by seat, then by tick.
struct Script {
    seats: Vec<Vec<Vec<u8>>>,
    /// For a game of commands, the input that stands for none.
    no_command: Option<Vec<u8>>,
}

/// What a game's loop hands over in one frame.
#[derive(Clone, Copy)]
enum Given<'a> {
    Nothing,
    Command(&'a [u8]),
    Held(&'a [u8]),
}

impl Script {
    fn of(inputs: &Inputs) -> Result<Self> {
        typed!(inputs, I => Self::typed::<I>(inputs))
    }

    fn typed<I: Input>(inputs: &Inputs) -> Result<Self> {
        let encode = |input: I| GameSimulation::<Trivial<I>>::encode(&input);
        let seat = |seat| (0..inputs.ticks()).map(|tick| encode(inputs.get(seat, tick))).collect();
        let seats = (0..inputs.seats().into()).map(seat).collect::<Result<_, _>>()?;
        Ok(Self { seats, no_command: I::IS_COMMAND.then(|| encode(I::default())).transpose()? })
    }

    /// Past its end, the match repeats.
    fn get(&self, seat: usize, tick: usize) -> Given<'_> {
        let input = &self.seats[seat][tick % self.seats[seat].len()];
        match &self.no_command {
            None => Given::Held(input),
            Some(none) if none == input => Given::Nothing,
            Some(_) => Given::Command(input),
        }
    }
}

impl Given<'_> {
    fn give(self, peer: &mut Peer, rules: &dyn InputRules) -> Result<()> {
        match self {
            Self::Nothing => {}
            Self::Command(command) => peer.send(0, command)?,
            Self::Held(input) => peer.latch(0)?.set(input, rules),
        }
        Ok(())
    }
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
