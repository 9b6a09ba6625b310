//! The last few things that happened, in words, for whoever is not acting.

use std::collections::VecDeque;

use instep_tactics::{Cause, EntityId, Event, Setup, State};
use instep_tools::window::egui::{Label, RichText, Ui};
use instep_tools::window::theme;

use super::words;

const LINES: usize = 4;

#[derive(Default)]
pub struct Journal(VecDeque<String>);

impl Journal {
    /// Adds `events`, which led to `state`.
    pub fn note(&mut self, setup: &Setup, state: &State, events: &[Event]) {
        let kind = |id: EntityId| state.battle.entity(id).map(|it| it.kind);
        let name = |id| words::name(setup, &state.battle, id);
        for event in events {
            match *event {
                Event::BattleStarted(_) => self.0.clear(),
                Event::Used { id, ability, .. } => {
                    let ability =
                        kind(id).and_then(|it| it.abilities(setup).get(usize::from(ability)));
                    self.begin(format!("{} uses {}.", name(id), ability.map_or("", |it| &it.name)));
                }
                Event::Hurt { id, amount, cause: Cause::Burning, .. } => {
                    self.begin(format!("{} burns for {amount}.", name(id)));
                }
                Event::Hurt { id, amount, .. } => self.add(format!("{} loses {amount}.", name(id))),
                Event::Healed { id, amount, .. } => {
                    self.add(format!("{} regains {amount}.", name(id)))
                }
                Event::Fell { id, .. } => self.add(format!("{} falls.", name(id))),
                Event::Replaced(id) => self.begin(format!("{} joins the party.", name(id))),
                _ => {}
            }
        }
    }

    fn begin(&mut self, sentence: String) {
        if self.0.len() == LINES {
            self.0.pop_front();
        }
        self.0.push_back(sentence);
    }

    fn add(&mut self, sentence: String) {
        if let Some(line) = self.0.back_mut() {
            line.extend([" ", &sentence]);
        }
    }

    /// The newest line is the last and the brightest.
    pub fn show(&self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 2.0;
        for (number, line) in self.0.iter().enumerate() {
            let color = if number + 1 == self.0.len() { theme::TEXT } else { theme::MUTED };
            ui.add(Label::new(RichText::new(line).color(color)).truncate());
        }
    }
}
