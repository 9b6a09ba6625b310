//! The real controls, driven without a display.

use std::sync::Arc;

use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use instep_sim::{Seat, Start};
use instep_tactics::{Action, EntityId, TacticsBot};
use instep_tools::Options;
use instep_tools::window::Sandbox;
use instep_tools::window::egui::{self, PointerButton, Pos2};

use super::*;

mod feedback;

type Screen = Harness<'static, Sandbox<Tactics, TacticsView>>;

/// The Warden at (4, 7), the Ranger at (3, 7), cover at (4, 5), and a Gnawer of 6 health at (4, 4).
fn courtyard(seats: u8) -> Screen {
    let mut options = Options::default();
    options.set("layout", "Courtyard");
    let mut setup = crate::tactics::title().setup(None, &options).unwrap();
    setup.layouts.pool[0].enemy_spawns[0] = Cell::new(4, 4);
    screen(setup, seats)
}

fn screen(setup: Setup, seats: u8) -> Screen {
    let sandbox = Sandbox::new(setup, Start { seed: 1, seats }, TacticsView::default());
    Harness::builder()
        .with_size(theme::STAGE)
        .with_context_setup(theme::install)
        .build_ui_state(|ui, sandbox| sandbox.show(ui), sandbox)
}

fn click_at(screen: &mut Screen, pos: Pos2) {
    screen.event(egui::Event::PointerMoved(pos));
    for pressed in [true, false] {
        let (button, modifiers) = (PointerButton::Primary, Default::default());
        screen.event(egui::Event::PointerButton { pos, button, pressed, modifiers });
    }
    screen.run_steps(2);
}

fn click_cell(screen: &mut Screen, x: i16, y: i16) {
    click_at(screen, screen.state().view.grid.center(Cell::new(x, y)));
}

fn press(screen: &mut Screen, label: &str) {
    screen.get_by_role_and_label(egui::Role::Button, label).click();
    screen.run_steps(2);
}

fn play(screen: &mut Screen, ticks: u32) {
    screen.state_mut().play(ticks);
    screen.run_steps(2);
}

fn entity(screen: &Screen, id: u16) -> (Cell, u16) {
    let entity = screen.state().state.battle.entity(EntityId(id)).unwrap();
    (entity.cell, entity.health)
}

#[test]
fn a_hero_moves_and_attacks_before_either_command_is_confirmed() {
    let mut screen = courtyard(3);
    click_cell(&mut screen, 3, 4);
    press(&mut screen, "Shield Bash");
    click_cell(&mut screen, 4, 4);
    assert_eq!(screen.state().pending.len(), 2);
    screen.get_by_label("Nothing is left to do: end the turn.");

    play(&mut screen, 2);
    assert_eq!(entity(&screen, 0).0, Cell::new(3, 4));
    assert_eq!(entity(&screen, 3), (Cell::new(5, 4), 2));
    press(&mut screen, "End turn (E)");
    screen.get_by_label("Waiting for the others");
    screen.get_by_label("Warden uses Shield Bash. Gnawer loses 4.");
}

#[test]
fn a_click_on_an_enemys_body_arms_an_ability_and_another_uses_it() {
    let mut screen = courtyard(1);
    press(&mut screen, "Ranger");
    click_cell(&mut screen, 3, 4);
    let grid = screen.state().view.grid;
    let head = grid.center(Cell::new(4, 4)) - vec2(0.0, grid.width * 0.35);
    click_at(&mut screen, head);
    assert_eq!(screen.state().pending.len(), 1);
    click_at(&mut screen, head);
    play(&mut screen, 2);
    assert_eq!(entity(&screen, 3), (Cell::new(4, 4), 3));
}

#[test]
fn keys_choose_an_ability_cancel_it_and_end_the_turn() {
    let mut screen = courtyard(1);
    for (key, armed) in [(Key::Num1, Some(0)), (Key::Escape, None), (Key::Num2, Some(1))] {
        screen.key_press(key);
        screen.run_steps(2);
        assert_eq!(screen.state().view.armed, armed);
    }
    // Whirl needs no aiming, so any of its cells will do.
    click_cell(&mut screen, 5, 6);
    let action = Action::Use { ability: 1, target: Cell::new(4, 7) };
    assert_eq!(screen.state().pending, [Some(Command::Order { hero: 0, action })]);
    screen.key_press(Key::E);
    screen.run_steps(2);
    play(&mut screen, 2);
    screen.get_by_label("Enemies' turn");
}

#[test]
fn an_illegal_click_sends_nothing_and_says_why() {
    let mut screen = courtyard(2);
    click_cell(&mut screen, 0, 0);
    screen.get_by_label("No way there with the movement left");
    press(&mut screen, "Ranger");
    screen.get_by_label("That hero is not yours");
    click_cell(&mut screen, 5, 7);
    press(&mut screen, "Ember");
    click_cell(&mut screen, 4, 4);
    screen.get_by_label("No line of sight");
    assert!(screen.state().pending.is_empty());
}

#[test]
fn picking_is_exact_up_to_the_corners_of_every_cell() {
    let cells = instep_sim::grid::Rect::sized(12, 6);
    let room = Regions::of(Rect::from_min_size(Pos2::ZERO, theme::STAGE)).board;
    let grid = Projection::fit(cells, room);
    for cell in cells.cells() {
        for corner in [vec2(0.495, 0.0), vec2(-0.495, 0.0), vec2(0.0, 0.245), vec2(0.0, -0.245)] {
            let point = grid.center(cell) + corner * grid.width;
            assert!(room.contains(point));
            assert_eq!(grid.cell_at(point), cell);
        }
    }
}

#[test]
fn a_spectator_sees_a_whole_run_to_its_result() {
    let mut screen = screen(crate::tactics::title().setup(None, &Options::default()).unwrap(), 1);
    screen.state_mut().seat = None;
    screen.state_mut().set_bot(Seat(0), Some(Arc::new(TacticsBot)));
    while !matches!(screen.state().state.phase, Phase::Over(_)) {
        screen.state_mut().play(1);
        if screen.state().state.quiet_ticks == 0 {
            screen.step();
            assert!(screen.query_by_label("End turn (E)").is_none());
        }
    }
    let won = screen.state().state.phase == Phase::Over(Team::Players);
    screen.get_by_label(if won { "Victory" } else { "Defeat" });
}
