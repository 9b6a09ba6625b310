//! The start screen: play, host, join, or open a replay.

mod choice;
mod invited;
#[cfg(target_family = "wasm")]
mod page;
mod preview;
mod recent;
mod unfinished;

use std::path::Path;
use std::sync::Arc;

use eframe::egui::{Button, Context, Key, Response, RichText, TextEdit, Ui, vec2};
use instep_net::{Relay, Ticket};
use instep_os::IS_BROWSER;
use instep_replay::Save;

use self::choice::Choice;
use self::invited::Answer;
pub(crate) use self::preview::Preview;
use self::recent::Recent;
use self::unfinished::{Entry, Way};
use super::frame::{Cover, Flow, Screen};
use super::launch::{Plan, Profile, file_screen};
use super::way_back::WayBack;
use super::{chrome, platform, sound, theme};
use crate::args::GameArgs;
use crate::{Error, Program, Result};

pub struct Start<'a> {
    program: &'a Program,
    profile: Profile,
    choice: Choice,
    relayed: bool,
    /// The relay's URL; empty for the game's usual one.
    relay: String,
    ticket: String,
    /// The ticket of a link that the player has opened, and has yet to answer.
    invitation: Option<Ticket>,
    recent: Vec<Recent>,
    unfinished: Vec<Entry>,
    error: Option<Error>,
    cover: Cover,
}

/// The screen that a click has opened, or why it could not.
type Opened = Option<Result<Box<dyn Screen>>>;

impl<'a> Start<'a> {
    pub fn new(program: &'a Program, game: &GameArgs, profile: Profile) -> Result<Self> {
        let choice = Choice::new(program.title(game.game.as_deref())?, game.clone());
        choice.options.most_seats.as_ref().map_err(Error::clone)?;
        Ok(Self {
            program,
            choice,
            relayed: IS_BROWSER,
            relay: String::new(),
            ticket: String::new(),
            invitation: None,
            recent: recent::list(program, &profile.storage),
            unfinished: unfinished::list(program, &profile.storage),
            error: None,
            cover: Cover::default(),
            profile,
        })
    }

    fn ask_invited(&mut self, ui: &mut Ui) -> Opened {
        let answer = invited::ask(ui, self.invitation.as_ref()?, &mut self.profile.name)?;
        let ticket = self.invitation.take()?;
        match answer {
            Answer::Join => Some(self.follow_ticket(ticket, Plan::Join)),
            Answer::Watch => Some(self.follow_ticket(ticket, Plan::Spectate)),
            Answer::Decline => None,
        }
    }

    fn enter(&mut self, opened: Result<Box<dyn Screen>>) {
        match opened {
            Ok(screen) => (self.cover.0, self.error) = (Some(screen), None),
            Err(error) => {
                WayBack::forget();
                self.error = Some(error);
            }
        }
    }

