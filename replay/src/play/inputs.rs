//! A replay's inputs, as this build takes them.

use std::sync::Arc;

use instep_sim::Simulation;
use instep_sim::encoding::Shape;
use instep_sim::simulation::{self, InputRules, OldInput};

use crate::archive::Archive;
use crate::{Error, Versions};

/// Reads inputs that may have been recorded by another version of the game.
pub struct Inputs {
    rules: Arc<dyn InputRules>,
    /// `None` for inputs that a peer sends, which must be this build's.
    recorded: Option<Recorded>,
    /// The versions, to end a message with.
    versions: String,
}

struct Recorded {
    rules_version: u32,
    /// Only if it is not this build's.
    shape: Option<Shape>,
    /// Neither the version nor the shape has changed.
    is_current: bool,
}

impl Inputs {
    /// For the inputs in `archive`.
    pub fn of(archive: &Archive, world: &dyn Simulation) -> Self {
        let (rules, ours) = (world.input_rules(), Versions::from(&world.identity()));
        let shape = archive.input_shape.as_ref().and_then(|stored| stored.if_changed(&*rules));
        let rules_version = archive.maker.versions.rules;
        let is_current = shape.is_none() && rules_version == ours.rules;
        let recorded = Some(Recorded { rules_version, shape: shape.cloned(), is_current });
        Self { rules, recorded, versions: archive.maker.versus(ours) }
    }

    /// For inputs that `world` must accept as they are.
    pub fn exactly(world: &dyn Simulation) -> Self {
        Self { rules: world.input_rules(), recorded: None, versions: String::new() }
    }

    /// Puts the input that `stored` stands for in `into`. `what` names it in an error.
    pub fn read(
        &self,
        stored: &[u8],
        into: &mut Vec<u8>,
        what: impl FnOnce() -> String,
    ) -> Result<(), Error> {
        match self.upgrade(stored) {
            Ok(Some(upgraded)) => *into = upgraded,
            Ok(None) => stored.clone_into(into),
            Err(why) => return Err(Error::unplayable(&what(), why, &self.versions)),
        }
        Ok(())
    }

    /// `None` if `bytes` will do as they are.
    fn upgrade(&self, bytes: &[u8]) -> Result<Option<Vec<u8>>, simulation::Error> {
        let upgraded = match &self.recorded {
            Some(Recorded { is_current: true, .. }) if self.rules.accepts(bytes) => {
                return Ok(None);
            }
            Some(Recorded { rules_version, shape, .. }) => {
                let (rules_version, shape) = (*rules_version, shape.as_ref());
                self.rules.upgrade(&OldInput { bytes, rules_version, shape })?
            }
            None => None,
        };
        match self.rules.accepts(upgraded.as_deref().unwrap_or(bytes)) {
            true => Ok(upgraded),
            false => Err("its bytes are no input".into()),
        }
    }
}
