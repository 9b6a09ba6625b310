//! The ways in which one script is played again and compared, tick by tick.

use std::time::{Duration, Instant};

use instep_sim::inspect::{Difference, Value};
use instep_sim::simulation::{self, Factory, Pass};
use instep_sim::{Digest, RawFrame, Step, Tick};

use super::Cause;
use super::budget::{LEAST_TICKS, Sampler, Slice};
use super::finding::{Finding, attempt};
use super::script::Script;
use super::subject::{Run, Subject};

/// A short script is played in pairs until this many ticks have agreed, so that a fault that shows
/// only half the time is still found, and still found once it has been shrunk.
const PAIRED_TICKS: usize = 2048;
const MOST_PAIRS: usize = 32;

/// Starting a world may be slow, so the state moves to a brand-new one only once in so many moves.
const FRESH_WORLD_MOVES: u32 = 256;

/// The slice of a match that is played again to explain it.
const REPEATING: Slice = Slice(Some(Duration::from_millis(500)));

/// Long enough for a clock that counts whole seconds to move on.
const CLOCK_STEP: Duration = Duration::from_millis(1050);

/// A script that has played alike twice, and what it led to.
pub(super) struct Trial<'a> {
    pub subject: &'a Subject,
    pub script: &'a Script,
    /// One a tick, from the script's first.
    pub hashes: Vec<Digest>,
    /// The time ran out before the script did.
    pub is_cut_short: bool,
    pub slice: Slice,
    ended: Instant,
}

/// Where a run left the expected hashes, and its state there.
pub(super) type Departure = (Tick, Value);

impl<'a> Trial<'a> {
    /// Plays `script` twice side by side, so that both states are at hand if they part.
    pub fn new(subject: &'a Subject, script: &'a Script, slice: Slice) -> Result<Self, Finding> {
        Self::until(subject, script, slice, slice)
    }

    /// The same to the end of `script`, however long that takes.
    pub fn whole(subject: &'a Subject, script: &'a Script) -> Result<Self, Finding> {
        Self::until(subject, script, REPEATING, Slice(None))
    }

    fn until(
        subject: &'a Subject,
        script: &'a Script,
        slice: Slice,
        limit: Slice,
    ) -> Result<Self, Finding> {
        let has_had_enough = slice.timer(1);
        let (hashes, is_cut_short) = play_pair(subject, script, limit)?;
        let pairs = (PAIRED_TICKS / (script.frames.len() + 1)).min(MOST_PAIRS);
        for _ in (1..pairs).take_while(|_| !has_had_enough()) {
            play_pair(subject, script, limit)?;
        }
        Ok(Self { subject, script, hashes, is_cut_short, slice, ended: Instant::now() })
    }

    /// With the setup as it was given. Every other run has it from its bytes, as a guest does.
    pub fn with_original_setup(&self) -> Result<(), Finding> {
        let Some(factory) = &self.subject.with_original_setup else { return Ok(()) };
        let departure = follow(factory, self.script, &self.hashes, |_, _| Ok(()));
        self.compare(Cause::Wire, departure).map_err(|mut finding| {
            for Difference { left, right, .. } in &mut finding.fields {
                std::mem::swap(left, right);
            }
            finding
        })
    }

    /// As a player who rejoins at every tick. Two worlds take turns, so that neither has what the
    /// other kept out of its bytes. Says at how many ticks there was time for that.
    pub fn restored(&self) -> Result<u64, Finding> {
        let (Subject { factory, .. }, Script { setup, start, .. }) = (self.subject, self.script);
        let (mut other, mut moves) = (None, 0u32);
        self.disturbed(Cause::Snapshot, |run, _| {
            let other = match &mut other {
                Some(other) if !moves.is_multiple_of(FRESH_WORLD_MOVES) => other,
                stale => {
                    let fresh = stale.insert(factory());
                    fresh.start(setup, start)?;
                    fresh
                }
            };
            moves += 1;
            run.move_to(other)
        })
    }

    /// As a peer whose every guess is wrong: it plays two frames, and goes back to a copy.
    pub fn rolled_back(&self) -> Result<u64, Finding> {
        let (mut guess, mut spare) = (RawFrame::new(Tick::ZERO, Vec::new()), None);
        self.disturbed(Cause::Rollback, |run, next| {
            let (Some(next), world) = (next, &mut run.world) else { return Ok(()) };
            let saved = world.save(spare.take())?;
            guess.tick = next.tick.next();
            guess.inputs.clone_from(&next.inputs);
            guess.inputs.iter_mut().for_each(|input| self.subject.rules.guess(input));
            if !next.paused {
                world.step(next, &mut Step::new(Pass::Again, None));
            }
            if world.outcome().is_none() {
                world.step(&guess, &mut Step::new(Pass::Again, None));
            }
            world.load(&**spare.insert(saved))
        })
    }

