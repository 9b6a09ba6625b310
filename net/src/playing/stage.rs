//! The match as this process plays it, and the moves that take it off the straight line of ticks.

use std::sync::Arc;

use instep_sim::simulation::{Error, Position, RawCheckpoint, Snapshot};
use instep_sim::{Simulation, Start, Tick, TickRate, limits};

use super::events::Events;
use super::recording::Recording;
use super::timeline::{Counts, Timeline};
use crate::protocol::{Move, Opening, Outlook, Plan, Timing};
use crate::{Event, Hosting, Raw};

/// A match that the game has accepted.
pub struct Stage {
    pub opening: Arc<Opening>,
    pub tick_rate: TickRate,
    /// `None` while there is no state to play on.
    pub timeline: Option<Timeline>,
    /// Where the match begins.
    origin: (Position, Box<dyn Snapshot>),
    /// Tick 0, if the match begins later.
    fresh: Option<Box<dyn Snapshot>>,
    /// Those of earlier timelines.
    counts: Counts,
}

impl Stage {
    /// Starts `world` as a host wants, and gives the match for its lobby to offer.
    pub fn plan(world: &mut dyn Simulation, hosting: Hosting<Raw>) -> Result<(Self, Plan), Error> {
        let Hosting { setup, seed, seats, start_with, max_ticks, speed, resume, owners } = hosting;
        let opening = Arc::new(Opening::new(setup, Start { seed, seats }, resume));
        let first = opening.origin_tick();
        if let Some(last) = max_ticks.filter(|&last| last <= first) {
            return Err(
                format!("the match begins at tick {first}, so it cannot end at {last}").into()
            );
        }
        let stage = Self::open(world, opening.clone())?;
        let timing = Timing { tick_rate: stage.tick_rate, speed, max_ticks, change: None };
        Ok((stage, Plan { opening, timing, start_with, owners }))
    }

    /// Puts `world` back at tick 0 before it starts another match, since its own start may take it
    /// as it is.
    pub fn reset(&self, world: &mut dyn Simulation) -> Result<(), Error> {
        world.load(&**self.fresh.as_ref().unwrap_or(&self.origin.1))
    }

    /// Starts `world` as `opening` says.
    pub fn open(world: &mut dyn Simulation, opening: Arc<Opening>) -> Result<Self, Error> {
        let Opening { setup, start, origin, .. } = &*opening;
        if setup.len() > limits::STATE_BYTES {
            let (size, limit) = (setup.len().div_ceil(1 << 20), limits::STATE_BYTES >> 20);
            return Err(format!("the setup takes {size} MiB, and the limit is {limit} MiB").into());
        }
        let terms = world.start(setup, start)?;
        let (seats, most) = (start.seats, terms.max_players.min(limits::PLAYERS));
        if !(1..=most).contains(&seats) {
            return Err(format!(
                "{} is for 1 to {most} players, not {seats}",
                world.identity().name
            )
            .into());
        }
        let fresh = origin.as_ref().map(|_| world.save(None)).transpose()?;
        let at = match origin {
            Some(origin) => world.import(&origin.state).map(|()| origin.at)?,
            None => Position::first(start, world.digest(&mut Vec::new())?),
        };
        let origin = (at, world.save(None)?);
        Ok(Self {
            opening,
            tick_rate: terms.tick_rate,
            timeline: None,
            origin,
            fresh,
            counts: Counts::default(),
        })
    }

    pub fn counts(&self) -> Counts {
        self.timeline.as_ref().map_or(self.counts, |timeline| timeline.counts)
    }

    /// The world is in no known state any more.
    pub fn lose_state(&mut self) {
        (self.counts, self.timeline) = (self.counts(), None);
    }

    /// A desync drill at tick 0.
    pub fn tamper_with_origin(&mut self, world: &mut dyn Simulation) -> Result<(), Error> {
        if self.opening.origin.is_none() {
            world.tamper()?;
            self.origin.0 = Position::first(&self.opening.start, world.digest(&mut Vec::new())?);
            self.origin.1 = world.save(None)?;
        }
        Ok(())
    }

