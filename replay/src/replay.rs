//! An open replay, and what it says about itself.

use std::fmt;
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use instep_os::fs::File;
use instep_sim::simulation::{Position, RawCheckpoint};
use instep_sim::{
    Checkpoint, Digest, Frame, Game, GameSimulation, RawFrame, Simulation, Start, Tick, TickRate,
};

use crate::archive::{Archive, Store, draft};

use crate::format::chunk::Kind;
use crate::format::header::{Maker, printable};
use crate::play::{Cursor, Inputs, diff, resume, summary, verify};
use crate::{
    Destination, Error, Parting, Player, RawPlayer, RecordOptions, Rerecording, Saved,
    Verification, Versions, typed,
};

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
            format: maker.format,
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

    /// Refuses a replay that is unfinished or has a gap, and says what it lacks.
    /// Such a replay opens, plays and resumes, but must not pass for a test of the whole match.
    pub fn require_complete(&self) -> Result<(), Error> {
        let Archive { timeline, end, .. } = &*self.archive;
        Err(Error::Incomplete(match (end, timeline.gaps().next()) {
            (None, _) => format!("it stops at tick {} without an end", timeline.last),
            (_, Some(gap)) => format!("it lacks ticks {} to {}", gap.start, gap.end - 1),
            _ => return Ok(()),
        }))
    }

    /// The last tick that can be played to, found without a world.
    pub fn last_playable(&self) -> Tick {
        self.archive.timeline.reached_by(Tick::MAX)
    }

    /// Every frame that the replay holds, in order, with its inputs as they are stored.
    pub fn raw_frames(&self) -> impl Iterator<Item = Result<RawFrame, Error>> {
        self.read_frames(Cursor::new(self.archive.header.start.seats), RawFrame::clone)
    }

    /// The same, each through `convert`, with its inputs as `world` takes them.
    pub(crate) fn accepted_frames<'a, T>(
        &'a self,
        world: &dyn Simulation,
        convert: fn(&RawFrame) -> T,
    ) -> Result<impl Iterator<Item = Result<T, Error>> + use<'a, T>, Error> {
        self.archive.maker.check(world)?;
        let (seats, inputs) = (self.archive.header.start.seats, Inputs::of(&self.archive, world));
        Ok(self.read_frames(Cursor::checked(seats, inputs), convert))
    }

    fn read_frames<T>(
        &self,
        mut cursor: Cursor,
        convert: fn(&RawFrame) -> T,
    ) -> impl Iterator<Item = Result<T, Error>> {
        let spans = self.archive.timeline.spans.values();
        let mut ticks = spans.flat_map(|span| span.ticks.start.0..span.ticks.end.0).map(Tick);
        let mut failed = false;
        std::iter::from_fn(move || {
            let loaded = cursor.load(&self.archive, ticks.next().filter(|_| !failed)?);
            failed = loaded.is_err();
            Some(loaded.map(|_| convert(&cursor.frame)))
        })
    }
}

/// For any [`Simulation`]. A method that takes its world as `&mut` starts it, so give a fresh one
/// unless its [`start`](Simulation::start) resets it.
impl Replay {
    /// The match's setup.
    pub fn raw_setup(&self, world: &dyn Simulation) -> Result<Vec<u8>, Error> {
        self.archive.read_setup(world)
    }

