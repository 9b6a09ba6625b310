//! The evidence of a desync in a [`Game`].

use std::fmt;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instep_os::fs::File;
use instep_sim::inspect::{self, Difference};
use instep_sim::{Checkpoint, Game, GameSimulation, Seats, Tick};

use crate::{Error, RawReport};

/// A desync's evidence, from which its finding can be repeated on another machine.
/// It holds no key, secret or address, and displays as the line that names the culprit.
pub struct Report<G: Game> {
    /// The match's setup.
    pub setup: Arc<G::Setup>,
    /// The first bad tick.
    pub tick: Tick,
    /// The odd ones out.
    pub seats: Seats,
    /// The others were a majority. If not, the lowest seat's state was kept.
    pub majority: bool,
    /// The two states are those of the first bad tick. If not, the fault did not recur when they
    /// were rebuilt, and they are the real states at a later tick.
    pub reproduced: bool,
    /// The state that the match went on with.
    pub kept: Checkpoint<G>,
    /// The state of the odd ones out.
    pub odd: Checkpoint<G>,
}

impl<G: Game> Report<G> {
    /// The fields that differ, with the odd value on the left and the kept one on the right.
    pub fn differences(&self) -> Vec<Difference> {
        inspect::diff(&inspect::to_value(&self.odd.state), &inspect::to_value(&self.kept.state))
    }

    /// Saves it in `dir`, under a name that no file there has, and returns its path.
    pub fn save_in(&self, dir: &Path) -> Result<PathBuf, Error> {
        self.to_raw()?.save_in(&GameSimulation::<G>::new(), dir)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        self.to_raw()?.to_bytes(&GameSimulation::<G>::new())
    }

    /// Reads a report's file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(BufReader::new(File::open(path)?))
    }

    /// Reads the bytes of one.
    pub fn read(bytes: impl BufRead) -> Result<Self, Error> {
        Self::from_raw(&RawReport::read(&GameSimulation::<G>::new(), bytes)?)
    }

    /// `raw` with its setup and states as the game's own types.
    pub fn from_raw(raw: &RawReport) -> Result<Self, Error> {
        let RawReport { tick, seats, majority, reproduced, .. } = *raw;
        if raw.identity.name != G::NAME {
            return Err(Error::OtherGame {
                found: raw.identity.name.clone(),
                expected: G::NAME.into(),
            });
        }
        let setup: Arc<G::Setup> = GameSimulation::<G>::decode(&raw.setup)?;
        // `Game::restored` may rely on it.
        G::check_setup(&setup).map_err(|why| Error::unplayable("the setup", why, ""))?;
        let kept = GameSimulation::decode_checkpoint(&*setup, &raw.kept)?;
        let odd = GameSimulation::decode_checkpoint(&*setup, &raw.odd)?;
        Ok(Self { setup, tick, seats, majority, reproduced, kept, odd })
    }

    /// The same report as bytes.
    pub fn to_raw(&self) -> Result<RawReport, Error> {
        Ok(RawReport::new(
            &GameSimulation::<G>::new(),
            GameSimulation::<G>::encode(&self.setup)?.into(),
            self.tick,
            self.seats,
            self.majority,
            self.reproduced,
            GameSimulation::encode_checkpoint(&self.kept)?,
            GameSimulation::encode_checkpoint(&self.odd)?,
        ))
    }
}

impl<G: Game> Clone for Report<G> {
    fn clone(&self) -> Self {
        Self { setup: self.setup.clone(), kept: self.kept.clone(), odd: self.odd.clone(), ..*self }
    }
}

impl<G: Game> fmt::Display for Report<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.to_raw() {
            Ok(raw) => raw.fmt(f),
            Err(error) => write!(f, "tick {}: the states cannot be compared: {error}", self.tick),
        }
    }
}

impl<G: Game> fmt::Debug for Report<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
