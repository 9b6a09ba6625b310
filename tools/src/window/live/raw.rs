//! Presents any simulation, by playing its world in the window's own loop.

use std::sync::Arc;

use eframe::egui::Ui;
use instep_net::{Event, Raw, Summary};
use instep_sim::inspect::Value;
use instep_sim::simulation::Cue;
use instep_sim::{Simulation, Tick};

use super::game::MOST_SMOOTH_TICKS;
use super::mirror::Mirror;
use super::presenter::{Cues, Presenter, Standing};
use crate::live::runner::Runner;
use crate::window::raw_view::AnyView;
use crate::window::stage::Inspector;
use crate::window::{Order, RawScene};
use crate::{RawTitle, describe};

pub struct RawPresenter {
    title: Arc<RawTitle>,
    view: Option<Box<dyn AnyView>>,
    inspector: Inspector,
    idle_input: Vec<u8>,
    standing: Option<Standing>,
    tick: Tick,
    cues: Cues<Box<dyn Cue>>,
    /// The world, once its match has closed.
    left_behind: Option<Box<dyn Simulation>>,
}

impl RawPresenter {
    pub fn new(title: Arc<RawTitle>, runner: &Runner) -> Self {
        Self {
            view: title.view.map(|new| new()),
            title,
            inspector: Inspector::default(),
            idle_input: runner.world.input_rules().idle(),
            standing: None,
            tick: Tick::ZERO,
            cues: Cues::NONE,
            left_behind: None,
        }
    }
}

impl Presenter for RawPresenter {
    type Types = Raw;
    type Session = Runner;

    fn title(&self) -> &RawTitle {
        &self.title
    }

    fn idle_input(&self) -> Vec<u8> {
        self.idle_input.clone()
    }

    fn follow(&mut self, runner: &mut Runner) -> Vec<Event<Raw>> {
        let events = runner.advance();
        if events.iter().any(|event| matches!(event, Event::BackInLobby { .. })) {
            // The world has been started for the next match.
            (self.standing, self.view) = (None, self.title.view.map(|new| new()));
        }
        if let Some(at) = runner.live.confirmed() {
            let may_pause = runner.world.may_pause();
            self.standing = Some(Standing { paused: at.paused, may_pause, seated: at.seated });
            let before = std::mem::replace(&mut self.tick, runner.live.tick());
            self.cues.jumped |= !(before..=before + MOST_SMOOTH_TICKS).contains(&self.tick);
        }
        events
    }

    fn is_open(runner: &Runner) -> bool {
        runner.is_open()
    }

    fn close(&mut self, runner: Runner) -> Summary {
        let (summary, world) = runner.close();
        self.left_behind = world;
        summary
    }

    fn standing(&self) -> Option<Standing> {
        self.standing
    }

    fn cues(&mut self) -> &mut Cues<Box<dyn Cue>> {
        &mut self.cues
    }

    fn show(
        &mut self,
        ui: &mut Ui,
        runner: Option<&mut Runner>,
        mirror: &Mirror,
    ) -> Vec<Order<Vec<u8>>> {
        let fraction = runner.as_ref().map_or(1.0, |runner| runner.live.fraction());
        let world = runner.map(|runner| &mut runner.world).or(self.left_behind.as_mut());
        let Some((world, standing)) = world.zip(self.standing) else { return Vec::new() };
        let (tick, jumped) = (self.tick, self.cues.jumped);
        self.inspector.update(self.view.is_some(), tick, jumped, |shown| {
            let state = describe::state(&mut **world);
            let state = state.unwrap_or_else(|error| Value::Text(error.to_string().into()));
            let before = shown.unwrap_or_else(|| state.clone());
            [state, before]
        });
        let mut scene = RawScene {
            fraction,
            tick,
            events: &self.cues.events,
            jumped,
            paused: standing.paused,
            seat: mirror.seat,
            seated: standing.seated,
            names: &mirror.names,
            signals: &self.cues.signals,
            orders: Vec::new(),
        };
        let draw = self.view.as_mut().map(|view| |ui: &mut Ui| view.show(ui, &**world, &mut scene));
        self.inspector.show(ui, draw);
        scene.orders
    }

    fn help(&self) -> &str {
        self.view.as_ref().map_or("", |view| view.help())
    }

    fn inspector_toggle(&mut self, ui: &mut Ui) {
        self.inspector.toggle(ui, self.view.is_some());
    }
}
