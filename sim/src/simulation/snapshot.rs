//! Copies of a state, which the kit keeps for rollback and for late joiners.

use std::any::Any;

use super::{Error, Simulation};
use crate::Digest;

/// A copy of a world's state, in whatever form is quickest to make and to load.
pub trait Snapshot: Any + Send + Sync {
    /// The hash that the world had.
    fn hash(&self) -> Result<Digest, Error>;
    /// Appends the bytes that the world would have exported.
    fn export(&self, out: &mut Vec<u8>) -> Result<(), Error>;
}

impl dyn Snapshot {
    /// This copy as its own type.
    pub fn downcast_ref<T: Snapshot>(&self) -> Option<&T> {
        (self as &dyn Any).downcast_ref()
    }

    /// This copy as its own type, to be used again.
    pub fn downcast<T: Snapshot>(self: Box<Self>) -> Option<Box<T>> {
        (self as Box<dyn Any>).downcast().ok()
    }
}

/// The default snapshot.
#[derive(Default)]
pub(super) struct Exported {
    pub bytes: Vec<u8>,
    /// The world's own hash, if it has one.
    pub hash: Option<Digest>,
}

impl Snapshot for Exported {
    fn hash(&self) -> Result<Digest, Error> {
        Ok(self.hash.unwrap_or_else(|| Digest::of(&self.bytes)))
    }

    fn export(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend_from_slice(&self.bytes);
        Ok(())
    }
}

/// The state at one tick: the world itself or, if rollback has run ahead, a copy.
#[derive(Clone, Copy)]
pub enum StateRef<'a> {
    /// The world is at that tick.
    World(&'a dyn Simulation),
    /// The copy that was saved at that tick.
    Saved(&'a dyn Snapshot),
}
