//! The first and the last chunk of a file.

use std::fmt;
use std::io::{BufRead, Read};

use instep_sim::{Digest, Game, Identity, Simulation, Start, Tick, TickRate, encoding, limits};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::chunk::{Chunk, Chunks, Head, Kind};
use super::{FORMAT, MAGIC, PLAIN_FORMAT};
use crate::Error;

/// The versions of a game that bear on its replays.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Versions {
    /// [`Game::RULES_VERSION`].
    pub rules: u32,
    /// [`Game::STATE_VERSION`].
    pub state: u32,
}

impl Versions {
    /// The versions of `G` in this build.
    pub fn of<G: Game>() -> Self {
        Self { rules: G::RULES_VERSION, state: G::STATE_VERSION }
    }
}

impl From<&Identity> for Versions {
    fn from(identity: &Identity) -> Self {
        Self { rules: identity.rules, state: identity.state }
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "rules version {} and state version {}", self.rules, self.state)
    }
}

/// Which game wrote a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Maker {
    pub format: u16,
    pub game: String,
    pub versions: Versions,
}

impl Maker {
    pub fn of(world: &dyn Simulation) -> Self {
        Self::new(&world.identity())
    }

    pub fn new(identity: &Identity) -> Self {
        Self { format: PLAIN_FORMAT, versions: identity.into(), game: identity.name.clone() }
    }

    pub fn check(&self, world: &dyn Simulation) -> Result<(), Error> {
        match world.identity().name {
            name if name == self.game => Ok(()),
            expected => Err(Error::OtherGame { found: self.game.clone(), expected }),
        }
    }

    /// The file's versions and `ours`, to end a message with; nothing if they are the same.
    pub fn versus(&self, ours: Versions) -> String {
        if self.versions == ours {
            return String::new();
        }
        format!(" (the file has {}; this build has {ours})", self.versions)
    }

    /// Says that `world` cannot use `what`.
    pub fn unplayable(&self, world: &dyn Simulation, what: &str, why: impl fmt::Display) -> Error {
        Error::unplayable(what, why, &self.versus(Versions::from(&world.identity())))
    }

    /// Says that `world` cannot use the state at `tick`.
    pub fn unplayable_state(
        &self,
        world: &dyn Simulation,
        tick: Tick,
        why: impl fmt::Display,
    ) -> Error {
        self.unplayable(world, &format!("the state at tick {tick}"), why)
    }

    /// The magic and the first chunk of a file, whose body goes on with `rest`.
    pub fn open_file(&self, kind: Kind, rest: &impl Serialize) -> Result<Vec<u8>, Error> {
        let chunk = Head::new(kind, Tick::ZERO).with_body(&encoding::encode(&(self, rest))?);
        Ok([&MAGIC[..], &chunk].concat())
    }

    /// Reads what [`Self::open_file`] wrote. The chunk is left with only the rest of its body.
    pub fn read<R: BufRead>(mut reader: R) -> Result<(Self, Chunk, Chunks<R>), Error> {
        let mut magic = Vec::new();
        reader.by_ref().take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        if !MAGIC.starts_with(&magic) {
            return Err(Error::NotAReplay);
        }
        let mut chunks = Chunks::new(reader, MAGIC.len() as u64);
        let mut first = chunks.expect("header")?;
        let damaged = |error| Error::damaged(format_args!("the header: {error}"));
        match encoding::decode_prefix(&first.body).map_err(damaged)? {
            (PLAIN_FORMAT..=FORMAT, _) => {}
            (format, _) => return Err(Error::NewerFormat(format)),
        }
        let (maker, rest) = encoding::decode_prefix(&first.body).map_err(damaged)?;
        first.body = rest.to_vec();
        Ok((maker, first, chunks))
    }
}

/// What a replay says about its match before the first frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub tick_rate: TickRate,
    pub start: Start,
}

impl Header {
    pub fn check(&self) -> Result<(), Error> {
        match self.start.seats {
            0 => Err(Error::damaged("a match has no seats")),
            1..=limits::PLAYERS => Ok(()),
            seats => Err(Error::Limit {
                what: format!("a match of {seats} seats"),
                limit: format!("{} players", limits::PLAYERS),
            }),
        }
    }
}

/// The body of the chunk that ends a finished replay.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct End {
    /// Unknown if the last thing recorded was that some ticks are void.
    pub chain: Option<Digest>,
    pub outcome: Option<String>,
}

/// Decodes a small body of fixed layout.
pub fn fields<T: DeserializeOwned>(chunk: &Chunk, what: &str) -> Result<T, Error> {
    encoding::decode(&chunk.body).map_err(|error| Error::damaged(format_args!("{what}: {error}")))
}

/// Text from a file, made safe for a terminal.
pub fn printable(text: impl fmt::Display) -> String {
    text.to_string().replace(char::is_control, "\u{fffd}")
}
