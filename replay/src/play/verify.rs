//! Checking that this build plays a replay as it was recorded.

use std::fmt;

use instep_sim::{Digest, Game, Tick};

use super::{Move, Playback, recorded};
use crate::{Error, Replay, Versions};

/// Whether a replay's hashes came out as recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every one did.
    Verified,
    /// The match goes another way. The two ticks are one apart if every tick's hash was recorded.
    Diverged {
        /// The last tick known to be right; `None` if the first is wrong already.
        last_good_tick: Option<Tick>,
        /// The first tick known to be wrong.
        bad_by_tick: Tick,
    },
    /// The state has another layout now, so the replay plays but its hashes cannot be compared.
    Incomparable,
}

/// What playing a whole replay found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verification {
    /// Whether the hashes agree.
    pub verdict: Verdict,
    /// The recording was finished, and has no gap.
    pub complete: bool,
    /// The last tick played.
    pub ticks: Tick,
    /// The chain there, in this build.
    pub hash: Digest,
    /// How the match ends in this build.
    pub outcome: Option<String>,
    /// The ticks at which the recording peer recovered from a desync.
    pub recoveries: Vec<Tick>,
    /// The versions that recorded the replay.
    pub recorded: Versions,
    /// The versions that played it.
    pub played: Versions,
}

impl Verification {
    /// Whether all that the replay holds is verified.
    pub fn ok(&self) -> bool {
        self.verdict == Verdict::Verified
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ticks, recorded, played, .. } = self;
        match self.verdict {
            Verdict::Verified => write!(f, "it verifies: {ticks} ticks, hash {:.16}", self.hash)?,
            Verdict::Incomparable => write!(
                f,
                "it plays {ticks} ticks, but its hashes cannot be compared: \
                 it was recorded with state version {}, and this build has {}",
                recorded.state, played.state
            )?,
            Verdict::Diverged { last_good_tick, bad_by_tick } => {
                match last_good_tick.filter(|good| good.next() < bad_by_tick) {
                    Some(good) => write!(f, "it diverges after tick {good}, by tick {bad_by_tick}"),
                    None => write!(f, "it diverges at tick {bad_by_tick}"),
                }?;
                write!(f, ": it was recorded with rules version {}", recorded.rules)?;
                match recorded.rules == played.rules {
                    true => write!(f, ", which this build has too"),
                    false => write!(f, ", and this build has {}", played.rules),
                }?;
            }
        }
        if let Some(tick) = self.recoveries.first() {
            write!(f, "; the match recovered from a desync at tick {tick}")?;
        }
        if !self.complete {
            write!(f, "; the recording is unfinished")?;
        }
        Ok(())
    }
}

/// The comparisons so far.
#[derive(Default)]
struct Tally {
    last_good: Option<Tick>,
    first_bad: Option<Tick>,
    /// A recovery cannot excuse `first_bad` any more.
    settled: bool,
}

impl Tally {
    fn compare(&mut self, tick: Tick, equal: bool) {
        match self.first_bad {
            Some(_) => {}
            None if equal => self.last_good = Some(tick),
            None => {
                self.last_good = self.last_good.map(|good| good.min(tick - 1));
                self.first_bad = Some(tick);
            }
        }
    }

    /// The match takes a recorded state at `tick`. If the frames `led_there`, its chain vouches for
    /// them, and the hashes that differed were those of the desync that the recorder came out of.
    fn take_state(&mut self, tick: Tick, led_there: bool) {
        if led_there && !self.settled {
            self.first_bad = None;
        }
        self.settled = self.first_bad.is_some();
        self.compare(tick, true);
    }
}

impl Replay {
    /// Plays the whole replay and compares every hash in it.
    pub fn verify<G: Game>(&self) -> Result<Verification, Error> {
        self.verify_each::<G>(|_, _, _| {})
    }

    /// The same, showing `each` the first tick and every later one, with how it came
    /// and its events.
    pub(crate) fn verify_each<G: Game>(
        &self,
        mut each: impl FnMut(&Playback<G>, Move, &[G::Event]),
    ) -> Result<Verification, Error> {
        let (archive, anchors) = (&*self.archive, &self.archive.timeline.anchors);
        let (versions, played) = (archive.maker.versions, Versions::of::<G>());
        let comparable = versions.state == played.state;
        let mut playback = Playback::<G>::new(self)?;
        let (mut tally, mut events) = (Tally::default(), Vec::new());
        let mut step = Some(Move::Jumped);
        while let Some(came_by) = step {
            let at = playback.at();
            let anchor = anchors.get(&at.tick);
            match came_by {
                Move::Played => {
                    if let Some(piece) = playback.cursor.piece() {
                        tally.compare(at.tick, piece == at.chain.piece());
                    }
                }
                Move::Restored(led_to) => tally.take_state(at.tick, led_to == at.chain),
                Move::Jumped if anchor.is_some() => tally.take_state(at.tick, false),
                Move::Jumped => {
                    let equal = archive.begin.is_none_or(|piece| piece == at.chain.piece());
                    tally.compare(at.tick, equal);
                }
            }
            if anchor.is_some() && comparable {
                let stored = recorded::<G>(archive, at.tick)?;
                tally.compare(at.tick, (stored.hash, stored.chain) == (at.hash, at.chain));
            }
            each(&playback, came_by, &events);
            events.clear();
            step = playback.advance(&mut events)?;
        }
        let at = playback.at();
        if let Some(chain) = archive.end.as_ref().and_then(|end| end.chain)
            && at.tick == archive.timeline.last
        {
            tally.compare(at.tick, chain == at.chain);
        }
        let verdict = match tally.first_bad {
            _ if !comparable => Verdict::Incomparable,
            None => Verdict::Verified,
            Some(bad_by_tick) => {
                let last_good_tick = tally.last_good.filter(|good| *good < bad_by_tick);
                Verdict::Diverged { last_good_tick, bad_by_tick }
            }
        };
        let info = self.info();
        Ok(Verification {
            verdict,
            complete: info.complete(),
            ticks: at.tick,
            hash: at.chain,
            outcome: playback.runner.outcome(),
            recoveries: info.recoveries,
            recorded: versions,
            played,
        })
    }
}
