//! Chunks: a head with a checksum of its own, so that damage differs from a cut, and a body.

use std::io::{self, BufRead, Read};

use instep_sim::{Tick, limits};

use crate::Error;

/// The length of a chunk's head.
pub const HEAD_BYTES: usize = 21;
/// A state of the greatest size that would not compress, with room for its framing.
const BODY_BYTES: usize = limits::STATE_BYTES + 1024;
/// Disks write whole sectors, so the zeros of a power cut begin at a multiple of this.
const SECTOR_BYTES: u64 = 512;
/// Fewer zeros than this at the end of a file may be what was written.
const LEAST_ZEROS: u64 = 16;

/// What a chunk says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind(pub u8);

impl Kind {
    pub const HEADER: Self = Self(1);
    pub const SETUP: Self = Self(2);
    pub const BEGIN: Self = Self(3);
    pub const FRAMES: Self = Self(4);
    pub const VOID: Self = Self(5);
    pub const ORIGIN: Self = Self(6);
    pub const RESTORE: Self = Self(7);
    pub const SNAPSHOT: Self = Self(8);
    pub const KEYFRAME: Self = Self(9);
    pub const END: Self = Self(10);
    pub const REPORT: Self = Self(11);
    pub const SAVE: Self = Self(12);
    pub const INPUT_SHAPE: Self = Self(128);

    /// Whether a reader that does not know this kind may pass over it.
    pub fn is_optional(self) -> bool {
        self.0 >= 128
    }
}

/// A chunk's head, less its length and checksums.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    pub kind: Kind,
    /// How the body is compressed.
    pub codec: u8,
    /// For frames, log2 of the ticks between hashes. For a setup or a state, its form.
    pub detail: u8,
    /// How many frames there are.
    pub ticks: u16,
    pub tick: Tick,
}

impl Head {
    pub fn new(kind: Kind, tick: Tick) -> Self {
        Self { kind, codec: 0, detail: 0, ticks: 0, tick }
    }

    /// Appends a whole chunk to `out`, with the body that `fill` appends. It may amend the head.
    pub fn write(mut self, out: &mut Vec<u8>, fill: impl FnOnce(&mut Self, &mut Vec<u8>)) {
        let start = out.len();
        out.extend([0; HEAD_BYTES]);
        fill(&mut self, out);
        let (head, body) = out[start..].split_at_mut(HEAD_BYTES);
        head[..3].copy_from_slice(&[self.kind.0, self.codec, self.detail]);
        head[3..5].copy_from_slice(&self.ticks.to_le_bytes());
        head[5..9].copy_from_slice(&self.tick.0.to_le_bytes());
        head[9..13].copy_from_slice(&(body.len() as u32).to_le_bytes());
        head[13..17].copy_from_slice(&crc32fast::hash(body).to_le_bytes());
        let check = crc32fast::hash(&head[..17]);
        head[17..].copy_from_slice(&check.to_le_bytes());
    }

    /// A whole chunk with this head and `body`.
    pub fn with_body(self, body: &[u8]) -> Vec<u8> {
        let mut out = Vec::new();
        self.write(&mut out, |_, out| out.extend(body));
        out
    }
}

/// A whole chunk whose checksums hold.
#[derive(Clone, Debug)]
pub struct Chunk {
    pub head: Head,
    pub body: Vec<u8>,
}

impl Chunk {
    pub fn len(&self) -> usize {
        HEAD_BYTES + self.body.len()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.head.with_body(&self.body)
    }
}

/// Reads chunks until the bytes end.
pub struct Chunks<R> {
    reader: R,
    /// Where the next chunk begins.
    pub offset: u64,
    /// The bytes ended inside a chunk.
    pub cut: bool,
}

impl<R: BufRead> Chunks<R> {
    pub fn new(reader: R, offset: u64) -> Self {
        Self { reader, offset, cut: false }
    }

