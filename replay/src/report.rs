//! The evidence of a desync, as a file.

use std::fmt;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instep_os::fs::{self, File};
use instep_sim::inspect::Difference;
use instep_sim::simulation::{Part, RawCheckpoint};
use instep_sim::{Digest, Identity, Seats, Simulation, Tick};

use crate::Error;
use crate::differences::differences;
use crate::format::chunk::Kind;
use crate::format::header::{Maker, fields};
use crate::format::value;

/// A desync's evidence in any [`Simulation`], from which its finding can be repeated on another
/// machine. It holds no key, secret or address, and displays as the line that names the culprit.
#[derive(Clone)]
pub struct RawReport {
    /// The simulation whose bytes these are.
    pub identity: Identity,
    /// The match's setup.
    pub setup: Arc<[u8]>,
    /// The first bad tick.
    pub tick: Tick,
    /// The odd ones out. With none, it is a spectator or a late joiner that began from a snapshot
    /// and then differed from its source.
    pub seats: Seats,
    /// The others were a majority. If not, the lowest seat's state was kept.
    pub majority: bool,
    /// The two states are those of the first bad tick. If not, the fault did not recur when they
    /// were rebuilt, and they are the real states at a later tick.
    pub reproduced: bool,
    /// The state that the match went on with.
    pub kept: RawCheckpoint,
    /// The state of the odd ones out.
    pub odd: RawCheckpoint,
    differences: Vec<Difference>,
}

impl RawReport {
    /// A report whose differences `world` names: by field if it can, and else by byte offset.
    #[allow(clippy::too_many_arguments, reason = "they are its public fields")]
    pub fn new(
        world: &dyn Simulation,
        setup: Arc<[u8]>,
        tick: Tick,
        seats: Seats,
        majority: bool,
        reproduced: bool,
        kept: RawCheckpoint,
        odd: RawCheckpoint,
    ) -> Self {
        let identity = world.identity();
        let differences = differences(world, Part::State, &odd.state, &kept.state);
        Self { identity, setup, tick, seats, majority, reproduced, kept, odd, differences }
    }

    /// What differs, with the odd value on the left and the kept one on the right.
    pub fn differences(&self) -> &[Difference] {
        &self.differences
    }

    /// Saves it in `dir`, under a name that no file there has, and returns its path.
    pub fn save_in(&self, world: &dyn Simulation, dir: &Path) -> Result<PathBuf, Error> {
        let bytes = self.to_bytes(world)?;
        let failed = |error| Error::writing(dir, &error);
        fs::create_dir_all(dir).map_err(failed)?;
        let game = self.identity.name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let stem = format!("{game}-tick-{}-{:.6}", self.tick, Digest::of(&bytes).to_string());
        // Peers that share a folder save the same report at the same moment.
        let create = |copy: u32| {
            let suffix = if copy == 1 { String::new() } else { format!("-{copy}") };
            let path = dir.join(format!("{stem}{suffix}.desync"));
            match File::create_new(&path) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => None,
                file => Some(file.map(|file| (file, path))),
            }
        };
        let (mut file, path) =
            (1..).find_map(create).expect("some name is free").map_err(failed)?;
        file.write_all(&bytes).inspect_err(|_| drop(fs::remove_file(&path))).map_err(failed)?;
        Ok(path)
    }

    /// The bytes of its file.
    pub fn to_bytes(&self, world: &dyn Simulation) -> Result<Vec<u8>, Error> {
        let finding = (self.tick, self.seats, self.majority, self.reproduced);
        let mut bytes = Maker::of(world).open_file(Kind::REPORT, &finding)?;
        bytes.extend(value::write_setup(world, &self.setup)?);
        for at in [&self.kept, &self.odd] {
            bytes.extend(value::write_checkpoint(world, Kind::SNAPSHOT, at)?);
        }
        Ok(bytes)
    }

    /// Reads a report's file.
    pub fn open(world: &dyn Simulation, path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(world, BufReader::new(File::open(path)?))
    }

    /// Reads the bytes of one.
    pub fn read(world: &dyn Simulation, bytes: impl BufRead) -> Result<Self, Error> {
        let (maker, first, mut chunks) = Maker::read(bytes)?;
        if first.head.kind != Kind::REPORT {
            return Err(Error::NotAReport);
        }
        maker.check(world)?;
        let (tick, seats, majority, reproduced) = fields(&first, "the finding")?;
        let setup = value::read_setup(world, &chunks.expect("setup")?, &maker)?.into();
        let mut state = || value::read_checkpoint(world, &chunks.expect("states")?, &maker);
        Ok(Self::new(world, setup, tick, seats, majority, reproduced, state()?, state()?))
    }
}

impl fmt::Display for RawReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let seats: Vec<_> = self.seats.iter().map(|seat| seat.to_string()).collect();
        let (who, others) = match &seats[..] {
            [] => ("a spectator or late joiner".into(), "its source has"),
            [seat] => (format!("seat {seat}"), "the others have"),
            _ => (format!("seats {}", seats.join(", ")), "the others have"),
        };
        write!(f, "tick {}, {who}: ", self.tick)?;
        match &self.differences[..] {
            [] => write!(f, "the hashes differed, but no field does")?,
            [first, more @ ..] => {
                let Difference { left, right, .. } = first;
                write!(f, "{} is {left}, {others} {right}", first.place())?;
                if !more.is_empty() {
                    write!(f, " (and {} more)", more.len())?;
                }
            }
        }
        if !self.majority && !seats.is_empty() {
            write!(f, "; there is no majority, so the lowest seat's state is kept")?;
        }
        if !self.reproduced {
            let tick = self.odd.at.tick;
            write!(f, "; the fault did not recur when replayed, so the values are of tick {tick}")?;
        }
        if seats.is_empty() {
            write!(
                f,
                "; it began from a snapshot, so the likely cause is a part of the state that its \
                 bytes do not hold, such as a #[serde(skip)] field: rebuild that part in \
                 `Game::restored` or `Simulation::import`"
            )?;
        }
        Ok(())
    }
}

impl fmt::Debug for RawReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
