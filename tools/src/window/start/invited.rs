//! The question to a player who has opened a link.

use eframe::egui::{Button, Key, Ui, vec2};
use instep_net::Ticket;

use super::name_field;
use crate::window::{chrome, theme};

pub enum Answer {
    Join,
    Watch,
    Decline,
}

pub fn ask(ui: &mut Ui, ticket: &Ticket, name: &mut String) -> Option<Answer> {
    let verb = if ticket.is_watch_only() { "watch" } else { "play" };
    let heading = format!("You are invited to {verb} {}", chrome::capitalized(ticket.game()));
    chrome::dialog(ui, &heading, |ui| {
        ui.spacing_mut().item_spacing = vec2(10.0, 14.0);
        ui.horizontal(|ui| {
            let label = ui.label("Your name");
            name_field(ui, name).labelled_by(label.id);
        });
        let row = ui.horizontal(|ui| {
            let size = vec2(150.0, 38.0);
            let entered = ui.input(|input| input.key_pressed(Key::Enter));
            let join = ui.add(theme::primary("Join").min_size(size)).clicked();
            let watch = !ticket.is_watch_only()
                && ui.add(Button::new("Only watch").min_size(size)).clicked();
            let decline = ui.add(Button::new("Not now").min_size(size)).clicked();
            let answers = [
                (watch, Answer::Watch),
                (decline, Answer::Decline),
                (join || entered, Answer::Join),
            ];
            answers.into_iter().find_map(|(is_given, answer)| is_given.then_some(answer))
        });
        row.inner
    })
}
