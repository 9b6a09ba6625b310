//! The one line that says why something cannot be done, or else what to do next.

use instep_defense::{Command, Phase, Piece};
use instep_tools::window::egui::Sense;
use instep_tools::window::theme;

use super::grip::Grip;
use super::screen::Screen;
use crate::draw::write;

pub fn show(screen: &Screen, grip: Grip, notice: Option<&str>) {
    let objection = notice.map(str::to_owned).or(screen.asks.objection.map(|it| it.to_string()));
    let color = if objection.is_some() { theme::BAD } else { theme::TEXT };
    let (words, rect) = (objection.unwrap_or_else(|| advice(screen, grip)), screen.layout.hint);
    theme::control(screen.ui, rect, &words, Sense::hover());
    write(&screen.painter.with_clip_rect(rect), rect.left_center(), words, 16.0, color);
}

fn advice(screen: &Screen, grip: Grip) -> String {
    let state = screen.state;
    let picker = state.draft.as_ref().and_then(|draft| draft.pickers.first().copied());
    match state.phase {
        Phase::Over(_) | Phase::Settlement => String::new(),
        Phase::Unite => {
            let defenders =
                state.fields.iter().flat_map(|it| [Some(it.seat), it.partner]).flatten();
            let defenders: Vec<_> = defenders.map(|seat| screen.who(seat)).collect();
            let defenders = defenders.join(" and ");
            format!(
                "A second chance: {defenders} had no leaks, and can still stop the others' leaks."
            )
        }
        _ if !screen.is_mine() => {
            let next = match screen.scene.seat.and_then(|seat| state.player(seat)) {
                Some(me) if me.lp > 0 => "Click your own name, above, to go back.",
                Some(_) => "You are out, but the others play on.",
                None if state.players.len() == 1 => "",
                None => "Click a name, above, to watch another player.",
            };
            format!("Watching {}. {next}", screen.who(screen.seat))
        }
        Phase::Draft if picker == Some(screen.seat) => {
            "Your pick: click one of the cards below.".into()
        }
        Phase::Draft => {
            picker.map(|it| format!("{} is picking a card.", screen.who(it))).unwrap_or_default()
        }
        Phase::Prep => prep_advice(screen, grip).into(),
        Phase::Combat if state.fields.len() > 1 => {
            "Your units fight by themselves. Click a small map to watch another field.".into()
        }
        Phase::Combat => "Your units fight by themselves. Point at one to see its range.".into(),
        Phase::Boss => {
            "Every field hurts the same boss. Beat it before the team's life runs out.".into()
        }
    }
}

fn prep_advice(screen: &Screen, grip: Grip) -> &'static str {
    let (setup, state, player) = (screen.setup, screen.state, screen.player);
    let targets = |from| state.legal_tiles(setup, screen.seat, from);
    let has_room = |piece: &Piece| {
        !piece.is_deployed() && targets(piece.at).any(|to| player.piece_at(to).is_none())
    };
    let affords = |slot| screen.check(Command::Buy(slot)).is_ok();
    match grip {
        Grip::Turning(_) => {
            "Click an arrow to choose which way it faces. Blue tiles are its range."
        }
        Grip::Chosen(at) | Grip::Dragged(at) if targets(at).next().is_none() => {
            "No tile of the board can take this now. Point at one to see why."
        }
        Grip::Chosen(_) | Grip::Dragged(_) => {
            "Set it on a tile with a green ring, or on another unit to swap the two."
        }
        _ if player.ready => "Waiting for the others. You can still change things.",
        _ if screen.standing_boss().is_some() => {
            "The boss will stand on the red tiles. Move and turn your units so that they reach it."
        }
        _ if player.pieces.is_empty() => "Click a unit in the shop below to buy it.",
        _ if player.pieces.iter().any(has_room) => {
            "Drag a unit from your hand onto the board. Enemies follow the red arrows."
        }
        _ if (0..).take(player.shop.len()).any(affords) => {
            "You can afford another unit. Gold is not saved for the next round."
        }
        _ => "Click a unit on the board to turn it, or drag it elsewhere. Then press Ready.",
    }
}
