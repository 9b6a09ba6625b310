//! The simulation under check, and one run of it.

use std::fmt::Write;
use std::sync::Arc;

use instep_sim::inspect::{self, Difference, Value};
use instep_sim::simulation::{self, Factory, InputRules, Part, Pass, Position};
use instep_sim::{Identity, RawFrame, Simulation, Step, Tick};

use super::finding::{Finding, attempt};
use super::script::Script;
use crate::differences;
use crate::play::play_frame;

/// Gives an input's bytes as CBOR with the names of its fields.
pub(super) type NameInput = fn(&[u8]) -> Option<Vec<u8>>;

/// The simulation under check.
pub(super) struct Subject {
    pub factory: Factory,
    pub identity: Identity,
    pub rules: Arc<dyn InputRules>,
    pub idle: Vec<u8>,
    /// Makes worlds that play on the setup as it was given, before it went through its bytes.
    pub with_original_setup: Option<Factory>,
    /// For a simulation whose `to_named` leaves inputs out.
    pub name_input: NameInput,
}

impl Subject {
    pub fn new(factory: Factory) -> Self {
        let world = factory();
        let (identity, rules) = (world.identity(), world.input_rules());
        let idle = rules.idle();
        Self { factory, identity, rules, idle, with_original_setup: None, name_input: |_| None }
    }

    /// A setup or an input as CBOR with names, if `world` reads that back as the same bytes.
    pub fn named(&self, world: &dyn Simulation, part: Part, bytes: &[u8]) -> Option<Vec<u8>> {
        let input = || (part == Part::Input).then(|| (self.name_input)(bytes)).flatten();
        let cbor = world.to_named(part, bytes).or_else(input)?;
        world.parse_named(part, &cbor).is_ok_and(|again| again == bytes).then_some(cbor)
    }

    /// `script` before its first frame.
    pub fn begin(&self, script: &Script) -> Result<Run, Finding> {
        Run::begin(&self.factory, script)
    }
}

/// A world that plays a script. Its panics and refusals become findings.
pub(super) struct Run {
    pub world: Box<dyn Simulation>,
    pub at: Position,
    /// What each step is told.
    pub pass: Pass,
    scratch: Vec<u8>,
}

impl Run {
    pub fn begin(factory: &Factory, script: &Script) -> Result<Self, Finding> {
        attempt(script.first_tick(), || {
            let (mut world, mut scratch) = (factory(), Vec::new());
            world.start(&script.setup, &script.start)?;
            let origin = script.origin.as_ref().map(|origin| origin.checkpoint()).transpose()?;
            if let Some(origin) = &origin {
                world.import(&origin.state)?;
            }
            let hash = world.digest(&mut scratch)?;
            let at =
                origin.map_or_else(|| Position::first(&script.start, hash), |origin| origin.at);
            Ok(Self { world, at: Position { hash, ..at }, pass: Pass::New, scratch })
        })
    }

    pub fn step(&mut self, frame: &RawFrame) -> Result<(), Finding> {
        let Self { world, at, pass, scratch } = self;
        let step = &mut Step::new(*pass, None);
        *at = attempt(frame.tick, || play_frame(&mut **world, at, frame, step, scratch))?;
        Ok(())
    }

    pub fn play(mut self, frames: &[RawFrame]) -> Result<Self, Finding> {
        frames.iter().try_for_each(|frame| self.step(frame)).map(|()| self)
    }

    /// Goes on in `other`, which gets the state through its bytes, and leaves the old world there.
    pub fn move_to(&mut self, other: &mut Box<dyn Simulation>) -> Result<(), simulation::Error> {
        self.scratch.clear();
        self.world.export(&mut self.scratch)?;
        std::mem::swap(&mut self.world, other);
        self.world.import(&self.scratch)?;
        self.at.hash = self.world.digest(&mut self.scratch)?;
        Ok(())
    }

    /// The state in a form that another process can compare: a tree, or else its bytes in hex.
    pub fn state(&mut self) -> Result<Value, Finding> {
        Ok(self.describe()?.unwrap_or_else(|| {
            let mut hex = String::new();
            self.scratch.iter().for_each(|byte| _ = write!(hex, "{byte:02x}"));
            Value::Text(hex.into())
        }))
    }

    /// Where the state differs from `theirs`, the [`Self::state`] of another run.
    pub fn differences(&mut self, theirs: &Value) -> Result<Vec<Difference>, Finding> {
        Ok(match (self.describe()?, theirs) {
            (None, Value::Text(hex)) => {
                let pairs = (0..hex.len()).step_by(2).filter_map(|at| hex.get(at..at + 2));
                let theirs = pairs.filter_map(|pair| u8::from_str_radix(pair, 16).ok());
                differences::by_offset(&self.scratch, &theirs.collect::<Vec<_>>())
            }
            (ours, _) => inspect::diff(&ours.unwrap_or_default(), theirs),
        })
    }

    /// The state as a tree, if the world gives one. Its bytes are left in `scratch`.
    pub fn describe(&mut self) -> Result<Option<Value>, Finding> {
        attempt(self.at.tick, || {
            self.scratch.clear();
            self.world.export(&mut self.scratch)?;
            Ok(self.world.describe(Part::State, &self.scratch))
        })
    }

    pub fn tick(&self) -> Tick {
        self.at.tick
    }
}
