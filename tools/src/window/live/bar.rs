//! A match's top bar, and the panels that its buttons open.

use eframe::egui::{Align2, Area, Button, Order, Ui};
use instep_net::{Phase, Speed};
use instep_sim::Seat;

use super::Live;
use super::presenter::Presenter;
use super::question::Question;
use crate::window::{chrome, sound, theme};

/// With more seats, the bar has room for their symbols only.
const MOST_NAMES: usize = 5;

const SPEEDS: [f64; 5] = [0.5, 1.0, 1.5, 2.0, 4.0];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Popup {
    Help,
    Network,
    Settings,
}

impl<P: Presenter> Live<P> {
    pub(super) fn top_bar(&mut self, ui: &mut Ui) {
        let begun = self.game.standing().is_some() && !self.is_between_matches;
        let name = chrome::capitalized(self.game.title().name());
        let left = chrome::top_bar(ui, "Leave", &name, |ui| {
            if self.leaving {
                ui.weak("Saying goodbye, and saving…");
            } else if self.result.is_some() {
                chrome::from_right(ui, |ui| self.ending(ui));
            } else if begun && self.session.is_some() {
                self.seats(ui);
                chrome::from_right(ui, |ui| self.buttons(ui));
            } else {
                chrome::from_right(ui, sound::slider);
            }
        });
        match (left, self.is_playing()) {
            (true, true) => self.question = Some(Question::Leave),
            (true, false) => self.leave(),
            (false, _) => {}
        }
    }

    fn seats(&mut self, ui: &mut Ui) {
        let (mirror, Some(session)) = (&self.mirror, &mut self.session) else { return };
        for (seat, name) in (0..).map(Seat).zip(&mirror.names) {
            let seated =
                self.game.standing().is_some_and(|standing| standing.seated.contains(seat));
            let note = match (seated, mirror.seat == Some(seat)) {
                (false, _) => " (away)",
                (true, true) => " (you)",
                (true, false) => "",
            };
            let full = format!("{name:.12}{note}");
            let shown = if mirror.names.len() > MOST_NAMES { "" } else { &full };
            let chip =
                ui.add_enabled(seated, Button::new(theme::seat_label(seat, shown)).frame(false));
            let remote = mirror.players.iter().any(|it| it.seats.contains(seat) && !it.local);
            if remote && session.is_host() {
                eframe::egui::Popup::menu(&chip).show(|ui| {
                    if ui.button(format!("Kick {name}")).clicked() {
                        self.question = Some(Question::Kick(seat, name.clone()));
                    }
                });
            }
        }
        if mirror.phase == Phase::Spectating {
            ui.weak("You are watching");
        }
    }

    fn buttons(&mut self, ui: &mut Ui) {
        let Some(standing) = self.game.standing() else {
            return;
        };
        let invitation = self.invitation();
        let online = invitation.is_some() || self.mirror.seat.is_none();
        let helps = !self.game.help().is_empty();
        let popups = [
            (Popup::Help, "Help", helps),
            (Popup::Settings, "Settings", true),
            (Popup::Network, "Network", online),
        ];
        for (popup, text, offered) in popups {
            let open = self.popup == Some(popup);
            if offered && ui.selectable_label(open, text).clicked() {
                self.popup = (!open).then_some(popup);
            }
        }
        self.game.inspector_toggle(ui);
        if self.mirror.seat.is_some() {
            let button = Button::new(if standing.paused { "Resume" } else { "Pause" });
            let response = ui.add_enabled(self.may_toggle_pause(), button).on_hover_text("P");
            if response.on_disabled_hover_text("The game cannot be paused now").clicked() {
                self.toggle_pause();
            }
        }
        if let Some(invitation) = invitation {
            self.chat_button(ui);
            invitation.play_button(ui, Button::new);
        }
    }

    fn chat_button(&mut self, ui: &mut Ui) {
        if ui.selectable_label(self.chat.is_open(), "Chat").on_hover_text("Enter").clicked() {
            self.chat.toggle();
        }
    }

    fn may_toggle_pause(&self) -> bool {
        self.game
            .standing()
            .is_some_and(|it| it.paused || it.may_pause || self.mirror.is_one_person())
    }

    pub(super) fn toggle_pause(&mut self) {
        let standing = self.game.standing().filter(|_| self.may_toggle_pause());
        if let Some((session, standing)) = self.session.as_mut().zip(standing) {
            session.pause(!standing.paused);
        }
    }

    fn ending(&mut self, ui: &mut Ui) {
        self.game.inspector_toggle(ui);
        if self.session.as_ref().is_some_and(|session| session.ticket().is_some()) {
            self.chat_button(ui);
        }
        if let Some(result) = self.result.as_mut().filter(|result| result.is_hidden) {
            result.is_hidden = !ui.add(theme::primary("Show the result")).clicked();
        }
    }

    pub(super) fn popups(&mut self, ui: &Ui) {
        let corner = |heading: &str, content: &mut dyn FnMut(&mut Ui)| {
            let area = Area::new(ui.scope_id().with(heading)).order(Order::Foreground);
            area.anchor(Align2::RIGHT_TOP, [-8.0, 46.0]).show(ui.ctx(), |ui| {
                ui.set_width(460.0);
                chrome::section(ui, heading, content);
            });
        };
        self.popup.take_if(|_| {
            self.session.is_none() || self.result.is_some() || self.is_between_matches
        });
        match self.popup {
            Some(Popup::Help) => {
                corner("How to play", &mut |ui| chrome::paragraphs(ui, self.game.help()))
            }
            Some(Popup::Network) => corner("Links", &mut |ui| self.history.show(ui, &self.mirror)),
            Some(Popup::Settings) => corner("Sound, speed and saving", &mut |ui| self.settings(ui)),
            None => {}
        }
    }

    fn settings(&mut self, ui: &mut Ui) {
        sound::slider(ui);
        let Some(session) = self.session.as_mut().filter(|_| self.mirror.seat.is_some()) else {
            return;
        };
        ui.horizontal(|ui| {
            ui.label("Speed for all");
            for times in SPEEDS {
                let is_now = session.speed() == Some(Speed::Times(times));
                if ui.add(Button::new(format!("{times}×")).selected(is_now)).clicked()
                    && let Err(why) = session.set_speed(times)
                {
                    self.news.say(theme::BAD, format!("{}.", chrome::capitalized(why)));
                }
            }
        });
        ui.horizontal(|ui| {
            if ui.button("Save now").clicked() {
                session.save(None);
                self.awaits_save = true;
            }
            ui.weak("It is also saved every minute, and when you leave.");
        });
        if let Some(invitation) = self.invitation() {
            ui.horizontal(|ui| invitation.watch_button(ui));
        }
    }
}
