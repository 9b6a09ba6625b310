//! What a player has asked for before it is in a lobby.

use instep_net::{Client, Raw};

use crate::args::GameArgs;
use crate::{RawTitle, Result};

#[derive(Default)]
pub(crate) struct Wishes {
    /// The options that it hosts with.
    pub game: GameArgs,
    /// The name of its choice, until the setup is here to say what that is.
    pub choice: Option<String>,
    /// The page that its links open, instead of the game's own.
    pub page: Option<String>,
    /// It wants the links' figures printed every second.
    #[cfg_attr(not(feature = "window"), allow(dead_code))]
    pub stats: bool,
}

impl Wishes {
    /// Makes the choice, if the setup has come.
    pub fn choose(&mut self, title: &RawTitle, client: &mut Client<Raw>) -> Result<()> {
        let setup = self.choice.as_ref().and_then(|_| client.setup_bytes());
        let Some((setup, name)) = setup.and_then(|setup| Some((setup, self.choice.take()?))) else {
            return Ok(());
        };
        Ok(client.choose_encoded(0, title.choice_named(&setup, &name)?)?)
    }
}
