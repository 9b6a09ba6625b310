//! Where two replays part.

use std::fmt;

use instep_sim::inspect::{self, Difference};
use instep_sim::{Game, Tick};
use serde::Serialize;

use super::{Move, Playback};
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
    fn of<T: Serialize>(tick: Tick, what: Mismatch, left: &T, right: &T) -> Option<Self> {
        let differences = inspect::diff(&inspect::to_value(left), &inspect::to_value(right));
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

impl Replay {
    /// Plays this replay and `other` side by side, and finds where they first differ.
    /// Ticks that only one of them holds, before its origin or in a gap, are passed over.
    pub fn diff<G: Game>(&self, other: &Self) -> Result<Option<Parting>, Error> {
        let (mut left, mut right) = (Playback::<G>::new(self)?, Playback::<G>::new(other)?);
        let (ours, theirs) = (&*self.archive, &*other.archive);
        let setups = (left.runner.setup(), right.runner.setup());
        let starts = (&ours.header.start, &theirs.header.start);
        if let Some(parting) = Parting::of(Tick::ZERO, Mismatch::Setup, setups.0, setups.1)
            .or_else(|| Parting::of(Tick::ZERO, Mismatch::Start, starts.0, starts.1))
        {
            return Ok(Some(parting));
        }
        let comparable = ours.maker.versions.state == theirs.maker.versions.state;
        let (mut events, mut last_equal) = (Vec::new(), None);
        let (mut moves, mut pieces) = ([Some(Move::Jumped); 2], [ours.begin, theirs.begin]);
        while !moves.contains(&None) {
            let (tick, their_tick) = (left.at().tick, right.at().tick);
            if tick == their_tick {
                if let Some(parting) = compare(&left, &right, !moves.contains(&Some(Move::Jumped)))
                {
                    return Ok(Some(parting));
                }
                match pieces {
                    [Some(a), Some(b)] if a == b => last_equal = Some(tick),
                    [Some(_), Some(_)] if comparable => {
                        return Ok(Some(Parting::bare(tick, Mismatch::Hashes { last_equal })));
                    }
                    _ => {}
                }
            }
            let sides = [(&mut left, tick <= their_tick), (&mut right, their_tick <= tick)];
            for (side, (playback, _)) in sides.into_iter().enumerate().filter(|(_, (_, due))| *due)
            {
                moves[side] = playback.advance(&mut events)?;
                let played = moves[side] == Some(Move::Played);
                pieces[side] = played.then(|| playback.cursor.piece()).flatten();
            }
            events.clear();
        }
        let tick = left.at().tick.min(right.at().tick);
        if left.at().tick != right.at().tick {
            return Ok(Some(Parting::bare(tick, Mismatch::Length)));
        }
        let [a, b] = [ours, theirs].map(|archive| archive.end.as_ref().and_then(|end| end.chain));
        let parted = comparable && a.zip(b).is_some_and(|(a, b)| a != b);
        Ok(parted.then(|| Parting::bare(tick, Mismatch::Hashes { last_equal })))
    }
}

/// Compares two playbacks at one tick, and the frames that led there if `both_played`.
fn compare<G: Game>(left: &Playback<G>, right: &Playback<G>, both_played: bool) -> Option<Parting> {
    let (ours, theirs) = (left.at(), right.at());
    if both_played && left.frame() != right.frame() {
        Parting::of(ours.tick, Mismatch::Frame, left.frame(), right.frame())
    } else if ours.hash != theirs.hash {
        Parting::of(ours.tick, Mismatch::State, &ours.state, &theirs.state)
    } else {
        None
    }
}
