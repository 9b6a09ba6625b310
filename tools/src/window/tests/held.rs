//! A key that is down is released when the view can no longer see it come up.

use std::sync::Arc;

use eframe::egui::Event;
use instep_net::{Hosting, Network, Options, Session, Storage};
use instep_sim::Tick;

use super::*;
use crate::window::live::{GamePresenter, Live};

/// The state is a clock, and whether seat 0 holds its button.
struct Button;

impl Game for Button {
    const NAME: &'static str = "button";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = (u32, bool);
    type Input = bool;
    type Event = ();

    fn start(_: &(), _: &Start) -> (u32, bool) {
        (0, false)
    }

    fn step(_: &(), state: &mut (u32, bool), frame: &Frame<bool>, _: &mut Vec<()>) {
        *state = (state.0 + 1, frame.inputs[0]);
    }
}

/// It never lets go by itself.
#[derive(Default)]
struct ButtonView;

impl View<Button> for ButtonView {
    fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, Button>) {
        ui.label(if scene.state.1 { "It is down" } else { "It is up" });
        if ui.button("Hold").clicked() {
            scene.hold(true);
        }
    }
}

type Player = Window<'static, Live<GamePresenter<Button>>>;

/// A host that holds its button, and a guest that sees that.
fn holding(inject_desync: Option<Tick>) -> [Player; 2] {
    let options = || Options {
        network: Network::loopback(),
        storage: Storage::Nowhere,
        ..Options::default()
    };
    let host = Session::host(Hosting::new((), 2, 1), options()).unwrap();
    let mut drill = options();
    drill.config.inject_desync = inject_desync;
    let guest = Session::join(host.ticket().unwrap(), drill).unwrap();
    let title = Arc::new(Title::default().view::<ButtonView>());
    let [mut host, mut guest] = [host, guest].map(|it| {
        window(Live::new(GamePresenter::new(title.clone()), it, Default::default(), None))
    });
    click(&mut host, "Hold");
    host.step();
    see(&mut guest, "It is down");
    [host, guest]
}

#[test]
fn by_a_hidden_window() {
    let [mut host, mut guest] = holding(None);
    // A hidden window is polled, and not drawn.
    (0..2).for_each(|_| host.state_mut().0.poll(&eframe::egui::Context::default()));
    see(&mut guest, "It is up");
}

#[test]
fn by_a_window_that_loses_the_focus() {
    let [mut host, mut guest] = holding(None);
    host.event(Event::WindowFocused(false));
    host.step();
    see(&mut guest, "It is up");
}

#[test]
fn behind_a_desync_report() {
    let [mut host, mut guest] = holding(Some(Tick(5)));
    see(&mut host, "in step again");
    see(&mut guest, "It is down");
    click(&mut host, "Show the difference");
    host.run_steps(3);
    see(&mut guest, "It is up");
}
