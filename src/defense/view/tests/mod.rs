//! The real controls, driven without a display.

mod notes;
mod shell;

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use instep_defense::Piece;
use instep_defense::area::{HAND, tile};
use instep_sim::Start;
use instep_sim::grid::{Cell, Dir};
use instep_tools::Options;
use instep_tools::window::Sandbox;
use instep_tools::window::egui::{self, Key, Modifiers, PointerButton, Pos2, Rect};

use super::*;

type Table = Sandbox<Defense, DefenseView>;
type Window = Harness<'static, Table>;

/// On Lantern Quay, where row 9 has road in column 7, deep sea in column 5 and high ground in 4.
fn table(mode: &str, seats: u8, seed: u64) -> Table {
    let mut options = Options::default();
    options.set("stage", "Lantern Quay");
    options.set("mode", mode);
    let setup = crate::defense::title().setup(None, &options).unwrap();
    Sandbox::new(setup, Start { seed, seats }, DefenseView::default())
}

fn open(table: Table) -> Window {
    let builder = Harness::builder().with_size(theme::STAGE).with_step_dt(1.0 / 60.0);
    builder.with_context_setup(theme::install).build_ui_state(|ui, table| table.show(ui), table)
}

/// Seat 0 holds the unit called `name`, or without one a platform, in each slot of its hand.
fn holding(seats: u8, names: &[&str]) -> Window {
    let mut table = table("short", seats, 1);
    for (name, slot) in names.iter().zip(HAND.cells()) {
        let unit = table.setup.units().find(|(_, unit)| unit.name == *name).map(|(id, _)| id);
        table.state.players[0].pieces.push(Piece::new(unit, slot));
    }
    open(table)
}

fn seat_bots(table: &mut Table, seats: std::ops::Range<u8>) {
    seats.for_each(|seat| table.set_bot(Seat(seat), Some(Arc::new(instep_defense::bot))));
}

fn click(window: &mut Window, label: &str) {
    window.get_by_label_contains(label).click();
    window.run_steps(2);
}

fn click_at(window: &mut Window, pos: Pos2, button: PointerButton, modifiers: Modifiers) {
    window.input_mut().events.push(egui::Event::ModifiersChanged(modifiers));
    window.input_mut().events.push(egui::Event::PointerMoved(pos));
    for pressed in [true, false] {
        window.step();
        window.input_mut().events.push(egui::Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers,
        });
    }
    window.run_steps(2);
}

fn drag(window: &mut Window, from: &str, to: &str) {
    let [from, to] = [from, to].map(|label| window.get_by_label_contains(label).rect().center());
    drag_between(window, from, to);
}

fn drag_between(window: &mut Window, from: Pos2, to: Pos2) {
    let (button, modifiers) = (PointerButton::Primary, Default::default());
    // As quick as a hand can be: the pointer is somewhere else again before the frame ends.
    for (pos, pressed, next) in [(from, true, to), (to, false, from)] {
        let click = egui::Event::PointerButton { pos, button, pressed, modifiers };
        let [there, away] = [pos, next].map(egui::Event::PointerMoved);
        window.input_mut().events.extend([there, click, away]);
        window.run_steps(2);
    }
}

/// Plays all that is pending.
fn confirm(window: &mut Window) {
    let ticks = window.state().pending.len() as u32;
    window.state_mut().play(ticks);
    window.run_steps(2);
}

fn places(window: &Window) -> Vec<(Cell, Dir)> {
    window.state().state.players[0].pieces.iter().map(|piece| (piece.at, piece.facing)).collect()
}

#[test]
fn buy_place_turn_and_ready_before_any_of_it_is_confirmed() {
    let mut window = holding(1, &[]);
    let before = window.state().state.players[0].clone();
    let unit = before.shop[1].unwrap();
    click(&mut window, "Buy offer 1");
    drag(&mut window, "Hand slot 0", "Row 9, column 7");
    click(&mut window, "Face up");
    click(&mut window, "Ready");
    assert_eq!(window.state().pending.len(), 4);
    assert_eq!(window.state().state.players[0], before);

    confirm(&mut window);
    let Table { state, setup, .. } = window.state();
    assert_eq!(state.players[0].gold, before.gold - setup.price(unit));
    assert_eq!(state.phase, Phase::Combat);
    let fighter = &state.fields[0].fighters[0];
    assert_eq!((fighter.unit, fighter.at, fighter.facing), (unit, tile(9, 7), Dir::Up));
}

