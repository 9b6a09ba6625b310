//! The shell's real controls, driven without a display, on a small game.

mod evening;
mod held;
mod live;
mod raw;
mod replay;
mod trouble;

use std::time::{Duration, Instant};

use eframe::egui::Ui;
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use instep_sim::{Frame, Game, Rng, Seat, Start};
use serde::{Deserialize, Serialize};

use super::frame::{Flow, SIZE, Screen};
use super::{Figures, Scene, View, theme};
use crate::{Offer, Title};

/// Players press a button, and the match ends with the tenth press.
struct Tally;

#[derive(Clone, Serialize, Deserialize)]
struct Count {
    clock: u32,
    presses: Vec<u32>,
}

impl Game for Tally {
    const NAME: &'static str = "tally";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = Count;
    type Input = bool;
    /// Who has pressed.
    type Event = Seat;

    fn start(_: &(), start: &Start) -> Count {
        Count { clock: 0, presses: vec![0; start.seats.into()] }
    }

    fn step(_: &(), count: &mut Count, frame: &Frame<bool>, pressers: &mut Vec<Seat>) {
        count.clock += 1;
        frame.choices().for_each(|(seat, lead)| {
            count.presses[seat.index()] = count.presses[seat.index()].max(lead)
        });
        for (seat, pressed) in frame.by_seat() {
            count.presses[seat.index()] += u32::from(*pressed);
            pressers.extend(pressed.then_some(seat));
        }
    }

    fn outcome(_: &(), count: &Count) -> Option<String> {
        (count.presses.iter().sum::<u32>() >= 10).then(|| "ten presses".into())
    }

    fn guess(_: &bool) -> bool {
        false
    }
}

#[derive(Default)]
struct TallyView(Vec<(u8, Option<u8>)>);

impl View<Tally> for TallyView {
    fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, Tally>) {
        ui.label(format!("Clock {} after {}", scene.state.clock, scene.previous.clock));
        ui.label(format!("Presses {:?}", scene.state.presses));
        ui.label(format!("{} pending", scene.pending.len()));
        if ui.button("Press").clicked() {
            scene.send(true);
        }
        if ui.button("Point").clicked() {
            scene.signal(&7u8);
        }
        self.0.extend(scene.signals.iter().map(|(seat, signal)| (seat.0, signal.get::<u8>())));
        ui.label(format!("Signals {:?}", self.0));
    }

    fn count(_: &(), _: &Count, seat: &Seat, figures: &mut Figures) {
        figures.add(*seat, "Clicks", 100);
    }

    fn is_urgent(_: &(), count: &Count, seat: Seat) -> bool {
        count.presses[seat.index()] == 9
    }

    fn chapter(_: &(), count: &Count) -> Option<String> {
        Some(format!("Round {}", count.clock / 1000 + 1))
    }
}

fn idle(_: &(), _: &Count, _: Seat, _: &mut Rng) -> bool {
    false
}

fn title() -> Title<Tally> {
    Title::default().bot(idle).view::<TallyView>()
}

/// The same game, in which a player can choose to begin with some presses.
fn title_with_a_choice() -> Title<Tally> {
    title().choices("lead", |_| vec![Offer::new("small", &2u32), Offer::new("large", &6u32)])
}

/// A screen, and whether it has been left.
type Window<'a, S> = Harness<'a, (S, Flow)>;

fn window<'a, S: Screen>(screen: S) -> Window<'a, S> {
    let frame = |ui: &mut Ui, (screen, flow): &mut (S, Flow)| {
        screen.poll(ui.ctx());
        if screen.show(ui) == Flow::Leave {
            *flow = Flow::Leave;
        }
    };
    let with_margins = SIZE + eframe::egui::Vec2::splat(16.0);
    let builder = Harness::builder().with_size(with_margins).with_context_setup(theme::install);
    builder.with_step_dt(1.0 / 60.0).build_ui_state(frame, (screen, Flow::Stay))
}

/// Draws a frame, and says whether it shows `text`.
fn shows<S>(window: &mut Window<'_, S>, text: &str) -> bool {
    window.step();
    window.query_all_by_label_contains(text).next().is_some()
}

/// Whether `holds` comes true. The limit only turns a hang into a failure.
fn comes_true(mut holds: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while began.elapsed() < Duration::from_secs(30) {
        if holds() {
            return true;
        }
        std::thread::park_timeout(Duration::from_millis(5));
    }
    false
}

/// Draws frames until one shows `text`.
#[track_caller]
fn see<S>(window: &mut Window<'_, S>, text: &str) {
    assert!(comes_true(|| shows(window, text)), "no {text:?} in {:#?}", window.root());
}

#[track_caller]
fn click<S>(window: &mut Window<'_, S>, label: &str) {
    see(window, label);
    // A panel that has just opened takes its place in its second frame.
    window.run_steps(2);
    window.get_all_by_label(label).next().unwrap().click();
    window.step();
}

#[track_caller]
fn type_into<S>(window: &mut Window<'_, S>, label: &str, text: &str) {
    click(window, label);
    window.get_by_label(label).type_text(text);
    window.run_steps(2);
}
