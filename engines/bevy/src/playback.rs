//! Watching a replay in the app.

use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use instep_net::{Certainty, Event};
use instep_replay::{Error, Info, RawPlayer, Replay};
use instep_sim::Tick;

use crate::{BevySimulation, MatchEvent, Progress, Rules, online};

/// A frame plays at most so much of real time, so that a slow machine still draws.
const LONGEST_FRAME: Duration = Duration::from_millis(100);

/// Plays a replay in the world, with the same systems, cues and [`Progress`] as a match.
/// Remove the resource to stop.
#[derive(Resource)]
pub struct Playback {
    /// A multiple of the match's own speed. 0 pauses.
    pub speed: f32,
    player: RawPlayer,
    info: Info,
    wanted: Option<Tick>,
    /// How many ticks are due, with the part of the next one.
    due: f32,
    last_frame: Option<Instant>,
    error: Option<Error>,
}

impl Playback {
    /// Puts the world at the beginning of `replay`, and plays it from the next frame on.
    /// It closes the match or the replay before it.
    pub fn open<G: Rules>(world: &mut World, replay: &Replay) -> Result<(), Error> {
        online::vacate::<G>(world);
        let (player, info) = (replay.player_with(BevySimulation::<G>::of(world))?, replay.info());
        let (wanted, last_frame, error) = (None, None, None);
        world.insert_resource(Self {
            speed: 1.0,
            player,
            info,
            wanted,
            due: 0.0,
            last_frame,
            error,
        });
        Ok(())
    }

    /// The replay's length, outcome and more.
    pub fn info(&self) -> &Info {
        &self.info
    }

    /// Goes to `tick` in the next frame, forwards or backwards, or to the nearest one before it
    /// that the replay has.
    pub fn seek(&mut self, tick: Tick) {
        self.wanted = Some(self.player.nearest(tick));
    }

    /// Whether the world is at the replay's last tick.
    pub fn is_at_end(&self) -> bool {
        self.player.tick() == self.player.nearest(Tick::MAX)
    }

    /// Why playback has stopped, if the replay is damaged. A seek tries again.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    fn play<G: Rules>(&mut self, world: &mut World) -> Result<(), Error> {
        let now = Instant::now();
        let passed = self.last_frame.replace(now).map_or(Duration::ZERO, |last| now - last);
        if let Some(tick) = self.wanted.take() {
            (self.due, self.error) = (1.0, None);
            return self.player.seek(BevySimulation::<G>::of(world), tick);
        }
        let ticks = passed.min(LONGEST_FRAME).div_duration_f32(self.info.tick_rate.duration(1));
        self.due += (ticks * self.speed).max(0.0);
        let mut cues = Vec::new();
        while self.due > 1.0 && self.error.is_none() && now.elapsed() < LONGEST_FRAME {
            let stepped = self.player.step(BevySimulation::<G>::of(world), &mut cues)?;
            let Some(tick) = stepped.map(|frame| frame.tick) else { break };
            let certainty = Certainty::Confirmed { predicted: false };
            let events = cues.drain(..).map(|event| Event::Game { tick, event, certainty });
            world.write_message_batch(events.map(|event| MatchEvent::<G>(Event::from_raw(event))));
            self.due -= 1.0;
        }
        self.due = self.due.min(1.0);
        Ok(())
    }
}

pub(crate) fn advance<G: Rules>(world: &mut World) {
    world.try_resource_scope(|world, mut playback: Mut<'_, Playback>| {
        if let Err(error) = playback.play::<G>(world) {
            playback.error = Some(error);
        }
        Progress::publish(world, playback.player.tick(), playback.due);
    });
}
