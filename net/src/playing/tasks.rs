//! What the protocol asks of the game, apart from playing frames.

use std::path::PathBuf;
use std::sync::Arc;

use instep_sim::simulation::Error;
use instep_sim::{Simulation, Tick};

use super::Playing;
use super::pacer::Pacer;
use super::stage::Stage;
use crate::Event;
use crate::protocol::{Evidence, Move, Notice, Opening, Outcome, Task, Time};

impl Playing {
    pub(super) fn save_if_due(
        &mut self,
        world: &mut dyn Simulation,
        now: Time,
    ) -> Result<(), Error> {
        if self.saving.take_turn(now) { self.save(Some(world), None) } else { Ok(()) }
    }

    /// Has the confirmed state saved, or without a `world` the last copy of an agreed one.
    pub(super) fn save(
        &mut self,
        mut world: Option<&mut dyn Simulation>,
        to: Option<PathBuf>,
    ) -> Result<(), Error> {
        let Some((stage, timeline)) =
            self.stage.as_ref().and_then(|it| Some((it, it.timeline.as_ref()?)))
        else {
            return Ok(());
        };
        let owners = self.peer.lock().owners();
        if owners.len() != usize::from(stage.opening.start.seats) {
            return Ok(());
        }
        self.saving.note_names(stage, owners.clone());
        let state = match &mut world {
            _ if !self.saving.has_played || timeline.is_over(self.outlook.last) => None,
            Some(world) => Some(timeline.export(*world)?),
            None => timeline.history.export(self.outlook.agreed)?,
        };
        state.into_iter().for_each(|state| {
            self.saving.save(stage, (state, owners.clone()), world.as_deref(), to.clone())
        });
        Ok(())
    }

    /// Readies `world` for another start.
    fn reset(&mut self, world: &mut dyn Simulation) -> Result<(), Error> {
        self.spent.take().as_ref().or(self.stage.as_ref()).map_or(Ok(()), |last| last.reset(world))
    }

    pub(super) fn open(
        &mut self,
        world: &mut dyn Simulation,
        opening: Arc<Opening>,
    ) -> Result<(), Error> {
        self.reset(world)?;
        let stage = Stage::open(world, opening.clone());
        let stage = stage.map_err(|why| format!("the host's match cannot be played: {why}"))?;
        if self.stage.replace(stage).is_some_and(|before| before.opening.id != opening.id) {
            self.events.push(Event::SetupChanged);
        }
        self.report(Outcome::Opened(opening));
        Ok(())
    }

    /// Puts the round's match away, if it has begun, and is ready for the next.
    fn clear(&mut self, world: &mut dyn Simulation) -> Result<(), Error> {
        self.stop_guessing(world)?;
        self.events.start_over();
        let (ending, has_begun) = (self.ending.take(), self.timeline().is_some());
        let replay = self.recording.finish(ending.as_ref()).unwrap_or_else(|error| {
            self.events.push(Event::RecordingFailed(error.to_string()));
            None
        });
        self.recording.move_on();
        if has_begun || replay.is_some() {
            self.saving.close(true);
            self.events.push(Event::BackInLobby { replay: replay.clone() });
            self.previous = (ending, replay);
        }
        self.stage.iter_mut().for_each(Stage::lose_state);
        self.spent = self.spent.take().or(self.stage.take());
        (self.stage, self.pacer, self.end_is_recorded) = (None, Pacer::default(), false);
        self.report(Outcome::Cleared);
        Ok(())
    }

    pub(super) fn report_move(&mut self) {
        self.end_is_recorded = false;
        let progress = self.timeline().map(|timeline| timeline.progress(self.outlook.last));
        let recorded = self.recording.so_far().map(|replay| replay.last_playable());
        self.report(Outcome::Missing(self.recording.missing()));
        self.report(Outcome::Moved(progress, recorded));
    }

