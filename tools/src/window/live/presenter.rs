//! What a match's screen needs of its game.

use std::ops::DerefMut;
use std::path::Path;
use std::sync::mpsc::Receiver;

use eframe::egui::Ui;
use instep_net::{Client, Event, Summary, Types};
use instep_replay::Saved;
use instep_sim::{Encoded, Seat, Seats};

use super::mirror::Mirror;
use crate::live::news::Evidence;
use crate::window::frame::Screen;
use crate::window::{Figures, Order};
use crate::{RawTitle, Result};

/// Plays and draws a match: of a [`Game`](instep_sim::Game), or of any other simulation.
pub(crate) trait Presenter: 'static {
    type Types: Types<Report: Evidence>;
    type Session: DerefMut<Target = Client<Self::Types>>;

    fn title(&self) -> &RawTitle;
    fn idle_input(&self) -> <Self::Types as Types>::Input;

    /// Catches up with `session`, and gives its events.
    fn follow(&mut self, session: &mut Self::Session) -> Vec<Event<Self::Types>>;
    fn is_open(session: &Self::Session) -> bool;
    /// The last state can still be drawn afterwards.
    fn close(&mut self, session: Self::Session) -> Summary;

    /// `None` until the match has begun.
    fn standing(&self) -> Option<Standing>;
    fn cues(&mut self) -> &mut Cues<<Self::Types as Types>::Cue>;
    /// Draws one frame, and gives what the player has done.
    fn show(
        &mut self,
        ui: &mut Ui,
        session: Option<&mut Self::Session>,
        mirror: &Mirror,
    ) -> Vec<Order<<Self::Types as Types>::Input>>;
    /// How to play, in the view's words.
    fn help(&self) -> &str;
    fn inspector_toggle(&mut self, ui: &mut Ui);

    /// Whether [`report_screen`](Self::report_screen) and [`replay_screen`](Self::replay_screen)
    /// are offered.
    const OPENS_FILES: bool = false;

    fn report_screen(&self, _: &<Self::Types as Types>::Report) -> Option<Box<dyn Screen>> {
        None
    }

    fn replay_screen(&self, _: &Path, _names: Vec<String>) -> Option<Result<Box<dyn Screen>>> {
        None
    }

    /// Begins to count each player's figures in a replay, if the game has any.
    fn count_figures(&self, _: &Saved) -> Option<Receiver<Figures>> {
        None
    }

    /// Whether the player in `seat` must act within seconds.
    fn is_urgent(&self, _: Seat) -> bool {
        false
    }
}

/// How a match that has begun stands.
#[derive(Clone, Copy)]
pub struct Standing {
    pub paused: bool,
    pub may_pause: bool,
    pub seated: Seats,
}

/// The game's own events since the last frame was drawn.
pub struct Cues<C> {
    pub events: Vec<C>,
    pub signals: Vec<(Seat, Encoded)>,
    /// The state does not follow from the last one drawn.
    pub jumped: bool,
}

impl<C> Cues<C> {
    pub const NONE: Self = Self { events: Vec::new(), signals: Vec::new(), jumped: false };

    /// Keeps `event` for the next frame, unless no frame has been drawn for long.
    pub fn keep(&mut self, event: C) {
        if self.events.len() > 4096 {
            self.events.clear();
            self.jumped = true;
        }
        self.events.push(event);
    }

    pub fn keep_signal(&mut self, seat: Seat, signal: Encoded) {
        self.signals.drain(..self.signals.len().saturating_sub(64));
        self.signals.push((seat, signal));
    }
}
