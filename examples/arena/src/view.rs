//! Drawing and controls. Floats and clocks are fine here: nothing flows back but inputs.

use arena::{Arena, COOLDOWN, Cue, FALLS, FLOOR, Pad};
use instep_sim::Seat;
use instep_tools::window::egui::{Align2, FontId, Key, Pos2, Stroke, Ui, vec2};
use instep_tools::window::{Scene, View, theme};

const RIPPLE_SECONDS: f64 = 0.4;

#[derive(Default)]
pub struct Floor {
    /// Recent cues, with the time of each.
    ripples: Vec<(Cue, f64)>,
}

impl View<Arena> for Floor {
    fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, Arena>) {
        let down = |key| i8::from(ui.input(|input| input.key_down(key)));
        scene.hold(Pad {
            x: down(Key::ArrowRight) - down(Key::ArrowLeft),
            y: down(Key::ArrowDown) - down(Key::ArrowUp),
            dash: down(Key::Space) == 1,
        });

        let (area, painter) = (ui.max_rect(), ui.painter());
        let scale = area.height() / (2.0 * FLOOR.to_f32() + 2.0);
        let on_screen = |at: Pos2| area.center() + at.to_vec2() * scale;
        let rim = Stroke::new(3.0, theme::LINE);
        painter.circle(area.center(), FLOOR.to_f32() * scale, theme::PANEL, rim);

        let now = ui.input(|input| input.time);
        self.ripples.extend(scene.events.iter().map(|cue| (cue.clone(), now)));
        self.ripples.retain(|(_, since)| now - since < RIPPLE_SECONDS);
        for (cue, since) in &self.ripples {
            let (at, color) = match *cue {
                Cue::Bump(at) => (at, theme::ACCENT),
                Cue::Fall(at) => (at, theme::BAD),
            };
            let age = ((now - since) / RIPPLE_SECONDS) as f32;
            let stroke = Stroke::new(4.0, color.gamma_multiply(1.0 - age));
            painter.circle_stroke(on_screen(scene.between(at, at)), age * scale, stroke);
        }

        let fighters = scene.previous.fighters.iter().zip(&scene.state.fighters);
        for (seat, (before, fighter)) in (0..).map(Seat).zip(fighters) {
            let from = if before.falls == fighter.falls { before.at } else { fighter.at };
            let at = on_screen(scene.between(from, fighter.at));
            let rested = 1.0 - f32::from(fighter.cooldown) / f32::from(COOLDOWN);
            let color = theme::seat_color(seat);
            painter.circle_stroke(at, scale / 2.0, Stroke::new(2.0, color));
            painter.circle_filled(at, scale / 2.0 * rested, color);
            let lives = format!("{}: {}", scene.name(seat), FALLS.saturating_sub(fighter.falls));
            let above = at - vec2(0.0, scale * 0.6);
            painter.text(above, Align2::CENTER_BOTTOM, lives, FontId::proportional(16.0), color);
        }
    }

    fn help(&self) -> &str {
        "Arrow keys move, Space dashes. Push the others off the floor."
    }
}
