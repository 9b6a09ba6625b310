//! What a web page's address and its reloading ask of the start screen.

use instep_net::{Ticket, TicketError};

use super::Start;
use crate::args::GameArgs;
use crate::window::frame::Screen;
use crate::window::launch::{Plan, Profile};
use crate::window::way_back::{Offered, WayBack};
use crate::{Options, Result};

impl Start<'_> {
    /// Fills in the relay that the page names.
    pub fn suggest_relay(&mut self, url: String) {
        self.relay = url;
    }

    /// Takes up what stands after the `#` of a link.
    pub fn invite(&mut self, link: &str) {
        match link.parse() {
            Ok(ticket) => self.invitation = Some(ticket),
            Err(TicketError::NotATicket) => {}
            Err(why) => self.error = Some(why.into()),
        }
    }

    /// Goes back into the match or the lobby that the page was in.
    pub fn come_back(&mut self, WayBack { name, ticket, lobby }: WayBack) {
        let Some(ticket) = ticket.and_then(|ticket| ticket.parse().ok()) else { return };
        // A drill is not repeated.
        (self.profile.name, self.profile.inject_desync) = (name, None);
        self.enter(match lobby {
            Some(offered) => self.host_again(ticket, offered),
            None => self.follow_ticket(ticket, Plan::Join),
        });
    }

    fn host_again(&self, ticket: Ticket, offered: Offered) -> Result<Box<dyn Screen>> {
        let (title, relay) = (self.program.title_for_ticket(&ticket)?, ticket.relay());
        let profile = Profile { lost_lobby: Some(ticket), ..self.profile.clone() };
        match offered {
            Offered::New { options, seats } => {
                let mut game = GameArgs::default();
                game.options.0 = Options(options);
                title.launch(Plan::Host { game: &game, seats, relay }, profile)
            }
            Offered::Resumed(file) => title.launch(Plan::Continue { file: &file, relay }, profile),
        }
    }
}
