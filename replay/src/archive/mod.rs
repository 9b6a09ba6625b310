//! A file of chunks with its index: what the recorder appends to and the player reads from.

mod compact;
mod destination;
pub mod draft;
mod store;
mod timeline;

use std::io::BufRead;
use std::ops::Range;
use std::sync::Arc;

pub use destination::{Destination, Saved};
use instep_sim::simulation::{InputRules, RawCheckpoint};
use instep_sim::{Simulation, Tick, TickRate, limits};
pub use store::{Storage, Store};
pub use timeline::{Anchor, Span, Timeline};

use crate::Error;
use crate::format::block::Block;
use crate::format::chunk::{self, Chunk, Head, Kind};
use crate::format::header::{End, Header, Maker, fields};
use crate::format::shape::InputShape;
use crate::format::{FORMAT, value};

#[derive(Clone)]
pub struct Archive {
    pub store: Store,
    pub maker: Maker,
    pub header: Header,
    pub setup: Range<u64>,
    /// The piece of the chain at tick 0.
    pub begin: Option<u32>,
    pub timeline: Timeline,
    pub end: Option<End>,
    /// What the file says of its inputs.
    pub input_shape: Option<InputShape>,
    /// Those of the game that records, from which the compact file gets its shape.
    pub input_rules: Option<Arc<dyn InputRules>>,
    /// In a file that was scanned, where the end chunk or the cut begins.
    scanned_to: Option<u64>,
}

impl Archive {
    /// Begins a replay in the empty `store`. `setup` is a whole chunk.
    pub fn create(
        mut store: Store,
        maker: Maker,
        header: Header,
        setup: &[u8],
    ) -> Result<Self, Error> {
        store.tail = maker.open_file(Kind::HEADER, &header)?;
        let setup_at = store.len();
        store.tail.extend(setup);
        Ok(Self::empty(maker, header, setup_at..store.len()).with(store))
    }

    fn empty(maker: Maker, header: Header, setup: Range<u64>) -> Self {
        let (store, timeline, begin, end, input_shape, input_rules, scanned_to) =
            Default::default();
        Self {
            store,
            maker,
            header,
            setup,
            begin,
            timeline,
            end,
            input_shape,
            input_rules,
            scanned_to,
        }
    }

    /// Gives the index the bytes that it describes.
    pub fn with(self, store: Store) -> Self {
        Self { store, ..self }
    }

    /// Indexes a file and checks every checksum in it.
    pub fn scan(reader: impl BufRead) -> Result<Self, Error> {
        let (maker, first, mut chunks) = Maker::read(reader)?;
        let header: Header = match first.head.kind {
            Kind::HEADER => fields(&first, "the header")?,
            Kind::REPORT => return Err(Error::IsAReport),
            Kind::SAVE => return Err(Error::IsASave),
            _ => return Err(Error::damaged("the file has no header")),
        };
        header.check()?;
        let setup_at = chunks.offset;
        if chunks.expect("header")?.head.kind != Kind::SETUP {
            return Err(Error::damaged("the file has no setup"));
        }
        let mut archive = Self::empty(maker, header, setup_at..chunks.offset);
        archive.scanned_to = Some(chunks.offset);
        while let Some(chunk) = chunks.next()? {
            archive.index(&chunk, chunks.offset - chunk.len() as u64)?;
            if archive.end.is_none() {
                archive.scanned_to = Some(chunks.offset);
            }
        }
        if archive.end.is_some() && chunks.cut {
            return Err(Error::damaged("bytes follow the end"));
        }
        archive.check_length(archive.timeline.last, archive.header.tick_rate)?;
        Ok(archive)
    }

    fn index(&mut self, chunk: &Chunk, offset: u64) -> Result<(), Error> {
        match chunk.head.kind {
            Kind::INPUT_SHAPE => {
                self.input_shape = Some(InputShape::read(chunk)?);
                return Ok(());
            }
            kind if kind.is_optional() => return Ok(()),
            _ if self.end.is_some() => return Err(Error::damaged("a chunk follows the end")),
            Kind::BEGIN => {
                self.begin = Some(fields(chunk, "the first hash")?);
                return Ok(());
            }
            Kind::END => self.end = Some(fields(chunk, "the end")?),
            _ => {}
        }
        self.timeline.add(&chunk.head, offset..offset + chunk.len() as u64)
    }

    /// The same index over `store`, to be appended to.
    pub fn reopened(self, store: Store) -> Self {
        Self { store, scanned_to: None, ..self }
    }

    /// The length of the whole chunks before the end.
    pub fn len_without_end(&self) -> u64 {
        self.scanned_to.unwrap_or(self.store.len())
    }

    /// The last tick that this replay may have at `rate`.
    pub fn longest(&self, rate: TickRate) -> Tick {
        let time = std::time::Duration::from_hours(limits::REPLAY_HOURS.into());
        (self.timeline.origin + rate.ticks_in(time)).min(Tick::MAX - 2)
    }

