//! The first message on a link, which decides whether there will be others.

use instep_sim::encoding;
use serde::{Deserialize, Serialize};

use super::{Switchboard, book};
use crate::protocol::wire::Envelope;
use crate::protocol::{Failure, Lane, LinkId, Route, Secret, Version};

const NAME_CHARS: usize = 32;

/// Opens every greeting. Its layout never changes, so that any two versions can name each other.
#[derive(Serialize, Deserialize)]
pub enum Opening {
    Hello(Secret, Version),
    WrongSecret,
}

/// What a peer says of itself, after the opening.
#[derive(Clone, Serialize, Deserialize)]
pub struct Introduction {
    pub incarnation: u64,
    pub name: String,
    pub routes: Vec<Route>,
}

/// A name that is safe to print.
pub fn clean_name(name: &str) -> String {
    let reorders_text = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    name.trim().chars().filter(|&c| !c.is_control() && !reorders_text(c)).take(NAME_CHARS).collect()
}

impl Switchboard {
    pub(super) fn say(&mut self, link: LinkId, opening: Opening) {
        let introduction = matches!(opening, Opening::Hello(..)).then_some(&self.me);
        let body = encoding::encode(&(opening, introduction)).expect("a greeting has no floats");
        self.outbox.frame(link, Lane::Control, Envelope::Link.byte(), &body);
    }

    pub(super) fn say_hello(&mut self, link: LinkId) {
        self.say(link, Opening::Hello(self.secret, self.version.clone()));
    }

    /// Reads the greeting on the link at `index`, and answers it if the other end dialled.
    /// Whoever lacks the secret is told that and nothing else.
    pub(super) fn read_greeting(&mut self, index: usize, body: &[u8]) -> Result<(), Failure> {
        let (id, dialled) = (self.links[index].id, self.links[index].dialled);
        let (theirs, rest) = match encoding::decode_prefix(body) {
            Ok((Opening::Hello(secret, version), rest)) if secret == self.secret => (version, rest),
            _ => {
                self.say(id, Opening::WrongSecret);
                return Err(Failure::WrongSecret);
            }
        };
        if !dialled {
            self.say_hello(id);
        }
        match encoding::decode::<Option<Introduction>>(rest) {
            Ok(Some(said)) if theirs == self.version => {
                let link = &mut self.links[index];
                link.introduction = Some(Introduction {
                    incarnation: said.incarnation,
                    name: clean_name(&said.name),
                    routes: book::distinct(link.seen_at.iter().chain(&said.routes)),
                });
                Ok(())
            }
            _ => Err(Failure::Version { ours: self.version.clone(), theirs }),
        }
    }
}
