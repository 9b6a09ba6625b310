//! How a round ended, and how the match did.

use instep_defense::{Outcome, Phase};
use instep_sim::Seat;
use instep_tools::window::egui::{Rect, Sense, StrokeKind, pos2, vec2};
use instep_tools::window::theme;

use super::hud::round_name;
use super::screen::{Screen, centered, life};
use super::stage::Figure;
use crate::draw::{Pen, write};

const ROW: f32 = 44.0;

pub fn show(screen: &Screen) {
    let (setup, state, painter) = (screen.setup, screen.state, screen.painter);
    let round = round_name(setup, state);
    let (title, caption, color) = match state.phase {
        Phase::Over(Outcome::Defeat) => {
            ("Defeat".into(), format!("The line fell in {round}."), theme::BAD)
        }
        Phase::Over(Outcome::Victory) => {
            ("Victory".into(), "Final Assault is won.".into(), theme::GOOD)
        }
        Phase::Over(Outcome::HiddenCoreLost) => {
            ("Victory".into(), "Hidden Core held out, but the win stands.".into(), theme::GOOD)
        }
        Phase::Over(Outcome::HiddenCoreCleared) => (
            "Complete victory".into(),
            "Final Assault and Hidden Core are won.".into(),
            theme::ACCENT,
        ),
        Phase::Settlement if state.team.is_some() => (
            format!("{round} is won"),
            "Hidden Core opens. Losing it keeps the win.".into(),
            theme::GOOD,
        ),
        Phase::Settlement => {
            (format!("{round} is over"), "Each leak costs a life.".into(), theme::TEXT)
        }
        _ => return,
    };
    let room = screen.layout.battle.union(screen.layout.shop);
    let whole = screen.ui.max_rect();
    painter.rect_filled(room.expand(4.0), 0, theme::BACKGROUND.gamma_multiply(0.7));
    // The shell shows the players' figures below the end of a match.
    let over = state.outcome().is_some();
    let frame = if over {
        Rect::from_center_size(pos2(whole.center().x, room.top() + 50.0), vec2(560.0, 92.0))
    } else {
        let height = 104.0 + ROW * state.players.len() as f32;
        Rect::from_center_size(room.center(), vec2(680.0, height))
    };
    painter.rect(frame, 10, theme::PANEL, (1.5, color), StrokeKind::Inside);
    theme::control(screen.ui, frame, &title, Sense::hover());
    centered(painter, frame.center_top() + vec2(0.0, 36.0), title, 30.0, color);
    centered(painter, frame.center_top() + vec2(0.0, 68.0), caption, 15.0, theme::MUTED);
    if !over {
        rows(screen, frame);
    }
}

/// Each player's units, and what the round cost.
fn rows(screen: &Screen, frame: Rect) {
    let (setup, state, painter) = (screen.setup, screen.state, screen.painter);
    for (seat, player) in (0..).map(Seat).zip(state.players.iter()) {
        let row = frame.min + vec2(24.0, 112.0 + ROW * f32::from(seat.0));
        let name = painter.with_clip_rect(frame.with_max_x(row.x + 150.0));
        write(&name, row, screen.who(seat), 16.0, theme::seat_color(seat));
        for (place, piece) in (0..8u8).zip(player.deployed()) {
            let pen = Pen::new(painter, row + vec2(176.0 + 38.0 * f32::from(place), 2.0), 42.0);
            Figure { unit: piece.unit, elite: piece.elite, base: None }.draw(pen, setup);
        }
        let (words, color) = match state.leak_cost(setup, seat) {
            _ if player.lp == 0 => ("Out".into(), theme::MUTED),
            _ if state.team.is_some() => continue,
            0 => ("No leaks".into(), theme::GOOD),
            cost => (format!("-{cost} life"), theme::BAD),
        };
        write(painter, row + vec2(490.0, 0.0), words, 16.0, color);
        life(painter, row + vec2(595.0, 0.0), player.lp.into(), 19.0);
    }
}
