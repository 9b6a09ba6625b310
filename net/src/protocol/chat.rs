//! Chat and signals. They are no part of the match, so they travel at once, whatever its phase.
//!
//! Each peer passes a new remark on to all who may hear it, so one working path is enough.

use std::collections::VecDeque;
use std::time::Duration;

use instep_sim::{Encoded, Seat, limits};
use serde::{Deserialize, Serialize};

use super::connections::{clean_name, clean_text};
use super::parts::Parts;
use super::party::ProcessId;
use super::standing::Standing;
use super::wire::Message;
use super::{InputError, LinkId, Notice, Time};

/// One peer may make so many remarks at once, and then one in each period.
const BURST: u32 = 10;
const PERIOD: Duration = Duration::from_millis(500);
/// Remarks that a stalled link has held up arrive together, so a listener allows more.
const BURST_HEARD: u32 = 4 * BURST;
const AUTHORS: usize = 64;
/// So many of an author's serial numbers are kept, to tell a copy from a remark that was overtaken.
const SERIALS: usize = 64;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remark {
    author: ProcessId,
    serial: u32,
    pub seat: Option<Seat>,
    pub name: String,
    pub content: Content,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Content {
    Text(String),
    Signal(Encoded),
}

impl Content {
    /// The same as it may be shown, unless it is past a limit.
    fn checked(self) -> Result<Self, InputError> {
        match self {
            Self::Text(text) => match text.trim().chars().count() {
                ..=limits::CHAT_CHARS => Ok(Self::Text(clean_text(&text))),
                length => Err(InputError::TooWordy(length)),
            },
            Self::Signal(Encoded(bytes)) if bytes.len() > limits::CHOICE_BYTES => {
                Err(InputError::TooLong(bytes.len()))
            }
            signal => Ok(signal),
        }
    }
}

struct Author {
    id: ProcessId,
    serials: VecDeque<u32>,
    /// When it will have its whole burst again.
    rested_at: Time,
}

#[derive(Default)]
pub struct Chat {
    serial: u32,
    authors: Vec<Author>,
}

impl Chat {
    /// Sends a remark of this peer's, from `seat`.
    pub fn say(
        &mut self,
        seat: Option<Seat>,
        content: Content,
        standing: &Standing,
        parts: &mut Parts,
    ) -> Result<(), InputError> {
        if parts.exit.is_closed() {
            return Err(InputError::Closed);
        } else if parts.is_spectator() {
            return Err(InputError::NoSuchPlayer(0));
        }
        let (author, name) = (parts.connections.process(), parts.connections.me().name.clone());
        let remark =
            Remark { author, serial: self.serial, seat, name, content: content.checked()? };
        if matches!(&remark.content, Content::Text(text) if text.is_empty()) {
            return Ok(());
        } else if !self.admit(parts.now, &remark, BURST) {
            return Err(InputError::TooOften);
        }
        self.serial = self.serial.wrapping_add(1);
        spread(remark, None, standing, parts);
        Ok(())
    }

    /// Takes a remark that has come on `link`.
    pub fn hear(&mut self, link: LinkId, remark: Remark, standing: &Standing, parts: &mut Parts) {
        let Ok(content) = remark.content.checked() else { return };
        let seat = remark.seat.filter(|seat| seat.0 < limits::PLAYERS);
        let remark = Remark { name: clean_name(&remark.name), seat, content, ..remark };
        let is_player = standing.guest_plays(link, parts) == Some(true);
        if is_player && self.admit(parts.now, &remark, BURST_HEARD) {
            spread(remark, Some(link), standing, parts);
        }
    }

    /// Whether `remark` is new, and within its author's rate.
    fn admit(&mut self, now: Time, remark: &Remark, burst: u32) -> bool {
        if self.authors.iter().all(|author| author.id != remark.author) {
            if self.authors.len() >= AUTHORS {
                self.authors.retain(|author| now < author.rested_at + PERIOD * BURST_HEARD);
            }
            let new = Author { id: remark.author, serials: VecDeque::new(), rested_at: now };
            self.authors.extend((self.authors.len() < AUTHORS).then_some(new));
        }
        let may_speak = |author: &&mut Author| {
            author.id == remark.author
                && !author.serials.contains(&remark.serial)
                && author.rested_at <= now + PERIOD * (burst - 1)
        };
        let Some(author) = self.authors.iter_mut().find(may_speak) else { return false };
        author.rested_at = author.rested_at.max(now) + PERIOD;
        author.serials.truncate(SERIALS - 1);
        author.serials.push_front(remark.serial);
        true
    }
}

/// Tells the game, and everyone who may hear it but the link that it came `from`.
fn spread(remark: Remark, from: Option<LinkId>, standing: &Standing, parts: &mut Parts) {
    let links = parts.connections.links_of_all_rounds().filter(|link| !link.is_watch_only);
    let may_hear = |&link: &LinkId| {
        Some(link) != from && !parts.is_spectator() && standing.guest_plays(link, parts).is_some()
    };
    let (audience, message): (Vec<_>, _) =
        (links.map(|link| link.id).filter(may_hear).collect(), Message::Remark(remark.clone()));
    audience.into_iter().for_each(|link| parts.connections.send(link, &message));
    parts.replica.tell(Notice::Remark(remark));
}
