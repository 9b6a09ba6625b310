//! A match from its lobby to its end.

mod banners;
mod bar;
mod chat;
mod game;
mod invitation;
mod lobby;
mod mirror;
mod network;
mod news;
mod opening;
mod presenter;
mod question;
mod raw;
mod result;

use eframe::egui::{
    self, Align2, Area, Context, Key, Order as Depth, Ui, UserAttentionType, ViewportCommand,
};
use instep_net::{Event, Phase, Summary, Types};
use instep_os::IS_BROWSER;
use instep_os::clock::Instant;
use instep_replay::Saved;

use self::chat::Chat;
pub use self::game::GamePresenter;
use self::invitation::Invitation;
use self::lobby::Lobby;
use self::mirror::Mirror;
use self::news::News;
pub use self::opening::Opening;
use self::presenter::{Cues, Presenter};
use self::question::Question;
pub use self::raw::RawPresenter;
use self::result::{Next, ResultCard};
use super::frame::{Cover, Flow, Screen};
use super::way_back::WayBack;
use super::{Order, Sound, chrome, input, sound, theme};
use crate::console::Output;
use crate::error::Status;
use crate::live::{Wishes, news as printed};
use crate::{Error, Result};

type Report<P> = <<P as Presenter>::Types as Types>::Report;

pub struct Live<P: Presenter> {
    game: P,
    /// There is either a session or, once it has closed, its summary.
    session: Option<P::Session>,
    summary: Option<Summary>,
    /// Where a command that opened the window prints the match's events.
    out: Option<Output>,
    stats_printed: Instant,
    mirror: Mirror,

    news: News,
    history: network::History,
    /// The latest desync in words, until it is dismissed, and its report.
    desync: Option<(String, Option<Box<Report<P>>>)>,
    /// Other players go on in a fork of the match, and this one has not chosen a side yet.
    is_forked: bool,
    popup: Option<bar::Popup>,
    question: Option<Question>,
    lobby: Lobby,
    wishes: Wishes,
    chat: Chat,
    /// The match has ended, and the player has yet to go on to the lobby.
    result: Option<ResultCard>,
    /// The last match is put away, and the next has not begun.
    is_between_matches: bool,
    /// The player has asked for a save, and is told when it is written.
    awaits_save: bool,
    /// The player has been called back, and its time is still running out.
    is_called: bool,
    /// What is to be played at the next poll.
    sounds: Vec<Sound>,
    leaving: bool,
    /// The view has been drawn since the last poll, so what it holds is up to date.
    drawn: bool,
    cover: Cover,
}