    pub(super) fn perform(&mut self, task: Task, world: &mut dyn Simulation) -> Result<(), Error> {
        let setup = self.setup().cloned().unwrap_or_default();
        let timeline = self.stage.as_mut().and_then(|stage| stage.timeline.as_mut());
        match task {
            Task::Open(opening) => self.open(world, opening)?,
            Task::Propose(hosting) => {
                self.reset(world)?;
                let (stage, plan) = Stage::plan(world, *hosting).map_or_else(
                    |why| (None, Err(why.to_string())),
                    |(stage, plan)| (Some(stage), Ok(plan)),
                );
                self.spent = stage;
                self.report(Outcome::Proposed(plan));
            }
            Task::Clear(agreed) => {
                timeline.iter().for_each(|it| self.recording.record(world, &it.history, agreed));
                self.clear(world)?;
            }
            Task::Save(_) if timeline.is_none() || !self.saving.has_played => {
                self.events
                    .push(Event::Saved(Err("only a player of a running match can save it".into())));
            }
            Task::Save(to) => self.save(Some(world), to)?,
            Task::Move(agreed, step) => {
                timeline
                    .iter()
                    .for_each(|timeline| self.recording.record(world, &timeline.history, agreed));
                if let Some(stage) = &mut self.stage {
                    if matches!(step, Move::Begin)
                        && self.drill.take_if(|at| *at == Tick::ZERO).is_some()
                    {
                        stage.tamper_with_origin(world)?;
                    }
                    stage.make(
                        step,
                        world,
                        &self.outlook,
                        &mut self.recording,
                        &mut self.events,
                    )?;
                }
                self.report_move();
            }
            Task::Export(observer, tick) => {
                let state = match (timeline, tick) {
                    (None, _) => None,
                    (Some(timeline), Some(tick)) => timeline.export_at(world, tick)?,
                    (_, None) if !self.outlook.is_settled => None,
                    (Some(timeline), None) if timeline.confirmed().tick <= self.outlook.agreed => {
                        Some(timeline.export(world)?)
                    }
                    (Some(timeline), None) => timeline.history.export(self.outlook.agreed)?,
                };
                self.report(Outcome::Exported(observer, state));
            }
            Task::Testify(tick) => {
                let Some(timeline) = timeline else { return Ok(()) };
                let evidence = Evidence {
                    real: timeline.export(world)?,
                    rebuilt: timeline.export_at(world, tick)?,
                };
                self.report(Outcome::Testified(evidence));
            }
            Task::Compare(serial, tick, theirs) => {
                let tick = theirs.as_ref().map_or(tick, |theirs| theirs.at.tick);
                let own = timeline
                    .filter(|_| theirs.is_some())
                    .map(|it| it.export_at(world, tick))
                    .transpose()?
                    .flatten();
                self.events.push(self.reports.of_observer(
                    world,
                    setup,
                    tick,
                    theirs.zip(own.clone()),
                ));
                self.report(Outcome::Compared(serial, own));
            }
            Task::ReportObserver(own, theirs) => {
                self.events.push(self.reports.of_observer(
                    world,
                    setup,
                    own.at.tick,
                    Some((own, theirs)),
                ));
            }
            Task::Report(dispute, sides) => {
                self.events.push(self.reports.of_members(world, setup, dispute, sides))
            }
            Task::Excerpt(link, branch, frames) => {
                let excerpt = self.recording.excerpt(frames);
                self.report(Outcome::Excerpt(link, branch, excerpt));
            }
            Task::Backfill(excerpt) => {
                let fitted = self.recording.backfill(world, &excerpt);
                self.report(Outcome::Missing(self.recording.missing()));
                self.report(Outcome::Backfilled(fitted));
            }
            Task::Tell(notice) => self.tell(notice, world)?,
        }
        Ok(())
    }

    fn tell(&mut self, notice: Notice, world: &mut dyn Simulation) -> Result<(), Error> {
        if matches!(notice, Notice::Finished(_) | Notice::Closed) {
            self.is_closed = matches!(notice, Notice::Closed);
            self.stop_guessing(world)?;
            self.events.cancel_through(Tick::MAX);
            self.save(Some(world), None)?;
        }
        if let Notice::Finished(ending) = &notice {
            self.ending = Some(ending.clone());
        }
        if let (Notice::Finished(_) | Notice::QuorumLost, Some(at)) =
            (&notice, self.confirmed().copied())
        {
            self.recording.flush(&at);
        }
        if let (Notice::Started(seats, _), Some(stage)) = (&notice, &self.stage) {
            self.bots.seat(*seats, stage.opening.start.seed);
            self.saving.has_played |= !seats.seats.is_empty();
            self.saving.hurry();
        }
        Event::of(notice).into_iter().for_each(|event| self.events.push(event));
        Ok(())
    }
}
