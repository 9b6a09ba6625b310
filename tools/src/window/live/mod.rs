//! A match from its lobby to its end.

mod bar;
mod lobby;
mod mirror;
mod network;
mod news;
mod opening;

use std::path::Path;
use std::sync::Arc;

use eframe::egui::{self, Align2, Area, Order as Depth, Ui};
use instep_net::{Event, Phase, Session, Summary};
use instep_replay::{Report, Saved};
use instep_sim::Game;

use self::mirror::Mirror;
use self::news::News;
pub use self::opening::Opening;
use super::desync::Desync;
use super::frame::{Cover, Flow, Screen};
use super::stage::Stage;
use super::{Order, Viewer, chrome, theme};
use crate::commands::live::news as printed;
use crate::console::Output;
use crate::error::Status;
use crate::{Result, Title};

pub struct Live<G: Game> {
    title: Arc<Title<G>>,
    /// There is either a session or, once it has closed, its summary.
    session: Option<Session<G>>,
    summary: Option<Summary>,
    /// Where a command that opened the window prints the match's events.
    out: Option<Output>,
    mirror: Mirror<G>,
    stage: Stage<G>,
    news: News,
    history: network::History,
    /// The latest desync in words, until it is dismissed, and its report.
    desync: Option<(String, Option<Report<G>>)>,
    popup: Option<bar::Popup>,
    leaving: bool,
    /// The view has been drawn since the last poll, so what it holds is up to date.
    drawn: bool,
    cover: Cover,
}

impl<G: Game> Live<G> {
    pub fn new(title: Arc<Title<G>>, session: Session<G>, out: Option<Output>) -> Self {
        Self {
            stage: Stage::new(&title),
            title,
            session: Some(session),
            summary: None,
            out,
            mirror: Mirror::new(),
            news: News::default(),
            history: network::History::default(),
            desync: None,
            popup: None,
            leaving: false,
            drawn: false,
            cover: Cover::default(),
        }
    }

    fn leave(&mut self) {
        self.leaving = true;
        self.session.iter_mut().for_each(|session| session.leave());
    }

    fn hear(&mut self, event: Event<G>) {
        self.out.iter().for_each(|out| printed::tell(&event, out));
        self.news.hear(&event, &self.mirror);
        match event {
            Event::Game { event, certainty, .. } if certainty.is_new() => self.mirror.keep(event),
            Event::TicketChanged => {
                let ticket = self.session.as_ref().and_then(|session| session.ticket());
                self.out.iter().for_each(|out| printed::tell_new_ticket(G::NAME, ticket, out));
            }
            Event::Rewound(_) | Event::Recovered(_) | Event::Missed(_) => self.mirror.jumped = true,
            Event::Desync { tick, seats, report, .. } => {
                let whose = if seats.is_empty() {
                    "a spectator".into()
                } else {
                    self.mirror.named(self.mirror.without_bots(seats))
                };
                let text =
                    format!("Desync: at tick {tick}, the game of {whose} differed from the rest.");
                self.desync = Some((text, report.map(|report| *report)));
            }
            _ => {}
        }
    }

    /// Lets go of the held controls, for a view that cannot see its keys come up.
    fn release(&mut self) {
        // A spectator holds nothing, and is refused.
        self.session.iter_mut().for_each(|session| drop(session.hold(0, G::Input::default())));
    }

    fn play(&mut self, ui: &mut Ui) {
        self.drawn = true;
        if ui.input(|input| input.events.contains(&egui::Event::WindowFocused(false))) {
            self.release();
        }
        let Some(mut scene) = self.mirror.scene() else { return };
        self.stage.show(ui, &mut scene);
        let orders = scene.orders;
        let Some(session) = &mut self.session else { return };
        ui.ctx().request_repaint();
        for order in orders {
            let taken = match order {
                Order::Send(command) => session.send(0, command),
                Order::Hold(controls) => session.hold(0, controls),
                Order::Pause(paused) => {
                    session.pause(paused);
                    Ok(())
                }
            };
            if let Err(error) = taken {
                self.news.say(theme::BAD, format!("That was not sent: {error}."));
            }
        }
    }

