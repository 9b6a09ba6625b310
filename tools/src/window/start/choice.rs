//! The game and the options of a new match.

use std::sync::Arc;

use eframe::egui::{Button, Label, RichText, Ui, vec2};

use super::Preview;
use crate::Program;
use crate::args::GameArgs;
use crate::title::AnyTitle;
use crate::window::chrome;
use crate::window::options::MatchOptions;

pub struct Choice {
    pub title: Arc<dyn AnyTitle>,
    pub options: MatchOptions,
    pub preview: Option<Preview>,
}

impl Choice {
    pub fn new(title: Arc<dyn AnyTitle>, game: GameArgs) -> Self {
        let preview = title.preview(&game);
        Self {
            options: MatchOptions::new(title.raw(), game, title.raw().listing.players),
            preview,
            title,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, program: &Program) {
        ui.horizontal_wrapped(|ui| {
            for title in program.titles.iter().filter(|_| program.titles.len() > 1) {
                let name = RichText::new(chrome::capitalized(title.raw().name())).size(20.0);
                let chosen = Arc::ptr_eq(title, &self.title);
                let button = Button::new(name).selected(chosen).min_size(vec2(170.0, 46.0));
                if ui.add(button).clicked() && !chosen {
                    let game =
                        GameArgs { data: self.options.game.data.clone(), ..GameArgs::default() };
                    *self = Self::new(Arc::clone(title), game);
                }
            }
        });
        ui.add(Label::new(RichText::new(self.title.raw().listing.about).weak()).wrap());
        if self.options.show(ui, self.title.raw()) {
            self.preview = self.title.preview(&self.options.game);
        }
    }
}
