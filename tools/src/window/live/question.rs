//! What a player is asked before something that cannot be taken back.

use eframe::egui::{Modal, Ui};
use instep_sim::Seat;

use super::mirror::Mirror;
use crate::window::theme;

#[derive(Clone, PartialEq, Eq)]
pub enum Question {
    Leave,
    CloseWindow,
    /// With the name that the seat had, since a lobby's seats can change meanwhile.
    Kick(Seat, String),
}

impl Question {
    /// The answer, once there is one.
    pub fn ask(&self, ui: &Ui, mirror: &Mirror) -> Option<bool> {
        let on_leaving = match mirror.stats.peers.is_empty() {
            true => "The match is saved. Continue on the start screen goes on with it.",
            false => {
                "The others play on. The start screen offers to rejoin them, or to continue from here."
            }
        };
        let (heading, text, yes, no): (String, _, _, _) = match self {
            Self::Leave => {
                ("Leave the match?".into(), on_leaving, "Leave the match", "Keep playing")
            }
            Self::CloseWindow => {
                ("Close the window?".into(), on_leaving, "Leave and close", "Keep playing")
            }
            Self::Kick(_, name) => (
                format!("Kick {name}?"),
                "This player cannot come back, and the tickets so far admit nobody new.",
                "Yes, kick",
                "Cancel",
            ),
        };
        let modal = Modal::new(ui.scope_id().with("question")).frame(theme::card());
        let asked = modal.show(ui.ctx(), |ui| {
            ui.heading(heading);
            ui.label(text);
            ui.add_space(6.0);
            ui.horizontal(|ui| [ui.add(theme::primary(yes)).clicked(), ui.button(no).clicked()])
                .inner
        });
        let [yes, no] = asked.inner;
        (yes || no || asked.should_close()).then_some(yes)
    }
}