    /// Every frame that the replay holds, in order, with its inputs as `world` takes them.
    pub fn frames_with<'a>(
        &'a self,
        world: &dyn Simulation,
    ) -> Result<impl Iterator<Item = Result<RawFrame, Error>> + use<'a>, Error> {
        self.accepted_frames(world, RawFrame::clone)
    }

    /// The checkpoint that a resumed match began at, if any.
    pub fn origin(&self, world: &dyn Simulation) -> Result<Option<RawCheckpoint>, Error> {
        let Archive { maker, timeline, .. } = &*self.archive;
        maker.check(world)?;
        let anchor = timeline.anchors.get(&timeline.origin);
        let resumed =
            timeline.origin > Tick::ZERO || anchor.is_some_and(|at| at.kind == Kind::ORIGIN);
        resumed.then(|| self.archive.checkpoint(world, timeline.origin)).transpose()
    }

    /// Plays the whole replay and compares every hash in it.
    pub fn verify_with(&self, world: &mut dyn Simulation) -> Result<Verification, Error> {
        verify::verify_each(self, world, None, &mut |_, _, _, _| Ok(()))
    }

    /// A player at the replay's first tick.
    pub fn player_with(&self, world: &mut dyn Simulation) -> Result<RawPlayer, Error> {
        RawPlayer::new(&self.archive, world)
    }

    /// Plays `world` from the nearest stored state to the last playable tick at or before `tick`,
    /// without comparing hashes, and leaves it there.
    pub fn play_to(&self, world: &mut dyn Simulation, tick: Tick) -> Result<Position, Error> {
        let mut player = self.player_with(world)?;
        player.seek(world, player.nearest(tick))?;
        Ok(*player.position())
    }

    /// The setup, and the match at the last tick that can be played: all that resuming it needs.
    /// `world` is left there.
    ///
    /// It is the world that was saved, or else [`Error::NotResumable`]: if a hash differs, or if
    /// the game has other versions now and no hash or stored state vouches for the last tick.
    pub fn last_checkpoint_with(
        &self,
        world: &mut dyn Simulation,
    ) -> Result<(Vec<u8>, RawCheckpoint), Error> {
        Ok((self.raw_setup(world)?, resume::last_checkpoint(&self.archive, world)?))
    }

    /// Plays this replay and `other` side by side, and finds where they first differ.
    /// Ticks that only one of them holds, before its origin or in a gap, are passed over.
    pub fn diff_with(
        &self,
        world: &mut dyn Simulation,
        other: &Self,
        other_world: &mut dyn Simulation,
    ) -> Result<Option<Parting>, Error> {
        diff::diff((self, world), (other, other_world))
    }

    /// How this build plays the replay, as text: the outcome, the verdict, and for each stretch
    /// of ticks the chain at its end and a count of its events by kind.
    ///
    /// When the game's behaviour changes, the rows stay the same up to the stretch where it
    /// begins. See [`assert_replay_snapshot`](crate::assert_replay_snapshot).
    pub fn summary_with(&self, world: &mut dyn Simulation) -> Result<String, Error> {
        summary::summary(self, world)
    }

    /// Writes the same match again with `options`; `to` may be the file that it came from.
    ///
    /// A replay that does not verify is refused, since new hashes would hide that. The hashes
    /// of a desync that the recorder recovered from are replaced by the true ones. Optional
    /// chunks, which this version does not know, are dropped.
    pub fn rewrite_with(
        self,
        world: &mut dyn Simulation,
        to: Destination,
        options: RecordOptions,
    ) -> Result<Saved, Error> {
        let again = self.rerecord_with(world, options)?;
        match again.found() {
            found if found.ok() => again.save(to),
            found => Err(Error::Unplayable(format!("it is not rewritten, as {found}"))),
        }
    }

    /// Plays the replay, and records how this build plays it, whatever the hashes say. This gives
    /// a test new hashes after a change of the state's layout. Nothing is written yet.
    pub fn rerecord_with(
        self,
        world: &mut dyn Simulation,
        options: RecordOptions,
    ) -> Result<Rerecording, Error> {
        Rerecording::of(&self, world, options)
    }

    /// The options that it was recorded with, as far as the file shows them.
    pub fn options(&self) -> RecordOptions {
        let anchors = self.archive.timeline.anchors.iter();
        let mut keyframes = anchors.filter(|(_, at)| at.kind == Kind::KEYFRAME).map(|it| *it.0);
        let keyframe_every = keyframes.next().map(|first| match keyframes.next() {
            Some(second) => second.since(first),
            None => first.0,
        });
        RecordOptions { tick_hashes: self.info().tick_hashes, keyframe_every }
    }
}

/// For a [`Game`].
impl Replay {
    /// The match's setup, once the game has accepted it.
    pub fn setup<G: Game>(&self) -> Result<G::Setup, Error> {
        let mut world = GameSimulation::<G>::new();
        self.archive.start(&mut world)?;
        Ok(GameSimulation::<G>::decode(&self.raw_setup(&world)?)?)
    }

    /// Every frame that the replay holds, in order, without playing them.
    pub fn frames<G: Game>(
        &self,
    ) -> Result<impl Iterator<Item = Result<Frame<G::Input>, Error>>, Error> {
        self.accepted_frames(&GameSimulation::<G>::new(), typed::decode_frame::<G>)
    }

    /// Plays the whole replay and compares every hash in it.
    pub fn verify<G: Game>(&self) -> Result<Verification, Error> {
        self.verify_with(&mut GameSimulation::<G>::new())
    }

    /// A player at the replay's first tick.
    pub fn player<G: Game>(&self) -> Result<Player<G>, Error> {
        Player::new(self)
    }

    /// As [`Self::last_checkpoint_with`].
    pub fn last_checkpoint<G: Game>(&self) -> Result<(Arc<G::Setup>, Checkpoint<G>), Error> {
        let mut world = GameSimulation::<G>::new();
        let at = resume::last_checkpoint(&self.archive, &mut world)?.at;
        let world = world.world().expect("playing starts the world");
        Ok((world.setup.clone(), Checkpoint::new(at, world.state.clone())))
    }

    /// As [`Self::diff_with`].
    pub fn diff<G: Game>(&self, other: &Self) -> Result<Option<Parting>, Error> {
        self.diff_with(&mut GameSimulation::<G>::new(), other, &mut GameSimulation::<G>::new())
    }

    /// As [`Self::summary_with`].
    pub fn summary<G: Game>(&self) -> Result<String, Error> {
        self.summary_with(&mut GameSimulation::<G>::new())
    }

    /// As [`Self::rewrite_with`].
    pub fn rewrite<G: Game>(self, to: Destination, options: RecordOptions) -> Result<Saved, Error> {
        self.rewrite_with(&mut GameSimulation::<G>::new(), to, options)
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
    /// It is a [`Save`](crate::Save).
    pub is_save: bool,
}

impl Label {
    /// Reads it from the first bytes of a file. The draft of a rewrite is no replay.
    pub fn of(path: impl AsRef<Path>) -> Result<Self, Error> {
        if draft::is_left_over(path.as_ref()) {
            return Err(Error::NotAReplay);
        }
        let (maker, first, _) = Maker::read(BufReader::new(File::open(path)?))?;
        let (game, kind) = (printable(maker.game), first.head.kind);
        Ok(Self { game, is_report: kind == Kind::REPORT, is_save: kind == Kind::SAVE })
    }
}
