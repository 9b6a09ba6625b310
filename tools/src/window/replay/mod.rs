//! Watching a replay.

mod playback;
mod survey;
mod timeline;

use std::path::Path;

use eframe::egui::{Label, RichText, Ui};
use instep_replay::{Info, Replay};
use instep_sim::{Game, Tick};

use self::playback::Playback;
use self::survey::Survey;
use super::frame::{Flow, Screen};
use super::stage::Stage;
use super::{Order, Scene, chrome, sound, theme};
use crate::error::InFile;
use crate::{Result, Title};

/// The screen of `replay view`: a replay under its timeline. It is public for views' tests.
pub struct Viewer<G: Game> {
    info: Info,
    playback: Playback<G>,
    survey: Survey<G>,
    stage: Stage<G>,
    names: Vec<String>,
}

impl<G: Game> Viewer<G> {
    /// Opens a replay and starts to play it.
    pub fn open(title: &Title<G>, path: &Path) -> Result<Self> {
        Self::open_named(title, path, |_| Vec::new())
    }

    /// The same, with the `names` of its players, which no replay holds.
    pub(crate) fn open_named(
        title: &Title<G>,
        path: &Path,
        names: impl FnOnce(&Info) -> Vec<String>,
    ) -> Result<Self> {
        let replay = Replay::open(path).in_file(path)?;
        let playback = Playback::new(replay.player().in_file(path)?, replay.info().tick_rate);
        let chapter = title.view.as_ref().map(|kind| kind.chapter);
        let (info, stage) = (replay.info(), Stage::new(title));
        let names = names(&info);
        Ok(Self {
            info,
            playback,
            survey: Survey::start(replay, chapter, names.clone()),
            stage,
            names,
        })
    }

    /// Pauses, and goes to `tick` over the next frames.
    pub fn pause_at(&mut self, tick: Tick) {
        self.playback.playing = false;
        self.playback.seek(tick);
    }

    /// The tick on the screen.
    pub fn tick(&self) -> Tick {
        self.playback.tick()
    }

    /// Blocks until the timeline has all its marks and the replay has been verified.
    #[cfg(test)]
    pub(crate) fn wait_for_survey(&mut self) {
        self.survey.wait();
    }

    /// Draws one frame, and returns whether the user has closed the replay.
    pub fn show(&mut self, ui: &mut Ui) -> bool {
        self.survey.poll();
        if let Some(player) = self.survey.player.take() {
            self.playback.adopt(player);
        }
        let title = format!("{} replay", chrome::capitalized(G::NAME));
        let left = chrome::top_bar(ui, "Close", &title, |ui| self.facts(ui));
        timeline::show(ui, &mut self.playback, &self.survey.marks);
        self.playback.advance(ui.input(|input| input.stable_dt));
        if self.playback.is_moving() {
            ui.ctx().request_repaint();
        }
        let mut scene = Scene { names: &self.names, ..self.playback.scene() };
        self.stage.show(ui, &mut scene);
        for order in scene.orders.into_iter().filter(|_| self.playback.speed <= 2.0) {
            if let Order::Play(cue) = order {
                sound::play(ui.ctx(), cue);
            }
        }
        left
    }

    fn facts(&mut self, ui: &mut Ui) {
        let Info { start, outcome, .. } = &self.info;
        let outcome = outcome.as_deref().unwrap_or("left before the end");
        let seats = if start.seats == 1 { "seat" } else { "seats" };
        ui.weak(format!("{} {seats} · seed {} · {outcome:.60}", start.seats, start.seed));
        chrome::from_right(ui, |ui| {
            self.stage.inspector_toggle(ui);
            let (text, color) = match (&self.playback.error, &self.survey.verdict) {
                (Some(error), _) | (None, Some(Err(error))) => (format!("× {error}"), theme::BAD),
                (None, Some(Ok(()))) => ("● Verified".into(), theme::GOOD),
                (None, None) => {
                    let read = chrome::clock(self.info.tick_rate.duration(self.survey.reached.0));
                    (format!("Checking… {read}"), theme::MUTED)
                }
            };
            ui.add(Label::new(RichText::new(text).color(color)).truncate());
        });
    }
}

impl<G: Game> Screen for Viewer<G> {
    fn show(&mut self, ui: &mut Ui) -> Flow {
        Flow::leave_if(Self::show(self, ui))
    }
}
