//! Every member's stream of inputs, and the frames that they add up to.

use instep_sim::{Seat, Seats, Tick};

use crate::protocol::Inputs;
use crate::protocol::stream::Stream;
use crate::protocol::wire::Batch;

/// One membership's inputs.
pub struct Track {
    pub seats: Seats,
    /// The first tick that its member plays.
    pub first: Tick,
    pub stream: Stream,
    /// A ballot has been told how far this goes, so it may not grow.
    pub frozen: bool,
    /// Its member has left.
    ended: bool,
}

impl Track {
    fn covers(&self, tick: Tick) -> bool {
        self.first <= tick && !(self.ended && tick > self.stream.have())
    }

    /// Whether `tick` differs from the one before it.
    fn changes_at(&self, tick: Tick) -> bool {
        self.covers(tick) != self.covers(tick - 1)
            || self.stream.entry(tick).is_some_and(|(since, _)| since == tick)
    }
}

/// The track of every member that plays, and of those that have left until theirs is stable.
pub struct Streams {
    tracks: Vec<Track>,
    /// How many seats the match has.
    seats: u8,
    /// The first tick that this peer is sent.
    heard_from: Tick,
    inputs: Inputs,
    entry: Vec<u8>,
}

impl Streams {
    pub fn new(seats: u8, heard_from: Tick) -> Self {
        Self { tracks: Vec::new(), seats, heard_from, inputs: Inputs::default(), entry: Vec::new() }
    }

    pub fn add(&mut self, seats: Seats, first: Tick) {
        let stream = Stream::new(first.max(self.heard_from) - 1, seats.len());
        self.tracks.push(Track { seats, first, stream, frozen: false, ended: false });
    }

    fn open(&self) -> impl Iterator<Item = &Track> {
        self.tracks.iter().filter(|track| !track.ended)
    }

    pub fn of(&self, id: Seat) -> Option<&Track> {
        self.open().find(|track| track.seats.contains(id))
    }

    pub fn of_mut(&mut self, id: Seat) -> Option<&mut Track> {
        self.tracks.iter_mut().find(|track| !track.ended && track.seats.contains(id))
    }

    /// The last tick that is here of the member named `id`.
    pub fn have(&self, id: Seat) -> Option<Tick> {
        self.of(id).map(|track| track.stream.have())
    }

    /// Takes no more from the member named `id`, and gives what comes after `stable` of it.
    pub fn freeze(&mut self, id: Seat, stable: Tick) -> Option<Batch> {
        let start = stable.next().max(self.heard_from);
        let track = self.of_mut(id)?;
        track.frozen = true;
        let have = track.stream.have();
        Some(track.stream.excerpt(start.max(track.first).min(have.next()), have))
    }

    pub fn thaw(&mut self) {
        self.tracks.iter_mut().for_each(|track| track.frozen = false);
    }

    /// Ends the track of `id` with `tail`. Says whether all of it is here.
    pub fn end(&mut self, id: Seat, tail: &Batch) -> bool {
        let Some(Track { stream, ended, .. }) = self.of_mut(id) else { return true };
        let is_whole = stream.take(&tail.borrowed()).is_ok() && stream.have() >= tail.last();
        stream.truncate(tail.last());
        *ended = true;
        is_whole
    }

    /// All inputs are here through this tick.
    pub fn complete(&self) -> Tick {
        self.open().map(|track| track.stream.have()).min().unwrap_or(Tick::ZERO)
    }

    /// The seats whose input for `tick` has yet to come.
    pub fn missing(&self, tick: Tick) -> Seats {
        let late = self.open().filter(|track| track.stream.have() < tick);
        late.fold(Seats::NONE, |seats, track| seats | track.seats)
    }

    pub fn buffered(&self) -> usize {
        self.tracks.iter().map(|track| track.stream.buffered()).sum()
    }

    /// Forgets what only the ticks before `stable` need.
    pub fn prune(&mut self, stable: Tick) {
        self.tracks.retain_mut(|track| {
            track.stream.prune(stable);
            !track.ended || track.stream.have() >= stable
        });
    }

    /// Makes `inputs` those of `tick`, with the newest of each seat where that has yet to come.
    /// Gives the seats whose entries are malformed.
    pub fn fill(&self, tick: Tick, inputs: &mut Inputs) -> Seats {
        let mut malformed = Seats::NONE;
        inputs.clear(self.seats);
        for track in self.tracks.iter().filter(|track| track.covers(tick)) {
            let entry = track.stream.entry(tick).map(|(_, entry)| entry);
            if inputs.add_entry(track.seats, entry.unwrap_or_default()).is_err() && entry.is_some()
            {
                malformed |= track.seats;
            }
            let age = tick.since(track.stream.have());
            track.seats.iter().for_each(|seat| inputs.ages[seat.index()] = age);
            if age > 0 {
                inputs.chosen.retain(|(seat, _)| !track.seats.contains(*seat));
            }
        }
        malformed
    }

    /// Appends the complete ticks to `log`. Gives the seats whose entries are malformed.
    pub fn assemble(&mut self, log: &mut Stream) -> Seats {
        let (complete, mut malformed) = (self.complete(), Seats::NONE);
        while (self.heard_from..=complete).contains(&log.have().next()) {
            let tick = log.have().next();
            if tick > self.heard_from && !self.tracks.iter().any(|track| track.changes_at(tick)) {
                log.repeat();
                continue;
            }
            let mut inputs = std::mem::take(&mut self.inputs);
            malformed |= self.fill(tick, &mut inputs);
            inputs.write(&mut self.entry);
            log.push(&self.entry);
            self.inputs = inputs;
        }
        malformed
    }
}
