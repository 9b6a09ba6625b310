//! One tick's inputs: as each member writes its own, and as the log holds everyone's.

use instep_sim::{Seat, Seats, limits};

use super::wire::{Malformed, Reader, put_varint};

/// What every seat does in one tick. No bytes stand for the idle input.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// One a seat.
    pub by_seat: Vec<Vec<u8>>,
    /// The seats that have a player.
    pub present: Seats,
    /// Every player is ready for a pause, so the tick holds no command.
    pub pause: bool,
    /// For each seat, how many ticks old its input is. Any but 0 is to be guessed from.
    pub ages: [u32; limits::PLAYERS as usize],
}

impl Inputs {
    /// Makes these the inputs of so many empty `seats`.
    pub(super) fn clear(&mut self, seats: u8) {
        self.by_seat.resize_with(seats.into(), Vec::new);
        self.by_seat.iter_mut().for_each(Vec::clear);
        (self.present, self.pause, self.ages) = (Seats::NONE, true, Default::default());
    }

    /// Adds one member's entry: its pause counter, then its inputs. The last needs no length.
    /// A malformed entry counts as idle inputs, on every peer alike.
    pub(super) fn add_entry(&mut self, seats: Seats, entry: &[u8]) -> Result<(), Malformed> {
        let mut reader = Reader(entry);
        self.present |= seats;
        self.pause &= reader.array().is_ok_and(|[counter]| asks_to_pause(counter));
        self.read_inputs(seats, reader)
    }

    fn read_inputs(&mut self, seats: Seats, mut reader: Reader) -> Result<(), Malformed> {
        let mut seats = seats.iter().peekable();
        while let Some(seat) = seats.next() {
            let length = if seats.peek().is_some() { reader.varint()? } else { reader.0.len() };
            let input = reader.bytes(length).ok().filter(|_| length <= limits::INPUT_BYTES);
            let (input, slot) = input.zip(self.by_seat.get_mut(seat.index())).ok_or(Malformed)?;
            slot.extend_from_slice(input);
        }
        Ok(())
    }

    /// Writes the log's entry: who is present, the pause, then the inputs of those present.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.clear();
        out.extend(self.present.0.to_le_bytes());
        out.push(self.pause.into());
        let mut seats = self.present.iter().map(Seat::index).peekable();
        while let Some(seat) = seats.next() {
            put_input(out, &self.by_seat[seat], seats.peek().is_none());
        }
    }

    /// Reads the log's entry. One from a source that lies gives inputs that fail the next hash.
    pub(super) fn read(&mut self, seats: u8, entry: &[u8]) {
        self.clear(seats);
        let mut reader = Reader(entry);
        let [low, high, pause] = reader.array().unwrap_or_default();
        self.present = Seats(u16::from_le_bytes([low, high])) & Seats::first(seats);
        self.pause = pause == 1;
        let _ = self.read_inputs(self.present, reader);
    }
}

/// Appends one input of an entry.
pub(super) fn put_input(out: &mut Vec<u8>, input: &[u8], is_last: bool) {
    if !is_last {
        put_varint(out, input.len() as u64);
    }
    out.extend_from_slice(input);
}

/// Every request to pause or to go on adds one to the pause counter, so an odd one asks to pause.
pub(super) fn asks_to_pause(counter: u8) -> bool {
    counter & 1 == 1
}
