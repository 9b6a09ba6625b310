//! Where the local players' inputs wait until the match takes them.

use std::collections::VecDeque;
use std::sync::Arc;

use instep_sim::{Bot, Checkpoint, Game, Pilot, Seats, Tick, encoding, limits};

use super::InputError;

const QUEUE: usize = 1024;

struct Hands<G: Game> {
    bot: Option<Arc<dyn Bot<G>>>,
    pilot: Option<Pilot<G>>,
    held: G::Input,
    queue: VecDeque<G::Input>,
}

/// A command that has been given a tick, which is not agreed yet.
struct InFlight<I> {
    tick: Tick,
    local: usize,
    command: I,
    /// Its tick was paused, so the game has not seen it.
    missed: bool,
}

/// The last byte of an entry, around a pause.
pub enum Wish {
    GoOn,
    Pause,
    /// It knows of the pause, and which of its commands fell into it. A pause lasts until everyone
    /// does, or a command that was under way could overtake one that has to be sent again.
    Ready,
}

pub struct Controls<G: Game> {
    /// A request to pause or to go on.
    pub pause: Option<bool>,
    /// The last tick for which this peer has asked to pause.
    paused_for: Tick,
    players: Vec<Hands<G>>,
    in_flight: VecDeque<InFlight<G::Input>>,
    scratch: Vec<u8>,
}

impl<G: Game> Controls<G> {
    pub fn new(local: Vec<Option<Arc<dyn Bot<G>>>>) -> Self {
        let mut controls = Self {
            pause: None,
            paused_for: Tick::ZERO,
            players: Vec::new(),
            in_flight: VecDeque::new(),
            scratch: Vec::new(),
        };
        local.into_iter().for_each(|bot| controls.add(bot));
        controls
    }

    pub fn add(&mut self, bot: Option<Arc<dyn Bot<G>>>) {
        self.players.push(Hands {
            bot,
            pilot: None,
            held: G::Input::default(),
            queue: VecDeque::new(),
        });
    }

    /// Takes the local player at `local` out of the lobby.
    pub fn remove(&mut self, local: usize) {
        self.players.remove(local);
    }

    /// How many seats the local players need.
    pub fn count(&self) -> u8 {
        u8::try_from(self.players.len()).unwrap_or(u8::MAX)
    }

    pub fn take_seats(&mut self, seats: Seats, seed: u64) {
        for (hands, seat) in self.players.iter_mut().zip(seats.iter()) {
            hands.pilot = hands.bot.clone().map(|bot| Pilot::new(bot, seat, seed));
        }
    }

    pub fn send(&mut self, local: usize, command: G::Input) -> Result<(), InputError> {
        let queue = &mut self.hands_for(local, &command)?.queue;
        if queue.len() >= QUEUE {
            return Err(InputError::QueueFull);
        }
        queue.push_back(command);
        Ok(())
    }

    pub fn hold(&mut self, local: usize, input: G::Input) -> Result<(), InputError> {
        if self.players.get(local).is_none_or(|hands| hands.held != input) {
            let hands = self.hands_for(local, &input)?;
            hands.held = input;
        }
        Ok(())
    }

    fn hands_for(&mut self, local: usize, input: &G::Input) -> Result<&mut Hands<G>, InputError> {
        self.scratch.clear();
        append_input(input, &mut self.scratch)?;
        self.players.get_mut(local).ok_or(InputError::NoSuchPlayer(local))
    }

    /// The commands that the game has not seen by tick `played`, oldest first.
    pub fn pending(&self, local: usize, played: Tick) -> impl Iterator<Item = &G::Input> {
        let unseen =
            move |sent: &&InFlight<_>| sent.local == local && (sent.missed || sent.tick > played);
        let queued = self.players.get(local).into_iter().flat_map(|hands| &hands.queue);
        self.in_flight.iter().filter(unseen).map(|sent| &sent.command).chain(queued)
    }

    /// The entry for tick `due`: each local player's input, then any [`Wish`].
    pub fn pull(
        &mut self,
        due: Tick,
        setup: &G::Setup,
        at: &Checkpoint<G>,
    ) -> Result<&[u8], InputError> {
        let entry = &mut self.scratch;
        entry.clear();
        // Commands that fell into a pause go first, so the later ones wait for them.
        let wait = at.paused || self.in_flight.iter().any(|sent| sent.missed);
        for (local, hands) in self.players.iter_mut().enumerate() {
            if !wait && let Some(command) = hands.queue.pop_front() {
                append_input(&command, entry)?;
                self.in_flight.push_back(InFlight { tick: due, local, command, missed: false });
            } else if let Some(pilot) = hands.pilot.as_mut().filter(|_| !at.paused) {
                append_input(&pilot.input(setup, &at.state, at.tick, due), entry)?;
            } else {
                append_input(&hands.held, entry)?;
            }
        }
        let ready = at.paused && self.in_flight.back().is_none_or(|sent| sent.tick <= at.tick);
        let wish = match self.pause {
            Some(true) => {
                (self.pause, self.paused_for) = (None, due);
                Some(Wish::Pause)
            }
            // Repeated until it is granted, since that takes everyone's readiness.
            Some(false) if ready => Some(Wish::GoOn),
            Some(false) if !at.paused && at.tick >= self.paused_for => self.pause.take().and(None),
            _ => ready.then_some(Wish::Ready),
        };
        entry.extend(wish.map(|wish| wish as u8));
        Ok(entry)
    }

    pub fn played(&mut self, tick: Tick, paused: bool) {
        self.in_flight
            .iter_mut()
            .filter(|sent| sent.tick == tick)
            .for_each(|sent| sent.missed = paused);
    }

    /// Forgets the commands that the game has seen for good, and queues those that fell into a pause.
    pub fn settle(&mut self, agreed: Tick) {
        while self.in_flight.front().is_some_and(|sent| sent.tick <= agreed && !sent.missed) {
            self.in_flight.pop_front();
        }
        // All at once, to keep their order.
        if self.in_flight.back().is_some_and(|sent| sent.tick <= agreed) {
            self.take_back(agreed);
        }
    }

    /// Queues the commands again, from the first that was missed or lay after `last`.
    pub fn take_back(&mut self, last: Tick) {
        while self.in_flight.pop_front_if(|sent| sent.tick <= last && !sent.missed).is_some() {}
        for sent in self.in_flight.drain(..).rev() {
            self.players[sent.local].queue.push_front(sent.command);
        }
    }
}

fn append_input(input: &impl serde::Serialize, out: &mut Vec<u8>) -> Result<(), InputError> {
    let start = out.len();
    encoding::encode_into(input, out)?;
    match out.len() - start {
        len if len > limits::INPUT_BYTES => Err(InputError::TooLarge(len)),
        _ => Ok(()),
    }
}
