//! A view on a match without a network, for tests.

use std::collections::VecDeque;
use std::sync::Arc;

use eframe::egui::Ui;
use instep_sim::{Bot, Encoded, Frame, Game, Pilot, Seat, Seats, Start, Tick};

use super::{Order, Scene, Sound, View, stage};

/// A view and a match that moves only when it is told to, so that a test can drive real controls.
///
/// ```ignore
/// let sandbox = Sandbox::new(setup, Start { seed: 1, seats: 2 }, MyView::default());
/// let mut harness = egui_kittest::Harness::builder()
///     .with_size(theme::STAGE)
///     .with_context_setup(theme::install)
///     .build_ui_state(|ui, sandbox| sandbox.show(ui), sandbox);
/// harness.get_by_label("Ready").click();
/// harness.step();
/// harness.state_mut().play(1);
/// assert!(harness.state().state.ready[0]);
/// ```
pub struct Sandbox<G: Game, V> {
    /// The view under test.
    pub view: V,
    /// The match's setup.
    pub setup: Arc<G::Setup>,
    /// The state, which a test may change to stage a situation.
    pub state: G::State,
    /// The seat that the view plays: at first, seat 0.
    pub seat: Option<Seat>,
    /// What the view has sent and [`Self::play`] has not played yet.
    pub pending: VecDeque<G::Input>,
    /// Whether the view has paused the match.
    pub paused: bool,
    /// The signals that the next frame shows. Those that the view sends are put here.
    pub signals: Vec<(Seat, Encoded)>,
    /// Every sound that the view has played.
    pub sounds: Vec<Sound>,
    start: Start,
    tick: Tick,
    previous: G::State,
    events: Vec<G::Event>,
    held: G::Input,
    pilots: Vec<Option<Pilot<G>>>,
}

impl<G: Game, V: View<G>> Sandbox<G, V> {
    /// A match at tick 0. Seats without a bot or the view do nothing.
    pub fn new(setup: impl Into<Arc<G::Setup>>, start: Start, view: V) -> Self {
        let setup = setup.into();
        let state = G::start(&setup, &start);
        Self {
            view,
            setup,
            previous: state.clone(),
            state,
            seat: Some(Seat(0)),
            pending: VecDeque::new(),
            paused: false,
            signals: Vec::new(),
            sounds: Vec::new(),
            start,
            tick: Tick::ZERO,
            events: Vec::new(),
            held: G::Input::default(),
            pilots: (0..start.seats).map(|_| None).collect(),
        }
    }

    /// Lets `bot` play `seat` from now on, or with `None` no longer.
    pub fn set_bot(&mut self, seat: Seat, bot: Option<Arc<dyn Bot<G>>>) {
        self.pilots[seat.index()] = bot.map(|bot| Pilot::new(bot, seat, self.start.seed));
    }

    /// Plays so many ticks, each with the view's oldest pending command.
    pub fn play(&mut self, ticks: u32) {
        for _ in 0..ticks {
            let mut frame = Frame::idle(self.tick.next(), self.start.seats);
            frame.paused = self.paused;
            for (input, pilot) in frame.inputs.iter_mut().zip(&mut self.pilots) {
                if let Some(pilot) = pilot {
                    *input = pilot.input(&self.setup, &self.state, self.tick, frame.tick);
                }
            }
            if let Some(seat) = self.seat.filter(|seat| self.pilots[seat.index()].is_none()) {
                let command = self.pending.pop_front_if(|_| !self.paused);
                frame.inputs[seat.index()] = command.unwrap_or_else(|| self.held.clone());
            }
            self.previous.clone_from(&self.state);
            self.events.clear();
            instep_sim::advance::<G>(&self.setup, &mut self.state, &frame, &mut self.events);
            self.tick = frame.tick;
        }
    }

    /// Draws one frame, with the events of the last tick played. In a small `ui` the view is shrunk,
    /// as it is beside the inspector.
    pub fn show(&mut self, ui: &mut Ui) {
        let events = std::mem::take(&mut self.events);
        let signals = std::mem::take(&mut self.signals);
        let mut scene = Scene {
            signals: &signals,
            previous: &self.previous,
            events: &events,
            paused: self.paused,
            seat: self.seat,
            seated: Seats::first(self.start.seats),
            pending: self.pending.make_contiguous(),
            ..Scene::still(&*self.setup, &self.state, self.tick)
        };
        stage::fit(ui, ui.max_rect(), "stage", |ui| self.view.show(ui, &mut scene));
        for order in scene.orders {
            match order {
                Order::Send(command) => self.pending.push_back(command),
                Order::Hold(controls) => self.held = controls,
                Order::Pause(paused) => self.paused = paused,
                Order::Signal(signal) => self.signals.extend(self.seat.map(|seat| (seat, signal))),
                Order::Play(sound) => self.sounds.push(sound),
            }
        }
    }
}
