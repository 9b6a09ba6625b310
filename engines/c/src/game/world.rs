//! A C game's world, as a [`Simulation`].

use std::ffi::{CStr, c_void};
use std::sync::Arc;

use instep_sim::inspect::Value;
use instep_sim::simulation::{Cue, Error, InputRules, Part, Pass, RawBot, Terms, raw_bot};
use instep_sim::{Digest, Identity, RawFrame, Simulation, Start, Step, TickRate, limits};

use super::call::{Output, invoke};
use super::describe::Tree;
use super::input::Inputs;
use crate::boundary::arguments::{self, at_most, required, unless_zero};
use crate::boundary::error::{self, bad_argument};
use crate::boundary::growable;
use crate::{InstepBytes, InstepCall, InstepFrame, InstepGame, InstepStart};

const SEATS: usize = limits::PLAYERS as usize;

/// An [`InstepGame`] that has been checked, with copies of all that it points to.
#[derive(Clone)]
pub struct Game {
    step: unsafe extern "C" fn(*mut c_void, *const InstepFrame, *mut InstepCall),
    save: unsafe extern "C" fn(*mut c_void, *mut InstepCall),
    load: unsafe extern "C" fn(*mut c_void, InstepBytes, *mut InstepCall),
    /// Only its numbers and its optional callbacks are read.
    given: InstepGame,
    identity: Identity,
    pub inputs: Arc<Inputs>,
}

// SAFETY: the pointers in `given` are never followed again.
unsafe impl Send for Game {}
unsafe impl Sync for Game {}

impl Game {
    pub unsafe fn read(game: *const InstepGame) -> error::Result<Self> {
        let given = unsafe { growable::read(game) }?;
        let name = unsafe { arguments::text(given.name, "the game's name") }?;
        if name.is_empty() {
            return Err(bad_argument("the game's name is empty"));
        }
        at_most(limits::PLAYERS, given.max_players, "max_players")?;
        at_most(0, given.reserved, "InstepGame.reserved")?;
        let mut identity = Identity::new(name, given.rules_version);
        identity.state = unless_zero(given.state_version).unwrap_or(identity.state);
        let content = unsafe { given.content.get("the content", isize::MAX as usize) }?;
        identity.content = (!content.is_empty()).then(|| Digest::of(content));
        Ok(Self {
            step: required(given.step, "the game's `step`")?,
            save: required(given.save, "the game's `save`")?,
            load: required(given.load, "the game's `load`")?,
            given,
            identity,
            inputs: Arc::new(unsafe { Inputs::of(&given) }?),
        })
    }

    pub fn name(&self) -> &str {
        &self.identity.name
    }

    pub fn bot(&self) -> Option<RawBot> {
        let bot = self.given.bot?;
        Some(raw_bot(move |world: &World, seat, rng| {
            let (mut input, random) = (Vec::new(), rng.next_u64());
            or_stop(invoke("bot", Output::Bytes(&mut input), |call| unsafe {
                bot(world.pointer, seat.0.into(), random, call)
            }));
            let sized = world.game.inputs.check(input.len());
            or_stop(sized.map_err(|why| format!("the game's `bot` failed: {}", why.message)));
            input
        }))
    }
}

/// For a callback whose failure the kit has no way to hear of. It unwinds to the exported
/// function, or to the check, and passes only frames of Rust.
pub fn or_stop<T>(result: Result<T, String>) -> T {
    result.unwrap_or_else(|why| std::panic::resume_unwind(Box::new(why)))
}

/// The bytes that `instep_cue` was given.
pub fn cue_bytes(cue: Box<dyn Cue>) -> Vec<u8> {
    cue.downcast().unwrap_or_default()
}

pub struct World {
    pub game: Game,
    pointer: *mut c_void,
    /// Set if the library owns the world, as the check does.
    destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    hashed: Vec<u8>,
}

// SAFETY: callbacks run on the thread that calls the library, which is the caller's choice.
unsafe impl Send for World {}

impl World {
    /// A world that stays the caller's.
    pub unsafe fn borrowed(game: *const InstepGame, pointer: *mut c_void) -> error::Result<Self> {
        Ok(Self::new(unsafe { Game::read(game) }?, pointer, None))
    }

    pub fn new(
        game: Game,
        pointer: *mut c_void,
        destroy: Option<unsafe extern "C" fn(*mut c_void)>,
    ) -> Self {
        Self { game, pointer, destroy, hashed: Vec::new() }
    }
}

impl Drop for World {
    fn drop(&mut self) {
        if let Some(destroy) = self.destroy {
            unsafe { destroy(self.pointer) }
        }
    }
}

