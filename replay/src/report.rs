//! The evidence of a desync, as a file.

use std::fmt;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instep_sim::inspect::{self, Difference};
use instep_sim::{Checkpoint, Game, Seats, Tick};

use crate::Error;
use crate::format::chunk::Kind;
use crate::format::header::{Maker, fields};
use crate::format::value;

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
        let bytes = self.to_bytes()?;
        let failed = |error| Error::writing(dir, &error);
        fs::create_dir_all(dir).map_err(failed)?;
        let game = G::NAME.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let mut file = tempfile::Builder::new()
            .prefix(&format!("{game}-tick-{}-", self.tick))
            .suffix(".desync")
            .make_in(dir, |path| File::create_new(path))
            .map_err(failed)?;
        file.write_all(&bytes).map_err(failed)?;
        Ok(file.keep().map_err(|error| failed(error.error))?.1)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let finding = (self.tick, self.seats, self.majority, self.reproduced);
        let mut bytes = Maker::of::<G>().open_file(Kind::REPORT, &finding)?;
        bytes.extend(value::write(Kind::SETUP, Tick::ZERO, &self.setup)?);
        for at in [&self.kept, &self.odd] {
            bytes.extend(value::write(Kind::SNAPSHOT, at.tick, at)?);
        }
        Ok(bytes)
    }

    /// Reads a report's file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(BufReader::new(File::open(path)?))
    }

    /// Reads the bytes of one.
    pub fn read(bytes: impl BufRead) -> Result<Self, Error> {
        let (maker, first, mut chunks) = Maker::read(bytes)?;
        if first.head.kind != Kind::REPORT {
            return Err(Error::NotAReport);
        }
        maker.check::<G>()?;
        let (tick, seats, majority, reproduced) = fields(&first, "the finding")?;
        let setup = value::read::<G, _>(&chunks.expect("setup")?, &maker)?;
        let mut state = || value::read::<G, _>(&chunks.expect("states")?, &maker);
        Ok(Self { setup, tick, seats, majority, reproduced, kept: state()?, odd: state()? })
    }
}

impl<G: Game> Clone for Report<G> {
    fn clone(&self) -> Self {
        Self { setup: self.setup.clone(), kept: self.kept.clone(), odd: self.odd.clone(), ..*self }
    }
}

impl<G: Game> fmt::Display for Report<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seats: Vec<_> = self.seats.iter().map(|seat| seat.to_string()).collect();
        match &seats[..] {
            [] => write!(f, "tick {}, a spectator: ", self.tick),
            [seat] => write!(f, "tick {}, seat {seat}: ", self.tick),
            _ => write!(f, "tick {}, seats {}: ", self.tick, seats.join(", ")),
        }?;
        match &self.differences()[..] {
            [] => write!(f, "the hashes differed, but no field does")?,
            [first, more @ ..] => {
                let Difference { left, right, .. } = first;
                write!(f, "{} is {left}, the others have {right}", first.place())?;
                if !more.is_empty() {
                    write!(f, " (and {} more)", more.len())?;
                }
            }
        }
        if !self.majority {
            write!(f, "; there is no majority, so the lowest seat's state is kept")?;
        }
        if !self.reproduced {
            let tick = self.odd.tick;
            write!(f, "; the fault did not recur when replayed, so the values are of tick {tick}")?;
        }
        Ok(())
    }
}

impl<G: Game> fmt::Debug for Report<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
