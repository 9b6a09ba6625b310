//! The game and the options of a new match.

use std::sync::Arc;

use eframe::egui::{Button, ComboBox, Grid, Label, RichText, Ui, vec2};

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
    /// Or why the game's data cannot be played.
    most_seats: Result<u8>,
    /// What may be chosen for each of the game's options.
    values: Vec<Vec<String>>,
}

impl Choice {
    pub fn new(title: Arc<dyn AnyTitle>, game: GameArgs) -> Self {
        let listing = title.listing();
        let files = listing.files(game.data.as_deref());
        // Bad data is reported once, by `most_seats`.
        let values = listing.options.iter().map(|it| (it.values)(&files).unwrap_or_default());
        let (seats, values) = (listing.players, values.collect());
        Self { most_seats: title.most_seats(&game), title, game, seats, values }
    }

    pub fn show(&mut self, ui: &mut Ui, program: &Program) {
        ui.horizontal_wrapped(|ui| {
            for title in program.titles.iter().filter(|_| program.titles.len() > 1) {
                let name = RichText::new(chrome::capitalized(title.listing().name)).size(20.0);
                let chosen = Arc::ptr_eq(title, &self.title);
                let button = Button::new(name).selected(chosen).min_size(vec2(170.0, 46.0));
                if ui.add(button).clicked() && !chosen {
                    let game = GameArgs { data: self.game.data.clone(), ..GameArgs::default() };
                    *self = Self::new(Arc::clone(title), game);
                }
            }
        });
        ui.add(Label::new(RichText::new(self.title.listing().about).weak()).wrap());
        Grid::new("options").spacing([18.0, 8.0]).show(ui, |ui| {
            self.options(ui);
            let Ok(most) = self.most_seats else { return };
            self.seats = self.seats.clamp(1, most);
            ui.label("Players");
            ui.horizontal(|ui| {
                ui.spacing_mut().item_spacing.x = 4.0;
                if most > 8 {
                    ui.add(eframe::egui::Slider::new(&mut self.seats, 1..=most));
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
        if let Err(error) = &self.most_seats {
            ui.colored_label(theme::BAD, error.to_string());
        }
    }

    fn options(&mut self, ui: &mut Ui) {
        let before = self.game.options.0.clone();
        for (option, values) in self.title.listing().options.iter().zip(&self.values) {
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
            self.most_seats = self.title.most_seats(&self.game);
        }
    }
}
