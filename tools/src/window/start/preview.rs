//! Bots play the chosen game on the start screen.

use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{Stroke, StrokeKind, Ui};
use instep_sim::{Game, Seat, Start, limits};

use crate::Title;
use crate::live::hosting::random_seed;
use crate::window::{Sandbox, stage, theme};

/// It is a decoration, which should not keep a laptop's fan running.
const FRAME: Duration = Duration::from_millis(33);

pub(crate) struct Preview {
    /// How to play, in the view's words.
    pub help: String,
    draw: Box<dyn FnMut(&mut Ui)>,
}

impl Preview {
    /// `None` for a game without a view.
    pub fn new<G: Game>(title: &Title<G>, setup: Arc<G::Setup>) -> Option<Self> {
        let (view, bot) = (title.view.as_ref()?.new, title.any_bot());
        let seats = title.raw.listing.players.min(G::max_players(&setup)).clamp(1, limits::PLAYERS);
        let rate = G::tick_rate(&setup);
        let begin = move || {
            let mut sandbox =
                Sandbox::new(Arc::clone(&setup), Start { seed: random_seed(), seats }, view());
            (0..seats).for_each(|seat| sandbox.set_bot(Seat(seat), Some(Arc::clone(&bot))));
            sandbox.seat = None;
            sandbox
        };
        let (mut sandbox, mut behind) = (begin(), Duration::ZERO);
        let draw = move |ui: &mut Ui| {
            behind += Duration::from_secs_f32(ui.input(|input| input.unstable_dt)).min(FRAME * 2);
            let ticks = rate.ticks_in(behind);
            behind = behind.saturating_sub(rate.duration(ticks));
            sandbox.play(ticks);
            if G::outcome(&sandbox.setup, &sandbox.state).is_some() {
                sandbox = begin();
            }
            sandbox.show(ui);
        };
        Some(Self { help: view().help().into(), draw: Box::new(draw) })
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let rect = stage::miniature(ui, "preview", &mut self.draw);
        ui.painter().rect_stroke(rect, 2, Stroke::new(1.0, theme::LINE), StrokeKind::Outside);
        ui.ctx().request_repaint_after(FRAME);
    }
}
