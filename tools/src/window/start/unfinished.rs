//! The matches that this user can go on with: from a save, or by joining the others again.

use std::path::PathBuf;

use eframe::egui::{Label, ScrollArea, Ui, vec2};
use instep_net::{Owner, Save, Storage, Unfinished};
use instep_replay::{Replay, SAVE_EXTENSION};

use super::recent::{age, newest_first};
use crate::Program;
use crate::window::{chrome, platform, theme};

const MOST: usize = 8;
/// No older file is read, so that a full folder does not slow the start.
const MOST_READ: usize = 64;

pub enum Way {
    Continue(PathBuf),
    Rejoin(Box<Unfinished>),
}

pub struct Entry {
    pub way: Way,
    heading: String,
    detail: String,
}

/// First the matches that may still be running, then the newest save of each that has not ended.
pub fn list(program: &Program, storage: &Storage) -> Vec<Entry> {
    let rejoins = storage.unfinished().into_iter().filter_map(|it| {
        let game = chrome::capitalized(program.title_for_ticket(&it.ticket).ok()?.raw().name());
        let detail = format!("As {}, if the others still play · {}", it.name, age(it.changed));
        Some(Entry { heading: game, detail, way: Way::Rejoin(Box::new(it)) })
    });
    let replays = newest_first([storage.replays()]).into_iter().take(MOST_READ);
    let infos = replays.filter_map(|(at, path)| Some((at, Replay::open(path).ok()?.info())));
    // A match keeps its seed when it is resumed, so what came later has taken a save's place.
    let mut later: Vec<_> = infos
        .filter(|(_, it)| it.outcome.is_some())
        .map(|(at, it)| (at, it.game, it.start))
        .collect();
    let files = newest_first([storage.saves()]).into_iter();
    let files = files.filter(|(_, path)| path.extension().is_some_and(|it| it == SAVE_EXTENSION));
    let saves = files.take(MOST_READ).filter_map(|(saved, path)| {
        let save = match Save::open(&path) {
            Ok(save) => program.title(Some(&save.game())).ok().map(|_| save)?,
            // Continue says why it cannot be read.
            Err(_) => {
                let (heading, detail) = ("A save that cannot be read".into(), age(saved));
                return Some(Entry { way: Way::Continue(path), heading, detail });
            }
        };
        let (game, start) = (save.game(), save.start());
        let is_outdated = later.iter().any(|it| it.0 >= saved && (&it.1, it.2) == (&game, start));
        let length = chrome::clock(save.tick_rate().duration(save.tick().0));
        let names: Vec<_> =
            save.owners().iter().filter_map(Owner::person).map(|it| &*it.name).collect();
        let heading = format!("{} · {length}", chrome::capitalized(&game));
        let detail = format!("{} · {}", names.join(", "), age(saved));
        later.push((saved, game, start));
        (!is_outdated).then_some(Entry { way: Way::Continue(path), heading, detail })
    });
    rejoins.take(2).chain(saves).take(MOST).collect()
}

/// Shows `entries`, and returns the one that was clicked.
pub fn show<'a>(ui: &mut Ui, entries: &'a [Entry]) -> Option<&'a Way> {
    let mut chosen = None;
    ScrollArea::vertical().id_salt("unfinished").max_height(190.0).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 6.0;
        for Entry { way, heading, detail } in entries {
            theme::card().fill(theme::BACKGROUND).inner_margin(8).show(ui, |ui| {
                ui.horizontal(|ui| {
                    let text = if matches!(way, Way::Rejoin(_)) { "Rejoin" } else { "Continue" };
                    if ui.add(theme::primary(text).min_size(vec2(100.0, 34.0))).clicked() {
                        chosen = Some(way);
                    }
                    if let Way::Continue(file) = way {
                        platform::download_button(ui, file);
                    }
                    ui.vertical(|ui| {
                        ui.spacing_mut().item_spacing.y = 0.0;
                        ui.set_width(ui.available_width());
                        ui.label(heading);
                        ui.add(Label::new(theme::caption(detail)).truncate());
                    });
                });
            });
        }
    });
    chosen
}
