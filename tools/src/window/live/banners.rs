//! The messages over a running match, and the choices that they offer.

use eframe::egui::Ui;
use instep_net::Phase;

use super::Live;
use super::presenter::Presenter;
use crate::live::news as printed;
use crate::window::{chrome, platform, theme};

impl<P: Presenter> Live<P> {
    pub(super) fn banners(&mut self, ui: &mut Ui) {
        let paused = self.game.standing().is_some_and(|standing| standing.paused);
        if let (Some(text), Some(session)) = (
            self.news.holdup(&self.mirror, paused).filter(|_| self.result.is_none()),
            &mut self.session,
        ) {
            chrome::notice(ui, theme::ACCENT, &text, |ui| {
                let hint =
                    "Play on from here in a match of your own, which the others can then join";
                if self.mirror.phase == Phase::NoQuorum
                    && ui.button("Go on alone").on_hover_text(hint).clicked()
                {
                    session.go_on_alone();
                }
            });
        }
        if let Some(Err(error)) = self.summary.as_ref().map(|summary| &summary.ending) {
            chrome::notice(ui, theme::BAD, &format!("The match has stopped: {error}."), |_| {});
        }
        if let Some(Err(error)) = self.summary.as_ref().map(|summary| &summary.replay) {
            chrome::notice(
                ui,
                theme::BAD,
                &format!("Recording has failed; {}.", printed::unsaved(error)),
                |_| {},
            );
        }
        if let Some(Some(Err(why))) = self.summary.as_ref().map(|summary| &summary.save) {
            chrome::notice(
                ui,
                theme::BAD,
                &format!("The match could not be saved: {why}."),
                |_| {},
            );
        }
        if let Some(trouble) = platform::storage_trouble() {
            chrome::notice(ui, theme::BAD, &trouble, |_| {});
        }
        self.fork_banner(ui);
        self.desync_banner(ui);
        for (color, text) in self.news.recent() {
            chrome::notice(ui, color, text, |_| {});
        }
    }

    fn fork_banner(&mut self, ui: &mut Ui) {
        let Some(session) = self.session.as_mut().filter(|_| self.is_forked) else { return };
        let text = "The match has split: other players are going on without you. \
            You can join them, or they can join you.";
        chrome::notice(ui, theme::ACCENT, text, |ui| {
            ui.horizontal(|ui| {
                let hint = "Give up this side of the match. Its replay is kept";
                let joins = ui.button("Join them").on_hover_text(hint).clicked();
                if joins && !session.join_fork() {
                    self.news.say(theme::BAD, "The other players cannot be reached now.".into());
                }
                self.is_forked = !(joins | ui.button("Stay here").clicked());
            });
        });
    }

    fn desync_banner(&mut self, ui: &mut Ui) {
        let Some((text, report)) = &self.desync else { return };
        let mut dismissed = false;
        chrome::notice(ui, theme::BAD, text, |ui| {
            ui.horizontal(|ui| {
                if let Some(report) = report
                    && P::OPENS_FILES
                    && ui.button("Show the difference").clicked()
                {
                    self.cover.0 = self.game.report_screen(report);
                }
                dismissed = ui.button("Dismiss").clicked();
            });
        });
        self.desync.take_if(|_| dismissed);
    }
}
