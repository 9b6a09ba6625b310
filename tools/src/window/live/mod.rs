//! A match from its lobby to its end.

mod banners;
mod bar;
mod game;
mod lobby;
mod mirror;
mod network;
mod news;
mod opening;
mod presenter;
mod raw;

use std::path::Path;

use eframe::egui::{self, Align2, Area, Order as Depth, Ui};
use instep_net::{Event, Phase, Summary, Types};

pub use self::game::GamePresenter;
use self::mirror::Mirror;
use self::news::News;
pub use self::opening::Opening;
use self::presenter::{Cues, Presenter};
pub use self::raw::RawPresenter;
use super::frame::{Cover, Flow, Screen};
use super::{Order, chrome, theme};
use crate::Result;
use crate::commands::live::news as printed;
use crate::console::Output;
use crate::error::Status;

type Report<P> = <<P as Presenter>::Types as Types>::Report;

pub struct Live<P: Presenter> {
    game: P,
    /// There is either a session or, once it has closed, its summary.
    session: Option<P::Session>,
    summary: Option<Summary>,
    /// Where a command that opened the window prints the match's events.
    out: Option<Output>,
    mirror: Mirror,
    news: News,
    history: network::History,
    /// The latest desync in words, until it is dismissed, and its report.
    desync: Option<(String, Option<Box<Report<P>>>)>,
    /// Other players go on in a fork of the match, and this one has not chosen a side yet.
    is_forked: bool,
    popup: Option<bar::Popup>,
    leaving: bool,
    /// The view has been drawn since the last poll, so what it holds is up to date.
    drawn: bool,
    cover: Cover,
}

impl<P: Presenter> Live<P> {
    pub fn new(game: P, session: P::Session, out: Option<Output>) -> Self {
        Self {
            game,
            mirror: Mirror::of(&session),
            session: Some(session),
            summary: None,
            out,
            news: News::default(),
            history: network::History::default(),
            desync: None,
            is_forked: false,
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

    pub(super) fn hear(&mut self, event: Event<P::Types>) {
        self.out.iter().for_each(|out| printed::tell(&event, out));
        self.news.hear(&event, &self.mirror);
        match event {
            Event::Game { event, certainty, .. } if certainty.is_new() => {
                self.game.cues().keep(event)
            }
            Event::Rewound(_) | Event::Recovered(_) | Event::Missed(_) => {
                self.game.cues().jumped = true
            }
            Event::TicketChanged => {
                let (game, session) = (self.game.title().name(), self.session.as_ref());
                let ticket = session.and_then(|session| session.ticket());
                self.out.iter().for_each(|out| printed::tell_new_ticket(game, ticket, out));
            }
            Event::Forked => self.is_forked = true,
            Event::Joined { .. } | Event::Started { .. } => self.is_forked = false,
            Event::Desync { tick, seats, report, .. } => {
                let whose = if seats.is_empty() {
                    "a spectator or late joiner".into()
                } else {
                    self.mirror.named(self.mirror.without_bots(seats))
                };
                let mut text =
                    format!("Desync: at tick {tick}, the game of {whose} differed from the rest.");
                if let Some(report) = report.as_ref().filter(|_| !P::OPENS_FILES) {
                    text += &format!("\n{}.", chrome::capitalized(report));
                }
                self.desync = Some((text, report));
            }
            _ => {}
        }
    }

    /// Lets go of the held controls, for a view that cannot see its keys come up.
    fn release(&mut self) {
        // A spectator holds nothing, and is refused.
        self.session.iter_mut().for_each(|session| drop(session.hold(0, self.game.idle_input())));
    }

    fn play(&mut self, ui: &mut Ui) {
        self.drawn = true;
        if ui.input(|input| input.events.contains(&egui::Event::WindowFocused(false))) {
            self.release();
        }
        let orders = self.game.show(ui, self.session.as_mut(), &self.mirror);
        *self.game.cues() = Cues::NONE;
        let Some(session) = &mut self.session else { return };
        ui.ctx().request_repaint();
        for order in orders {
            let taken = match order {
                Order::Send(command) => session.send(0, command),
                Order::Hold(controls) => session.hold(0, controls),
                Order::Signal(_) | Order::Play(_) => Ok(()),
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

    /// In place of a match that has not begun.
    fn waiting_room(&mut self, ui: &mut Ui) {
        if let (Some(session), Phase::Lobby) = (&mut self.session, self.mirror.phase) {
            return lobby::show(ui, &self.game, session, &self.mirror);
        }
        let failure = self.summary.as_ref().and_then(|summary| summary.ending.as_ref().err());
        let left = match failure {
            Some(error) => chrome::failure(ui, "You are not in the match", error),
            None if self.leaving => chrome::busy(ui, "Leaving…", None),
            None => chrome::busy(ui, "Joining…", self.news.obstacle(&self.mirror)),
        };
        if left {
            self.leave();
        }
    }

    fn replay_file(&self) -> Option<&Path> {
        printed::replay_file(self.summary.as_ref()?)
    }

    fn watch_replay(&mut self) {
        match self.replay_file().and_then(|path| self.game.replay_screen(path)) {
            Some(Ok(viewer)) => self.cover.0 = Some(viewer),
            Some(Err(error)) => self.news.say(theme::BAD, error.to_string()),
            None => {}
        }
    }
}

impl<P: Presenter> Screen for Live<P> {
    fn poll(&mut self) {
        if !std::mem::take(&mut self.drawn) {
            self.release();
        }
        let Some(session) = &mut self.session else { return };
        let events = self.game.follow(session);
        self.mirror = Mirror::of(session);
        self.history.sample(&self.mirror.stats);
        self.summary = self.session.take_if(|it| !P::is_open(it)).map(|it| self.game.close(it));
        // A player on the way out must still learn that the replay is lost.
        self.leaving &= self.summary.as_ref().is_none_or(|summary| summary.replay.is_ok());
        events.into_iter().for_each(|event| self.hear(event));
    }

    fn show(&mut self, ui: &mut Ui) -> Flow {
        if self.cover.show(ui).is_some() {
            return Flow::Stay;
        }
        self.top_bar(ui);
        if self.game.standing().is_none() {
            self.waiting_room(ui);
        } else {
            self.play(ui);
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
        let Self { mut game, session, summary, out, .. } = *self;
        let summary = summary.or(session.map(|session| game.close(session)));
        let told = summary.zip(out).map(|(summary, out)| printed::conclude(summary, &out));
        told.unwrap_or(Ok(Status::Success))
    }
}
