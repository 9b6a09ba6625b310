//! The one place where a game is stepped and hashed.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::encoding::{self, Codec};
use crate::{Digest, Frame, Game, Seats, Start, Tick};

/// A match at one tick: all that is needed to go on from there.
#[derive(Serialize, Deserialize)]
#[serde(bound = "")]
pub struct Checkpoint<G: Game> {
    /// The last tick played.
    pub tick: Tick,
    /// The hash of `state`.
    pub hash: Digest,
    /// Vouches for the hash of every tick up to this one.
    pub chain: Digest,
    /// The seats that have a player.
    pub seated: Seats,
    /// Whether the last frame was paused.
    pub paused: bool,
    /// The game's state.
    pub state: G::State,
}

impl<G: Game> Clone for Checkpoint<G> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        let Self { tick, hash, chain, seated, paused, ref state } = *source;
        (self.tick, self.hash, self.chain) = (tick, hash, chain);
        (self.seated, self.paused) = (seated, paused);
        self.state.clone_from(state);
    }
}

/// Plays one frame without hashing: for predictions and for seeking.
pub fn advance<G: Game>(
    setup: &G::Setup,
    state: &mut G::State,
    frame: &Frame<G::Input>,
    events: &mut Vec<G::Event>,
) {
    if !frame.paused {
        G::step(setup, state, frame, events);
    }
}

/// Plays frames and hashes every tick. The network, replays and checks all step through it.
pub struct Runner<G: Game> {
    setup: Arc<G::Setup>,
    at: Checkpoint<G>,
    tamper_at: Option<Tick>,
}

impl<G: Game> Runner<G> {
    /// A match at tick 0. Fails if the state cannot be encoded.
    pub fn new(setup: Arc<G::Setup>, start: &Start) -> Result<Self, encoding::Error> {
        let state = G::start(&setup, start);
        let hash = Codec::of::<G>().hash(&state)?;
        let at = Checkpoint {
            tick: Tick::ZERO,
            hash,
            chain: Digest::default().chained(hash),
            seated: Seats::first(start.seats),
            paused: false,
            state,
        };
        Ok(Self::resume(setup, at))
    }

    /// A match that goes on from `at`.
    pub fn resume(setup: Arc<G::Setup>, at: Checkpoint<G>) -> Self {
        Self { setup, at, tamper_at: None }
    }

    /// Plays `frame`, which must be the next one, and adds its events to `events`.
    pub fn step(
        &mut self,
        frame: &Frame<G::Input>,
        events: &mut Vec<G::Event>,
    ) -> Result<(), encoding::Error> {
        assert_eq!(frame.tick, self.at.tick.next(), "frames are played in order");
        advance::<G>(&self.setup, &mut self.at.state, frame, events);
        self.at.tick = frame.tick;
        self.at.paused = frame.paused;
        self.at.seated = (self.at.seated - frame.left) | frame.joined;
        self.seal(self.at.chain)
    }

    /// Hashes the tick that has just ended onto `chain`.
    fn seal(&mut self, chain: Digest) -> Result<(), encoding::Error> {
        if self.tamper_at == Some(self.at.tick) {
            Codec::of::<G>().tamper(&mut self.at.state)?;
            G::restored(&self.setup, &mut self.at.state);
        }
        self.at.hash = Codec::of::<G>().hash(&self.at.state)?;
        self.at.chain = chain.chained(self.at.hash);
        Ok(())
    }

    /// A desync drill: changes one value of the state whenever `tick` ends. `None` calls it off.
    pub fn inject_desync(&mut self, tick: Option<Tick>) -> Result<(), encoding::Error> {
        self.tamper_at = tick;
        if tick == Some(Tick::ZERO) && self.at.tick == Tick::ZERO {
            self.seal(Digest::default())?;
        }
        Ok(())
    }

    /// Goes to `at`, and returns where the match was.
    pub fn restore(&mut self, at: Checkpoint<G>) -> Checkpoint<G> {
        std::mem::replace(&mut self.at, at)
    }

    /// The match as it stands.
    pub fn checkpoint(&self) -> &Checkpoint<G> {
        &self.at
    }

    /// The match's setup.
    pub fn setup(&self) -> &Arc<G::Setup> {
        &self.setup
    }

    /// The game's state.
    pub fn state(&self) -> &G::State {
        &self.at.state
    }

    /// The last tick played.
    pub fn tick(&self) -> Tick {
        self.at.tick
    }

    /// How the match ended, or `None` while it goes on.
    pub fn outcome(&self) -> Option<String> {
        G::outcome(&self.setup, &self.at.state)
    }
}
