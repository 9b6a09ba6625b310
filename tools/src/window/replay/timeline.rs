//! The scrub bar and the buttons under a replay.

use eframe::egui::{
    Align2, Button, FontId, Frame, Key, Margin, Panel, Rangef, Rect, Sense, Stroke, Ui, pos2,
    remap_clamp, vec2,
};
use instep_sim::{Game, Tick};

use super::playback::Playback;
use super::survey::{Mark, MarkKind};
use crate::window::{chrome, theme};

const SPEEDS: [(f32, &str); 9] = [
    (0.25, "¼×"),
    (0.5, "½×"),
    (1.0, "1×"),
    (2.0, "2×"),
    (4.0, "4×"),
    (8.0, "8×"),
    (16.0, "16×"),
    (32.0, "32×"),
    (64.0, "64×"),
];
/// How near to a mark, in points, a click goes to the mark itself.
const SNAP: f32 = 4.0;

pub fn show<G: Game>(ui: &mut Ui, playback: &mut Playback<G>, marks: &[Mark]) {
    let frame = Frame::new().fill(theme::PANEL).inner_margin(Margin::symmetric(14, 2));
    Panel::bottom("timeline").exact_size(64.0).resizable(false).frame(frame).show(ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(4.0, 1.0);
        bar(ui, playback, marks);
        ui.horizontal(|ui| buttons(ui, playback, marks));
    });
}

fn buttons<G: Game>(ui: &mut Ui, playback: &mut Playback<G>, marks: &[Mark]) {
    let button = |ui: &mut Ui, button: Button<'_>, key: Key| {
        let clicked = ui.add(button).on_hover_text(format!("Key: {}", key.name())).clicked();
        let free = ui.memory(|memory| memory.focused().is_none());
        clicked || (free && ui.input(|input| input.key_pressed(key)))
    };
    let play = theme::primary(if playback.playing { "Pause" } else { "Play" });
    if button(ui, play.min_size(vec2(72.0, 0.0)), Key::Space) {
        playback.toggle();
    }
    let at = playback.position();
    for (text, key, to) in [("◀ Tick", Key::ArrowLeft, at - 1), ("Tick ▶", Key::ArrowRight, at + 1)]
    {
        if button(ui, Button::new(text), key) {
            playback.playing = false;
            playback.seek(to);
        }
    }
    ui.add_space(16.0);
    for (speed, text) in SPEEDS {
        ui.selectable_value(&mut playback.speed, speed, text);
    }
    chrome::from_right(ui, |ui| {
        let [now, all] = [at, *playback.ticks().end()].map(|at| playback.rate.duration(at.0));
        ui.monospace(format!("{} / {} · tick {at}", chrome::clock(now), chrome::clock(all)));
        let begun = |mark: &&Mark| mark.kind == MarkKind::Chapter && mark.tick <= at;
        if let Some(chapter) = marks.iter().rfind(begun) {
            ui.add_space(12.0);
            ui.label(&chapter.text);
        }
    });
}

fn bar<G: Game>(ui: &mut Ui, playback: &mut Playback<G>, marks: &[Mark]) {
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 30.0));
    let response = theme::control(ui, rect, "Timeline", Sense::click_and_drag());
    let (first, last) = playback.ticks().into_inner();
    let ticks = f64::from(first.0)..=f64::from(last.max(first.next()).0);
    let across = f64::from(rect.left())..=f64::from(rect.right());
    let x_of = |tick: Tick| remap_clamp(tick.0.into(), ticks.clone(), across.clone()) as f32;
    let tick_at =
        |x: f32| Tick(remap_clamp(x.into(), across.clone(), ticks.clone()).round() as u32);
    let x_of = &x_of;
    let near = |x: f32| marks.iter().filter(move |mark| (x_of(mark.tick) - x).abs() <= SNAP);
    if let Some(pointer) = response.interact_pointer_pos() {
        let mark =
            near(pointer.x).next().filter(|_| !response.dragged() && !response.drag_stopped());
        playback.seek(mark.map_or(tick_at(pointer.x), |mark| mark.tick));
    } else if let Some(pointer) = response.hover_pos() {
        response.on_hover_ui_at_pointer(|ui| {
            ui.label(chrome::clock(playback.rate.duration(tick_at(pointer.x).0)));
            near(pointer.x).take(8).for_each(|mark| drop(ui.label(&mark.text)));
        });
    }

    let painter = ui.painter();
    let track = Rect::from_x_y_ranges(rect.x_range(), rect.top() + 19.0..=rect.top() + 25.0);
    let head = pos2(x_of(playback.position()), track.center().y);
    painter.rect_filled(track, 3, theme::LINE);
    painter.rect_filled(track.with_max_x(x_of(playback.tick())), 3, theme::ACCENT);
    let mut free_from = f32::MIN;
    for mark in marks {
        let x = x_of(mark.tick);
        let (symbol, color) = match mark.kind {
            MarkKind::Joined => ('▲', theme::GOOD),
            MarkKind::Left => ('▼', theme::BAD),
            MarkKind::Desync => ('◆', theme::BAD),
            MarkKind::Chapter => {
                let top = if x >= free_from { rect.top() + 4.0 } else { track.top() - 2.0 };
                painter.vline(x, Rangef::new(top, track.bottom()), Stroke::new(1.0, theme::MUTED));
                if x >= free_from {
                    let (at, font) = (pos2(x + 4.0, top - 1.0), FontId::proportional(12.0));
                    let label = painter.text(at, Align2::LEFT_TOP, &mark.text, font, theme::MUTED);
                    free_from = label.right() + 4.0;
                }
                continue;
            }
        };
        painter.text(
            pos2(x, head.y),
            Align2::CENTER_CENTER,
            symbol,
            FontId::monospace(20.0),
            color,
        );
    }
    painter.circle(head, 6.5, theme::TEXT, Stroke::new(2.0, theme::PANEL));
}
