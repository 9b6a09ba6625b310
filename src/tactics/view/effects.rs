//! What moves for a moment after an event: walks, shots, hits and announcements.

use std::collections::BTreeMap;

use instep_sim::grid::Cell;
use instep_tactics::{Cause, EntityId, Event};
use instep_tools::window::egui::{Color32, Painter, Pos2, Vec2};
use instep_tools::window::theme;

use super::art;
use super::projection::Projection;
use crate::draw::{pulse, sparks};

/// The seconds from using an ability to its hitting.
const FLIGHT: f32 = 0.14;
/// The seconds for which an event is kept.
const LIFE: f32 = 1.3;
/// A replay at speed makes events faster than anyone can see them.
const MOST_EVENTS: usize = 96;

/// Recent events, each with its age in seconds.
#[derive(Default)]
pub struct Effects(Vec<(Event, f32)>);

/// How an entity is drawn for the moment.
#[derive(Clone, Copy)]
pub struct Pose {
    pub feet: Pos2,
    pub flash: f32,
}

impl Effects {
    /// Ages the events by `seconds`, and adds the `new` ones.
    pub fn advance(&mut self, seconds: f32, new: &[Event]) {
        self.0.iter_mut().for_each(|(_, age)| *age += seconds);
        self.0.retain(|(_, age)| *age < LIFE);
        for event in new {
            if let Event::BattleStarted(_) = event {
                self.0.clear();
            }
            self.0.push((event.clone(), 0.0));
        }
        self.0.drain(..self.0.len().saturating_sub(MOST_EVENTS));
    }

    pub fn is_idle(&self) -> bool {
        self.0.is_empty()
    }

    /// The pose of `id`, which the rules have on `cell`.
    pub fn pose(&self, grid: Projection, id: EntityId, cell: Cell) -> Pose {
        let mut feet = grid.center(cell);
        let (mut offset, mut flash) = (Vec2::ZERO, 0.0);
        for &(ref event, age) in &self.0 {
            match *event {
                Event::Moved { id: who, ref path, pushed } if who == id => {
                    let age = if pushed { age - FLIGHT } else { age };
                    let seconds = (0.1 * path.len() as f32).min(0.45);
                    feet = along(grid, path, age / seconds);
                }
                Event::Used { id: who, from, target, .. } if who == id => {
                    let toward = (grid.center(target) - grid.center(from)).normalized();
                    offset += toward * grid.width * 0.16 * pulse(age / (2.0 * FLIGHT));
                }
                Event::Hurt { id: who, .. } if who == id => {
                    flash = 0.8 * pulse((age - FLIGHT) / 0.25);
                    offset.x += flash * grid.width * 0.05 * (age * 70.0).sin();
                }
                _ => {}
            }
        }
        Pose { feet: feet + offset, flash }
    }

    /// Those that have just fallen, each with what is left of its opacity.
    pub fn fading(&self) -> impl Iterator<Item = (EntityId, f32)> {
        self.0.iter().filter_map(|(event, age)| match event {
            Event::Fell { id, .. } => Some((*id, 1.0 - (age - 2.0 * FLIGHT) / 0.4)),
            _ => None,
        })
    }

    /// The flashes on the floor, under the figures.
    pub fn paint_floor(&self, painter: &Painter, grid: Projection) {
        for (event, age) in &self.0 {
            let (cells, color) = match event {
                Event::Used { area, .. } => (area.as_slice(), theme::TEXT),
                Event::Ignited(cell) => (std::slice::from_ref(cell), art::FLAME),
                _ => continue,
            };
            for &cell in cells {
                grid.pen(painter, cell).faded(0.6 * pulse(age / 0.5)).tile(0.94, color);
            }
        }
    }

    /// The shots, sparks and numbers, over the figures.
    pub fn paint_air(&self, painter: &Painter, grid: Projection) {
        let mut numbers_on = BTreeMap::<Cell, f32>::new();
        for &(ref event, age) in &self.0 {
            let (cell, text, color) = match *event {
                Event::Used { from, target, .. } if age < FLIGHT && from != target => {
                    shot(painter, grid, [from, target], age / FLIGHT);
                    continue;
                }
                Event::Hurt { cell, amount, cause, .. } => {
                    sparks(grid.pen(painter, cell).moved(0.0, 22.0), (age - FLIGHT) / 0.3);
                    match cause {
                        Cause::Ability => (cell, format!("-{amount}"), theme::BAD),
                        Cause::Collision => (cell, format!("-{amount} bump"), theme::ACCENT),
                        Cause::Burning => (cell, format!("-{amount} fire"), art::FLAME),
                    }
                }
                Event::Healed { cell, amount, .. } => (cell, format!("+{amount}"), theme::GOOD),
                _ => continue,
            };
            let row = numbers_on.entry(cell).and_modify(|row| *row += 1.0).or_default();
            if age > FLIGHT {
                let pen = grid.pen(painter, cell).moved(0.0, 42.0 + 24.0 * age + 28.0 * *row);
                pen.faded((LIFE - age) / 0.3).badge(text, 16.0, color);
            }
        }
    }
}

/// The point `share` of the way along `path`, which starts and ends gently.
fn along(grid: Projection, path: &[Cell], share: f32) -> Pos2 {
    let (share, last) = (share.clamp(0.0, 1.0), path.len() - 1);
    let steps = share * share * (3.0 - 2.0 * share) * last as f32;
    let point = |step: usize| grid.center(path[step.min(last)]);
    point(steps as usize).lerp(point(steps as usize + 1), steps.fract())
}

fn shot(painter: &Painter, grid: Projection, ends: [Cell; 2], share: f32) {
    let [from, to] = ends.map(|cell| grid.pen(painter, cell).at(0.0, 24.0));
    let (tail, head) = (from.lerp(to, (share - 0.35).max(0.0)), from.lerp(to, share));
    painter.line_segment([tail, head], (grid.width * 0.04, theme::ACCENT));
    painter.circle_filled(head, grid.width * 0.055, Color32::WHITE);
}
