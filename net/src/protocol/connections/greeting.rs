//! The first message on a link, which decides whether there will be others.

use instep_replay::Person;
use instep_sim::{Digest, encoding};
use serde::{Deserialize, Serialize};

use super::address_book::distinct;
use crate::protocol::party::Whereabouts;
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
    pub person: u64,
    pub routes: Vec<Route>,
    content: Option<Digest>,
}

impl Introduction {
    pub fn person(&self) -> Person {
        Person { name: self.name.clone(), id: self.person }
    }
}

/// All that a greeting says.
pub struct Greeting {
    pub said: Introduction,
    pub whereabouts: Whereabouts,
    /// It has shown the secret for watching.
    pub is_watch_only: bool,
}

/// `text` as one line that is safe to print.
pub fn clean_text(text: &str) -> String {
    let reorders_text = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let spaced = text.trim().chars().map(|c| if c.is_whitespace() { ' ' } else { c });
    spaced.filter(|&c| !c.is_control() && !reorders_text(c)).collect()
}

/// A name that is safe to print.
pub fn clean_name(name: &str) -> String {
    clean_text(&name.replace(char::is_control, "")).chars().take(NAME_CHARS).collect()
}

/// This peer's side of every greeting.
pub struct Greeter {
    pub me: Introduction,
    pub secret: Secret,
    version: Version,
}

impl Greeter {
    pub fn new(credentials: &Credentials, secret: Secret, settings: &Settings) -> Self {
        let me = Introduction {
            incarnation: credentials.incarnation,
            name: clean_name(&settings.name),
            person: credentials.person,
            routes: distinct(credentials.routes.iter()),
            content: settings.game.content,
        };
        Self { me, secret, version: Version::of(&settings.game) }
    }

    /// The greeting of a peer at `whereabouts`. A watcher must not learn the players' secret from it.
    pub fn hello(&self, whereabouts: Whereabouts, to_watcher: bool) -> Vec<u8> {
        let (secret, person) = match to_watcher {
            true => (self.secret.for_watching(), 0),
            false => (self.secret, self.me.person),
        };
        let (salute, me) = (
            Salute::Hello(secret, self.version.clone()),
            Introduction { person, ..self.me.clone() },
        );
        encoding::encode(&(salute, Some((me, whereabouts)))).expect("a greeting has no floats")
    }

    /// Whether a greeting shows the secret for watching.
    pub fn is_a_watchers(&self, body: &[u8]) -> bool {
        let salute = encoding::decode_prefix(body);
        matches!(salute, Ok((Salute::Hello(secret, _), _)) if secret == self.secret.for_watching())
    }

    /// All that is said to whoever lacks the secret.
    pub fn wrong_secret() -> Vec<u8> {
        encoding::encode(&(Salute::WrongSecret, None::<()>)).expect("a greeting has no floats")
    }

    /// Reads the greeting of a peer that was `seen_at` some address, and is known to be a watcher or not.
    pub fn read(
        &self,
        body: &[u8],
        seen_at: Option<&Route>,
        is_watch_only: bool,
    ) -> Result<Greeting, Failure> {
        let (theirs, rest) = match encoding::decode_prefix(body) {
            Ok((Salute::Hello(secret, version), rest))
                if is_watch_only || secret == self.secret =>
            {
                (version, rest)
            }
            _ => return Err(Failure::WrongSecret),
        };
        match encoding::decode::<Option<(Introduction, Whereabouts)>>(rest) {
            Ok(Some((said, _))) if theirs == self.version && said.content != self.me.content => {
                Err(Failure::Content)
            }
            Ok(Some((said, whereabouts))) if theirs == self.version => {
                let routes = distinct(seen_at.into_iter().chain(&said.routes));
                let said = Introduction { name: clean_name(&said.name), routes, ..said };
                Ok(Greeting { said, whereabouts, is_watch_only })
            }
            _ => Err(Failure::Version { ours: self.version.clone(), theirs }),
        }
    }
}
