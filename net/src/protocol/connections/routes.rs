//! The way to each member: its own link, or a third player that reaches it.

use instep_sim::{Seat, Seats};

use super::{AddressBook, Link};
use crate::protocol::membership::Roster;
use crate::protocol::wire::Envelope;
use crate::protocol::{Key, LinkId, Time};

/// Where something is sent, or where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Path {
    pub link: LinkId,
    /// The member beyond the link's other end, which forwards.
    pub beyond: Option<Seat>,
}

impl Path {
    pub(super) fn envelope(self) -> Envelope {
        self.beyond.map_or(Envelope::Direct, Envelope::Forward)
    }
}

impl From<LinkId> for Path {
    fn from(link: LinkId) -> Self {
        Self { link, beyond: None }
    }
}

struct Destination {
    id: Seat,
    key: Key,
    direct: Option<LinkId>,
    best: Option<Path>,
}

/// Paths go by keys, so they also lead to a member's restarted process.
#[derive(Default)]
pub struct Routes {
    members: Vec<Destination>,
    /// The members with a working direct link.
    pub reached: Seats,
}

impl Routes {
    pub fn adopt(&mut self, roster: &Roster, me: Key) {
        let others = roster.members.iter().filter(|member| member.key() != me);
        let unrouted = |(id, key)| Destination { id, key, direct: None, best: None };
        self.members = others.map(|member| (member.id(), member.key())).map(unrouted).collect();
    }

    pub fn refresh(&mut self, now: Time, links: &[Link], book: &AddressBook) {
        let greeted = || links.iter().filter(|link| link.introduction.is_some() && !link.is_aside);
        self.reached = Seats::NONE;
        for member in &mut self.members {
            let direct = greeted().find(|link| link.key == member.key);
            member.direct = direct.map(|link| link.id);
            member.best = member.direct.map(Path::from);
            if direct.is_some_and(|link| link.works(now)) {
                self.reached |= member.id.into();
                continue;
            }
            let forwards = |link: &&Link| {
                link.works(now) && link.reaches.contains(member.id) && book.is_player(link.key)
            };
            let via = greeted().find(forwards);
            member.best =
                via.map(|via| Path { link: via.id, beyond: Some(member.id) }).or(member.best);
        }
    }

    /// The member at the other end of `link`.
    pub fn member_at(&self, link: LinkId) -> Option<Seat> {
        self.members.iter().find(|member| member.direct == Some(link)).map(|member| member.id)
    }

    pub fn direct(&self, id: Seat) -> Option<LinkId> {
        self.members.iter().find(|member| member.id == id)?.direct
    }

    pub fn best(&self, id: Seat) -> Option<Path> {
        self.members.iter().find(|member| member.id == id)?.best
    }
}