    /// The next whole chunk.
    pub fn next(&mut self) -> Result<Option<Chunk>, Error> {
        let head = self.take(HEAD_BYTES)?;
        if head.len() < HEAD_BYTES {
            self.cut = !head.is_empty();
            return Ok(None);
        }
        let word =
            |at: usize| u32::from_le_bytes([head[at], head[at + 1], head[at + 2], head[at + 3]]);
        if word(17) != crc32fast::hash(&head[..17]) {
            self.cut = self.is_zeroed(&head, self.offset)?;
            return if self.cut { Ok(None) } else { Err(self.mismatch("head")) };
        }
        let len = word(9) as usize;
        if len > BODY_BYTES {
            return Err(Error::too_large("a chunk", len, BODY_BYTES));
        }
        let body = self.take(len)?;
        if body.len() < len {
            self.cut = true;
            return Ok(None);
        }
        if word(13) != crc32fast::hash(&body) {
            self.cut = Kind(head[0]) != Kind::END
                && self.is_zeroed(&body, self.offset + HEAD_BYTES as u64)?
                && !is_one_bit_off(&body, word(13));
            return if self.cut { Ok(None) } else { Err(self.mismatch("body")) };
        }
        self.offset += (HEAD_BYTES + len) as u64;
        let ticks = u16::from_le_bytes([head[3], head[4]]);
        let (kind, tick) = (Kind(head[0]), Tick(word(5)));
        Ok(Some(Chunk { head: Head { kind, codec: head[1], detail: head[2], ticks, tick }, body }))
    }

    /// The next chunk, which must be there.
    pub fn expect(&mut self, what: &str) -> Result<Chunk, Error> {
        self.next()?.ok_or_else(|| Error::damaged(format_args!("the file ends inside its {what}")))
    }

    /// Up to `len` bytes. Memory follows the bytes that are there, not the length claimed.
    fn take(&mut self, len: usize) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(len.min(1 << 16));
        self.reader.by_ref().take(len as u64).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Whether the file turns to zeros within `part`, just read from `offset`, as it does on file
    /// systems that give zeros for what never reached the disk before a power cut.
    fn is_zeroed(&mut self, part: &[u8], offset: u64) -> io::Result<bool> {
        let kept = part.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
        let (zeros, end) = (offset + kept as u64, offset + part.len() as u64);
        let from = if zeros == self.offset { zeros } else { zeros.next_multiple_of(SECTOR_BYTES) };
        let mut file_end = end;
        for byte in self.reader.by_ref().bytes() {
            if byte? != 0 {
                return Ok(false);
            }
            file_end += 1;
        }
        Ok(from < end && file_end - from >= LEAST_ZEROS)
    }

    fn mismatch(&self, part: &str) -> Error {
        Error::damaged(format_args!(
            "the {part} of the chunk at byte {} does not match its checksum",
            self.offset
        ))
    }
}

/// Whether flipping one bit would give `bytes` the CRC-32 `check`. A body may end in zeros of its
/// own, and then only this tells a flipped bit from a power cut.
fn is_one_bit_off(bytes: &[u8], check: u32) -> bool {
    const POLYNOMIAL: u32 = 0xedb8_8320;
    // What flipping each bit does to the checksum, from the last bit back.
    let changes = std::iter::successors(Some(POLYNOMIAL), |change| {
        Some((change >> 1) ^ ((change & 1) * POLYNOMIAL))
    });
    let found = crc32fast::hash(bytes) ^ check;
    changes.take(bytes.len() * 8).any(|change| change == found)
}

/// The chunks that fill `bytes`.
pub fn split(bytes: &[u8]) -> Result<Vec<Chunk>, Error> {
    let mut reader = Chunks::new(bytes, 0);
    let chunks = std::iter::from_fn(|| reader.next().transpose()).collect::<Result<_, _>>()?;
    if reader.cut { Err(Error::damaged("a chunk is cut short")) } else { Ok(chunks) }
}
