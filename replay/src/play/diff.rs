//! Where two replays part.

use std::fmt;

use instep_sim::inspect::{self, Difference};
use instep_sim::simulation::Part;
use instep_sim::{RawFrame, Simulation, Tick};

use super::{Move, Playback, export};
use crate::differences::differences;
use crate::{Error, Replay};

/// What differs first between two replays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mismatch {
    /// Their setups.
    Setup,
    /// Their seeds or seats.
    Start,
    /// A frame: an input, or who joins, leaves or pauses.
    Frame,
    /// The states, although the frames are the same.
    State,
    /// They play alike in this build, but their recorders saw different states by this tick.
    Hashes {
        /// The last tick at which both recorded the same hash.
        last_equal: Option<Tick>,
    },
    /// One ends here, and the other goes on.
    Length,
}

/// The first place where two replays differ.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parting {
    /// When.
    pub tick: Tick,
    /// In what.
    pub what: Mismatch,
    /// The fields, with the first replay's values on the left.
    pub differences: Vec<Difference>,
}

impl Parting {
    fn of(tick: Tick, what: Mismatch, differences: Vec<Difference>) -> Option<Self> {
        (!differences.is_empty()).then_some(Self { tick, what, differences })
    }

    fn bare(tick: Tick, what: Mismatch) -> Self {
        Self { tick, what, differences: Vec::new() }
    }
}

impl fmt::Display for Parting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tick = self.tick;
        match self.what {
            Mismatch::Setup => write!(f, "the setups differ"),
            Mismatch::Start => write!(f, "the matches start differently"),
            Mismatch::Frame => write!(f, "the frames differ at tick {tick}"),
            Mismatch::State => write!(f, "the states differ at tick {tick}"),
            Mismatch::Hashes { last_equal: Some(equal) } if equal.next() < tick => {
                write!(f, "the recorded hashes part after tick {equal}, by tick {tick}")
            }
            Mismatch::Hashes { .. } => write!(f, "the recorded hashes differ at tick {tick}"),
            Mismatch::Length => write!(f, "one replay ends at tick {tick}, and the other goes on"),
        }
    }
}

/// One of the two replays, as it is played.
struct Side<'a> {
    world: &'a mut dyn Simulation,
    playback: Playback,
    /// How it came to its tick; `None` once it has ended.
    came_by: Option<Move>,
    /// The recorded piece of the chain at its tick.
    piece: Option<u32>,
}

impl<'a> Side<'a> {
    fn new(replay: &Replay, world: &'a mut dyn Simulation) -> Result<Self, Error> {
        let playback = Playback::new(&replay.archive, world)?;
        let piece = replay.archive.begin.filter(|_| playback.at.tick == Tick::ZERO);
        Ok(Self { world, playback, came_by: Some(Move::Jumped), piece })
    }

    fn tick(&self) -> Tick {
        self.playback.at.tick
    }

    fn advance(&mut self) -> Result<(), Error> {
        self.came_by = self.playback.advance_quietly(self.world)?;
        let played = self.came_by == Some(Move::Played);
        self.piece = played.then(|| self.playback.cursor.piece()).flatten();
        Ok(())
    }

    /// Compares the states of two sides at one tick, and the frames that led there.
    fn compare(&mut self, other: &mut Side<'_>) -> Result<Option<Parting>, Error> {
        let (ours, theirs, tick) = (&self.playback, &other.playback, self.tick());
        let jumped = [self.came_by, other.came_by].contains(&Some(Move::Jumped));
        if !jumped && ours.cursor.frame != theirs.cursor.frame {
            let found = frame_differences(self.world, &ours.cursor.frame, &theirs.cursor.frame);
            return Ok(Parting::of(tick, Mismatch::Frame, found));
        }
        if ours.at.hash == theirs.at.hash {
            return Ok(None);
        }
        let (left, right) = (export(self.world, &ours.at)?, export(other.world, &theirs.at)?);
        let differences = differences(self.world, Part::State, &left.state, &right.state);
        Ok(Some(Parting { tick, what: Mismatch::State, differences }))
    }
}

/// Plays two replays side by side, each in its world, and finds where they first differ.
pub fn diff(
    (ours, our_world): (&Replay, &mut dyn Simulation),
    (theirs, their_world): (&Replay, &mut dyn Simulation),
) -> Result<Option<Parting>, Error> {
    let (mut left, mut right) = (Side::new(ours, our_world)?, Side::new(theirs, their_world)?);
    let setups = (ours.raw_setup(left.world)?, theirs.raw_setup(right.world)?);
    let setups = differences(left.world, Part::Setup, &setups.0, &setups.1);
    let (ours, theirs) = (&*ours.archive, &*theirs.archive);
    let starts = [ours, theirs].map(|archive| inspect::to_value(&archive.header.start));
    let parting = Parting::of(Tick::ZERO, Mismatch::Setup, setups).or_else(|| {
        Parting::of(Tick::ZERO, Mismatch::Start, inspect::diff(&starts[0], &starts[1]))
    });
    if parting.is_some() {
        return Ok(parting);
    }
    let comparable = ours.maker.versions.state == theirs.maker.versions.state;
    let mut last_equal = None;
    while left.came_by.is_some() && right.came_by.is_some() {
        let (tick, their_tick) = (left.tick(), right.tick());
        if tick == their_tick {
            if let Some(parting) = left.compare(&mut right)? {
                return Ok(Some(parting));
            }
            match left.piece.zip(right.piece) {
                Some((a, b)) if a == b => last_equal = Some(tick),
                Some(_) if comparable => {
                    return Ok(Some(Parting::bare(tick, Mismatch::Hashes { last_equal })));
                }
                _ => {}
            }
        }
        if tick <= their_tick {
            left.advance()?;
        }
        if their_tick <= tick {
            right.advance()?;
        }
    }
    let tick = left.tick().min(right.tick());
    if left.tick() != right.tick() {
        return Ok(Some(Parting::bare(tick, Mismatch::Length)));
    }
    let [a, b] = [ours, theirs].map(|archive| archive.end.as_ref().and_then(|end| end.chain));
    let parted = comparable && a.zip(b).is_some_and(|(a, b)| a != b);
    Ok(parted.then(|| Parting::bare(tick, Mismatch::Hashes { last_equal })))
}

fn frame_differences(world: &dyn Simulation, left: &RawFrame, right: &RawFrame) -> Vec<Difference> {
    let mut found = Vec::new();
    for ((seat, ours), theirs) in left.by_seat().zip(&right.inputs) {
        found.extend(differences(world, Part::Input, ours, theirs).into_iter().map(|inner| {
            let dot = if inner.path.is_empty() || inner.path.starts_with('[') { "" } else { "." };
            Difference { path: format!("inputs[{seat}]{dot}{}", inner.path), ..inner }
        }));
    }
    let rest = [left, right].map(|frame| inspect::to_value(&frame.with_inputs::<()>(Vec::new())));
    found.extend(inspect::diff(&rest[0], &rest[1]));
    found
}