// SAFETY, for every callback: the caller vouched for it and for the world, and all else that it is
// passed outlives the call.
impl Simulation for World {
    fn identity(&self) -> Identity {
        self.game.identity.clone()
    }

    fn step(&mut self, frame: &RawFrame, step: &mut Step<'_>) {
        let (mut inputs, mut choices) =
            ([InstepBytes::default(); SEATS], [InstepBytes::default(); SEATS]);
        let rules = &self.game.inputs;
        for (lent, input) in inputs.iter_mut().zip(&frame.inputs) {
            // C trusts the size, so it is made sure of here, whatever the frame came from.
            *lent = if rules.accepts(input) { input } else { &rules.idle }[..].into();
        }
        for (seat, choice) in &frame.chosen {
            choices.get_mut(seat.index()).into_iter().for_each(|lent| *lent = choice.0[..].into());
        }
        let frame = InstepFrame {
            size: size_of::<InstepFrame>(),
            inputs: inputs.as_ptr(),
            choices: choices.as_ptr(),
            tick: frame.tick.0,
            seat_count: frame.inputs.len().min(SEATS) as u32,
            joined: frame.joined.0.into(),
            left: frame.left.0.into(),
            again: step.pass == Pass::Again,
        };
        or_stop(invoke("step", Output::Cues(step), |call| unsafe {
            (self.game.step)(self.pointer, &frame, call)
        }));
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        let save = |call| unsafe { (self.game.save)(self.pointer, call) };
        Ok(invoke("save", Output::Bytes(out), save)?)
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let load = |call| unsafe { (self.game.load)(self.pointer, bytes.into(), call) };
        Ok(invoke("load", Output::Nothing, load)?)
    }

    fn start(&mut self, setup: &[u8], start: &Start) -> Result<Terms, Error> {
        let (given, usual) = (&self.game.given, Terms::default());
        let mut start = InstepStart {
            size: size_of::<InstepStart>(),
            setup: setup.into(),
            seed: start.seed,
            seat_count: start.seats.into(),
            max_players: unless_zero(given.max_players).unwrap_or(usual.max_players.into()),
            tick_rate: unless_zero(given.tick_rate).unwrap_or(usual.tick_rate.ticks.get()),
            tick_seconds: given.tick_seconds.max(1),
        };
        // A game may size its arrays by `max_players`, so it is never shown more seats.
        if !(1..=start.max_players).contains(&start.seat_count) {
            let (name, most, seats) = (self.game.name(), start.max_players, start.seat_count);
            return Err(format!("{name} is for 1 to {most} players, not {seats}").into());
        }
        if let Some(begin) = given.start {
            invoke("start", Output::Nothing, |call| unsafe {
                begin(self.pointer, &mut start, call)
            })?;
        }
        Ok(Terms {
            tick_rate: TickRate::new(start.tick_rate, start.tick_seconds),
            max_players: start.max_players.min(limits::PLAYERS.into()) as u8,
        })
    }

    fn outcome(&self) -> Option<String> {
        let outcome = self.game.given.outcome?;
        let ask = |call| unsafe { outcome(self.pointer, call) };
        let words = or_stop(invoke("outcome", Output::Nothing, ask));
        (!words.is_null()).then(|| unsafe { CStr::from_ptr(words) }.to_string_lossy().into())
    }

    fn may_pause(&self) -> bool {
        self.game.given.may_pause.is_none_or(|may_pause| {
            let ask = |call| unsafe { may_pause(self.pointer, call) };
            or_stop(invoke("may_pause", Output::Nothing, ask))
        })
    }

    fn hash(&mut self) -> Result<Option<Digest>, Error> {
        let Some(hash) = self.game.given.hash else { return Ok(None) };
        self.hashed.clear();
        invoke("hash", Output::Bytes(&mut self.hashed), |call| unsafe {
            hash(self.pointer, call)
        })?;
        // Otherwise every state would have one hash, and no desync would ever show.
        if self.hashed.is_empty() {
            return Err("the game's `hash` wrote no bytes".into());
        }
        Ok(Some(Digest::of(&self.hashed)))
    }

    fn input_rules(&self) -> Arc<dyn InputRules> {
        self.game.inputs.clone()
    }

    fn describe(&self, part: Part, bytes: &[u8]) -> Option<Value> {
        let describe = self.game.given.describe.filter(|_| part == Part::State)?;
        let mut tree = Tree::default();
        let list = |call| unsafe { describe(self.pointer, bytes.into(), call) };
        invoke("describe", Output::Fields(&mut tree), list).ok().map(|()| tree.finish())
    }
}
