//! Checking that this build plays a replay as it was recorded.

use std::fmt;
use std::ops::Range;

use instep_sim::simulation::{Cue, Pass, Position};
use instep_sim::{Digest, Simulation, Step, Tick};

use super::{Cues, Move, Playback};
use crate::format::value;
use crate::{Error, Replay, Versions};

/// Whether a replay's hashes came out as recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every one did.
    Verified,
    /// None differs, but some ticks are [`unchecked`](Verification::unchecked) or
    /// [`unplayed`](Verification::unplayed).
    Partial,
    /// The match goes another way. The two ticks are one apart if every tick's hash was recorded.
    Diverged {
        /// The last tick known to be right; `None` if the first is wrong already.
        last_good_tick: Option<Tick>,
        /// The first tick known to be wrong.
        bad_by_tick: Tick,
    },
    /// No hash differs, but the file names another outcome than the same rules give.
    OtherOutcome,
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
    /// How the file says that it ended.
    pub recorded_outcome: Option<String>,
    /// Ticks that no hash vouches for: they end in a recovery whose state they do not lead to.
    pub unchecked: Vec<Range<Tick>>,
    /// Ticks that are out of reach, because a gap has no state at its end to go on from.
    pub unplayed: Vec<Range<Tick>>,
    /// The ticks at which the recording peer recovered from a desync.
    pub recoveries: Vec<Tick>,
    /// The versions that recorded the replay.
    pub recorded: Versions,
    /// The versions that played it.
    pub played: Versions,
}

impl Verification {
    /// Whether all that the replay holds is verified. It may hold only a part of its match.
    pub fn ok(&self) -> bool {
        self.verdict == Verdict::Verified
    }