    fn drop_timeline(
        &mut self,
        world: &mut dyn Simulation,
        events: &mut Events,
    ) -> Result<(), Error> {
        self.counts = self.counts();
        self.timeline.take().map_or(Ok(()), |mut timeline| timeline.stop_guessing(world, events))
    }

    /// Goes back to `tick`, or gives the state up if that cannot be done.
    fn rewind(
        &mut self,
        world: &mut dyn Simulation,
        tick: Tick,
        events: &mut Events,
    ) -> Result<(), Error> {
        let is_held =
            self.timeline.as_mut().map_or(Ok(true), |it| it.rewind(world, tick, events))?;
        if events.void_after(tick) {
            events.push(Event::Rewound(tick));
        }
        if is_held { Ok(()) } else { self.drop_timeline(world, events) }
    }

    /// Plays the replay up to `tick`, if it goes that far.
    fn play_from_replay(
        &self,
        world: &mut dyn Simulation,
        tick: Tick,
        recording: &mut Recording,
    ) -> Result<Option<Position>, Error> {
        world.load(&*self.origin.1)?;
        let at = recording.so_far().and_then(|replay| replay.play_to(world, tick).ok());
        Ok(at.filter(|at| at.tick == tick))
    }

    fn load(
        &mut self,
        world: &mut dyn Simulation,
        snapshot: &RawCheckpoint,
        recording: &mut Recording,
    ) -> Result<(), Error> {
        world
            .import(&snapshot.state)
            .map_err(|why| format!("a player's state cannot be read: {why}"))?;
        recording.skip_to(world, snapshot);
        self.timeline = Some(Timeline::new(world, snapshot.at, self.counts)?);
        Ok(())
    }

    pub fn make(
        &mut self,
        step: Move,
        world: &mut dyn Simulation,
        outlook: &Outlook,
        recording: &mut Recording,
        events: &mut Events,
    ) -> Result<(), Error> {
        if matches!(step, Move::Begin | Move::Load(_)) {
            recording.create(world, &self.opening, self.tick_rate, &self.origin.0);
        }
        match step {
            Move::Begin => self.timeline = Some(Timeline::new(world, self.origin.0, self.counts)?),
            Move::Load(snapshot) => {
                self.drop_timeline(world, events)?;
                self.load(world, &snapshot, recording)?;
                // At the origin every seat still counts as taken.
                if snapshot.at.tick > self.origin.0.tick && events.is_news(snapshot.at.tick) {
                    events.describe(&snapshot.at, outlook);
                }
            }
            Move::Rewind(tick) => {
                self.rewind(world, tick, events)?;
                recording.rewind(tick);
            }
            Move::Void(tick) => {
                self.rewind(world, tick, events)?;
                recording.void_after(tick);
            }
            Move::Revive(tick) => {
                self.rewind(world, tick, events)?;
                recording.void_after(tick);
                let held = self.timeline.as_ref().map(|timeline| *timeline.confirmed());
                self.drop_timeline(world, events)?;
                let at = match held.filter(|at| at.tick == tick) {
                    None => self.play_from_replay(world, tick, recording)?,
                    held => held,
                };
                self.timeline = at.map(|at| Timeline::new(world, at, self.counts)).transpose()?;
            }
            Move::Recover(evidence) => {
                let (kept, Some(timeline)) = (evidence.earliest(), &mut self.timeline) else {
                    return Ok(());
                };
                timeline.restore(world, kept, events)?;
                recording.restore(world, kept);
                events.void_after(kept.at.tick);
                events.push(Event::Recovered(kept.at.tick));
            }
            Move::Abandon => {
                self.drop_timeline(world, events)?;
                self.rewind(world, self.origin.0.tick, events)?;
                events.cancel_through(Tick::MAX);
                recording.abandon();
            }
        }
        Ok(())
    }
}
