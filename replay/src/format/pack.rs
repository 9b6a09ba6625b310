//! Compressed bytes, and the bound on how far they may expand.

use std::borrow::Cow;

use crate::Error;

/// The bytes as they are.
pub const STORED: u8 = 0;
/// One zstd frame.
pub const ZSTD: u8 = 1;
/// Inputs under the adaptive model of [`super::model`].
pub const MODELLED: u8 = 2;

/// Nothing unpacks to more than this many times its size, so a small file cannot fill memory.
/// A writer pads what compresses better than that.
const EXPANSION: usize = 1024;

/// How much time compression may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// During a match.
    Quick,
    /// For the file that is kept.
    Best,
}

/// Compressed bytes and their codec.
pub struct Packed {
    pub codec: u8,
    pub bytes: Vec<u8>,
}

impl Packed {
    /// `plain` under zstd, or as it is if that is no larger.
    pub fn new(plain: Vec<u8>, effort: Effort) -> Self {
        let level = match effort {
            Effort::Quick => 1,
            Effort::Best if plain.len() <= 128 << 10 => 19,
            Effort::Best => 7,
        };
        let frame = zstd::bulk::compress(&plain, level).ok();
        let packed = frame.map(|frame| Self::sized(ZSTD, plain.len(), &frame));
        Self { codec: STORED, bytes: plain }.or_smaller(packed)
    }

    /// `data`, which `codec` unpacks to `size` bytes.
    pub fn sized(codec: u8, size: usize, data: &[u8]) -> Self {
        let mut bytes = [&(size as u32).to_le_bytes(), data].concat();
        bytes.resize(bytes.len().max(size.div_ceil(EXPANSION)), 0);
        Self { codec, bytes }
    }

    pub fn or_smaller(self, other: Option<Self>) -> Self {
        other.filter(|other| other.bytes.len() < self.bytes.len()).unwrap_or(self)
    }
}

/// Splits what [`Packed::sized`] made into the size and the data.
pub fn sized<'a>(bytes: &'a [u8], what: &str, limit: usize) -> Result<(usize, &'a [u8]), Error> {
    let (size, data) = bytes.split_first_chunk().ok_or(Error::damaged("a chunk is too short"))?;
    let size = u32::from_le_bytes(*size) as usize;
    if size > limit {
        return Err(Error::too_large(what, size, limit));
    }
    if size.div_ceil(EXPANSION) > bytes.len() {
        let what = format!("{what} that expands from {} to {size} bytes", bytes.len());
        return Err(Error::Limit { what, limit: format!("{EXPANSION} times") });
    }
    Ok((size, data))
}

/// The plain bytes of `what`, at most `limit` of them.
pub fn unpack<'a>(
    codec: u8,
    bytes: &'a [u8],
    what: &str,
    limit: usize,
) -> Result<Cow<'a, [u8]>, Error> {
    match codec {
        STORED if bytes.len() > limit => Err(Error::too_large(what, bytes.len(), limit)),
        STORED => Ok(bytes.into()),
        ZSTD => {
            let (size, data) = sized(bytes, what, limit)?;
            let frame = zstd::zstd_safe::find_frame_compressed_size(data).ok();
            frame
                .and_then(|len| zstd::bulk::decompress(data.get(..len)?, size).ok())
                .filter(|plain| plain.len() == size)
                .map(Cow::Owned)
                .ok_or_else(|| Error::damaged(format_args!("{what} does not unpack to its size")))
        }
        _ => Err(Error::damaged(format_args!("{what} has the unknown codec {codec}"))),
    }
}
