//! The shop, and the draft that takes its place.

use instep_defense::content::Gift;
use instep_defense::{Command, Draft, Offer, UnitId};
use instep_tools::window::egui::{Rect, StrokeKind, vec2};
use instep_tools::window::theme;

use super::art;
use super::card::role;
use super::layout::columns;
use super::screen::{Screen, Subject, centered, gold, paragraph};
use crate::draw::{Pen, write};

pub fn shop(screen: &mut Screen) {
    let (room, painter, player) = (screen.layout.shop, screen.painter, screen.player);
    let (purse, rest) = room.split_left_right_at_x(room.left() + 104.0);
    let (offers, buttons) = rest.split_left_right_at_x(rest.right() - 150.0);
    painter.rect_filled(purse, theme::CORNER, theme::PANEL);
    centered(painter, purse.center() - vec2(0.0, 36.0), "Gold", 13.0, theme::MUTED);
    gold(painter, purse.center() - vec2(18.0, 5.0), player.gold, 30.0);
    centered(painter, purse.center() + vec2(0.0, 26.0), "Not saved for", 12.0, theme::MUTED);
    centered(painter, purse.center() + vec2(0.0, 40.0), "the next round", 12.0, theme::MUTED);

    // Others draw from the same pool meanwhile, so what a reroll brings cannot be foreseen.
    let rerolling = screen.is_mine() && screen.scene.pending.contains(&Some(Command::Reroll));
    let places = columns(offers.shrink2(vec2(8.0, 0.0)), player.shop.len().max(5));
    for ((slot, offer), rect) in (0..).zip(&player.shop).zip(places) {
        match offer {
            Some(unit) if !rerolling => offer_card(screen, rect, slot, *unit),
            _ => {
                painter.rect_stroke(rect, theme::CORNER, (1.0, theme::RAISED), StrokeKind::Inside);
                centered(
                    painter,
                    rect.center(),
                    if rerolling { "…" } else { "Sold" },
                    15.0,
                    theme::LINE,
                );
            }
        }
    }

    let (level, reroll) = (player.level, screen.setup.config().economy.reroll_cost);
    let raise = match player.level_cost(screen.setup) {
        Some(_) => format!("Shop level {level} → {}", level + 1),
        None => format!("Shop level {level}"),
    };
    let freeze = if player.frozen { "Frozen: undo" } else { "Freeze offers" };
    let keeps = "Keeps these offers for the next round.";
    let rows = [
        ("Reroll", Command::Reroll, Some(reroll), Some("New offers.")),
        (freeze, Command::Freeze(!player.frozen), None, Some(keeps)),
        (&raise, Command::LevelUp, player.level_cost(screen.setup), None),
    ];
    for (row, (label, command, price, help)) in (0u8..).zip(rows) {
        let rect = Rect::from_min_size(
            buttons.min + vec2(0.0, f32::from(row) * 39.0),
            vec2(buttons.width(), 34.0),
        );
        let (response, painter) =
            screen.order(rect, label, command, command == Command::Freeze(false));
        // The level takes more words than a tooltip holds, so the card explains it.
        if let Some(help) = help {
            response.on_hover_text(help);
        } else if response.hovered() {
            screen.asks.subject = Some(Subject::ShopLevel);
        }
        write(&painter, rect.left_center() + vec2(8.0, 0.0), label, 13.0, theme::TEXT);
        price
            .into_iter()
            .for_each(|it| gold(&painter, rect.right_center() - vec2(29.0, 0.0), it, 14.0));
    }
}

fn offer_card(screen: &mut Screen, rect: Rect, slot: u8, unit: UnitId) {
    let (def, player) = (screen.setup.unit(unit), screen.player);
    let copies =
        player.pieces.iter().filter(|it| it.unit == Some(unit) && it.copies() == 1).count();
    let label = format!("Buy offer {slot}: {}", def.name);
    let (response, painter) = screen.order(rect, &label, Command::Buy(slot), player.frozen);
    if response.hovered() {
        screen.asks.subject = Some(screen.subject(Some(unit), false));
    }
    art::unit(Pen::new(&painter, rect.center_top() + vec2(0.0, 42.0), 78.0), def);
    gold(&painter, rect.right_top() + vec2(-27.0, 16.0), screen.setup.price(unit), 16.0);
    for tier in 0..def.tier.unwrap_or(0) {
        painter.circle_filled(
            rect.min + vec2(11.0, 12.0 + f32::from(tier) * 8.0),
            2.6,
            theme::INFO,
        );
    }
    centered(&painter, rect.center_bottom() - vec2(0.0, 32.0), &def.name, 15.0, theme::TEXT);
    let (note, color) = match copies {
        0 => (role(def).to_owned(), theme::MUTED),
        copies => (format!("You have {copies} of 3"), theme::ACCENT),
    };
    centered(&painter, rect.center_bottom() - vec2(0.0, 14.0), note, 12.0, color);
}

/// The cards lie over the hand and the shop.
pub fn draft(screen: &mut Screen, draft: &Draft) {
    let room = screen.layout.shop.with_min_y(screen.layout.hand.frame.top() - 18.0);
    screen.painter.rect_filled(room, 0, theme::BACKGROUND);
    for ((number, offer), rect) in
        (0..).zip(&draft.offers).zip(columns(room, draft.offers.len().max(4)))
    {
        draft_card(screen, rect, number, offer);
    }
}

fn draft_card(screen: &mut Screen, rect: Rect, number: u8, offer: &Offer) {
    let (setup, pick) = (screen.setup, Command::Pick(number));
    let card = setup.card(offer.card);
    let open = screen.is_mine() && screen.check(pick).is_ok();
    let (response, mut painter) =
        screen.order(rect, &format!("Pick card {number}: {}", card.name), pick, open);
    painter.set_opacity(if offer.taken_by.is_some() { 0.3 } else { 1.0 });
    let pen = Pen::new(&painter, rect.center_top() + vec2(0.0, 46.0), 70.0);
    match (card.gift, offer.unit) {
        (_, Some(unit)) => art::unit(pen.scaled(1.25), setup.unit(unit)),
        (Gift::Gold(_), _) => art::coin(pen.scaled(0.85)),
        (Gift::Bonus(_), _) => art::banner(pen),
        (Gift::Platform | Gift::Unit(_), _) => art::raft(pen),
    }
    if response.hovered() && (offer.unit.is_some() || card.gift == Gift::Platform) {
        screen.asks.subject = Some(screen.subject(offer.unit, false));
    }
    centered(&painter, rect.center_top() + vec2(0.0, 94.0), &card.name, 17.0, theme::TEXT);
    let mut room = rect.shrink(10.0).with_min_y(rect.top() + 110.0);
    paragraph(&painter, &mut room, offer.description(setup), 13.0, theme::MUTED);
    if let Some(seat) = offer.taken_by {
        painter.set_opacity(1.0);
        Pen::new(&painter, rect.center_top() + vec2(0.0, 46.0), 70.0).tag(
            screen.who(seat),
            15.0,
            theme::seat_color(seat),
        );
    }
}
