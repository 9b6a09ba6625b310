//! A match's top bar, and the panels that its buttons open.

use eframe::egui::{Align2, Area, Button, Label, Modal, Order, RichText, Ui};
use instep_net::Phase;
use instep_sim::Seat;

use super::presenter::Presenter;
use super::{Live, lobby};
use crate::window::{chrome, theme};

/// With more seats, the bar has room for their symbols only.
const MOST_NAMES: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Popup {
    Help,
    Network,
    Leave,
}

impl<P: Presenter> Live<P> {
    pub(super) fn top_bar(&mut self, ui: &mut Ui) {
        let begun = self.game.standing().is_some();
        let name = chrome::capitalized(self.game.title().name());
        let left = chrome::top_bar(ui, "Leave", &name, |ui| {
            if self.leaving {
                ui.weak("Saying goodbye and saving the replay…");
            } else if begun && self.session.is_some() {
                self.seats(ui);
                chrome::from_right(ui, |ui| self.buttons(ui));
            } else if begun {
                chrome::from_right(ui, |ui| self.ending(ui));
            }
        });
        match (left, begun && self.session.is_some() && self.mirror.seat.is_some()) {
            (true, true) => self.popup = Some(Popup::Leave),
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
                        session.kick(seat);
                    }
                });
            }
        }
        if mirror.phase == Phase::Spectating {
            ui.weak("You are watching");
        }
    }

    fn buttons(&mut self, ui: &mut Ui) {
        let Some((session, standing)) = self.session.as_mut().zip(self.game.standing()) else {
            return;
        };
        let online = session.ticket().is_some() || self.mirror.seat.is_none();
        let helps = !self.game.help().is_empty();
        for (popup, text, offered) in
            [(Popup::Help, "Help", helps), (Popup::Network, "Network", online)]
        {
            let open = self.popup == Some(popup);
            if offered && ui.selectable_label(open, text).clicked() {
                self.popup = (!open).then_some(popup);
            }
        }
        self.game.inspector_toggle(ui);
        if self.mirror.seat.is_some() {
            let allowed = standing.paused || standing.may_pause;
            let button = Button::new(if standing.paused { "Resume" } else { "Pause" });
            let response = ui.add_enabled(allowed, button);
            if response.on_disabled_hover_text("The game cannot be paused now").clicked() {
                session.pause(!standing.paused);
            }
        }
        if let Some(ticket) = session.ticket() {
            lobby::copy_button(ui, Button::new("Copy ticket"), &ticket.to_string());
        }
    }

    fn ending(&mut self, ui: &mut Ui) {
        self.game.inspector_toggle(ui);
        if let Some(path) = self.replay_file().map(|path| format!("Saved as {}", path.display()))
            && P::OPENS_FILES
            && ui.add(theme::primary("Watch the replay")).on_hover_text(path).clicked()
        {
            self.watch_replay();
        }
        if let Some(Ok(Some(ending))) = self.summary.as_ref().map(|summary| &summary.ending) {
            let text = RichText::new(format!("The match is over: {}", ending.outcome));
            ui.add(Label::new(text.color(theme::ACCENT)).truncate());
        }
    }

    pub(super) fn popups(&mut self, ui: &Ui) {
        let corner = |heading: &str, content: &dyn Fn(&mut Ui)| {
            let area = Area::new(ui.scope_id().with(heading)).order(Order::Foreground);
            area.anchor(Align2::RIGHT_TOP, [-8.0, 46.0]).show(ui.ctx(), |ui| {
                ui.set_width(460.0);
                chrome::section(ui, heading, content);
            });
        };
        match self.popup.filter(|_| self.session.is_some()) {
            Some(Popup::Help) => {
                corner("How to play", &|ui| chrome::paragraphs(ui, self.game.help()))
            }
            Some(Popup::Network) => corner("Links", &|ui| self.history.show(ui, &self.mirror)),
            Some(Popup::Leave) => self.ask_to_leave(ui),
            None => {}
        }
    }

    fn ask_to_leave(&mut self, ui: &Ui) {
        let asked =
            Modal::new(ui.scope_id().with("leave")).frame(theme::card()).show(ui.ctx(), |ui| {
                ui.heading("Leave the match?");
                ui.label(if self.mirror.stats.peers.is_empty() {
                    "The replay so far is saved."
                } else {
                    "The others play on. Join again under the same name to get your seat back."
                });
                ui.add_space(6.0);
                ui.horizontal(|ui| {
                    if ui.add(theme::primary("Leave the match")).clicked() {
                        self.leave();
                    }
                    ui.button("Keep playing").clicked()
                })
                .inner
            });
        if asked.inner || asked.should_close() || self.leaving {
            self.popup = None;
        }
    }
}
