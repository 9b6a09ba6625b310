//! What a step is told, and the events that it gives back.

use std::any::Any;
use std::fmt::Debug;

/// An event for sound and effects, of any type. Cues are never hashed.
pub trait Cue: Any + Debug + Send {
    /// Whether `other` has the same type and value.
    fn equals(&self, other: &dyn Cue) -> bool;
    /// A copy.
    fn boxed(&self) -> Box<dyn Cue>;
}

impl<T: Any + Clone + Debug + PartialEq + Send> Cue for T {
    fn equals(&self, other: &dyn Cue) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn boxed(&self) -> Box<dyn Cue> {
        Box::new(self.clone())
    }
}

impl dyn Cue {
    /// This cue as its own type.
    pub fn downcast_ref<T: Cue>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    /// This cue as its own type, by value.
    pub fn downcast<T: Cue>(self: Box<Self>) -> Option<T> {
        (self as Box<dyn Any>).downcast().ok().map(|cue| *cue)
    }
}

/// Why a tick is stepped. It must not change what the step does to the state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    /// For the first time, with real or guessed inputs.
    New,
    /// Again, as after a wrong guess. Nobody sees this tick, so drawing and sound can be skipped.
    Again,
}

/// What a step is told besides its frame, and where it leaves its cues.
pub struct Step<'a> {
    /// Why the tick is stepped.
    pub pass: Pass,
    cues: Option<&'a mut Vec<Box<dyn Cue>>>,
}

impl<'a> Step<'a> {
    /// A step whose cues are added to `cues`, or else dropped.
    pub fn new(pass: Pass, cues: Option<&'a mut Vec<Box<dyn Cue>>>) -> Self {
        Self { pass, cues }
    }

    /// Reports an event. The game hears of it once, however often rollback plays the tick.
    pub fn cue(&mut self, cue: impl Cue) {
        if let Some(cues) = &mut self.cues {
            cues.push(Box::new(cue));
        }
    }
}
