//! The ways in which one script is played again and compared, tick by tick.

use std::sync::Arc;
use std::time::{Duration, Instant};

use instep_sim::encoding::{self, decode, encode};
use instep_sim::inspect::{Value, diff, to_value};
use instep_sim::{Checkpoint, Digest, Frame, Game, Runner, Tick, advance};

use super::Cause;
use super::finding::{Finding, attempt};
use super::script::{Script, step};

/// A short script is played in pairs until this many ticks have agreed, so that a fault that shows
/// only half the time is still found, and still found once it has been shrunk.
const PAIRED_TICKS: usize = 2048;
const MOST_PAIRS: usize = 32;

/// Long enough for a clock that counts whole seconds to move on.
const CLOCK_STEP: Duration = Duration::from_millis(1050);

/// A script that has played alike twice, and what it led to.
pub(super) struct Trial<'a, G: Game> {
    pub script: &'a Script<G>,
    /// One a tick, from the script's first.
    pub hashes: Vec<Digest>,
    ended: Instant,
}

/// Where a run left the expected hashes, and its state there.
pub(super) type Departure = (Tick, Value);

impl<'a, G: Game> Trial<'a, G> {
    /// Plays `script` twice side by side, so that both states are at hand if they part.
    pub fn new(script: &'a Script<G>) -> Result<Self, Finding> {
        let pairs = (PAIRED_TICKS / (script.frames.len() + 1)).clamp(1, MOST_PAIRS);
        let hashes = (0..pairs).try_fold(Vec::new(), |_, _| play_pair(script))?;
        Ok(Self { script, hashes, ended: Instant::now() })
    }

    /// As a guest plays: the setup and the inputs have been through their bytes.
    pub fn received(&self) -> Result<(), Finding> {
        let script = self.script;
        let setup = attempt(script.first_tick(), || decode(&encode(&script.setup)?));
        let setup: Arc<G::Setup> = setup.map_err(|finding| in_part("the setup", finding))?;
        let frames = script.frames.iter().map(|frame| {
            let inputs = frame.inputs.iter().map(|input| decode(&encode(input)?));
            let inputs = attempt(frame.tick, || inputs.collect());
            Ok(Frame { inputs: inputs.map_err(|finding| in_part("an input", finding))?, ..*frame })
        });
        let received =
            Script::<G> { setup, ..script.with_frames(frames.collect::<Result<_, _>>()?) };
        self.judge(Cause::Wire, follow(&received, &self.hashes, |_, _| Ok(())))
    }

    /// As a player who rejoins at every tick.
    pub fn restored(&self) -> Result<(), Finding> {
        let mut bytes = Vec::new();
        let departure = follow(self.script, &self.hashes, |runner, _| {
            bytes.clear();
            encoding::encode_into(runner.state(), &mut bytes)?;
            let state = decode(&bytes)?;
            let hash = encoding::hash(&state)?;
            runner.restore(Checkpoint { state, hash, ..*runner.checkpoint() });
            Ok(())
        });
        self.judge(Cause::Snapshot, departure)
    }

    /// As a peer whose every guess is wrong: it plays two frames, and goes back to a copy.
    pub fn rolled_back(&self) -> Result<(), Finding> {
        let mut guess = Frame::idle(Tick::ZERO, self.script.start.seats);
        let departure = follow(self.script, &self.hashes, |runner, next| {
            let Some(next) = next else { return Ok(()) };
            let mut ahead = runner.restore(runner.checkpoint().clone());
            guess.tick = next.tick.next();
            guess.inputs.clear();
            guess.inputs.extend(next.inputs.iter().map(G::guess));
            advance::<G>(runner.setup(), &mut ahead.state, next, &mut Vec::new());
            if G::outcome(runner.setup(), &ahead.state).is_none() {
                advance::<G>(runner.setup(), &mut ahead.state, &guess, &mut Vec::new());
            }
            Ok(())
        });
        self.judge(Cause::Rollback, departure)
    }

    /// The same again, at least a second later.
    pub fn later(&self) -> Result<(), Finding> {
        std::thread::sleep(CLOCK_STEP.saturating_sub(self.ended.elapsed()));
        self.judge(Cause::Clock, follow(self.script, &self.hashes, |_, _| Ok(())))
    }

    /// Turns another run's departure into a finding, by playing the plain run up to it again.
    pub fn judge(
        &self,
        mut cause: Cause,
        departure: Result<Option<Departure>, Finding>,
    ) -> Result<(), Finding> {
        let Some((tick, theirs)) = departure.map_err(|finding| finding.or_caused_by(cause))? else {
            return Ok(());
        };
        let mut ours = self.play_to(tick)?;
        let recorded = self.hashes.get(tick.since(self.script.first_tick()) as usize);
        if cause == Cause::Clock || recorded != Some(&ours.checkpoint().hash) {
            // The plain run itself has changed, so its first state is gone. Make it change again.
            cause = Cause::Clock;
            std::thread::sleep(CLOCK_STEP);
            ours = self.play_to(tick)?;
        }
        Err(Finding::differs(cause, tick, diff(&tree(&ours)?, &theirs)))
    }

    fn play_to(&self, tick: Tick) -> Result<Runner<G>, Finding> {
        let mut runner = self.script.begin()?;
        self.script.frames_to(tick).iter().try_for_each(|frame| step(&mut runner, frame))?;
        Ok(runner)
    }
}

fn play_pair<G: Game>(script: &Script<G>) -> Result<Vec<Digest>, Finding> {
    let (mut one, mut other) = (script.begin()?, script.begin()?);
    let mut hashes = Vec::with_capacity(script.frames.len() + 1);
    let mut frames = script.frames.iter();
    loop {
        if one.checkpoint().hash != other.checkpoint().hash {
            let fields = diff(&tree(&one)?, &tree(&other)?);
            return Err(Finding::differs(Cause::Unrepeatable, one.tick(), fields));
        }
        hashes.push(one.checkpoint().hash);
        let over = attempt(one.tick(), || Ok(one.outcome()))?.is_some();
        let Some(frame) = frames.next().filter(|_| !over) else { return Ok(hashes) };
        step(&mut one, frame)?;
        step(&mut other, frame)?;
    }
}

/// Plays `script` for as long as it gives `hashes`. After each tick, `disturb` gets the run and
/// the next frame.
pub(super) fn follow<G: Game>(
    script: &Script<G>,
    hashes: &[Digest],
    mut disturb: impl FnMut(&mut Runner<G>, Option<&Frame<G::Input>>) -> Result<(), encoding::Error>,
) -> Result<Option<Departure>, Finding> {
    let mut runner = script.begin()?;
    let mut frames = script.frames.iter().take(hashes.len().saturating_sub(1));
    for &hash in hashes {
        let next = frames.next();
        if runner.checkpoint().hash == hash {
            // A panic in here may need the next frame, so shrinking must keep it.
            attempt(next.map_or(runner.tick(), |next| next.tick), || disturb(&mut runner, next))?;
        }
        if runner.checkpoint().hash != hash {
            return Ok(Some((runner.tick(), tree(&runner)?)));
        }
        next.map_or(Ok(()), |next| step(&mut runner, next))?;
    }
    Ok(None)
}

fn tree<G: Game>(runner: &Runner<G>) -> Result<Value, Finding> {
    attempt(runner.tick(), || Ok(to_value(runner.state())))
}

fn in_part(part: &str, finding: Finding) -> Finding {
    Finding { message: finding.message.map(|message| format!("in {part}, {message}")), ..finding }
}