#[test]
fn a_unit_is_dragged_in_a_shrunk_view_too() {
    let mut window = holding(1, &["Slinger"]);
    let labels = ["Hand slot 0", "Row 9, column 4"];
    let [from, to] = labels.map(|label| window.get_by_label(label).rect().center() * 0.7);
    window.set_size(theme::STAGE * 0.7);
    window.run_steps(2);
    drag_between(&mut window, from, to);
    confirm(&mut window);
    assert_eq!(places(&window), [(tile(9, 4), Dir::Right)]);
}

#[test]
fn two_clicks_place_a_unit_and_it_turns_where_it_stands() {
    let mut window = holding(1, &["Slinger"]);
    click(&mut window, "Hand slot 0");
    click(&mut window, "Row 9, column 4");
    window.key_press(Key::Escape);
    window.run_steps(2);
    confirm(&mut window);
    assert_eq!(places(&window), [(tile(9, 4), Dir::Right)]);
    assert!(window.query_by_label("Face left").is_none());

    click(&mut window, "Row 9, column 4");
    click(&mut window, "Face left");
    assert_eq!(window.state().pending, [Some(Command::Turn { at: tile(9, 4), facing: Dir::Left })]);
    confirm(&mut window);
    assert_eq!(places(&window), [(tile(9, 4), Dir::Left)]);
}

#[test]
fn a_refused_drop_sends_nothing_and_says_why() {
    let mut window = holding(1, &["Porter", "platform"]);
    drag(&mut window, "Hand slot 0", "Row 9, column 5");
    window.get_by_label("Deep sea takes a unit only on a floating platform");
    assert!(window.state().pending.is_empty());

    drag(&mut window, "Hand slot 1", "Row 9, column 5");
    drag(&mut window, "Hand slot 0", "Row 9, column 5");
    confirm(&mut window);
    assert_eq!(places(&window), [(tile(9, 5), Dir::Right); 2]);
}

#[test]
fn units_are_sold_by_the_button_or_by_a_drop_on_the_shop() {
    let mut window = holding(1, &["Porter", "Cutter", "Slinger"]);
    let gold = window.state().state.players[0].gold;
    click(&mut window, "Hand slot 0");
    click(&mut window, "Sell");
    drag(&mut window, "Hand slot 1", "Buy offer 0");
    confirm(&mut window);
    assert_eq!(places(&window), [(tile(7, 2), Dir::Right)]);
    assert_eq!(window.state().state.players[0].gold, gold + 2);
}

#[test]
fn offers_cannot_be_bought_while_a_reroll_is_on_its_way() {
    let mut window = holding(2, &[]);
    click(&mut window, "Reroll");
    assert!(window.query_by_label_contains("Buy offer 0").is_none());
    confirm(&mut window);
    click(&mut window, "Buy offer 0");
    assert_eq!(window.state().pending, [Some(Command::Buy(0))]);
}

#[test]
fn another_players_board_can_be_watched_but_not_touched() {
    let mut window = holding(2, &[]);
    click(&mut window, "Watch seat 1");
    click(&mut window, "Buy offer 0");
    assert!(window.state().pending.is_empty());
    window.get_by_label_contains("Watching ▲ Player 2");
    click(&mut window, "Watch seat 0");
    click(&mut window, "Buy offer 0");
    assert_eq!(window.state().pending.len(), 1);
}

#[test]
fn a_second_click_on_ready_neither_pauses_nor_takes_it_back() {
    for (seats, phase) in [(1, Phase::Combat), (2, Phase::Prep)] {
        let mut window = holding(seats, &[]);
        let button = window.get_by_label("Ready").rect().center();
        for _ in 0..2 {
            click_at(&mut window, button, PointerButton::Primary, Modifiers::NONE);
            confirm(&mut window);
        }
        let Table { state, paused, .. } = window.state();
        assert_eq!((state.phase, state.players[0].ready, *paused), (phase, true, false));
    }
}

