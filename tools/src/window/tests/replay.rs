use std::path::{Path, PathBuf};
use std::sync::Arc;

use eframe::egui::{Key, vec2};
use instep_replay::{Destination, RecordOptions, Recorder, Report};
use instep_sim::{Runner, Tick};

use super::*;
use crate::window::Viewer;
use crate::window::desync::Desync;

const START: Start = Start { seed: 1, seats: 2 };

/// 4,000 ticks, in which the second seat presses at tick 2,000 and leaves at 3,500.
fn record(folder: &Path) -> PathBuf {
    let path = folder.join("tally.replay");
    let to = Destination::File { path: path.clone(), overwrite: false };
    let mut recorder = Recorder::new(to, RecordOptions::default(), &(), &START, None).unwrap();
    let mut runner = Runner::<Tally>::new(Arc::new(()), &START).unwrap();
    recorder.begin(runner.checkpoint());
    for tick in 1..=4000 {
        let mut frame = Frame::new(Tick(tick), vec![false, tick == 2000]);
        frame.left = (tick == 3500).then_some(Seat(1)).into_iter().collect();
        runner.step(&frame, &mut Vec::new()).unwrap();
        recorder.frame(&frame, runner.checkpoint());
    }
    recorder.finish(None).unwrap();
    path
}

fn paused_viewer(title: &Title<Tally>, folder: &Path) -> Window<'static, Viewer<Tally>> {
    let mut viewer = Viewer::open(title, &record(folder)).unwrap();
    viewer.wait_for_survey();
    let mut window = window(viewer);
    click(&mut window, "Pause");
    window
}

fn drag_timeline(window: &mut Window<'_, Viewer<Tally>>, share: f32) {
    let bar = window.get_by_label("Timeline").rect();
    let to = bar.lerp_inside(vec2(share, 0.5));
    window.hover_at(bar.lerp_inside(vec2(0.1, 0.5)));
    window.drag_at(bar.lerp_inside(vec2(0.1, 0.5)));
    window.hover_at(to);
    window.drop_at(to);
    window.run_steps(2);
}

#[test]
fn a_replay_scrubs_and_steps_both_ways() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = paused_viewer(&title(), folder.path());
    window.get_by_label("● Verified");
    drag_timeline(&mut window, 0.75);
    window.get_by_label("Clock 3000 after 2999");
    window.get_by_label("Round 4");
    drag_timeline(&mut window, 0.5);
    window.get_by_label("Presses [0, 1]");
    click(&mut window, "◀ Tick");
    window.get_by_label("Presses [0, 0]");
    window.key_press(Key::ArrowRight);
    window.step();
    window.get_by_label("Clock 2000 after 1999");
}

#[test]
fn speeds_play_so_many_ticks_a_frame() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = paused_viewer(&title(), folder.path());
    click(&mut window, "Play");
    click(&mut window, "¼×");
    let before = window.state().0.tick();
    window.run_steps(40);
    assert!((9..=11).contains(&window.state().0.tick().since(before)));
    click(&mut window, "64×");
    see(&mut window, "Clock 4000");
    see(&mut window, "Play");
}

#[test]
fn the_timeline_marks_a_leave_and_a_click_goes_there() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = paused_viewer(&title(), folder.path());
    let near = window.get_by_label("Timeline").rect().lerp_inside(vec2(0.877, 0.5));
    window.run_steps(30);
    (0..8).rev().for_each(|away| window.hover_at(near - vec2(away as f32, 0.0)));
    see(&mut window, "Player 2 left");
    window.drag_at(near);
    window.drop_at(near);
    see(&mut window, "Clock 3500");
}

#[test]
fn a_game_without_a_view_gets_a_searchable_tree_of_changes() {
    let folder = tempfile::tempdir().unwrap();
    let mut window = paused_viewer(&Title::default(), folder.path());
    drag_timeline(&mut window, 0.5);
    window.get_by_label("clock: 2000, was 1999");
    assert!(window.query_by_label("presses[0]: 0").is_none());
    click(&mut window, "presses");
    see(&mut window, "presses[0]: 0");
    type_into(&mut window, "Search", "PRESSES[1");
    window.get_by_label("presses[1]: 1, was 0");
    assert!(window.query_by_label_contains("clock").is_none());
}

#[test]
fn a_desync_shows_both_states() {
    let kept = Runner::<Tally>::new(Arc::new(()), &START).unwrap().checkpoint().clone();
    let mut odd = kept.clone();
    odd.state.presses[1] = 7;
    let (setup, seats) = (Arc::new(()), Seat(1).into());
    let report =
        Report { setup, tick: Tick(0), seats, majority: true, reproduced: true, kept, odd };
    let mut window = window(Desync::new(&title(), report));
    for label in ["Presses [0, 7]", "Presses [0, 0]", "presses[1]: 7 against 0"] {
        window.get_by_label(label);
    }
    assert!(window.query_by_label("clock: 0").is_none());
    click(&mut window, "Only differences");
    see(&mut window, "clock: 0");
    click(&mut window, "Close");
    assert_eq!(window.state().1, Flow::Leave);
}