impl<P: Presenter> Live<P> {
    pub fn new(game: P, session: P::Session, wishes: Wishes, out: Option<Output>) -> Self {
        session.ticket().into_iter().for_each(WayBack::note_own_ticket);
        let mut lobby = Lobby::default();
        lobby.game = wishes.game.clone();
        Self {
            game,
            mirror: Mirror::of(&session),
            session: Some(session),
            summary: None,
            out,
            stats_printed: Instant::now(),
            news: News::default(),
            history: network::History::default(),
            desync: None,
            is_forked: false,
            popup: None,
            question: None,
            lobby,
            wishes,
            chat: Chat::default(),
            result: None,
            is_between_matches: false,
            awaits_save: false,
            is_called: false,
            sounds: Vec::new(),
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
        self.out.iter().for_each(|out| printed::tell(&event, self.mirror.seat, out));
        self.news.hear(&event, &self.mirror);
        match event {
            Event::Game { event, certainty, .. } if certainty.is_new() => {
                self.game.cues().keep(event)
            }
            Event::Rewound(_) | Event::Recovered(_) | Event::Missed(_) => {
                self.game.cues().jumped = true
            }
            Event::TicketChanged => {
                // Its old ticket would let the player back in who was kicked.
                WayBack::forget_the_lobby();
                let (game, session) = (self.game.title().name(), self.session.as_ref());
                let ticket = session.and_then(|session| session.ticket());
                self.out.iter().for_each(|out| printed::tell_new_ticket(game, ticket, out));
            }
            Event::Forked => self.is_forked = true,
            Event::Joined { .. } => self.is_forked = false,
            Event::Started { .. } => {
                WayBack::forget_the_lobby();
                (self.is_forked, self.is_between_matches, self.result) = (false, false, None)
            }
            Event::Chat { seat, name, text } => {
                self.sounds.extend((seat != self.mirror.seat).then_some(Sound::Message));
                self.chat.hear(seat, &name, text);
            }
            Event::Signal { seat, signal } => self.game.cues().keep_signal(seat, signal),
            Event::SetupChanged | Event::SetupRefused(_) => {
                self.chat.note(printed::words(&event).unwrap_or_default())
            }
            Event::Saved(Ok(_)) if self.awaits_save => {
                self.awaits_save = false;
                self.news.say(theme::GOOD, "The match is saved.".into());
            }
            Event::Saved(_) => self.awaits_save = false,
            Event::Finished(ending) => {
                self.result = Some(ResultCard::new(ending.outcome, self.mirror.names.clone()))
            }
            Event::BackInLobby { replay } => {
                self.is_between_matches = true;
                replay.iter().for_each(|replay| self.show_replay(replay));
            }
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
        ui.ctx().request_repaint();
        let is_over = self.result.is_some();
        for order in orders {
            let taken = match (order, self.session.as_mut()) {
                (Order::Play(cue), _) => {
                    self.sounds.push(cue);
                    Ok(())
                }
                (_, None) => Ok(()),
                // It would be played in the next match.
                _ if is_over => Ok(()),
                (Order::Send(command), Some(session)) => session.send(0, command),
                (Order::Hold(controls), Some(session)) => session.hold(0, controls),
                (Order::Signal(signal), Some(session)) => session.signal_encoded(0, signal),
                (Order::Pause(paused), Some(session)) => {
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
        if let (Some(session), Phase::Lobby) = (&self.session, self.mirror.phase) {
            let invitation = self.invitation();
            let Self { game, mirror, chat, question, .. } = self;
            let context = lobby::Context {
                title: game.title(),
                client: session.raw(),
                mirror,
                chat,
                question,
            };
            return self.lobby.show(ui, context, invitation.as_ref(), game.help());
        }
        let failure = self.summary.as_ref().and_then(|summary| summary.ending.as_ref().err());
        let left = match failure {
            Some(error) => chrome::failure(ui, "You are not in the match", error),
            None if self.leaving => chrome::busy(ui, "Leaving…", None),
            None if self.is_between_matches => chrome::busy(ui, "Going back to the lobby…", None),
            None => chrome::busy(ui, "Joining…", self.news.obstacle(&self.mirror)),
        };
        if left {
            self.leave();
        }
    }

    /// The match's replay is complete.
    fn show_replay(&mut self, replay: &Saved) {
        if let Some(result) = &mut self.result {
            result.take_replay(replay, self.game.count_figures(replay));
        }
    }

    fn show_result(&mut self, ui: &Ui) {
        let Some(result) = &mut self.result else { return };
        let again = if self.mirror.seat.is_some() { "Play again" } else { "To the lobby" };
        let again = (self.is_between_matches && self.session.is_some()).then_some(again);
        match result.show(ui, again, P::OPENS_FILES) {
            Some(Next::PlayAgain) => self.result = None,
            Some(Next::WatchReplay) => match result
                .replay()
                .and_then(|it| self.game.replay_screen(it, result.names.clone()))
            {
                Some(Ok(viewer)) => self.cover.0 = Some(viewer),
                Some(Err(error)) => self.news.say(theme::BAD, error.to_string()),
                None => {}
            },
            None => {}
        }
    }

    /// Whether this player has a seat in a match that goes on.
    fn is_playing(&self) -> bool {
        let is_running =
            self.game.standing().is_some() && !self.is_between_matches && self.result.is_none();
        is_running && self.session.is_some() && self.mirror.seat.is_some() && !self.leaving
    }

    fn ask(&mut self, ui: &Ui) {
        let Some(answer) = self.question.as_ref().and_then(|it| it.ask(ui, &self.mirror)) else {
            return;
        };
        match (self.question.take().filter(|_| answer), &mut self.session) {
            (Some(Question::Kick(seat, name)), Some(session))
                if self.mirror.named(seat.into()) == name =>
            {
                session.kick(seat);
            }
            (Some(Question::Leave), _) => self.leave(),
            (Some(Question::CloseWindow), _) => {
                self.leave();
                ui.ctx().send_viewport_cmd(ViewportCommand::Close);
            }
            _ => {}
        }
    }

    /// Does in a lobby what needs no click: a choice from the command line, and the start of a
    /// match alone in which there is nothing to choose.
    fn attend_the_lobby(&mut self) {
        let (title, Some(session)) = (self.game.title(), &self.session) else { return };
        let mut client = session.raw();
        if let Err(why) = self.wishes.choose(title, &mut client) {
            self.chat.note(format!("{}.", chrome::capitalized(why)));
        }
        let is_alone = session.ticket().is_none() && client.is_host() && self.result.is_none();
        if is_alone
            && self.mirror.phase == Phase::Lobby
            && (title.choices.is_none() || client.is_resumed())
        {
            client.set_ready(true);
        }
    }

    fn print_stats(&mut self) {
        let is_running = matches!(self.mirror.phase, Phase::Playing | Phase::Spectating);
        let is_due = self.wishes.stats && self.stats_printed.elapsed() >= printed::STATS_EVERY;
        if let Some(out) = self.out.as_ref().filter(|_| is_running && is_due) {
            self.stats_printed = Instant::now();
            printed::tell_stats(&self.mirror.stats, out);
        }
    }

    /// What brings a friend into this match.
    fn invitation(&self) -> Option<Invitation> {
        let ticket = self.session.as_ref()?.ticket()?;
        Some(Invitation::new(ticket, self.game.title(), self.wishes.page.as_deref()))
    }

    fn call_back(&mut self, context: &Context) {
        let is_urgent =
            self.is_playing() && self.mirror.seat.is_some_and(|seat| self.game.is_urgent(seat));
        if !std::mem::replace(&mut self.is_called, is_urgent) && is_urgent {
            self.sounds.push(Sound::Alarm);
            context.send_viewport_cmd(ViewportCommand::RequestUserAttention(
                UserAttentionType::Critical,
            ));
        }
    }
}

impl<P: Presenter> Screen for Live<P> {
    fn poll(&mut self, context: &Context) {
        if !std::mem::take(&mut self.drawn) {
            self.release();
        }
        self.sounds.drain(..).for_each(|cue| sound::play(context, cue));
        let Some(session) = &mut self.session else { return };
        let (events, mirror) = (self.game.follow(session), Mirror::of(session));
        // The board of a match that has ended keeps its own players, whoever is in the next lobby.
        let is_over =
            self.result.is_some() || events.iter().any(|it| matches!(it, Event::Finished(_)));
        self.mirror = if is_over { self.mirror.with_the_state_of(mirror) } else { mirror };
        self.history.sample(&self.mirror.stats);
        self.print_stats();
        self.summary = self.session.take_if(|it| !P::is_open(it)).map(|it| self.game.close(it));
        // A page has no end at which a command would print this.
        if IS_BROWSER && let Some(Err(error)) = self.summary.as_ref().map(|it| &it.ending) {
            self.out.iter().for_each(|out| out.error(&Error::new(error)));
        }
        // A player on the way out must still learn that the replay or the save is lost.
        self.leaving &= self
            .summary
            .as_ref()
            .is_none_or(|it| it.replay.is_ok() && !matches!(it.save, Some(Err(_))));
        events.into_iter().for_each(|event| self.hear(event));
        if let Some(Ok(Some(replay))) = self.summary.as_ref().map(|summary| summary.replay.clone())
        {
            self.show_replay(&replay);
        }
        self.attend_the_lobby();
        self.call_back(context);
    }

    fn show(&mut self, ui: &mut Ui) -> Flow {
        if self.cover.show(ui).is_some() {
            return Flow::Stay;
        }
        self.top_bar(ui);
        if self.result.is_none() && (self.game.standing().is_none() || self.is_between_matches) {
            self.waiting_room(ui);
        } else {
            self.play(ui);
            if self.is_playing() && input::pressed(ui, Key::P) {
                self.toggle_pause();
            }
            let area = Area::new(ui.scope_id().with("banners")).order(Depth::Foreground);
            area.anchor(Align2::CENTER_TOP, [0.0, 134.0]).show(ui.ctx(), |ui| {
                ui.set_max_width(620.0);
                self.banners(ui);
            });
            self.show_result(ui);
            let writer = self.session.as_deref_mut().filter(|it| it.ticket().is_some());
            self.chat.show_over_the_match(ui, writer);
        }
        self.popups(ui);
        self.ask(ui);
        Flow::leave_if(self.leaving && self.session.is_none())
    }

    fn may_close(&mut self) -> bool {
        // A second attempt closes it, in case the question cannot be seen.
        !self.is_playing()
            || self.question.replace(Question::CloseWindow) == Some(Question::CloseWindow)
    }

    fn close(self: Box<Self>) -> Result<Status> {
        let Self { mut game, session, summary, out, .. } = *self;
        let summary = summary.or(session.map(|session| game.close(session)));
        let told = summary.zip(out).map(|(summary, out)| printed::conclude(summary, &out));
        told.unwrap_or(Ok(Status::Success))
    }
}
