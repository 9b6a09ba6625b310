//! What surrounds the stage: the round, the clock, the players, the boss, and the main button.

use instep_defense::{Command, Phase, Player, RoundKind, Setup, State};
use instep_sim::Seat;
use instep_tools::window::egui::{Key, Rect, vec2};
use instep_tools::window::{input, theme};

use super::grip::Grip;
use super::layout::columns;
use super::screen::{Screen, centered, gold, life};
use crate::draw::{plate, write};

/// From so many seconds down, the countdown warns.
const URGENT: u32 = 10;

pub fn round_name(setup: &Setup, state: &State) -> String {
    match setup.round(state.round).kind {
        RoundKind::Normal => format!("Round {}", state.round),
        RoundKind::FinalAssault => "Final Assault".into(),
        RoundKind::HiddenCore => "Hidden Core".into(),
    }
}

pub fn bar(screen: &mut Screen) {
    let (setup, state, painter, bar) =
        (screen.setup, screen.state, screen.painter, screen.layout.bar);
    painter.rect_filled(bar, 0, theme::PANEL);
    let rounds = setup.rounds().iter().filter(|round| round.boss.is_none()).count();
    let of_all = if setup.round(state.round).boss.is_none() {
        format!(" of {rounds}")
    } else {
        String::new()
    };
    write(
        painter,
        bar.min + vec2(14.0, 20.0),
        round_name(setup, state) + &of_all,
        20.0,
        theme::TEXT,
    );
    write(painter, bar.min + vec2(14.0, 42.0), &setup.stage(state.stage).name, 13.0, theme::MUTED);
    clock(screen, Rect::from_min_size(bar.min + vec2(190.0, 8.0), vec2(290.0, 42.0)));

    for ((seat, player), rect) in (0..).map(Seat).zip(state.players.iter()).zip(chips(screen)) {
        chip(screen, rect, seat, player);
    }
}

/// Where each player's name stands in the bar.
pub fn chips(screen: &Screen) -> impl Iterator<Item = Rect> + use<> {
    let (bar, players) = (screen.layout.bar, screen.state.players.len());
    let width = (players as f32 * 192.0).min(bar.width() - 510.0);
    let room = bar.shrink2(vec2(10.0, 5.0));
    columns(room.with_min_x(room.right() - width), players)
}

fn clock(screen: &Screen, room: Rect) {
    let (setup, state, painter) = (screen.setup, screen.state, screen.painter);
    let (Some(deadline), Some(left)) = (state.deadline(setup), state.countdown(setup)) else {
        return;
    };
    let overtime = state.overtime_at(setup).filter(|_| left == 0);
    let drain = setup.config().boss_overtime_drain_per_sec;
    let (name, left) = match (state.phase, overtime) {
        (_, Some(at)) if state.clock >= at => (format!("Overtime: -{drain} life a second"), None),
        (_, Some(at)) => {
            ("Overtime in".into(), Some((at - state.clock).div_ceil(setup.ticks_per_second())))
        }
        (Phase::Draft, _) => ("Draft".into(), Some(left)),
        (Phase::Prep, _) => ("Prepare".into(), Some(left)),
        (Phase::Combat, _) => ("Battle".into(), Some(left)),
        (Phase::Unite, _) => ("Unite".into(), Some(left)),
        (Phase::Boss, _) => ("Boss battle".into(), Some(left)),
        (Phase::Settlement | Phase::Over(_), _) => ("Next round in".into(), Some(left)),
    };
    let urgent = overtime.is_some() || (left <= Some(URGENT) && state.phase != Phase::Settlement);
    let color = if urgent { theme::BAD } else { theme::TEXT };
    write(painter, room.min + vec2(0.0, 13.0), name, 18.0, color);
    if let Some(left) = left {
        let time = format!("{}:{:02}", left / 60, left % 60);
        write(painter, room.right_top() + vec2(-48.0, 13.0), time, 22.0, color);
    }
    let share = 1.0 - state.clock as f32 / deadline.max(1) as f32;
    let meter = room.with_min_y(room.bottom() - 9.0).with_max_y(room.bottom() - 3.0);
    theme::meter(painter, meter, share, if urgent { theme::BAD } else { theme::INFO });
}

