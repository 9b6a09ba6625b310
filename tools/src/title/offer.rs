//! What a player can choose in the lobby.

use instep_sim::Encoded;
use serde::Serialize;

/// One thing that a player can choose, such as a hero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Offer {
    pub(crate) name: String,
    pub(crate) about: String,
    pub(crate) choice: Encoded,
}

impl Offer {
    /// Whoever chooses `name` brings `value` into [`Frame::choices`](instep_sim::Frame::choices).
    /// It panics if `value` has no canonical encoding.
    pub fn new(name: impl Into<String>, value: &impl Serialize) -> Self {
        let choice = Encoded::of(value).expect("a choice can be encoded");
        Self { name: name.into(), about: String::new(), choice }
    }

    /// Describes it in a line, for the lobby.
    pub fn about(self, line: impl Into<String>) -> Self {
        Self { about: line.into(), ..self }
    }
}

/// What a game offers on a setup, given as bytes.
pub(crate) type Offers = dyn Fn(&[u8]) -> Vec<Offer> + Send + Sync;
