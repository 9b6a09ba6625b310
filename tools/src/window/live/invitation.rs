//! The tickets that bring friends and spectators.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Button, FontId, Label, Ui};
use instep_net::Ticket;
use instep_net::protocol::Route;

use crate::window::theme;

pub fn show(ui: &mut Ui, ticket: &Ticket) {
    ui.weak("Send them this ticket. Anyone who has it can join or watch.");
    let text = ticket.to_string();
    let mut job =
        LayoutJob::simple(text.clone(), FontId::monospace(13.0), theme::TEXT, ui.available_width());
    job.wrap.break_anywhere = true;
    ui.add(Label::new(ui.painter().layout_job(job)).selectable(true));
    ui.horizontal(|ui| {
        copy_button(ui, theme::primary("Copy ticket"), &text);
        watch_button(ui, ticket);
    });
    if ticket.address.routes.iter().all(|route| matches!(route, Route::Udp(_))) {
        ui.label(theme::caption(
            "Friends outside your network need a forwarded port, a VPN or a relay.",
        ));
    }
}

pub fn watch_button(ui: &mut Ui, ticket: &Ticket) {
    let hint = "It takes no seat and hears no chat. It holds your address, and no other player's";
    copy_button(ui, Button::new("Copy a ticket for watching"), &ticket.for_watching().to_string())
        .on_hover_text(hint);
}

/// A `button` that copies `ticket`, and says so for a moment.
pub fn copy_button(ui: &mut Ui, button: Button<'_>, ticket: &str) -> eframe::egui::Response {
    let (response, now) = (ui.add(button), ui.input(|input| input.time));
    if response.clicked() {
        ui.ctx().copy_text(ticket.to_owned());
        ui.data_mut(|data| data.insert_temp(response.id, now));
    }
    if ui.data(|data| data.get_temp::<f64>(response.id)).is_some_and(|then| now - then < 3.0) {
        ui.colored_label(theme::GOOD, "Copied");
    }
    response
}
