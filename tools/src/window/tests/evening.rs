//! A whole evening through the real controls.

use eframe::egui::{Key, ViewportCommand, ViewportId};

use super::live::{copy_ticket, start};
use super::*;
use crate::Program;

fn say<S>(window: &mut Window<'_, S>, text: &str) {
    type_into(window, "Say", text);
    window.key_press(Key::Enter);
    window.run_steps(2);
}

#[test]
fn friends_choose_chat_leave_continue_finish_and_play_again() {
    let (home, program) =
        (tempfile::tempdir().unwrap(), Program::new("test", "1").game(title_with_a_choice()));
    let [mut ada, mut bo] = ["Ada", "Bo"].map(|name| start(&program, name, home.path()));
    click(&mut ada, "Host for friends");
    type_into(&mut bo, "Ticket", &copy_ticket(&mut ada));
    click(&mut bo, "Join");
    click(&mut bo, "Large");
    say(&mut bo, "I take the lead");
    see(&mut ada, "Bo: I take the lead");
    [&mut ada, &mut bo].into_iter().for_each(|window| click(window, "Ready"));
    click(&mut bo, "Point");
    see(&mut ada, "Signals [(1, Some(7))]");
    click(&mut ada, "Press");
    for window in [&mut ada, &mut bo] {
        see(window, "Presses [1, 6]");
    }
    assert!(!bo.state_mut().0.may_close());
    click(&mut bo, "Keep playing");
    for window in [&mut ada, &mut bo] {
        click(window, "Leave");
        click(window, "Leave the match");
        see(window, "Rejoin");
    }

    click(&mut bo, "Continue");
    see(&mut bo, "Kept for Ada");
    type_into(&mut ada, "Ticket", &copy_ticket(&mut bo));
    click(&mut ada, "Join");
    [&mut ada, &mut bo].into_iter().for_each(|window| click(window, "Ready"));
    (0..2).for_each(|_| click(&mut ada, "Press"));
    see(&mut bo, "Presses [3, 6]");
    click(&mut bo, "Press");
    for window in [&mut ada, &mut bo] {
        see(window, "200");
        see(window, "Presses [3, 7]");
    }
    click(&mut ada, "Chat");
    ada.run_steps(3);
    ada.get_by_label("Say").type_text("again?");
    ada.key_press(Key::Enter);
    [&mut ada, &mut bo].into_iter().for_each(|window| see(window, "Ada: again?"));
    [&mut ada, &mut bo].into_iter().for_each(|window| click(window, "Play again"));
    click(&mut ada, "Small");
    [&mut ada, &mut bo].into_iter().for_each(|window| click(window, "Ready"));
    see(&mut bo, "Presses [2, 0]");
}

#[test]
fn a_key_pauses_and_a_player_whose_time_runs_out_is_called_back() {
    let (home, program) =
        (tempfile::tempdir().unwrap(), Program::new("test", "1").game(title_with_a_choice()));
    let mut window = start(&program, "Ada", home.path());
    for label in ["Play with a bot", "Large", "Ready", "Press", "Press"] {
        click(&mut window, label);
    }
    window.key_press(Key::P);
    see(&mut window, "Paused");
    click(&mut window, "Settings");
    click(&mut window, "Save now");
    see(&mut window, "The match is saved.");
    click(&mut window, "2×");
    window.key_press(Key::P);
    see(&mut window, "The speed is now 2×.");
    window.get_by_label("Press").click();
    assert!(comes_true(|| {
        window.step();
        let commands = &window.output().viewport_output[&ViewportId::ROOT].commands;
        commands.iter().any(|it| matches!(it, ViewportCommand::RequestUserAttention(_)))
    }));
}
