//! What the players have written, and the field to write in.

use std::collections::VecDeque;
use std::time::Duration;

use eframe::egui::text::LayoutJob;
use eframe::egui::{
    Align2, Area, Color32, FontId, Key, Label, Order, ScrollArea, TextEdit, TextFormat, Ui,
};
use instep_net::{Client, Types};
use instep_os::clock::Instant;
use instep_sim::{Seat, limits};

use crate::window::{input, theme};

const KEPT: usize = 200;
/// During play a line shows for so long, and so many show at once.
const FRESH: Duration = Duration::from_secs(10);
const FRESH_LINES: usize = 5;
const WIDTH: f32 = 236.0;

struct Line {
    at: Instant,
    name: String,
    color: Color32,
    text: String,
}

#[derive(Default)]
pub struct Chat {
    lines: VecDeque<Line>,
    draft: String,
    /// The field shows over the match, and has the keys.
    is_open: bool,
    wants_focus: bool,
}

impl Chat {
    pub fn hear(&mut self, seat: Option<Seat>, name: &str, text: String) {
        self.add(format!("{name}: "), seat.map_or(theme::TEXT, theme::seat_color), text);
    }

    /// Adds a line that no player has written.
    pub fn note(&mut self, text: String) {
        self.add("• ".into(), theme::ACCENT, text);
    }

    fn add(&mut self, name: String, color: Color32, text: String) {
        self.lines.push_back(Line { at: Instant::now(), name, color, text });
        self.lines.drain(..self.lines.len().saturating_sub(KEPT));
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    pub fn toggle(&mut self) {
        (self.is_open, self.wants_focus) = (!self.is_open, !self.is_open);
    }

    /// All lines in a box of `height`, and the field if there is a `client` to write with.
    pub fn show<T: Types>(
        &mut self,
        ui: &mut Ui,
        height: f32,
        client: Option<&mut Client<T>>,
    ) -> bool {
        let scroll = ScrollArea::vertical().id_salt("chat").auto_shrink(false).max_height(height);
        scroll.stick_to_bottom(true).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            self.lines.iter().for_each(|line| line.show(ui));
        });
        client.is_some_and(|client| self.field(ui, client))
    }

    /// The fresh lines at the right edge of a match. Enter opens the field, and sends what is in it.
    pub fn show_over_the_match<T: Types>(&mut self, ui: &Ui, client: Option<&mut Client<T>>) {
        if client.is_some() && !self.is_open && input::pressed(ui, Key::Enter) {
            // The same press must not reach the field.
            return self.toggle();
        }
        let fresh =
            self.lines.iter().rev().take(FRESH_LINES).filter(|it| it.at.elapsed() < FRESH).count();
        if fresh == 0 && !self.is_open {
            return;
        }
        let area = Area::new(ui.scope_id().with("chat"))
            .order(Order::Foreground)
            .interactable(self.is_open);
        area.anchor(Align2::RIGHT_BOTTOM, [-10.0, -204.0]).show(ui.ctx(), |ui| {
            theme::card().fill(theme::PANEL.gamma_multiply(0.9)).inner_margin(8).show(ui, |ui| {
                ui.set_width(WIDTH);
                if !self.is_open {
                    return self
                        .lines
                        .range(self.lines.len() - fresh..)
                        .for_each(|line| line.show(ui));
                }
                let is_done = self.show(ui, 150.0, client);
                if is_done || ui.input(|input| input.key_pressed(Key::Escape)) {
                    (self.is_open, self.wants_focus) = (false, false);
                }
            });
        });
    }

    /// Says whether Enter has been pressed in it, and the line has gone out.
    fn field<T: Types>(&mut self, ui: &mut Ui, client: &mut Client<T>) -> bool {
        let row = ui.horizontal(|ui| {
            let label = ui.label("Say");
            let field =
                TextEdit::singleline(&mut self.draft).char_limit(limits::CHAT_CHARS).margin(6);
            ui.add(field.hint_text("Enter sends").desired_width(f32::INFINITY))
                .labelled_by(label.id)
        });
        // A panel's first frame is only measured, and takes no focus.
        self.wants_focus &= !row.inner.has_focus();
        if self.wants_focus {
            row.inner.request_focus();
        }
        if !(row.inner.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter))) {
            return false;
        }
        self.wants_focus = true;
        let sent = client.chat(&self.draft);
        match &sent {
            Ok(()) => self.draft.clear(),
            Err(why) => self.note(format!("That was not sent: {why}.")),
        }
        sent.is_ok()
    }
}

impl Line {
    fn show(&self, ui: &mut Ui) {
        let mut job = LayoutJob::default();
        for (text, color) in [(&self.name, self.color), (&self.text, theme::TEXT)] {
            job.append(text, 0.0, TextFormat::simple(FontId::proportional(15.0), color));
        }
        ui.add(Label::new(job).wrap());
    }
}
