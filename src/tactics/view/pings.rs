//! The cells that players point out to each other.

use std::collections::BTreeMap;

use instep_sim::Seat;
use instep_sim::grid::Cell;
use instep_tactics::Tactics;
use instep_tools::window::egui::Painter;
use instep_tools::window::{Scene, theme};

use super::projection::Projection;

/// The seconds for which a ping is shown.
const LIFE: f32 = 2.5;
/// The seconds that each of its ripples takes to spread.
const RIPPLE: f32 = 0.8;

/// Each player's latest ping, with its age in seconds.
#[derive(Default)]
pub struct Pings(BTreeMap<Seat, (Cell, f32)>);

impl Pings {
    /// Ages the pings by `seconds` and adds the scene's. Says whether there was a new one.
    pub fn advance(&mut self, seconds: f32, scene: &Scene<Tactics>) -> bool {
        self.0.values_mut().for_each(|(_, age)| *age += seconds);
        self.0.retain(|_, (_, age)| *age < LIFE);
        let mut any = false;
        for (seat, signal) in scene.signals {
            if let Some(cell) = signal.get().filter(|&cell| scene.state.battle.contains(cell)) {
                self.0.insert(*seat, (cell, 0.0));
                any = true;
            }
        }
        any
    }

    pub fn is_idle(&self) -> bool {
        self.0.is_empty()
    }

    pub fn paint(&self, painter: &Painter, grid: Projection, scene: &Scene<Tactics>) {
        for (&seat, &(cell, age)) in &self.0 {
            let (pen, color) = (grid.pen(painter, cell).faded(LIFE - age), theme::seat_color(seat));
            let spread = (age / RIPPLE).fract();
            pen.ring(34.0, 5.0, color);
            pen.faded(1.0 - spread).ring(34.0 + 40.0 * spread, 3.0, color);
            let name = format!("{} {}", theme::seat_symbol(seat), scene.name(seat));
            pen.moved(0.0, -32.0).tag(name, 13.0, color);
        }
    }
}