/// A player's name, life and doings, as a button that shows that player's field.
fn chip(screen: &mut Screen, rect: Rect, seat: Seat, player: &Player) {
    let state = screen.state;
    let (response, painter) =
        plate(screen.ui, rect, &format!("Watch seat {seat}"), seat == screen.seat, player.lp > 0);
    if response.clicked() {
        screen.asks.watch = Some(seat);
    }
    let picks = state.draft.as_ref().and_then(|draft| draft.pickers.first()) == Some(&seat);
    let leaks = state.leaks.iter().filter(|leak| leak.owner == seat).count();
    let fighters = || state.fields.iter().flat_map(|it| &it.fighters).filter(|it| it.seat == seat);
    let (doing, color) = match state.phase {
        _ if player.lp == 0 => ("Out".into(), theme::MUTED),
        Phase::Combat | Phase::Unite if leaks > 0 => (format!("{leaks} leaked"), theme::BAD),
        _ if state.away.contains(seat) => ("Away".into(), theme::MUTED),
        Phase::Draft if picks => ("Picking…".into(), theme::ACCENT),
        Phase::Prep if player.ready => ("Ready".into(), theme::GOOD),
        Phase::Prep => ("Preparing…".into(), theme::MUTED),
        Phase::Combat => ("No leaks".into(), theme::GOOD),
        _ if fighters().next().is_some() => {
            let standing = fighters().filter(|fighter| fighter.stands()).count();
            (format!("{standing} of {} stand", fighters().count()), theme::MUTED)
        }
        _ => (format!("Shop level {}", player.level), theme::MUTED),
    };
    let words = painter.with_clip_rect(rect.with_max_x(rect.right() - 58.0));
    write(&words, rect.min + vec2(9.0, 15.0), screen.who(seat), 15.0, theme::seat_color(seat));
    write(&words, rect.min + vec2(9.0, 34.0), doing, 13.0, color);
    // A boss battle shows the team's life beside the boss's.
    if state.phase != Phase::Boss && (state.team.is_none() || player.lp > 0) {
        let lp = state.team.map_or(player.lp.into(), |team| team.lp);
        life(&painter, rect.right_center() - vec2(44.0, 0.0), lp, 19.0);
    }
}

/// The boss's pool and the team's life, at the top of `room`. Returns the rest of it.
pub fn boss(screen: &Screen, room: Rect) -> Rect {
    let (setup, state, painter) = (screen.setup, screen.state, screen.painter);
    let (Some(team), Some(boss)) = (state.team, setup.round(state.round).boss) else { return room };
    let (strip, rest) = room.split_top_bottom_at_y(room.top() + 44.0);
    let (pool, ours) = strip.split_left_right_at_x(strip.right() - 170.0);
    let whole = state.full_boss_pool(setup);
    let share = team.boss_pool as f32 / whole.max(1) as f32;
    let words =
        format!("{}  ·  {:.1}% left", setup.enemy(boss.enemy).name, (share * 100.0).max(0.1));
    write(painter, pool.min + vec2(0.0, 8.0), words, 15.0, theme::TEXT);
    let meter = pool.with_min_y(pool.top() + 21.0).with_max_y(pool.top() + 35.0);
    painter.rect_filled(meter.expand(2.0), 3, theme::LINE);
    theme::meter(painter, meter, share, theme::BAD);
    write(painter, ours.min + vec2(26.0, 24.0), "Team life", 15.0, theme::MUTED);
    life(painter, ours.min + vec2(110.0, 24.0), team.lp, 24.0);
    rest
}

/// Ready, during prep. Nothing takes its place afterwards, where a second click would land on it.
pub fn action(screen: &mut Screen) {
    if !screen.may_arrange() || screen.scene.paused {
        return;
    }
    let (rect, ready) = (screen.layout.action, screen.player.ready);
    let label = if ready { "Not ready after all" } else { "Ready" };
    let urges = !ready && screen.player.deployed().next().is_some();
    let (response, painter) = plate(screen.ui, rect, label, false, true);
    if urges {
        let fill =
            theme::ACCENT.lerp_to_gamma(theme::TEXT, if response.hovered() { 0.3 } else { 0.0 });
        screen.painter.rect_filled(rect, theme::CORNER, fill);
    }
    centered(
        &painter,
        rect.center(),
        label,
        20.0,
        if urges { theme::BACKGROUND } else { theme::TEXT },
    );
    screen.asks.commands.extend(response.clicked().then_some(Command::Ready(!ready)));
}

/// A button at the foot of the card, while a piece that can be sold is chosen.
pub fn sell(screen: &mut Screen, grip: &mut Grip) {
    let (Grip::Chosen(at) | Grip::Turning(at)) = *grip else { return };
    if screen.check(Command::Sell(at)).is_err() {
        return;
    }
    let card = screen.layout.card.shrink(8.0);
    let rect = card.with_min_y(card.bottom() - 30.0);
    let (response, painter) = screen.order(rect, "Sell", Command::Sell(at), false);
    centered(&painter, rect.center() - vec2(18.0, 0.0), "Sell for", 15.0, theme::TEXT);
    gold(&painter, rect.center() + vec2(22.0, 0.0), screen.setup.config().economy.sell_price, 15.0);
    let key = input::pressed(screen.ui, Key::Delete);
    screen.asks.commands.extend(key.then_some(Command::Sell(at)));
    if response.clicked() || key {
        *grip = Grip::Free;
    }
}
