//! What a simulation that is no [`Game`](instep_sim::Game) adds to the window.

use eframe::egui::Ui;
use instep_sim::simulation::Cue;
use instep_sim::{Encoded, Seat, Seats, Simulation, Tick};

use super::{Order, Sound};

/// How a [`Simulation`] is drawn and controlled in a match. It is to a
/// [`RawTitle`](crate::RawTitle) what a [`View`](super::View) is to a [`Title`](crate::Title).
pub trait RawView: 'static {
    /// The title's simulation.
    type World: Simulation;

    /// Draws one frame of `world` into all of `ui`, and sends what the player does through `scene`.
    fn show(&mut self, ui: &mut Ui, world: &Self::World, scene: &mut RawScene<'_>);

    /// How to play, in a few short lines. The lobby and the Help button show it.
    fn help(&self) -> &str {
        ""
    }
}

/// A match as one screen sees it in one frame, apart from the world.
pub struct RawScene<'a> {
    /// How far the next tick has come, from 0 to 1.
    pub fraction: f32,
    /// The tick that the world is at.
    pub tick: Tick,
    /// What has happened since the last frame was drawn.
    pub events: &'a [Box<dyn Cue>],
    /// Whether the world does not follow from the last one drawn: drop effects.
    pub jumped: bool,
    /// Whether the match is paused.
    pub paused: bool,
    /// The seat that this screen plays. `None` for a spectator.
    pub seat: Option<Seat>,
    /// The seats that have a player.
    pub seated: Seats,
    /// A name for each seat.
    pub names: &'a [String],
    /// The [signals](Self::signal) since the last frame was drawn, this screen's own included.
    pub signals: &'a [(Seat, Encoded)],
    pub(super) orders: Vec<Order<Vec<u8>>>,
}

impl RawScene<'_> {
    /// Sends a command, which is played exactly once. Without a seat it does nothing.
    pub fn send(&mut self, command: Vec<u8>) {
        self.orders.extend(self.seat.map(|_| Order::Send(command)));
    }

    /// Sets the controls that are played on every tick from now on.
    pub fn hold(&mut self, controls: Vec<u8>) {
        self.orders.extend(self.seat.map(|_| Order::Hold(controls)));
    }

    /// Sends everyone a few bytes that are no part of the match, such as a ping on the map.
    pub fn signal(&mut self, signal: Encoded) {
        self.orders.extend(self.seat.map(|_| Order::Signal(signal)));
    }

    /// Plays a sound, at the volume that the player has set.
    pub fn play(&mut self, sound: Sound) {
        self.orders.push(Order::Play(sound));
    }

    /// Asks to pause or to go on. The shell has a button for this too.
    pub fn pause(&mut self, paused: bool) {
        self.orders.extend(self.seat.map(|_| Order::Pause(paused)));
    }
}

/// A [`RawView`] of any world.
pub(crate) trait AnyView {
    fn show(&mut self, ui: &mut Ui, world: &dyn Simulation, scene: &mut RawScene<'_>);
    fn help(&self) -> &str;
}

impl<V: RawView> AnyView for V {
    fn show(&mut self, ui: &mut Ui, world: &dyn Simulation, scene: &mut RawScene<'_>) {
        match world.downcast_ref() {
            Some(world) => RawView::show(self, ui, world, scene),
            None => drop(ui.label("This title's view is made for another simulation.")),
        }
    }

    fn help(&self) -> &str {
        RawView::help(self)
    }
}
