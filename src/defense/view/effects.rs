//! What shows for a moment after an event: hits, heals, casts, deaths, leaks and merges.

use std::collections::VecDeque;

use instep_defense::{Cue, Event};
use instep_sim::Vec2;
use instep_tools::window::egui::{Pos2, Rect, vec2};
use instep_tools::window::theme;

use super::art;
use super::layout::{Grid, point};
use super::screen::Screen;
use crate::draw::{Pen, pulse, sparks};

/// The seconds for which an event is kept.
const LIFE: f32 = 0.9;
/// A boss fight, or a replay at speed, makes events faster than anyone can see them.
const MOST_EVENTS: usize = 192;
/// The seconds for which a number rises.
const NUMBER_LIFE: f32 = 0.6;

/// Recent events, each with the time at which it came.
#[derive(Default)]
pub struct Effects(VecDeque<(Event, f32)>);

impl Effects {
    pub fn advance(&mut self, time: f32, new: &[Event]) {
        let shows = |event: &&Event| matches!(event, Event::Combat { .. } | Event::Merged { .. });
        if new.iter().any(|event| matches!(event, Event::Began { .. })) {
            self.0.clear();
        }
        self.0.extend(new.iter().filter(shows).map(|&event| (event, time)));
        let old = self.0.partition_point(|(_, born)| time - born >= LIFE);
        self.0.drain(..old.max(self.0.len().saturating_sub(MOST_EVENTS)));
    }

    /// The cues of `field`, newest first, each with its place and its age.
    fn cues(&self, field: u8, time: f32) -> impl DoubleEndedIterator<Item = (Cue, Vec2, f32)> {
        self.0.iter().rev().filter_map(move |&(event, born)| match event {
            Event::Combat { field: number, at, cue } if number == field => {
                Some((cue, at, time - born))
            }
            _ => None,
        })
    }

    /// How strongly, from 0 to 1, the newest cue that `fits` still moves whoever is at `place`.
    pub fn jolt(&self, field: u8, time: f32, place: Pos2, fits: fn(Cue) -> bool) -> f32 {
        let mut recent = self.cues(field, time).take_while(|(.., age)| *age < 0.2);
        let found = recent.find(|&(cue, at, _)| fits(cue) && point(at).distance_sq(place) < 0.09);
        found.map_or(0.0, |(.., age)| pulse(age / 0.2))
    }

    pub fn show_battle(&self, screen: &Screen, grid: Grid, field: u8) {
        let mut numbers = Vec::new();
        for (cue, at, age) in self.cues(field, screen.time).rev() {
            let pen = Pen::new(screen.painter, grid.point(point(at)), grid.tile);
            let fading = pen.faded(1.0 - age / 0.5);
            let (text, color) = match cue {
                Cue::EnemyHit { damage, .. } => {
                    sparks(pen.scaled(0.6), age / 0.2);
                    (damage.to_string(), theme::TEXT)
                }
                Cue::UnitHit(damage) => (format!("-{damage}"), theme::BAD),
                Cue::Healed(health) => (format!("+{health}"), theme::GOOD),
                Cue::Leaked { .. } => {
                    fading.circle((0.0, 0.0), 30.0 + 140.0 * age, 9.0, theme::BAD);
                    pen.moved(0.0, 30.0 + 40.0 * age).tag("Leak!", 18.0, theme::BAD);
                    continue;
                }
                Cue::Cast(unit) => {
                    fading.circle((0.0, 0.0), 36.0 + 130.0 * age, 5.0, theme::ACCENT);
                    let Some(skill) = &screen.setup.unit(unit).skill else { continue };
                    (skill.name.clone(), theme::ACCENT)
                }
                Cue::Killed { enemy: kind, .. } => {
                    let ghost = Pen { flash: 0.7, ..fading.faded(0.7).moved(0.0, 50.0 * age) };
                    art::enemy(ghost, screen.setup.enemy(kind), 0.0);
                    continue;
                }
                Cue::Returned(_) | Cue::Fell(_) => {
                    sparks(pen, age / 0.4);
                    continue;
                }
                Cue::Spawned(_) | Cue::Attacked(_) => continue,
            };
            // The digits choose a side, and a number that would still cover an older one is left out.
            let side = f32::from(text.bytes().fold(0, u8::wrapping_add) % 3) * 30.0 - 30.0;
            let pen = pen.moved(side, 30.0 + 110.0 * age);
            let spot =
                Rect::from_center_size(pen.origin, vec2(8.0 * text.len() as f32 + 6.0, 15.0));
            if age < NUMBER_LIFE && !numbers.iter().any(|&other| spot.intersects(other)) {
                numbers.push(spot);
                pen.faded((NUMBER_LIFE - age) / 0.2).tag(text, 12.0, color);
            }
        }
    }

    pub fn show_merges(&self, screen: &Screen) {
        for &(event, born) in &self.0 {
            match event {
                Event::Merged { seat, at, .. } if seat == screen.seat => {
                    let (pen, age) =
                        (screen.layout.holder(at).pen(screen.painter, at), screen.time - born);
                    sparks(pen.scaled(1.8), age / 0.5);
                    pen.moved(0.0, 50.0 + 40.0 * age).tag("Elite!", 18.0, theme::ACCENT);
                }
                _ => {}
            }
        }
    }
}
