//! One tick's inputs: as each member writes its own, and as the log holds everyone's.

use instep_sim::{Encoded, Seat, Seats, limits};

use super::wire::{Malformed, Reader, put_varint};

/// In an entry's first byte, and in the log's flags: a choice a seat comes before the inputs.
pub(super) const HAS_CHOICES: u8 = 0x80;
const PAUSE: u8 = 1;
const ONE_PERSON: u8 = 2;

/// What every seat does in one tick. No bytes stand for the idle input.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// One a seat.
    pub by_seat: Vec<Vec<u8>>,
    /// The seats that have a player.
    pub present: Seats,
    /// Every player is ready for a pause, so the tick holds no command.
    pub pause: bool,
    /// One player and its bots have all the seats that are taken, so a pause holds nobody up.
    pub is_one_person: bool,
    /// The choices of the players who have just taken their seats, in seat order.
    pub chosen: Vec<(Seat, Encoded)>,
    /// For each seat, how many ticks old its input is. Any but 0 is to be guessed from.
    pub ages: [u32; limits::PLAYERS as usize],
}

impl Inputs {
    /// Makes these the inputs of so many empty `seats`.
    pub(super) fn clear(&mut self, seats: u8) {
        self.by_seat.resize_with(seats.into(), Vec::new);
        self.by_seat.iter_mut().for_each(Vec::clear);
        (self.present, self.pause, self.ages) = (Seats::NONE, true, Default::default());
        self.chosen.clear();
    }

    /// Adds one member's entry: its pause counter, then its inputs. The last needs no length.
    /// A malformed entry counts as idle inputs, on every peer alike.
    pub(super) fn add_entry(&mut self, seats: Seats, entry: &[u8]) -> Result<(), Malformed> {
        let mut reader = Reader(entry);
        self.is_one_person = self.present.is_empty() && seats.len() > 1;
        self.present |= seats;
        let head = reader.array().map(|[head]| head);
        self.pause &= head.is_ok_and(asks_to_pause);
        if head.is_ok_and(|head| head & HAS_CHOICES != 0) {
            self.pause = false;
            self.read_choices(seats, &mut reader)?;
        }
        self.read_inputs(seats, reader)
    }

    fn read_choices(&mut self, seats: Seats, reader: &mut Reader) -> Result<(), Malformed> {
        for seat in seats.iter() {
            if let Some(length) = reader.varint::<usize>()?.checked_sub(1) {
                let choice = reader.bytes(length).ok().filter(|_| length <= limits::CHOICE_BYTES);
                let place = self.chosen.partition_point(|(other, _)| *other < seat);
                self.chosen.insert(place, (seat, Encoded(choice.ok_or(Malformed)?.to_vec())));
            }
        }
        Ok(())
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

    /// Writes the log's entry: who is present, its flags, any choices, then the inputs of those present.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.clear();
        out.extend(self.present.0.to_le_bytes());
        let flags = [
            (self.pause, PAUSE),
            (self.is_one_person, ONE_PERSON),
            (!self.chosen.is_empty(), HAS_CHOICES),
        ];
        out.push(flags.iter().map(|&(is_set, flag)| u8::from(is_set) * flag).sum());
        for seat in self.present.iter().filter(|_| !self.chosen.is_empty()) {
            put_choice(
                out,
                self.chosen.iter().find(|(of, _)| *of == seat).map(|(_, choice)| choice),
            );
        }
        let mut seats = self.present.iter().map(Seat::index).peekable();
        while let Some(seat) = seats.next() {
            put_input(out, &self.by_seat[seat], seats.peek().is_none());
        }
    }

    /// Reads the log's entry. One from a source that lies gives inputs that fail the next hash.
    pub(super) fn read(&mut self, seats: u8, entry: &[u8]) {
        self.clear(seats);
        let mut reader = Reader(entry);
        let [low, high, flags] = reader.array().unwrap_or_default();
        self.present = Seats(u16::from_le_bytes([low, high])) & Seats::first(seats);
        (self.pause, self.is_one_person) = (flags & PAUSE != 0, flags & ONE_PERSON != 0);
        if flags & HAS_CHOICES != 0 {
            let _ = self.read_choices(self.present, &mut reader);
        }
        let _ = self.read_inputs(self.present, reader);
    }
}

/// Appends one seat's choice behind its length and 1, or 0 for none.
pub(super) fn put_choice(out: &mut Vec<u8>, choice: Option<&Encoded>) {
    put_varint(out, choice.map_or(0, |choice| choice.0.len() as u64 + 1));
    out.extend(choice.iter().flat_map(|choice| &choice.0));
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
