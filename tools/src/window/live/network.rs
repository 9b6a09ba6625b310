//! The network panel: the links' figures, and plots of the last half minute.

use std::collections::VecDeque;
use std::time::Duration;

use eframe::egui::{Align2, Color32, FontId, Grid, Pos2, Stroke, Ui, pos2, vec2};
use instep_net::protocol::{PeerStats, Stats};
use instep_os::clock::Instant;
use instep_sim::Seat;

use super::mirror::Mirror;
use crate::window::theme;

const EVERY: Duration = Duration::from_millis(250);
const SAMPLES: usize = 120;

#[derive(Default)]
pub struct History(VecDeque<(Instant, Stats)>);

/// A line's colour, the symbol at its end, and its values, newest first.
type Line = (Color32, char, Vec<f32>);

impl History {
    pub fn sample(&mut self, stats: &Stats) {
        if self.0.front().is_none_or(|(at, _)| at.elapsed() >= EVERY) {
            self.0.push_front((Instant::now(), stats.clone()));
            self.0.truncate(SAMPLES);
        }
    }

    pub fn show(&self, ui: &mut Ui, mirror: &Mirror) {
        let Stats { peers, delay, stalled_ticks, ticks, rollbacks, spectators, .. } = &mirror.stats;
        if peers.is_empty() {
            ui.weak("There is no link to another player.");
        } else {
            Grid::new("links").spacing([18.0, 0.0]).show(ui, |ui| links(ui, mirror));
            let round_trip = |peer: &PeerStats| peer.round_trip.as_secs_f32() * 1000.0;
            plot(ui, "Round trip", " ms", 20.0, self.by_peer(peers, round_trip));
            plot(
                ui,
                "Packets lost",
                "%",
                5.0,
                self.by_peer(peers, |peer| peer.loss as f32 * 100.0),
            );
        }
        let delays = self.0.iter().map(|(_, stats)| stats.delay as f32).collect();
        plot(ui, "Your input delay", " ticks", 4.0, vec![(theme::TEXT, '•', delays)]);
        ui.label(theme::caption(format!(
            "Delay {delay} · {stalled_ticks} of {ticks} ticks late · {rollbacks} rollbacks · \
             {spectators} watching"
        )));
    }

    fn by_peer(&self, peers: &[PeerStats], value: impl Fn(&PeerStats) -> f32) -> Vec<Line> {
        let line = |seat: Seat| {
            let of_seat = |peer: &&PeerStats| peer.seats.contains(seat);
            let past = self.0.iter().map_while(|(_, stats)| stats.peers.iter().find(of_seat));
            (theme::seat_color(seat), theme::seat_symbol(seat), past.map(&value).collect())
        };
        peers.iter().filter_map(|peer| peer.seats.lowest()).map(line).collect()
    }
}

fn links(ui: &mut Ui, mirror: &Mirror) {
    for heading in ["Player", "Ping", "Lost", "Waits", ""] {
        ui.label(theme::caption(heading));
    }
    ui.end_row();
    for peer in &mirror.stats.peers {
        let Some(seat) = peer.seats.lowest() else { continue };
        ui.label(theme::seat_label(seat, &mirror.named(seat.into())));
        ui.label(format!("{} ms", peer.round_trip.as_millis()));
        ui.label(format!("{:.1}%", peer.loss * 100.0));
        ui.label(peer.stalls.to_string());
        match peer.trouble {
            Some(trouble) => ui.colored_label(theme::BAD, trouble.to_string()),
            None => ui.weak(if peer.forwarded { "forwarded" } else { "direct" }),
        };
        ui.end_row();
    }
}

/// Plots `lines` on a scale from 0 to at least `least`, with the newest value on the right.
fn plot(ui: &mut Ui, title: &str, unit: &str, least: f32, lines: Vec<Line>) {
    let highest = lines.iter().flat_map(|line| &line.2).copied().fold(least, f32::max);
    let top = (highest / least).ceil() * least;
    ui.label(theme::caption(format!("{title}, 0 to {top}{unit}")));
    let (_, frame) = ui.allocate_space(vec2(ui.available_width(), 64.0));
    let (painter, rect) = (ui.painter(), frame.shrink(7.0));
    painter.rect_filled(frame, theme::CORNER, theme::BACKGROUND);
    for y in [rect.top(), rect.center().y, rect.bottom()] {
        painter.hline(rect.x_range(), y, Stroke::new(1.0, theme::RAISED));
    }
    for (color, symbol, values) in lines {
        let step = rect.width() / (SAMPLES - 1) as f32;
        let point = |(age, value): (usize, f32)| {
            pos2(rect.right() - age as f32 * step, rect.bottom() - value / top * rect.height())
        };
        let points: Vec<Pos2> = values.into_iter().enumerate().map(point).collect();
        if let Some(&newest) = points.first() {
            painter.line(points, Stroke::new(1.5, color));
            painter.text(newest, Align2::CENTER_CENTER, symbol, FontId::monospace(14.0), color);
        }
    }
}