    fn banners(&mut self, ui: &mut Ui) {
        if let (Some(text), Some(session)) = (self.news.holdup(&self.mirror), &mut self.session) {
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
        self.desync_banner(ui);
        for (color, text) in self.news.recent() {
            chrome::notice(ui, color, text, |_| {});
        }
    }

    fn desync_banner(&mut self, ui: &mut Ui) {
        let Some((text, report)) = &self.desync else { return };
        let mut dismissed = false;
        chrome::notice(ui, theme::BAD, text, |ui| {
            ui.horizontal(|ui| {
                if let Some(report) = report
                    && ui.button("Show the difference").clicked()
                {
                    self.cover.0 = Some(Box::new(Desync::new(&self.title, report.clone())));
                }
                dismissed = ui.button("Dismiss").clicked();
            });
        });
        self.desync.take_if(|_| dismissed);
    }

    /// In place of a match that has not begun.
    fn waiting_room(&mut self, ui: &mut Ui) {
        if let (Some(session), Phase::Lobby) = (&mut self.session, self.mirror.phase) {
            return lobby::show(ui, &self.title, session, &self.mirror, self.stage.help());
        }
        let failure = self.summary.as_ref().and_then(|summary| summary.ending.as_ref().err());
        let left = match failure {
            Some(error) => chrome::failure(ui, "You are not in the match", error),
            None => chrome::busy(ui, if self.leaving { "Leaving…" } else { "Joining…" }),
        };
        if left {
            self.leave();
        }
    }

    fn replay_file(&self) -> Option<&Path> {
        match &self.summary.as_ref()?.replay {
            Ok(Some(Saved::File(path))) => Some(path),
            _ => None,
        }
    }

    fn watch_replay(&mut self) {
        match self.replay_file().map(|path| Viewer::open(&self.title, path)) {
            Some(Ok(viewer)) => self.cover.0 = Some(Box::new(viewer)),
            Some(Err(error)) => self.news.say(theme::BAD, error.to_string()),
            None => {}
        }
    }
}

impl<G: Game> Screen for Live<G> {
    fn poll(&mut self) {
        if !std::mem::take(&mut self.drawn) {
            self.release();
        }
        let Some(session) = &self.session else { return };
        let events: Vec<_> = std::iter::from_fn(|| session.poll_event()).collect();
        self.mirror.update(session);
        self.history.sample(&self.mirror.stats);
        self.summary = self.session.take_if(|session| !session.is_open()).map(Session::close);
        // A player on the way out must still learn that the replay is lost.
        self.leaving &= self.summary.as_ref().is_none_or(|summary| summary.replay.is_ok());
        events.into_iter().for_each(|event| self.hear(event));
    }

    fn show(&mut self, ui: &mut Ui) -> Flow {
        if self.cover.show(ui).is_some() {
            return Flow::Stay;
        }
        self.top_bar(ui);
        if self.mirror.picture.is_none() {
            self.waiting_room(ui);
        } else {
            self.play(ui);
            self.mirror.events.clear();
            self.mirror.jumped = false;
            let area = Area::new(ui.scope_id().with("banners")).order(Depth::Foreground);
            area.anchor(Align2::CENTER_TOP, [0.0, 134.0]).show(ui.ctx(), |ui| {
                ui.set_max_width(620.0);
                self.banners(ui);
            });
        }
        self.popups(ui);
        Flow::leave_if(self.leaving && self.session.is_none())
    }

    fn close(self: Box<Self>) -> Result<Status> {
        let summary = self.summary.or(self.session.map(Session::close));
        let told = summary.zip(self.out).map(|(summary, out)| printed::conclude(summary, &out));
        told.unwrap_or(Ok(Status::Success))
    }
}