    /// Whether the replay is verified and whole, which is what a test should ask for.
    pub fn passes(&self) -> bool {
        self.ok() && self.complete
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ticks, recorded, played, .. } = self;
        match self.verdict {
            Verdict::Verified => write!(f, "it verifies: {ticks} ticks, hash {:.16}", self.hash)?,
            Verdict::Partial => {
                write!(f, "it plays to tick {ticks}, hash {:.16}, but is not verified", self.hash)?
            }
            Verdict::OtherOutcome => write!(
                f,
                "it records the outcome {:?}, but the match ends in {:?}",
                self.recorded_outcome.as_deref().unwrap_or_default(),
                self.outcome.as_deref().unwrap_or_default()
            )?,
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
        for (stretches, why) in [
            (&self.unchecked, "are unchecked, as a recovery's state does not follow from them"),
            (&self.unplayed, "are not played, as a gap has no state to go on from"),
        ] {
            if let [first, others @ ..] = &stretches[..] {
                let more = if others.is_empty() { "" } else { ", and later ones," };
                write!(f, "; ticks {} to {}{more} {why}", first.start, first.end - 1)?;
            }
        }
        if let Some(tick) = self.recoveries.first() {
            write!(f, "; the match recovered from a desync at tick {tick}")?;
        }
        if !self.complete {
            write!(f, "; the recording is unfinished or has a gap")?;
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
    unchecked: Vec<Range<Tick>>,
    unplayed: Vec<Range<Tick>>,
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

    /// The match recovers at `tick`. If the restored chain `vouches` for the frames before, the
    /// hashes that differed were those of the desync that the recorder came out of.
    fn recover(&mut self, tick: Tick, vouches: bool) {
        if vouches && !self.settled {
            self.first_bad = None;
        } else if let (None, Some(good)) = (self.first_bad, self.last_good) {
            self.unchecked.push(good.next()..tick.next());
        }
        self.take_state(tick);
    }

    /// The match goes on from the recorded state at `tick`.
    fn take_state(&mut self, tick: Tick) {
        self.settled = self.first_bad.is_some();
        self.compare(tick, true);
    }

    fn verdict(&self, comparable: bool, other_outcome: bool) -> Verdict {
        match self.first_bad {
            Some(bad_by_tick) if comparable => {
                let last_good_tick = self.last_good.filter(|good| *good < bad_by_tick);
                Verdict::Diverged { last_good_tick, bad_by_tick }
            }
            _ if other_outcome => Verdict::OtherOutcome,
            _ if !comparable => Verdict::Incomparable,
            _ if self.unchecked.is_empty() && self.unplayed.is_empty() => Verdict::Verified,
            _ => Verdict::Partial,
        }
    }
}

/// Is shown a tick: the world, the playback, how it came there, and its events.
pub type Observer<'a> =
    dyn FnMut(&mut dyn Simulation, &Playback, Move, &[Box<dyn Cue>]) -> Result<(), Error> + 'a;

/// Plays the whole replay and compares every hash in it, showing `each` the first tick and every
/// later one. Events are collected only if there are `cues` to hold them.
pub fn verify_each(
    replay: &Replay,
    world: &mut dyn Simulation,
    mut cues: Option<Cues>,
    each: &mut Observer<'_>,
) -> Result<Verification, Error> {
    let mut verifier = Verifier::new(replay, world)?;
    while verifier.observed_step(world, cues.as_mut(), each)? {}
    Ok(verifier.finish(world))
}

/// A verification that goes a tick at a time, for a caller that must not be held up.
/// Each call takes the world that it was made with.
pub struct Verifier {
    replay: Replay,
    playback: Playback,
    tally: Tally,
    /// How the playback came to the tick that is to be compared. `None` after the last.
    came_by: Option<Move>,
    before: Position,
    played: Versions,
}

impl Verifier {
    /// Puts `world` at the replay's first tick.
    pub fn new(replay: &Replay, world: &mut dyn Simulation) -> Result<Self, Error> {
        let playback = Playback::new(&replay.archive, world)?;
        Ok(Self {
            replay: replay.clone(),
            tally: Tally::default(),
            came_by: Some(Move::Jumped),
            before: playback.at,
            played: Versions::from(&world.identity()),
            playback,
        })
    }

    /// Compares one tick and plays the next. False once there is no next.
    pub fn step(&mut self, world: &mut dyn Simulation) -> Result<bool, Error> {
        self.observed_step(world, None, &mut |_, _, _, _| Ok(()))
    }

    fn observed_step(
        &mut self,
        world: &mut dyn Simulation,
        mut cues: Option<&mut Cues>,
        each: &mut Observer<'_>,
    ) -> Result<bool, Error> {
        let Some(came_by) = self.came_by else { return Ok(false) };
        self.compare(came_by)?;
        self.before = self.playback.at;
        each(world, &self.playback, came_by, cues.as_deref().map_or(&[], Vec::as_slice))?;
        cues.iter_mut().for_each(|cues| cues.clear());
        let pass = if cues.is_some() { Pass::New } else { Pass::Again };
        self.came_by = self.playback.advance(world, &mut Step::new(pass, cues))?;
        Ok(self.came_by.is_some())
    }

    fn compare(&mut self, came_by: Move) -> Result<(), Error> {
        let Self { replay, playback, tally, before, played, .. } = self;
        let (archive, timeline) = (&*replay.archive, &replay.archive.timeline);
        let at = &playback.at;
        let anchor = timeline.anchors.get(&at.tick);
        match came_by {
            Move::Played => {
                if let Some(piece) = playback.cursor.piece() {
                    tally.compare(at.tick, piece == at.chain.piece());
                }
            }
            Move::Restored(led_to) => {
                // The state that was kept may itself be the one that went astray at this tick.
                let vouches = [led_to, before.chain.chained(at.hash)].contains(&at.chain);
                tally.recover(at.tick, vouches);
            }
            Move::Jumped if anchor.is_some() => {
                let jumped = before.tick.next()..at.tick.next();
                if !jumped.is_empty() && timeline.holds_any(jumped.clone()) {
                    tally.unplayed.push(jumped);
                }
                tally.take_state(at.tick);
            }
            Move::Jumped => {
                let equal = archive.begin.is_none_or(|piece| piece == at.chain.piece());
                tally.compare(at.tick, equal);
            }
        }
        if anchor.is_some() && archive.maker.versions.state == played.state {
            let stored = value::read_position(&archive.state_chunk(at.tick)?)?;
            tally.compare(at.tick, (stored.hash, stored.chain) == (at.hash, at.chain));
        }
        Ok(())
    }

    /// What the ticks so far have shown. Any that were not reached count as unplayed.
    pub fn finish(self, world: &dyn Simulation) -> Verification {
        let Self { replay, playback, mut tally, played, .. } = self;
        let (archive, timeline) = (&*replay.archive, &replay.archive.timeline);
        let versions = archive.maker.versions;
        let comparable = versions.state == played.state;
        let (at, outcome) = (&playback.at, world.outcome());
        let mut other_outcome = false;
        if at.tick < timeline.last {
            tally.unplayed.push(at.tick.next()..timeline.last.next());
        } else if let Some(end) = &archive.end {
            tally.compare(at.tick, end.chain.is_none_or(|chain| chain == at.chain));
            // A player may leave before the end is agreed, and a host may end a match early.
            let both = end.outcome.as_ref().zip(outcome.as_ref());
            other_outcome = versions.rules == played.rules && both.is_some_and(|(a, b)| a != b);
        }
        let info = replay.info();
        Verification {
            verdict: tally.verdict(comparable, other_outcome),
            complete: info.complete(),
            ticks: at.tick,
            hash: at.chain,
            outcome,
            recorded_outcome: info.outcome,
            unchecked: if comparable { tally.unchecked } else { Vec::new() },
            unplayed: tally.unplayed,
            recoveries: info.recoveries,
            recorded: versions,
            played,
        }
    }
}
