//! A match at one tick as a file, from which it goes on another day.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::sync::Arc;

use instep_os::fs::{self, File};
use instep_sim::simulation::{Naming, Part, RawCheckpoint};
use instep_sim::{Identity, Simulation, Start, Tick, TickRate};
use serde::{Deserialize, Serialize};

use crate::archive::draft::Draft;
use crate::format::chunk::{Chunk, Kind};
use crate::format::header::{Header, Maker, fields, printable};
use crate::format::value;
use crate::{Error, Label, Versions};

/// The usual extension of a save's file.
pub const SAVE_EXTENSION: &str = "save";
/// The version of the format of saves.
const SAVE_FORMAT: u16 = 1;

/// Who plays a seat.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Owner {
    /// Anybody may take it.
    #[default]
    Nobody,
    /// A bot, on any machine.
    Bot,
    /// This player.
    Person(Person),
}

/// A player, as known from one evening to the next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Person {
    /// The name that others see.
    pub name: String,
    /// Tells apart two players of one name by their machines. 0 if that is not known.
    pub id: u64,
}

impl Person {
    /// Whether `name` is this player's, in any letter case.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.trim().to_lowercase()
    }
}

impl Owner {
    /// The player called `name`, on any machine.
    pub fn named(name: impl Into<String>) -> Self {
        Self::Person(Person { name: name.into(), id: 0 })
    }

    /// The player, if it is one.
    pub fn person(&self) -> Option<&Person> {
        let Self::Person(person) = self else { return None };
        Some(person)
    }
}

/// A match to be saved, or one that has been loaded: all that is needed to go on with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SavedMatch {
    /// The match's setup.
    pub setup: Arc<[u8]>,
    /// Its seed and seats.
    pub start: Start,
    /// Ticks a real second.
    pub tick_rate: TickRate,
    /// One owner a seat.
    pub owners: Vec<Owner>,
    /// The state.
    pub checkpoint: RawCheckpoint,
}

impl SavedMatch {
    /// The bytes of its file, for the game `identity`. It needs no world, so any thread can call it.
    pub fn to_bytes(&self, identity: &Identity, naming: &Naming) -> Result<Vec<u8>, Error> {
        let Self { setup, start, tick_rate, owners, checkpoint } = self;
        let header = Header { tick_rate: *tick_rate, start: *start };
        let mut bytes =
            Maker::new(identity).open_file(Kind::SAVE, &(SAVE_FORMAT, header, owners))?;
        bytes.extend(value::write_named_setup(naming(Part::Setup, setup), setup)?);
        let named = naming(Part::State, &checkpoint.state);
        bytes.extend(value::write_named_checkpoint(named, Kind::ORIGIN, checkpoint)?);
        Ok(bytes)
    }

    /// Replaces the file at `path`, whole or not at all. Missing folders are made.
    /// A file that holds anything but a save is left as it is.
    pub fn write(&self, identity: &Identity, naming: &Naming, path: &Path) -> Result<(), Error> {
        let is_taken = fs::metadata(path).is_ok_and(|it| it.len() > 0);
        if is_taken && !Save::is_at(path) {
            return Err(Error::writing(path, &io::Error::other("it exists, and is no save")));
        }
        replace_file(path, &self.to_bytes(identity, naming)?)
    }
}

/// Puts `bytes` in the place of the file at `path`, so that a crash leaves the old file or the new.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let write = || -> io::Result<()> {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut draft = Draft::of(path)?;
        draft.file.write_all(bytes)?;
        draft.publish(|| ())
    };
    write().map_err(|error| Error::writing(path, &error))
}

/// A save whose checksums hold. What it says of itself can be read without the game's code.
#[derive(Clone, Debug)]
pub struct Save {
    maker: Maker,
    header: Header,
    owners: Vec<Owner>,
    setup: Chunk,
    state: Chunk,
}

impl Save {
    /// Whether the file at `path` begins as a save does. The rest of it is not read.
    pub fn is_at(path: &Path) -> bool {
        Label::of(path).is_ok_and(|label| label.is_save)
    }

    /// Reads a file, and refuses it if any part is missing or changed.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::read(BufReader::new(File::open(path)?))
    }

    /// The same for its bytes.
    pub fn read(bytes: impl BufRead) -> Result<Self, Error> {
        let (maker, first, mut chunks) = Maker::read(bytes).map_err(|error| match error {
            Error::NotAReplay => Error::NotASave,
            other => other,
        })?;
        if first.head.kind != Kind::SAVE {
            return Err(Error::NotASave);
        }
        if let Some(format) = first.body.first_chunk().copied().map(u16::from_le_bytes)
            && format != SAVE_FORMAT
        {
            return Err(Error::NewerSave(format));
        }
        let (_, header, mut owners): (u16, Header, Vec<Owner>) = fields(&first, "the header")?;
        header.check()?;
        let (setup, state) = (chunks.expect("setup")?, chunks.expect("state")?);
        if (setup.head.kind, state.head.kind) != (Kind::SETUP, Kind::ORIGIN) {
            return Err(Error::damaged("a save holds a setup and then a state"));
        } else if owners.len() != usize::from(header.start.seats) {
            return Err(Error::damaged("a save has one owner a seat"));
        } else if chunks.next()?.is_some() || chunks.cut {
            return Err(Error::damaged("bytes follow the end"));
        }
        for owner in &mut owners {
            if let Owner::Person(person) = owner {
                person.name = printable(&person.name);
            }
        }
        Ok(Self { maker, header, owners, setup, state })
    }

    /// The game's name.
    pub fn game(&self) -> String {
        printable(&self.maker.game)
    }

    /// The versions of the game that wrote it.
    pub fn versions(&self) -> Versions {
        self.maker.versions
    }

    /// The match's seed and seats.
    pub fn start(&self) -> Start {
        self.header.start
    }

    /// Ticks a real second.
    pub fn tick_rate(&self) -> TickRate {
        self.header.tick_rate
    }

    /// The last tick played.
    pub fn tick(&self) -> Tick {
        self.state.head.tick
    }

    /// One owner a seat.
    pub fn owners(&self) -> &[Owner] {
        &self.owners
    }

    /// Puts `world` at the saved tick, and gives the match as this build would save it.
    ///
    /// The rules may have changed since, and the setup and the state may have gained fields with
    /// defaults. Anything else that this build cannot read is refused with the reason.
    pub fn load(&self, world: &mut dyn Simulation) -> Result<SavedMatch, Error> {
        let Self { maker, header: Header { start, .. }, .. } = self;
        maker.check(world)?;
        let (tick, ours) = (self.tick(), Versions::from(&world.identity()));
        if ours.state != maker.versions.state && !value::is_named(&self.state) {
            let why = "it has another layout now, and is stored without field names";
            return Err(maker.unplayable_state(world, tick, why));
        }
        let setup: Arc<[u8]> = value::read_setup(world, &self.setup, maker)?.into();
        let terms =
            world.start(&setup, start).map_err(|why| maker.unplayable(world, "the setup", why))?;
        let RawCheckpoint { mut at, state } = value::read_checkpoint(world, &self.state, maker)?;
        world.import(&state).map_err(|why| maker.unplayable_state(world, tick, why))?;
        let hash = world.digest(&mut Vec::new())?;
        if hash != at.hash {
            // A new field changes the hash, and the chain must vouch for the state as it is now.
            (at.hash, at.chain) = (hash, at.chain.chained(hash));
        }
        Ok(SavedMatch {
            setup,
            start: *start,
            tick_rate: terms.tick_rate,
            owners: self.owners.clone(),
            checkpoint: RawCheckpoint { at, state },
        })
    }
}
