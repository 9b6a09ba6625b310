//! The plain layout of a block's tracks: for each run, its ticks, its size and its bytes.

use super::block::Block;
use crate::Error;

pub fn write(block: &Block, out: &mut Vec<u8>) {
    for (ticks, value) in block.tracks.iter().flat_map(|track| track.runs(block.ticks.end)) {
        write_number(ticks, out);
        write_number(value.len() as u32, out);
        out.extend(value);
    }
}

/// Fills the tracks of `block`, whose ticks are known.
pub fn read(mut bytes: &[u8], block: &mut Block) -> Result<(), Error> {
    for track in 0..block.tracks.len() {
        let mut tick = block.ticks.start;
        while tick < block.ticks.end {
            let lengths = read_number(&mut bytes).zip(read_number(&mut bytes));
            let (ticks, size) = lengths.ok_or_else(|| block.damaged())?;
            block.check_run(tick, ticks, size as usize)?;
            let value = bytes.split_off(..size as usize).ok_or_else(|| block.damaged())?;
            block.tracks[track].set(tick, value);
            tick = tick + ticks;
        }
    }
    if bytes.is_empty() { Ok(()) } else { Err(block.damaged()) }
}

/// LEB128.
fn write_number(mut number: u32, out: &mut Vec<u8>) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn read_number(bytes: &mut &[u8]) -> Option<u32> {
    let mut number = 0;
    for shift in [0, 7, 14] {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
