//! The card at the end of a match: how it went, each player's figures, and what to do next.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};

use eframe::egui::{Align2, Area, Button, Grid, Label, Order, RichText, Ui, vec2};
use instep_os::task::{Background, give_way};
use instep_replay::{Error, Saved};
use instep_sim::{Game, Seat};

use crate::window::view::Count;
use crate::window::{Figures, chrome, platform, theme};

/// What the player has clicked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Next {
    PlayAgain,
    WatchReplay,
}

pub struct ResultCard {
    outcome: String,
    /// A name for each seat.
    pub names: Vec<String>,
    replay: Option<PathBuf>,
    counting: Option<Receiver<Figures>>,
    figures: Option<Figures>,
    /// The player wants to see the board below it.
    pub is_hidden: bool,
}

impl ResultCard {
    pub fn new(outcome: String, names: Vec<String>) -> Self {
        Self { outcome, names, replay: None, counting: None, figures: None, is_hidden: false }
    }

    /// The match's replay is complete, and its figures are being counted if the game has any.
    pub fn take_replay(&mut self, saved: &Saved, counting: Option<Receiver<Figures>>) {
        if let Saved::File(path) = saved {
            self.replay = Some(path.clone());
        }
        self.counting = counting;
    }

    pub fn replay(&self) -> Option<&Path> {
        self.replay.as_deref()
    }

    /// `again` names the button that leads to the lobby, if there is one to go to.
    pub fn show(&mut self, ui: &Ui, again: Option<&str>, can_watch: bool) -> Option<Next> {
        self.figures = self.figures.take().or_else(|| self.counting.as_ref()?.try_recv().ok());
        if self.is_hidden {
            return None;
        }
        let area = Area::new(ui.scope_id().with("result")).order(Order::Foreground);
        let card = area.anchor(Align2::CENTER_BOTTOM, [0.0, -48.0]).show(ui.ctx(), |ui| {
            ui.set_width(600.0);
            chrome::section(ui, "Result", |ui| {
                ui.add(
                    Label::new(
                        RichText::new(chrome::capitalized(&self.outcome)).color(theme::ACCENT),
                    )
                    .wrap(),
                );
                self.table(ui);
                ui.add_space(6.0);
                ui.horizontal(|ui| self.buttons(ui, again, can_watch)).inner
            })
        });
        card.inner
    }

    fn table(&self, ui: &mut Ui) {
        let Some(figures) = self.figures.as_ref().filter(|it| it.columns().next().is_some()) else {
            return;
        };
        Grid::new("figures").striped(true).spacing([22.0, 4.0]).show(ui, |ui| {
            ui.label("");
            figures.columns().for_each(|column| drop(ui.weak(column)));
            ui.end_row();
            for (seat, name) in (0..).map(Seat).zip(&self.names) {
                ui.label(theme::seat_label(seat, name));
                figures
                    .columns()
                    .for_each(|column| drop(ui.label(figures.get(seat, column).to_string())));
                ui.end_row();
            }
        });
    }

    fn buttons(&mut self, ui: &mut Ui, again: Option<&str>, can_watch: bool) -> Option<Next> {
        let size = vec2(150.0, 34.0);
        let again = again.is_some_and(|text| ui.add(theme::primary(text).min_size(size)).clicked());
        let watch = self.replay.as_ref().filter(|_| can_watch).is_some_and(|path| {
            let button = ui.add(Button::new("Watch the replay").min_size(size));
            button.on_hover_text(format!("Saved as {}", path.display())).clicked()
        });
        self.replay.iter().for_each(|path| platform::download_button(ui, path));
        self.is_hidden = chrome::from_right(ui, |ui| ui.button("Hide").clicked());
        again.then_some(Next::PlayAgain).or(watch.then_some(Next::WatchReplay))
    }
}

/// Counts the figures of a whole replay on a thread. The window itself may have missed events, or
/// have joined late.
pub fn count_figures<G: Game>(saved: Saved, count: Count<G>) -> Receiver<Figures> {
    let tally = async move || -> Result<Figures, Error> {
        let (mut player, mut events, mut figures) =
            (saved.open()?.player::<G>()?, Vec::new(), Figures::default());
        while player.step(&mut events)?.is_some() {
            events
                .drain(..)
                .for_each(|event| count(player.setup(), player.state(), &event, &mut figures));
            give_way().await;
        }
        Ok(figures)
    };
    let (done, counted) = mpsc::channel();
    // Without a thread, the card has no figures.
    let _ =
        Background::spawn(
            "figures",
            || async move { tally().await.map(|it| done.send(it)).is_ok() },
        );
    counted
}