    /// Plays with `disturb` after as many ticks as there is time for, and says how many those are.
    fn disturbed(
        &self,
        cause: Cause,
        mut disturb: impl FnMut(&mut Run, Option<&RawFrame>) -> Result<(), simulation::Error>,
    ) -> Result<u64, Finding> {
        let mut sampler = Sampler::new(self.slice, self.hashes.len());
        let departure = follow(&self.subject.factory, self.script, &self.hashes, |run, next| {
            let eventful = match self.script.frames_to(run.tick()) {
                [.., before, last] => last.inputs != before.inputs || last.joined != last.left,
                _ => true,
            };
            sampler.offer(eventful, || disturb(run, next))
        });
        // Tick 0 is no frame.
        self.compare(cause, departure).map(|()| sampler.taken.saturating_sub(1))
    }

    /// With every tick stepped as one that nobody sees, as a rollback or a seek does.
    pub fn unseen(&self) -> Result<(), Finding> {
        let departure = follow(&self.subject.factory, self.script, &self.hashes, |run, _| {
            run.pass = Pass::Again;
            Ok(())
        });
        self.compare(Cause::Pass, departure)
    }

    /// The same again, at least a second later.
    pub fn later(&self) -> Result<(), Finding> {
        std::thread::sleep(CLOCK_STEP.saturating_sub(self.ended.elapsed()));
        let departure = follow(&self.subject.factory, self.script, &self.hashes, |_, _| Ok(()));
        self.compare(Cause::Clock, departure)
    }

    /// Turns another run's departure into a finding, by playing the plain run up to it again.
    pub fn compare(
        &self,
        mut cause: Cause,
        departure: Result<Option<Departure>, Finding>,
    ) -> Result<(), Finding> {
        let Some((tick, theirs)) = departure.map_err(|finding| finding.or_caused_by(cause))? else {
            return Ok(());
        };
        let play = || self.subject.begin(self.script)?.play(self.script.frames_to(tick));
        let mut ours = play()?;
        let recorded = self.hashes.get(tick.since(self.script.first_tick()) as usize);
        if cause == Cause::Clock || recorded != Some(&ours.at.hash) {
            // The plain run itself has changed, so its first state is gone. Make it change again.
            cause = if cause == Cause::Clock { cause } else { Cause::Unrepeatable };
            if ours.differences(&theirs)?.is_empty() {
                std::thread::sleep(CLOCK_STEP);
                ours = play()?;
            }
        }
        Err(Finding::differs(cause, tick, ours.differences(&theirs)?))
    }
}

/// The hashes, and whether they stop at the `limit` on time.
fn play_pair(
    subject: &Subject,
    script: &Script,
    limit: Slice,
) -> Result<(Vec<Digest>, bool), Finding> {
    let (mut one, mut other) = (subject.begin(script)?, subject.begin(script)?);
    let is_late = limit.timer(3);
    let mut hashes = Vec::with_capacity(script.frames.len() + 1);
    let mut frames = script.frames.iter();
    loop {
        if one.at.hash != other.at.hash {
            let fields = one.differences(&other.state()?)?;
            return Err(Finding::differs(Cause::Unrepeatable, one.tick(), fields));
        }
        hashes.push(one.at.hash);
        let over = attempt(one.tick(), || Ok(one.world.outcome()))?.is_some();
        let Some(frame) = frames.next().filter(|_| !over) else { return Ok((hashes, false)) };
        if hashes.len() > LEAST_TICKS && is_late() {
            return Ok((hashes, true));
        }
        one.step(frame)?;
        other.step(frame)?;
    }
}

/// Plays `script` for as long as it gives `hashes`. After each tick, `disturb` gets the run and
/// the next frame.
pub(super) fn follow(
    factory: &Factory,
    script: &Script,
    hashes: &[Digest],
    mut disturb: impl FnMut(&mut Run, Option<&RawFrame>) -> Result<(), simulation::Error>,
) -> Result<Option<Departure>, Finding> {
    let mut run = Run::begin(factory, script)?;
    let mut frames = script.frames.iter().take(hashes.len().saturating_sub(1));
    for &hash in hashes {
        let next = frames.next();
        if run.at.hash == hash {
            // A panic in here may need the next frame, so shrinking must keep it.
            attempt(next.map_or(run.tick(), |next| next.tick), || disturb(&mut run, next))?;
        }
        if run.at.hash != hash {
            return Ok(Some((run.tick(), run.state()?)));
        }
        next.map_or(Ok(()), |next| run.step(next))?;
    }
    Ok(None)
}
