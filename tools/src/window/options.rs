//! The controls for a game's own options and its number of players.

use eframe::egui::{Button, ComboBox, DragValue, Grid, Ui};
use instep_sim::limits;

use super::{chrome, theme};
use crate::args::GameArgs;
use crate::{RawTitle, Result};

/// What an option shows while it is not set, if none of its values means the same.
const UNSET: &str = "Default";

pub struct MatchOptions {
    pub game: GameArgs,
    pub seats: u8,
    /// The most seats, or why the game's data cannot be played.
    pub most_seats: Result<u8>,
    /// For each of the game's options, its values and the one that it has when it is not set.
    values: Vec<(Vec<String>, Option<String>)>,
}

impl MatchOptions {
    pub fn new(title: &RawTitle, game: GameArgs, seats: u8) -> Self {
        let plain = GameArgs { data: game.data.clone(), ..GameArgs::default() };
        let (files, usual) = (title.listing.files(game.data.as_deref()), plain.setup(title).ok());
        let values = title.listing.options.iter().map(|option| {
            // Bad data is reported once, by `most_seats`.
            let values = (option.values)(&files).unwrap_or_default();
            let changes_nothing = |value: &&String| {
                let mut game = plain.clone();
                game.options.0.set(option.name, value);
                game.setup(title).ok() == usual
            };
            let unset = values.iter().find(changes_nothing).cloned();
            (values, unset)
        });
        Self { most_seats: most_seats(title, &game), values: values.collect(), game, seats }
    }

    /// Says whether one of the game's options has been changed.
    pub fn show(&mut self, ui: &mut Ui, title: &RawTitle) -> bool {
        let before = self.game.options.0.clone();
        Grid::new("options").spacing([18.0, 8.0]).show(ui, |ui| {
            self.options(ui, title);
            if let Ok(most) = self.most_seats {
                self.players(ui, most);
            }
        });
        if let Err(error) = &self.most_seats {
            ui.colored_label(theme::BAD, error.to_string());
        }
        let has_changed = self.game.options.0 != before;
        if has_changed {
            self.most_seats = most_seats(title, &self.game);
        }
        has_changed
    }

    fn players(&mut self, ui: &mut Ui, most: u8) {
        self.seats = self.seats.clamp(1, most);
        let label = ui.label("Players");
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            if most > 8 {
                ui.add(DragValue::new(&mut self.seats).range(1..=most)).labelled_by(label.id);
                return;
            }
            for seats in 1..=most {
                if ui.add(Button::new(seats.to_string()).selected(seats == self.seats)).clicked() {
                    self.seats = seats;
                }
            }
        });
    }

    fn options(&mut self, ui: &mut Ui, title: &RawTitle) {
        for (option, (values, unset)) in title.listing.options.iter().zip(&self.values) {
            let label = ui.label(chrome::capitalized(option.name));
            let (options, unset) = (&mut self.game.options.0, unset.as_deref().unwrap_or_default());
            let mut value = options.get(option.name).unwrap_or(unset).to_owned();
            let shown = |value: &str| {
                if value.is_empty() { UNSET.into() } else { chrome::capitalized(value) }
            };
            let control = if values.is_empty() {
                ui.text_edit_singleline(&mut value)
            } else {
                let list =
                    ComboBox::from_id_salt(option.name).width(200.0).selected_text(shown(&value));
                let offered = unset
                    .is_empty()
                    .then_some("")
                    .into_iter()
                    .chain(values.iter().map(String::as_str));
                let offer = |ui: &mut Ui| {
                    offered.for_each(|it| {
                        drop(ui.selectable_value(&mut value, it.to_owned(), shown(it)))
                    });
                };
                list.show_ui(ui, offer).response
            };
            control.labelled_by(label.id).on_hover_text(option.help);
            ui.end_row();
            match value.as_str() {
                value if value == unset => drop(options.0.remove(option.name)),
                value => options.set(option.name, value),
            }
        }
    }
}

fn most_seats(title: &RawTitle, game: &GameArgs) -> Result<u8> {
    let (_, terms) = title.seats(&game.setup(title)?, None)?;
    Ok(terms.max_players.clamp(1, limits::PLAYERS))
}
