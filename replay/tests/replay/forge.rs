//! Takes files apart and puts them together from the specification alone.
//! The fuzz target uses this too.

use instep_replay::{Destination, RawRecorder, RecordOptions, Recorder, Replay, Report};
use instep_sim::{Start, Tick};

use crate::game::{Walk, setup};

pub const MAGIC: &[u8] = b"\x89INSTEP\n";

#[derive(Clone, Debug)]
pub struct Chunk {
    /// Kind, codec, detail, the count of frames and the tick.
    pub fields: [u8; 9],
    pub body: Vec<u8>,
}

impl Chunk {
    pub fn bytes(&self) -> Vec<u8> {
        let (len, check) = (self.body.len() as u32, crc32fast::hash(&self.body));
        let head = [&self.fields[..], &len.to_le_bytes(), &check.to_le_bytes()].concat();
        [&head[..], &crc32fast::hash(&head).to_le_bytes(), &self.body].concat()
    }
}

/// The chunks of a file, whatever their checksums.
pub fn split(file: &[u8]) -> Vec<Chunk> {
    let mut rest = file.get(MAGIC.len()..).unwrap_or_default();
    std::iter::from_fn(|| {
        let head = rest.split_off(..21)?;
        let len = u32::from_le_bytes(head[9..13].try_into().unwrap()) as usize;
        let body = rest.split_off(..len.min(rest.len()))?.to_vec();
        Some(Chunk { fields: head[..9].try_into().unwrap(), body })
    })
    .collect()
}

/// A file of these chunks, with checksums that hold.
pub fn join(chunks: &[Chunk]) -> Vec<u8> {
    MAGIC.iter().copied().chain(chunks.iter().flat_map(Chunk::bytes)).collect()
}

/// Gives `file` to everything that reads. Returns whether it played to its end.
pub fn exercise(file: &[u8]) -> bool {
    if let Ok(report) = Report::<Walk>::read(file) {
        assert!(!report.to_string().is_empty());
    }
    if let Some(at) = split(file).iter().position(|chunk| chunk.fields[0] == 4) {
        backfill(&split(file)[at..]);
    }
    let Ok(replay) = Replay::from_bytes(file) else { return false };
    // A long match is no fault, only slow.
    if replay.info().ticks.since(replay.info().first_tick) > 5_000 {
        return false;
    }
    let _ = replay.frames::<Walk>().map(Iterator::count);
    let _ = replay.last_checkpoint::<Walk>();
    let mut reopened = RawRecorder::reopen(Destination::Memory, RecordOptions::default(), &replay)
        .expect("what opens can be reopened");
    assert!(reopened.last() <= replay.info().ticks && reopened.take_error().is_none());
    let Ok(verification) = replay.verify::<Walk>() else { return false };
    let mut player = replay.player::<Walk>().expect("what verifies can be played");
    assert_eq!(player.nearest(Tick::MAX), verification.ticks);
    for tick in [Tick::MAX, Tick(verification.ticks.0 / 2), Tick::ZERO] {
        let tick = player.nearest(tick);
        if player.seek(tick).is_ok() && verification.ok() {
            assert_eq!(player.tick(), tick);
        }
    }
    true
}

fn backfill(chunks: &[Chunk]) {
    let start = Start { seed: 1, seats: 2 };
    let runner = instep_sim::Runner::<Walk>::new(setup().into(), &start).unwrap();
    let options = RecordOptions::default();
    let mut recorder = Recorder::new(Destination::Memory, options, &setup(), &start, None).unwrap();
    recorder.skip_to(&instep_sim::Checkpoint { tick: Tick(500), ..runner.checkpoint().clone() });
    for count in 1..=chunks.len().min(2) {
        let _ = recorder.backfill(&join(&chunks[..count])[MAGIC.len()..]);
    }
    assert_eq!(recorder.take_error(), None);
}
