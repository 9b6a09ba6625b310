//! Moves through a replay in real time, and never for long in one frame.

use std::ops::RangeInclusive;
use std::time::Duration;

use instep_os::clock::Instant;
use instep_replay::{Error, Player};
use instep_sim::{Game, Tick, TickRate};

use crate::window::Scene;

/// The part of a frame that playing and seeking may take. What is left over waits for the next.
const BUDGET: Duration = Duration::from_millis(8);
/// How far a seek into new ground goes between looks at the clock.
const STRIDE: u32 = 32;
/// More ticks than this in one frame are shown as a jump, without their effects.
const MOST_EVENTFUL_TICKS: u32 = 16;

pub struct Playback<G: Game> {
    pub playing: bool,
    pub speed: f32,
    pub rate: TickRate,
    pub error: Option<String>,
    player: Player<G>,
    previous: G::State,
    /// The player has passed every tick up to here, so it seeks quickly among them.
    known: Tick,
    /// Where a seek is going.
    target: Option<Tick>,
    fraction: f32,
    events: Vec<G::Event>,
    jumped: bool,
}

impl<G: Game> Playback<G> {
    pub fn new(player: Player<G>, rate: TickRate) -> Self {
        Self {
            playing: true,
            speed: 1.0,
            rate,
            error: None,
            previous: player.state().clone(),
            known: player.tick(),
            player,
            target: None,
            fraction: 1.0,
            events: Vec::new(),
            jumped: false,
        }
    }

    /// Goes on with a `player` that has passed every tick.
    pub fn adopt(&mut self, player: Player<G>) {
        self.target = Some(self.position());
        self.known = player.tick();
        self.player = player;
    }

    pub fn tick(&self) -> Tick {
        self.player.tick()
    }

    /// The tick that is shown, or soon will be.
    pub fn position(&self) -> Tick {
        self.target.unwrap_or(self.tick())
    }

    pub fn ticks(&self) -> RangeInclusive<Tick> {
        self.player.nearest(Tick::ZERO)..=self.player.nearest(Tick::MAX)
    }

    pub fn is_moving(&self) -> bool {
        self.playing || self.target.is_some()
    }

    pub fn seek(&mut self, tick: Tick) {
        self.target = Some(self.player.nearest(tick)).filter(|&tick| tick != self.tick());
    }

    /// Plays or pauses. At the end it starts over.
    pub fn toggle(&mut self) {
        self.playing = !self.playing;
        if self.playing && self.position() == *self.ticks().end() {
            self.seek(Tick::ZERO);
        }
    }

    /// Does one frame's work, `seconds` after the last.
    pub fn advance(&mut self, seconds: f32) {
        let deadline = Instant::now() + BUDGET;
        self.events.clear();
        self.jumped = false;
        let moved = match self.target {
            Some(target) => self.approach(target, deadline),
            None if self.playing => self.play(seconds, deadline),
            None => Ok(()),
        };
        self.known = self.known.max(self.tick());
        if let Err(error) = moved {
            (self.error, self.playing, self.target) = (Some(error.to_string()), false, None);
        }
    }

    pub fn scene(&self) -> Scene<'_, G> {
        let at = self.player.checkpoint();
        Scene {
            previous: &self.previous,
            fraction: if self.playing { self.fraction } else { 1.0 },
            events: &self.events,
            jumped: self.jumped,
            paused: at.paused,
            seated: at.seated,
            ..Scene::still(&**self.player.setup(), &at.state, at.tick)
        }
    }

    fn play(&mut self, seconds: f32, deadline: Instant) -> Result<(), Error> {
        let ticks = self.fraction + seconds * self.speed / self.rate.duration(1).as_secs_f32();
        self.fraction = ticks.fract();
        let due = ticks as u32;
        for left in (0..due).rev() {
            let last = left == 0 || Instant::now() > deadline;
            if last {
                self.previous.clone_from(self.player.state());
            }
            self.playing = self.player.step(&mut self.events)?.is_some();
            if last || !self.playing {
                break;
            }
        }
        if due > MOST_EVENTFUL_TICKS {
            self.events.clear();
            self.jumped = true;
        }
        Ok(())
    }

    /// Arrives by way of the tick before, which the inspector compares with.
    fn approach(&mut self, target: Tick, deadline: Instant) -> Result<(), Error> {
        let before = self.player.nearest(target - 1);
        self.jumped = before != self.tick();
        while self.known < before && Instant::now() < deadline {
            self.known = before.min(self.known + STRIDE);
            self.player.seek(self.player.nearest(self.known))?;
        }
        let arrives = self.known >= before;
        if arrives {
            self.player.seek(before)?;
        }
        self.previous.clone_from(self.player.state());
        if arrives {
            if before < target {
                self.player.step(&mut self.events)?;
            }
            (self.target, self.fraction) = (None, 1.0);
        }
        Ok(())
    }
}
