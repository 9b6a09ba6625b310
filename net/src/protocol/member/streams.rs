//! All the members' streams, and the frames that they add up to.

use instep_sim::{Data, Frame, Game, Seat, Seats, Tick, encoding};

use super::stream::Stream;
use crate::protocol::controls::Wish;

/// What the entries of one tick hold besides inputs.
#[derive(Default)]
pub struct Extras {
    /// Somebody asks to pause.
    pub pause: bool,
    /// Somebody asks to go on.
    pub go_on: bool,
    /// Somebody is not [ready](Wish::Ready) for that.
    pub unready: bool,
    /// Whose entries do not decode. They count as default inputs, on every peer alike.
    pub nonsense: Seats,
}

/// The last entry read from a stream. Most ticks repeat it.
struct Decoded<I> {
    since: Option<Tick>,
    inputs: Vec<I>,
    /// The byte after the inputs, if any; an error if the entry does not decode.
    wish: Result<Option<u8>, ()>,
}

impl<I: Data> Decoded<I> {
    fn read(&mut self, since: Tick, mut entry: &[u8], seats: u8) {
        self.since = Some(since);
        self.inputs.clear();
        while self.inputs.len() < usize::from(seats)
            && let Ok((input, rest)) = encoding::decode_prefix(entry)
        {
            self.inputs.push(input);
            entry = rest;
        }
        let whole = self.inputs.len() == usize::from(seats) && entry.len() <= 1;
        self.wish = if whole { Ok(entry.first().copied()) } else { Err(()) };
    }
}

/// The stream of every member that plays, and of those that have left until it is played out.
pub struct Streams<G: Game>(Vec<(Stream, Decoded<G::Input>)>);

impl<G: Game> Streams<G> {
    pub fn new() -> Self {
        Self(Vec::new())
    }

    pub fn add(&mut self, stream: Stream) {
        self.0.push((stream, Decoded { since: None, inputs: Vec::new(), wish: Ok(None) }));
    }

    fn open(&self) -> impl Iterator<Item = &Stream> {
        self.0.iter().map(|(stream, _)| stream).filter(|stream| !stream.ended)
    }

    pub fn of(&self, id: Seat) -> Option<&Stream> {
        self.open().find(|stream| stream.seats.contains(id))
    }

    pub fn of_mut(&mut self, id: Seat) -> Option<&mut Stream> {
        let mut streams = self.0.iter_mut().map(|(stream, _)| stream);
        streams.find(|stream| !stream.ended && stream.seats.contains(id))
    }

    pub fn thaw(&mut self) {
        self.0.iter_mut().for_each(|(stream, _)| stream.frozen = false);
    }

    /// All inputs are here through this tick.
    pub fn complete(&self) -> Tick {
        self.open().map(|stream| stream.have).min().unwrap_or(Tick::ZERO)
    }

    /// The seats whose input for `tick` has yet to come.
    pub fn missing(&self, tick: Tick) -> Seats {
        let late = self.open().filter(|stream| stream.have < tick);
        late.fold(Seats::NONE, |seats, stream| seats | stream.seats)
    }

    pub fn buffered(&self) -> usize {
        self.0.iter().map(|(stream, _)| stream.buffered()).sum()
    }

    /// Forgets what only the ticks before `agreed` need.
    pub fn prune(&mut self, agreed: Tick) {
        self.0.retain_mut(|(stream, _)| {
            stream.prune(agreed);
            !stream.ended || stream.have > agreed
        });
    }

    /// Makes `frame` the unpaused frame of `tick`, for a game that has seen `seated`.
    /// Inputs that have yet to come are guessed.
    pub fn fill(&mut self, frame: &mut Frame<G::Input>, tick: Tick, seated: Seats) -> Extras {
        let mut extras = Extras::default();
        let mut present = Seats::NONE;
        frame.inputs.fill_with(G::Input::default);
        for (stream, decoded) in &mut self.0 {
            if tick < stream.first || stream.ended && tick > stream.have {
                continue;
            }
            present |= stream.seats;
            let Some((since, entry)) = stream.entry(tick) else { continue };
            if decoded.since != Some(since) {
                decoded.read(since, entry, stream.seats.len());
            }
            for (seat, input) in stream.seats.iter().zip(&decoded.inputs) {
                frame.inputs[seat.index()] =
                    (0..tick.since(stream.have)).fold(input.clone(), |last, _| G::guess(&last));
            }
            match decoded.wish {
                Ok(None) => extras.unready = true,
                Ok(Some(wish)) if wish == Wish::Pause as u8 => extras.pause = true,
                Ok(Some(wish)) if wish == Wish::GoOn as u8 => extras.go_on = true,
                Ok(Some(wish)) if wish == Wish::Ready as u8 => {}
                _ => extras.nonsense |= stream.seats,
            }
        }
        (frame.tick, frame.paused) = (tick, false);
        (frame.joined, frame.left) = (present - seated, seated - present);
        extras
    }
}
