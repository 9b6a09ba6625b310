//! What a page notes, so that it is in the same match after a reload.

use std::collections::BTreeMap;
use std::path::PathBuf;

use instep_net::Ticket;
use serde::{Deserialize, Serialize};

use super::platform;

#[derive(Default, Serialize, Deserialize)]
pub struct WayBack {
    /// Each tab has a name of its own.
    pub name: String,
    pub ticket: Option<String>,
    /// What this player hosts, while its first match has not begun: nobody else has that lobby.
    pub lobby: Option<Offered>,
}

#[derive(Serialize, Deserialize)]
pub enum Offered {
    New { options: BTreeMap<String, String>, seats: u8 },
    Resumed(PathBuf),
}

impl WayBack {
    pub fn recall() -> Option<Self> {
        serde_json::from_str(&platform::tab_note()?).ok()
    }

    pub fn note(&self) {
        platform::set_tab_note(serde_json::to_string(self).ok().as_deref());
    }

    pub fn forget() {
        platform::set_tab_note(None);
    }

    /// A host learns its ticket only once its lobby is open.
    pub fn note_own_ticket(ticket: &Ticket) {
        Self::change(|it| it.ticket = it.ticket.take().or(Some(ticket.to_string())));
    }

    pub fn forget_the_lobby() {
        Self::change(|it| it.lobby = None);
    }

    fn change(change: impl FnOnce(&mut Self)) {
        if let Some(mut noted) = Self::recall() {
            change(&mut noted);
            noted.note();
        }
    }
}