    fn header(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.label(RichText::new(&self.program.name).size(46.0).color(theme::ACCENT));
            chrome::from_right(ui, |ui| {
                let field = name_field(ui, &mut self.profile.name);
                field.labelled_by(ui.label("Your name").id);
                ui.add_space(24.0);
                sound::slider(ui);
            });
        });
    }

    fn new_match(&mut self, ui: &mut Ui) -> Opened {
        self.choice.show(ui, self.program);
        let (game, seats) = (&self.choice.options.game, self.choice.options.seats);
        let alone = match seats {
            1 => "Play alone".into(),
            2 => "Play with a bot".into(),
            _ => format!("Play with {} bots", seats - 1),
        };
        ui.add_space(4.0);
        let row = ui.horizontal(|ui| {
            let size = vec2(170.0, 38.0);
            let alone = ui.add(theme::primary(alone).min_size(size));
            let host = ui.add_enabled(seats > 1, Button::new("Host for friends").min_size(size));
            if Relay::SUPPORTED && !IS_BROWSER {
                let hint = "Through a relay: for friends who are not on your network";
                ui.checkbox(&mut self.relayed, "Over the internet").on_hover_text(hint);
            }
            (alone.clicked(), host.on_disabled_hover_text("Choose two players or more").clicked())
        });
        if self.relayed {
            ui.horizontal(|ui| {
                let label = ui.label("Relay");
                let own = self.choice.title.raw().listing.relay.as_deref();
                let hint = own.unwrap_or("Empty for a public one, which is meant for development");
                let field = TextEdit::singleline(&mut self.relay).hint_text(hint).margin(6);
                ui.add(field.desired_width(f32::INFINITY)).labelled_by(label.id);
            });
        }
        let plan = match row.inner {
            (true, _) => Ok(Plan::Alone { game, seats }),
            (_, true) => self.relay().map(|relay| Plan::Host { game, seats, relay }),
            _ => return None,
        };
        Some(
            plan.and_then(|plan| Arc::clone(&self.choice.title).launch(plan, self.profile.clone())),
        )
    }

    fn relay(&self) -> Result<Option<Relay>> {
        Ok(match self.relay.trim() {
            _ if !self.relayed => None,
            "" => Some(self.choice.title.raw().usual_relay()?),
            url => Some(url.parse()?),
        })
    }

    fn join(&mut self, ui: &mut Ui) -> Opened {
        let row = ui.horizontal(|ui| {
            let label = ui.label("Ticket");
            let field = TextEdit::singleline(&mut self.ticket)
                .hint_text("Paste the host's link or ticket here");
            let field = ui.add(field.margin(6).desired_width(ui.available_width() - 150.0));
            let entered = field.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
            if field.labelled_by(label.id).changed() {
                self.error = None;
            }
            let given = !self.ticket.trim().is_empty();
            let [join, watch] =
                ["Join", "Watch"].map(|text| ui.add_enabled(given, Button::new(text)));
            let watch = watch.clicked().then_some(Plan::Spectate as fn(_) -> _);
            (join.clicked() || (given && entered)).then_some(Plan::Join as fn(_) -> _).or(watch)
        });
        row.inner.map(|plan| self.follow_ticket(self.ticket.parse()?, plan))
    }

    fn follow_ticket(
        &self,
        ticket: Ticket,
        plan: fn(Ticket) -> Plan<'static>,
    ) -> Result<Box<dyn Screen>> {
        self.program.title_for_ticket(&ticket)?.launch(plan(ticket), self.profile.clone())
    }

    fn go_on(&self, way: &Way) -> Result<Box<dyn Screen>> {
        match way {
            Way::Continue(file) => {
                let plan = Plan::Continue { file, relay: self.relay()? };
                self.program.title_for_file(file)?.launch(plan, self.profile.clone())
            }
            Way::Rejoin(left) => {
                let profile = Profile { name: left.name.clone(), ..self.profile.clone() };
                self.program
                    .title_for_ticket(&left.ticket)?
                    .launch(Plan::Join(left.ticket.clone()), profile)
            }
        }
    }

    fn open_file(&self, path: &Path) -> Result<Box<dyn Screen>> {
        match Save::is_at(path) {
            true => self.go_on(&Way::Continue(path.into())),
            false => file_screen(self.program, path, None, &self.profile.storage),
        }
    }

    fn right_column(&mut self, ui: &mut Ui) -> Opened {
        let mut way = None;
        if !self.unfinished.is_empty() {
            way = chrome::section(ui, "Unfinished matches", |ui| {
                unfinished::show(ui, &self.unfinished)
            });
        } else if let Some(preview) = &mut self.choice.preview {
            preview.show(ui);
        }
        let file = chrome::section(ui, "Replays", |ui| recent::show(ui, &self.recent));
        way.map(|way| self.go_on(way)).or_else(|| file.map(|path| self.open_file(path)))
    }

    fn menu(&mut self, ui: &mut Ui) -> Opened {
        ui.spacing_mut().item_spacing = vec2(10.0, 10.0);
        self.header(ui);
        let height = ui.available_height();
        let both = ui.horizontal_top(|ui| {
            let left = ui.vertical(|ui| {
                ui.set_width(580.0);
                ui.set_height(height);
                let new = chrome::section(ui, "New match", |ui| self.new_match(ui));
                let joined = chrome::section(ui, "Join a friend", |ui| self.join(ui));
                if let Some(error) = &self.error {
                    chrome::notice(ui, theme::BAD, &chrome::capitalized(error), |_| {});
                } else if let Some(preview) = &self.choice.preview {
                    chrome::help(ui, &preview.help);
                }
                new.or(joined)
            });
            let right = ui.vertical(|ui| {
                ui.set_height(height);
                self.right_column(ui)
            });
            left.inner.or(right.inner)
        });
        both.inner.or_else(|| platform::dropped_file(ui).map(|path| self.open_file(&path?)))
    }
}

fn name_field(ui: &mut Ui, name: &mut String) -> Response {
    ui.add(TextEdit::singleline(name).char_limit(20).margin(6).desired_width(180.0))
}

impl Screen for Start<'_> {
    fn poll(&mut self, context: &Context) {
        self.cover.poll(context);
    }

    fn may_close(&mut self) -> bool {
        self.cover.may_close()
    }

    fn show(&mut self, ui: &mut Ui) -> Flow {
        match self.cover.show(ui) {
            Some(Flow::Stay) => {}
            Some(Flow::Leave) => {
                WayBack::forget();
                self.recent = recent::list(self.program, &self.profile.storage);
                self.unfinished = unfinished::list(self.program, &self.profile.storage);
            }
            None => {
                let opened = match self.invitation {
                    Some(_) => self.ask_invited(ui),
                    None => chrome::centered_page(ui, vec2(1200.0, 684.0), |ui| self.menu(ui)),
                };
                opened.into_iter().for_each(|opened| self.enter(opened));
            }
        }
        Flow::Stay
    }
}
