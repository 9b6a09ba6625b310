//! The newest replays and desync reports in the user's folders.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use eframe::egui::{Align, Align2, FontId, Layout, ScrollArea, Sense, Ui, UiBuilder, vec2};
use instep_net::Storage;
use instep_os::{IS_BROWSER, clock, fs};
use instep_replay::{Label, Replay};

use crate::Program;
use crate::window::{chrome, platform, theme};

/// In a browser, the list is the only way to a file.
const MOST: usize = if IS_BROWSER { usize::MAX } else { 30 };

pub struct Recent {
    path: PathBuf,
    saved: SystemTime,
    heading: String,
    detail: String,
}

/// The newest files that `program` can show. Those that do not open are left out.
pub fn list(program: &Program, storage: &Storage) -> Vec<Recent> {
    let files = newest_first([storage.replays(), storage.reports()]);
    let described = files.into_iter().filter_map(|(saved, path)| {
        let label =
            Label::of(&path).ok().filter(|label| program.title(Some(&label.game)).is_ok())?;
        let game = chrome::capitalized(&label.game);
        let (heading, detail) = if label.is_report {
            (format!("{game} · desync report"), "Two states that should have been equal".into())
        } else {
            let info = Replay::open(&path).ok()?.info();
            let length = chrome::clock(info.tick_rate.duration(info.ticks.0));
            let outcome = info.outcome.map_or("Left before the end".into(), chrome::capitalized);
            (format!("{game} · {length}"), outcome)
        };
        Some(Recent { path, saved, heading, detail })
    });
    described.take(MOST).collect()
}

/// The files in `folders`, each with the time of its last change.
pub fn newest_first<const N: usize>(
    folders: [Result<Option<PathBuf>, instep_net::Error>; N],
) -> Vec<(SystemTime, PathBuf)> {
    let folders = folders.into_iter().flatten().flatten();
    let entries = folders.filter_map(|folder| fs::read_dir(folder).ok()).flatten().flatten();
    let dated = |entry: fs::DirEntry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()));
    let mut files: Vec<_> = entries.filter_map(dated).collect();
    files.sort_by(|a, b| b.cmp(a));
    files
}

/// Shows `files`, and returns the one that was clicked.
pub fn show<'a>(ui: &mut Ui, files: &'a [Recent]) -> Option<&'a Path> {
    match platform::storage_trouble() {
        Some(trouble) => ui.colored_label(theme::BAD, trouble),
        None => ui.weak(platform::about_files()),
    };
    let mut chosen = None;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 6.0;
        for file in files {
            let (_, mut rect) = ui.allocate_space(vec2(ui.available_width(), 48.0));
            if IS_BROWSER {
                let end;
                (rect, end) = rect.split_left_right_at_x(rect.right() - 104.0);
                let row =
                    UiBuilder::new().max_rect(end).layout(Layout::right_to_left(Align::Center));
                platform::download_button(&mut ui.new_child(row.id_salt(&file.path)), &file.path);
            }
            let label = file.path.display().to_string();
            let response = theme::control(ui, rect, &label, Sense::click()).on_hover_text(&label);
            let lit = response.hovered() || response.has_focus();
            ui.painter().rect_filled(
                rect,
                theme::CORNER,
                if lit { theme::LINE } else { theme::RAISED },
            );
            let inside = rect.shrink2(vec2(10.0, 6.0));
            for (corner, text, size, color) in [
                (Align2::LEFT_TOP, &file.heading, 15.0, theme::TEXT),
                (Align2::RIGHT_TOP, &age(file.saved), 13.0, theme::MUTED),
                (Align2::LEFT_BOTTOM, &file.detail, 13.0, theme::MUTED),
            ] {
                let (at, font) = (corner.pos_in_rect(&inside), FontId::proportional(size));
                ui.painter().with_clip_rect(inside).text(at, corner, text, font, color);
            }
            if response.clicked() {
                chosen = Some(file.path.as_path());
            }
        }
    });
    chosen
}

pub fn age(saved: SystemTime) -> String {
    match clock::age(saved).as_secs() / 60 {
        0 => "just now".into(),
        minutes @ ..120 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} hours ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
