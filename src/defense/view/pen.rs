//! The pen above the board, where the next wave waits, and the list of who is in it.

use instep_defense::area::{Gate, LOWER_PEN, UPPER_PEN};
use instep_defense::{EnemyId, Model, Setup, State};
use instep_tools::window::egui::{Align2, FontId, StrokeKind, pos2, vec2};
use instep_tools::window::theme;

use super::art;
use super::layout::point;
use super::screen::{Screen, Subject, centered, paragraph};
use crate::draw::Pen;

/// The width of a model, in points.
const MODEL: f32 = 40.0;
/// A pen's two rows overlap, like a crowd, to leave the height to the board.
const ROW_STEP: f32 = 9.0;

pub fn show(screen: &mut Screen, models: &[Model]) {
    let (layout, painter, setup) = (screen.layout, screen.painter, screen.setup);
    for (gate, name) in [(Gate::Upper, "Upper gate"), (Gate::Lower, "Lower gate")] {
        let frame = layout.pen_of(gate);
        painter.rect(frame, theme::CORNER, theme::PANEL, (1.0, theme::RAISED), StrokeKind::Inside);
        let (at, font) = (frame.left_center() - vec2(8.0, 0.0), FontId::proportional(13.0));
        painter.text(at, Align2::RIGHT_CENTER, name, font, theme::MUTED);
        if models.iter().all(|model| model.gate != gate) {
            let shut = gate.in_round(screen.state.round) != gate;
            let words = if shut { "This gate is still shut" } else { "Nobody waits here" };
            centered(painter, frame.center(), words, 13.0, theme::MUTED);
        }
    }
    for (number, model) in models.iter().enumerate() {
        let rows = if model.gate == Gate::Upper { UPPER_PEN } else { LOWER_PEN };
        let back = model.at.y.to_f32() - f32::from(rows.min.y) - 0.5;
        // The back row stands aside a little, so that the front row does not hide it.
        let x = layout.board.point(point(model.at)).x - back * layout.board.tile * 0.4;
        let at = pos2(x, layout.pen_of(model.gate).center().y - back * ROW_STEP);
        let (def, beat) = (setup.enemy(model.enemy), (screen.time * 3.0 + number as f32).sin());
        art::enemy(
            Pen::new(painter, at, if def.boss { MODEL * 0.7 } else { MODEL }),
            def,
            beat * 0.5,
        );
        if screen.pointer.is_some_and(|pointer| pointer.distance(at) < MODEL * 0.4) {
            screen.asks.subject = Some(Subject::Enemy { kind: model.enemy, health: None });
        }
    }
    if !models.is_empty() {
        let mut room = layout.coming;
        paragraph(painter, &mut room, "Coming next, in this order", 15.0, theme::TEXT);
        for line in caption(setup, screen.state) {
            paragraph(painter, &mut room, line, 13.0, theme::MUTED);
        }
    }
}

/// The kinds of the coming enemies, in the order in which each first comes. An escort has no counts,
/// for it has no end.
pub fn caption(setup: &Setup, state: &State) -> Vec<String> {
    let mut kinds: Vec<(EnemyId, u32)> = Vec::new();
    for spawn in &setup.wave(state.wave).spawns {
        match kinds.iter_mut().find(|(kind, _)| *kind == spawn.enemy) {
            Some((_, count)) => *count += 1,
            None => kinds.push((spawn.enemy, 1)),
        }
    }
    let name = |kind| {
        let def = setup.enemy(kind);
        format!("{}{}", def.name, if def.flying { " (flies)" } else { "" })
    };
    let Some(boss) = setup.round(state.round).boss else {
        return kinds.iter().map(|&(kind, count)| format!("{count} × {}", name(kind))).collect();
    };
    let escort: Vec<_> = kinds.iter().map(|&(kind, _)| name(kind)).collect();
    vec![name(boss.enemy), format!("An escort without end: {}", escort.join(", "))]
}
