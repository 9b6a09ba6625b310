//! The tickets that bring friends and spectators.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Button, FontId, Label, Ui};
use instep_net::Ticket;

use crate::RawTitle;
use crate::window::{platform, theme};

/// A ticket and the one for watching, as links if a browser can follow them.
pub struct Invitation {
    play: String,
    watch: String,
    /// "link" or "ticket".
    kind: &'static str,
    caveat: Option<&'static str>,
}

impl Invitation {
    pub fn new(ticket: &Ticket, title: &RawTitle, page: Option<&str>) -> Self {
        let [play, watch] = [ticket, &ticket.for_watching()]
            .map(|ticket| title.link(ticket, page).unwrap_or_else(|| ticket.to_string()));
        let kind = if play.contains('#') { "link" } else { "ticket" };
        let caveat = match page.or(title.listing.page.as_deref()) {
            _ if ticket.relay().is_none() => {
                Some("Friends outside your network need a forwarded port, a VPN or a relay.")
            }
            None if kind == "link" => Some(
                "The program takes this link, and so does a browser if the relay serves the page.",
            ),
            _ => None,
        };
        Self { play, watch, kind, caveat }
    }

    pub fn show(&self, ui: &mut Ui) {
        ui.weak(format!("Send them this {}. Anyone who has it can join or watch.", self.kind));
        let (font, width) = (FontId::monospace(13.0), ui.available_width());
        let mut job = LayoutJob::simple(self.play.clone(), font, theme::TEXT, width);
        job.wrap.break_anywhere = true;
        ui.add(Label::new(ui.painter().layout_job(job)).selectable(true));
        ui.horizontal(|ui| {
            self.play_button(ui, theme::primary);
            self.watch_button(ui);
        });
        self.caveat.into_iter().for_each(|caveat| drop(ui.label(theme::caption(caveat))));
    }

    pub fn play_button(&self, ui: &mut Ui, button: impl FnOnce(String) -> Button<'static>) {
        copy_button(ui, button(format!("Copy {}", self.kind)), &self.play);
    }

    pub fn watch_button(&self, ui: &mut Ui) {
        let hint =
            "It takes no seat and hears no chat. It holds your address, and no other player's";
        let button = Button::new(format!("Copy a {} for watching", self.kind));
        copy_button(ui, button, &self.watch).on_hover_text(hint);
    }
}

/// A `button` that copies `ticket`, and says so for a moment.
fn copy_button(ui: &mut Ui, button: Button<'_>, ticket: &str) -> eframe::egui::Response {
    let (response, now) = (ui.add(button), ui.input(|input| input.time));
    if response.clicked() {
        platform::copy(ui.ctx(), ticket);
        ui.data_mut(|data| data.insert_temp(response.id, now));
    }
    if ui.data(|data| data.get_temp::<f64>(response.id)).is_some_and(|then| now - then < 3.0) {
        ui.colored_label(theme::GOOD, "Copied");
    }
    response
}