    pub fn check_length(&self, last: Tick, rate: TickRate) -> Result<(), Error> {
        if last <= self.longest(rate) {
            return Ok(());
        }
        let what = format!("a replay of {last} ticks, at {rate} a second,");
        Err(Error::Limit { what, limit: format!("{} hours", limits::REPLAY_HOURS) })
    }

    /// Raises the file's format to the one that has choices, before the first is appended.
    pub fn allow_choices(&mut self) -> Result<(), Error> {
        if std::mem::replace(&mut self.maker.format, FORMAT) == FORMAT {
            return Ok(());
        }
        Ok(self.store.replace_front(&self.maker.open_file(Kind::HEADER, &self.header)?)?)
    }

    /// Appends whole chunks, unflushed.
    pub fn append(&mut self, bytes: &[u8]) -> Result<(), Error> {
        for chunk in chunk::split(bytes)? {
            self.index(&chunk, self.store.len())?;
            self.store.tail.extend(chunk.to_bytes());
        }
        Ok(())
    }

    /// Appends `block` uncompressed and unflushed, without allocating.
    pub fn append_block(&mut self, block: &Block) -> Result<(), Error> {
        let offset = self.store.len();
        let head = block.write(None, &mut self.store.tail);
        self.timeline.add(&head, offset..self.store.len())
    }

    /// Appends the chunk that ends the replay.
    pub fn append_end(&mut self, end: &End) -> Result<(), Error> {
        self.append(&end_chunk(self.timeline.last, end)?)
    }

    /// The chunk at `bytes`.
    pub fn chunk(&self, bytes: &Range<u64>) -> Result<Chunk, Error> {
        chunk::split(&self.store.read(bytes.clone())?)?.pop().ok_or_else(changed)
    }

    /// The chunk of the state at `tick`, which must have one, ready to be written elsewhere.
    pub fn state_chunk(&self, tick: Tick) -> Result<Chunk, Error> {
        let mut chunk = self.chunk(&self.timeline.anchors[&tick].bytes)?;
        // A recovery at the very origin has taken its place.
        if tick == self.timeline.origin && tick > Tick::ZERO {
            chunk.head.kind = Kind::ORIGIN;
        }
        Ok(chunk)
    }

    /// The frames of `span`.
    pub fn block(&self, span: &Span) -> Result<Block, Error> {
        let seats = self.header.start.seats;
        let mut whole = Block::new(span.ticks.start, seats, span.stride);
        for chunk in chunk::split(&self.store.read(span.bytes.clone())?)? {
            if whole.ticks == span.ticks {
                break;
            }
            let part = Block::read(&chunk, seats)?;
            if (part.ticks.start, part.stride) != (whole.ticks.end, whole.stride) {
                return Err(changed());
            }
            if part.ticks == span.ticks {
                return Ok(part);
            }
            whole.extend(&part, part.ticks.end.min(span.ticks.end));
        }
        if whole.ticks == span.ticks { Ok(whole) } else { Err(changed()) }
    }

    /// The state at `tick`, which must have one, as `world` would write it.
    pub fn checkpoint(&self, world: &dyn Simulation, tick: Tick) -> Result<RawCheckpoint, Error> {
        value::read_checkpoint(world, &self.state_chunk(tick)?, &self.maker)
    }

    /// The setup, as `world` would write it.
    pub fn read_setup(&self, world: &dyn Simulation) -> Result<Vec<u8>, Error> {
        self.maker.check(world)?;
        value::read_setup(world, &self.chunk(&self.setup)?, &self.maker)
    }

    /// Puts `world` at tick 0 of the match.
    pub fn start(&self, world: &mut dyn Simulation) -> Result<(), Error> {
        let (setup, start) = (self.read_setup(world)?, &self.header.start);
        let terms = world.start(&setup, start);
        let terms = terms.map_err(|why| self.maker.unplayable(world, "the setup", why))?;
        let (seats, most) = (start.seats, terms.max_players);
        if seats > most {
            let why = format_args!("it has {seats} seats, and the setup allows {most}");
            return Err(self.maker.unplayable(world, "the match", why));
        }
        // A forged tick rate must not buy a longer replay.
        self.check_length(self.timeline.last, terms.tick_rate)
    }
}

fn end_chunk(last: Tick, end: &End) -> Result<Vec<u8>, Error> {
    Ok(Head::new(Kind::END, last).with_body(&instep_sim::encoding::encode(end)?))
}

/// The chunk that holds the piece of the chain at tick 0.
pub fn begin_chunk(piece: u32) -> Vec<u8> {
    Head::new(Kind::BEGIN, Tick::ZERO).with_body(&piece.to_le_bytes())
}

fn changed() -> Error {
    Error::damaged("the file changed while it was open")
}
