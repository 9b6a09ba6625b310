//! The game and the options of a new match.

use std::sync::Arc;

use eframe::egui::{Button, ComboBox, DragValue, Grid, Label, RichText, Ui, vec2};

use super::Preview;
use crate::args::GameArgs;
use crate::commands::AnyTitle;
use crate::window::{chrome, theme};
use crate::{Program, Result};

/// What an option shows while the game is left to choose.
const UNSET: &str = "Default";

pub struct Choice {
    pub title: Arc<dyn AnyTitle>,
    pub game: GameArgs,
    pub seats: u8,
    /// The most seats and the preview, or why the game's data cannot be played.
    pub offer: Result<(u8, Option<Preview>)>,
    /// What may be chosen for each of the game's options.
    values: Vec<Vec<String>>,
}

impl Choice {
    pub fn new(title: Arc<dyn AnyTitle>, game: GameArgs) -> Self {
        let listing = &title.raw().listing;
        let files = listing.files(game.data.as_deref());
        // Bad data is reported once, by `offer`.
        let values = listing.options.iter().map(|it| (it.values)(&files).unwrap_or_default());
        let (seats, values) = (listing.players, values.collect());
        Self { offer: title.offer(&game), title, game, seats, values }
    }

    pub fn show(&mut self, ui: &mut Ui, program: &Program) {
        ui.horizontal_wrapped(|ui| {
            for title in program.titles.iter().filter(|_| program.titles.len() > 1) {
                let name = RichText::new(chrome::capitalized(title.raw().name())).size(20.0);
                let chosen = Arc::ptr_eq(title, &self.title);
                let button = Button::new(name).selected(chosen).min_size(vec2(170.0, 46.0));
                if ui.add(button).clicked() && !chosen {
                    let game = GameArgs { data: self.game.data.clone(), ..GameArgs::default() };
                    *self = Self::new(Arc::clone(title), game);
                }
            }
        });
        ui.add(Label::new(RichText::new(self.title.raw().listing.about).weak()).wrap());
        Grid::new("options").spacing([18.0, 8.0]).show(ui, |ui| {
            self.options(ui);
            let Ok((most, _)) = self.offer else { return };
            self.seats = self.seats.clamp(1, most);
            let label = ui.label("Players");
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                if most > 8 {
                    ui.add(DragValue::new(&mut self.seats).range(1..=most)).labelled_by(label.id);
                    return;
                }
                for seats in 1..=most {
                    if ui
                        .add(Button::new(seats.to_string()).selected(seats == self.seats))
                        .clicked()
                    {
                        self.seats = seats;
                    }
                }
            });
        });
        if let Err(error) = &self.offer {
            ui.colored_label(theme::BAD, error.to_string());
        }
    }

    pub fn preview(&mut self) -> Option<&mut Preview> {
        self.offer.as_mut().ok()?.1.as_mut()
    }

    fn options(&mut self, ui: &mut Ui) {
        let before = self.game.options.0.clone();
        for (option, values) in self.title.raw().listing.options.iter().zip(&self.values) {
            let label = ui.label(chrome::capitalized(option.name));
            let mut value = before.get(option.name).unwrap_or_default().to_owned();
            let control = if values.is_empty() {
                ui.text_edit_singleline(&mut value)
            } else {
                let shown =
                    if value.is_empty() { UNSET.into() } else { chrome::capitalized(&value) };
                let list = ComboBox::from_id_salt(option.name).width(200.0).selected_text(shown);
                let offer = |ui: &mut Ui| {
                    ui.selectable_value(&mut value, String::new(), UNSET);
                    for offered in values {
                        ui.selectable_value(
                            &mut value,
                            offered.clone(),
                            chrome::capitalized(offered),
                        );
                    }
                };
                list.show_ui(ui, offer).response
            };
            control.labelled_by(label.id).on_hover_text(option.help);
            ui.end_row();
            match value.as_str() {
                "" => drop(self.game.options.0.0.remove(option.name)),
                value => self.game.options.0.set(option.name, value),
            }
        }
        if self.game.options.0 != before {
            self.offer = self.title.offer(&self.game);
        }
    }
}
