//! An open replay, and what it says about itself.

use std::fmt;
use std::fs::File;
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use instep_sim::{Checkpoint, Digest, Frame, Game, Start, Tick, TickRate};

use crate::archive::{Archive, Store};
use crate::format::chunk::Kind;
use crate::format::header::{Maker, printable};
use crate::format::{FORMAT, value};
use crate::play::Cursor;
use crate::{Error, Versions};

/// The usual extension of a replay's file.
pub const EXTENSION: &str = "replay";

/// A replay whose checksums hold. Its frames stay in the file until they are played.
/// Clones share the file.
#[derive(Clone)]
pub struct Replay {
    pub(crate) archive: Arc<Archive>,
}

/// What a replay says about itself, without the game's code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// The version of the file format.
    pub format: u16,
    /// The game's name.
    pub game: String,
    /// The game's versions.
    pub versions: Versions,
    /// Ticks a real second.
    pub tick_rate: TickRate,
    /// The seed and seats.
    pub start: Start,
    /// Where it begins: 0, unless the match resumes another.
    pub first_tick: Tick,
    /// Its last tick.
    pub ticks: Tick,
    /// The recorder ended it. If not, it was cut short or is still being written.
    pub finished: bool,
    /// Frames that a late joiner never got.
    pub gaps: Vec<Range<Tick>>,
    /// How the match ended.
    pub outcome: Option<String>,
    /// The recorded chain at the last tick.
    pub hash: Option<Digest>,
    /// Every frame has a hash.
    pub tick_hashes: bool,
    /// How many keyframes it has.
    pub keyframes: usize,
    /// The ticks at which the match recovered from a desync.
    pub recoveries: Vec<Tick>,
    /// The size of the file.
    pub bytes: u64,
}

impl Info {
    /// It is finished, and has no gap.
    pub fn complete(&self) -> bool {
        self.finished && self.gaps.is_empty()
    }
}

impl Replay {
    /// Opens a file and checks every checksum in it. A file that was cut short opens, unfinished.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let file = File::open(path)?;
        let archive = Archive::scan(BufReader::new(&file))?;
        let len = file.metadata()?.len();
        Ok(Self { archive: Arc::new(archive.with(Store::in_file(file, len))) })
    }

    /// The same for bytes in memory.
    pub fn from_bytes(bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        let bytes = bytes.into();
        let archive = Archive::scan(&bytes[..])?;
        Ok(Self { archive: Arc::new(archive.with(Store::in_memory(bytes))) })
    }

    /// What the replay says about itself.
    pub fn info(&self) -> Info {
        let Archive { store, maker, header, timeline, end, .. } = &*self.archive;
        let anchors = |kind| timeline.anchors.iter().filter(move |(_, at)| at.kind == kind);
        let mut spans = timeline.spans.values().peekable();
        Info {
            format: FORMAT,
            game: printable(&maker.game),
            versions: maker.versions,
            tick_rate: header.tick_rate,
            start: header.start,
            first_tick: timeline.origin,
            ticks: timeline.last,
            finished: end.is_some(),
            gaps: timeline.gaps().collect(),
            outcome: end.as_ref().and_then(|end| end.outcome.as_ref()).map(printable),
            hash: end.as_ref().and_then(|end| end.chain),
            tick_hashes: spans.peek().is_some() && spans.all(|span| span.stride == 1),
            keyframes: anchors(Kind::KEYFRAME).count(),
            recoveries: anchors(Kind::RESTORE).map(|(tick, _)| *tick).collect(),
            bytes: store.len(),
        }
    }

    /// The match's setup, once the game has accepted it.
    pub fn setup<G: Game>(&self) -> Result<G::Setup, Error> {
        let Archive { maker, header, setup, timeline, .. } = &*self.archive;
        maker.check::<G>()?;
        let setup = value::read::<G, G::Setup>(&self.archive.chunk(setup)?, maker)?;
        G::check_setup(&setup).map_err(|why| maker.unplayable::<G>("the setup", why))?;
        let (seats, most) = (header.start.seats, G::max_players(&setup));
        if seats > most {
            let why = format_args!("it has {seats} seats, and the setup allows {most}");
            return Err(maker.unplayable::<G>("the match", why));
        }
        // A forged tick rate must not buy a longer replay.
        self.archive.check_length(timeline.last, G::tick_rate(&setup))?;
        Ok(setup)
    }

    /// Every frame that the replay holds, in order, without playing them.
    pub fn frames<G: Game>(
        &self,
    ) -> Result<impl Iterator<Item = Result<Frame<G::Input>, Error>>, Error> {
        let archive = &*self.archive;
        archive.maker.check::<G>()?;
        let mut cursor = Cursor::<G>::new(archive.header.start.seats);
        let spans = archive.timeline.spans.values();
        let mut ticks = spans.flat_map(|span| span.ticks.start.0..span.ticks.end.0).map(Tick);
        let mut failed = false;
        Ok(std::iter::from_fn(move || {
            let loaded = cursor.load(archive, ticks.next().filter(|_| !failed)?);
            failed = loaded.is_err();
            Some(loaded.map(|_| cursor.frame.clone()))
        }))
    }

    /// The setup, and the match at the last tick that can be played: all that resuming it needs.
    pub fn last_checkpoint<G: Game>(&self) -> Result<(Arc<G::Setup>, Checkpoint<G>), Error> {
        let mut player = self.player::<G>()?;
        player.seek(player.nearest(Tick::MAX))?;
        Ok((player.setup().clone(), player.checkpoint().clone()))
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.info().fmt(f)
    }
}

/// What a file is, and of which game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// The game's name.
    pub game: String,
    /// It is a desync [`Report`](crate::Report), not a [`Replay`].
    pub is_report: bool,
}

impl Label {
    /// Reads it from the first bytes of a file.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (maker, first, _) = Maker::read(BufReader::new(File::open(path)?))?;
        Ok(Self { game: printable(maker.game), is_report: first.head.kind == Kind::REPORT })
    }
}
