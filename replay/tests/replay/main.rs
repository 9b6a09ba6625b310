//! Replays, through the public interface.

mod claims;
mod comparing;
mod console;
mod crashes;
mod drift;
mod forge;
mod game;
mod golden;
mod history;
mod hostile;
mod opaque;
mod patches;
mod processes;
mod saves;
mod seeking;

use game::{Input, Walk, setup};
use instep_replay::{Destination, RecordOptions, Recorder, Replay, Saved};
use instep_sim::{Checkpoint, Frame, Rng, Runner, Seat, Start, Tick};

const START: Start = Start { seed: 7, seats: 2 };
const PLAIN: RecordOptions = RecordOptions { tick_hashes: false, keyframe_every: None };
const HASHED: RecordOptions = RecordOptions { tick_hashes: true, keyframe_every: None };

/// The frame of `tick` in the match called `script`: held pushes, rare shouts, a pause,
/// and a player who leaves and returns.
fn scripted(script: u64, tick: Tick) -> Frame<Input> {
    let mut frame = Frame::<Input>::idle(tick, START.seats);
    frame.paused = (40..45).contains(&tick.0);
    for (seat, input) in (0..).zip(&mut frame.inputs).filter(|_| !frame.paused) {
        let chance = |at: u32| Rng::new(script << 40 | seat << 32 | u64::from(at)).next_u64();
        input.push = (chance(tick.0 / 7) % 5) as i8 - 2;
        if chance(!tick.0) % 40 == 0 {
            input.shout = chance(tick.0).to_le_bytes()[..1 + tick.0 as usize % 8].to_vec();
        }
    }
    match tick.0 {
        60 => frame.left = Seat(1).into(),
        90 => frame.joined = Seat(1).into(),
        _ => {}
    }
    frame
}

/// A peer as far as replays go: it plays and records.
struct Peer {
    runner: Runner<Walk>,
    recorder: Recorder<Walk>,
    script: u64,
}

impl Peer {
    fn new(to: Destination, options: RecordOptions) -> Self {
        let runner = Runner::new(setup().into(), &START).unwrap();
        let mut recorder = Recorder::new(to, options, &setup(), &START, None).unwrap();
        recorder.begin(runner.checkpoint());
        Self { runner, recorder, script: 0 }
    }

    fn in_memory(options: RecordOptions) -> Self {
        Self::new(Destination::Memory, options)
    }

    fn resuming(origin: Checkpoint<Walk>, to: Destination, options: RecordOptions) -> Self {
        let mut recorder = Recorder::new(to, options, &setup(), &START, Some(&origin)).unwrap();
        recorder.begin(&origin);
        Self { runner: Runner::resume(setup().into(), origin), recorder, script: 0 }
    }

    fn play_to(&mut self, last: u32) -> &mut Self {
        while self.runner.tick().0 < last {
            let frame = scripted(self.script, self.runner.tick().next());
            self.runner.step(&frame, &mut Vec::new()).unwrap();
            self.recorder.frame(&frame, self.runner.checkpoint());
        }
        self
    }

    fn skip_to(&mut self, at: Checkpoint<Walk>) -> &mut Self {
        self.recorder.skip_to(&at);
        self.runner.restore(at);
        self
    }

    fn restore(&mut self, at: Checkpoint<Walk>) -> &mut Self {
        self.recorder.restore(&at);
        self.runner.restore(at);
        self
    }

    fn go_back_to(&mut self, at: Checkpoint<Walk>) -> &mut Self {
        self.recorder.void_after(at.tick);
        self.runner.restore(at);
        self
    }

    fn fill_from(&mut self, donor: &mut Self) {
        while let Some(gap) = self.recorder.missing() {
            self.recorder.backfill(&donor.recorder.excerpt(gap.clone()).unwrap()).unwrap();
            assert_ne!(self.recorder.missing(), Some(gap));
        }
    }

    fn finish(mut self) -> Saved {
        assert_eq!(self.recorder.take_error(), None);
        self.recorder.finish(Some("over")).unwrap()
    }

    fn replay(self) -> Replay {
        self.finish().open().unwrap()
    }
}

/// The match at `tick`, worked out with no replay.
fn truth(tick: u32) -> Checkpoint<Walk> {
    let mut runner = Runner::<Walk>::new(setup().into(), &START).unwrap();
    for tick in 1..=tick {
        runner.step(&scripted(0, Tick(tick)), &mut Vec::new()).unwrap();
    }
    runner.checkpoint().clone()
}

/// The compact file of a match of `ticks`.
fn recorded(ticks: u32, options: RecordOptions) -> Vec<u8> {
    let mut peer = Peer::in_memory(options);
    peer.play_to(ticks);
    bytes_of(peer.finish())
}

fn bytes_of(saved: Saved) -> Vec<u8> {
    match saved {
        Saved::Memory(bytes) => bytes,
        Saved::File(path) => std::fs::read(path).unwrap(),
    }
}

/// Asserts that `replay` is the whole true match of `ticks`.
#[track_caller]
fn assert_whole(replay: &Replay, ticks: u32) {
    let found = replay.verify::<Walk>().unwrap();
    assert!(found.ok() && found.complete, "{found}");
    assert_eq!((found.ticks, found.hash), (Tick(ticks), truth(ticks).chain));
}