#[test]
fn ready_can_be_taken_back_a_moment_later() {
    let mut window = holding(2, &[]);
    click(&mut window, "Ready");
    window.run_steps(40);
    click(&mut window, "Not ready after all");
    assert_eq!(window.state().pending, [true, false].map(|it| Some(Command::Ready(it))));
}

#[test]
fn a_refusal_goes_with_the_next_success() {
    let mut window = holding(1, &["Porter"]);
    drag(&mut window, "Hand slot 0", "Row 9, column 5");
    window.get_by_label_contains("Deep sea takes");
    drag(&mut window, "Hand slot 0", "Row 9, column 7");
    assert!(window.query_by_label_contains("Deep sea takes").is_none());
}

#[test]
fn a_card_is_picked_in_the_draft() {
    let mut table = table("standard", 1, 1);
    seat_bots(&mut table, 0..1);
    while table.state.phase != Phase::Draft {
        table.play(1);
    }
    table.set_bot(Seat(0), None);
    let mut window = open(table);
    click(&mut window, "Pick card 2");
    assert_eq!(window.state().pending, [Some(Command::Pick(2))]);
    confirm(&mut window);
    assert_eq!(window.state().state.phase, Phase::Prep);
}

#[test]
fn a_whole_match_is_drawn_up_to_its_result() {
    let mut table = table("short", 3, 1);
    seat_bots(&mut table, 0..3);
    let mut window = open(table);
    while window.state().state.outcome().is_none() {
        window.state_mut().play(90);
        window.step();
    }
    let won = window.state().state.outcome().is_some_and(|outcome| outcome.is_win());
    assert_eq!(window.query_by_label("Defeat").is_none(), won);
    assert_eq!(window.query_by_label_contains("ictory").is_some(), won);
    let banner = window.get_by_label_contains(if won { "ictory" } else { "Defeat" }).rect();
    assert!(banner.bottom() < theme::STAGE.y / 3.0, "the shell's figures need the room below");
}

fn bot_match(seed: u64) -> Table {
    let mut table = table("standard", 4, seed);
    seat_bots(&mut table, 0..4);
    table
}

/// Of eight four-player matches, the seed and tick with the most figures and shots in a boss battle.
fn busiest_boss_tick() -> (usize, u64, u32) {
    let mut busiest = (0, 0, 0);
    for seed in 0..8 {
        let mut table = bot_match(seed);
        for tick in 1.. {
            table.play(1);
            let fields = table.state.fields.iter();
            let crowd =
                fields.map(|it| it.fighters.len() + it.enemies.len() + it.shots.len()).sum();
            match table.state.phase {
                Phase::Boss => busiest = busiest.max((crowd, seed, tick)),
                Phase::Over(_) => break,
                _ => {}
            }
        }
    }
    busiest
}

/// Draws the ten seconds around that tick five times. Each frame counts with its best time, so that
/// what else the machine does is not measured.
#[test]
#[ignore = "a measurement: cargo test --release --bin instep boss_frames -- --ignored --nocapture"]
fn boss_frames() {
    let (crowd, seed, peak) = busiest_boss_tick();
    let context = egui::Context::default();
    theme::install(&context);
    let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, egui::vec2(1280.0, 720.0)));
    let mut frames = [Duration::MAX; 600];
    for _ in 0..5 {
        let mut table = bot_match(seed);
        table.play(peak - 300);
        for best in &mut frames {
            table.play(1);
            let began = Instant::now();
            let input = egui::RawInput { screen_rect, ..Default::default() };
            let mut output = context.run_ui(input, |ui| table.show(ui));
            output.textures_delta.clear();
            std::hint::black_box(context.tessellate(output.shapes, output.pixels_per_point));
            *best = began.elapsed().min(*best);
        }
    }
    frames.sort();
    let (median, worst) = (frames[300], frames[599]);
    println!("seed {seed}, tick {peak}, {crowd} figures and shots in all fields");
    println!("layout and tessellation of a frame: median {median:.2?}, worst {worst:.2?}");
}
