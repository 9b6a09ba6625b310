//! The first message on a link, which decides whether there will be others.

use instep_sim::{Digest, encoding};
use serde::{Deserialize, Serialize};

use super::address_book::distinct;
use crate::protocol::{Credentials, Failure, Route, Secret, Settings, Version};

const NAME_CHARS: usize = 32;

/// Opens every greeting. Its layout never changes, so that any two versions can name each other.
#[derive(Serialize, Deserialize)]
enum Salute {
    Hello(Secret, Version),
    WrongSecret,
}

/// What a peer says of itself, after the salute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Introduction {
    pub incarnation: u64,
    pub name: String,
    pub routes: Vec<Route>,
    content: Option<Digest>,
}

/// A name that is safe to print.
pub fn clean_name(name: &str) -> String {
    let reorders_text = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    name.trim().chars().filter(|&c| !c.is_control() && !reorders_text(c)).take(NAME_CHARS).collect()
}

/// This peer's side of every greeting.
pub struct Greeter {
    pub me: Introduction,
    secret: Secret,
    version: Version,
}

impl Greeter {
    pub fn new(credentials: &Credentials, secret: Secret, settings: &Settings) -> Self {
        let me = Introduction {
            incarnation: credentials.incarnation,
            name: clean_name(&settings.name),
            routes: distinct(credentials.routes.iter()),
            content: settings.game.content,
        };
        Self { me, secret, version: Version::of(&settings.game) }
    }

    pub fn hello(&self) -> Vec<u8> {
        let salute = Salute::Hello(self.secret, self.version.clone());
        encoding::encode(&(salute, Some(&self.me))).expect("a greeting has no floats")
    }

    /// All that is said to whoever lacks the secret.
    pub fn wrong_secret() -> Vec<u8> {
        encoding::encode(&(Salute::WrongSecret, None::<()>)).expect("a greeting has no floats")
    }

    /// Reads the greeting of a peer that was `seen_at` some address.
    pub fn read(&self, body: &[u8], seen_at: Option<&Route>) -> Result<Introduction, Failure> {
        let (theirs, rest) = match encoding::decode_prefix(body) {
            Ok((Salute::Hello(secret, version), rest)) if secret == self.secret => (version, rest),
            _ => return Err(Failure::WrongSecret),
        };
        match encoding::decode::<Option<Introduction>>(rest) {
            Ok(Some(said)) if theirs == self.version && said.content != self.me.content => {
                Err(Failure::Content)
            }
            Ok(Some(said)) if theirs == self.version => Ok(Introduction {
                name: clean_name(&said.name),
                routes: distinct(seen_at.into_iter().chain(&said.routes)),
                ..said
            }),
            _ => Err(Failure::Version { ours: self.version.clone(), theirs }),
        }
    }
}
