//! What arrives on the links: datagrams, messages and greetings.

use std::time::Duration;

use super::greeting::{Greeter, Greeting};
use super::link::{Probe, ProbeKind, round_mark, split_round_mark};
use super::{
    Connections, Datagram, HEARS_YOU, Link, PLAYER_MESSAGE, Path, SMALL_MESSAGE, STATE_MESSAGE,
    Sender,
};
use crate::protocol::party::Whereabouts;
use crate::protocol::wire::{Envelope, Message, Reply, Stamp};
use crate::protocol::{Address, Failure, Lane, LinkId, MAX_DATAGRAM_BYTES, Refusal};

impl Connections {
    /// Who sent what came on `link` in `envelope`, unless it is not for this peer or not trusted.
    fn sender(&self, link: LinkId, envelope: Envelope) -> Option<Sender> {
        match envelope {
            Envelope::Direct => {
                Some(Sender { path: link.into(), member: self.routes.member_at(link) })
            }
            Envelope::Forwarded(from) if self.is_player(link) => {
                Some(Sender { path: Path { link, beyond: Some(from) }, member: Some(from) })
            }
            _ => None,
        }
    }

    /// The link on which to pass on what came on `link` in `envelope`, and its new envelope.
    fn onward(&self, link: LinkId, envelope: Envelope) -> Option<(LinkId, u8)> {
        let Envelope::Forward(to) = envelope else { return None };
        Some((self.routes.direct(to)?, Envelope::Forwarded(self.routes.member_at(link)?).byte()))
    }

    /// Takes a datagram in, and answers or forwards it where that is all it needs.
    pub fn datagram<'a>(&mut self, id: LinkId, bytes: &'a [u8]) -> Option<Datagram<'a>> {
        let now = self.now;
        let link = self.any_link_mut(id).filter(|link| link.introduction.is_some())?;
        let &first = bytes.first()?;
        (link.heard_at, link.hears_us) = (now, first & HEARS_YOU != 0);
        let (is_aside, fits, (mark, bytes)) =
            (link.is_aside, bytes.len() <= MAX_DATAGRAM_BYTES, split_round_mark(bytes));
        let envelope = Envelope::of(*bytes.first()?);
        if !self.spend(id, 0) || is_aside || mark != round_mark(self.whereabouts.round.number) {
            return None;
        } else if envelope == Envelope::Link {
            return self.take_probe(id, Probe::read(bytes).ok()?);
        }
        if let Some((onward, head)) = self.onward(id, envelope)
            && fits
        {
            self.emit(onward, false, |out| {
                out.extend([&[head], &bytes[1..]].into_iter().flatten())
            });
        }
        let sender = self.sender(id, envelope)?;
        Some(Datagram::Packet(sender, &bytes[usize::from(envelope != Envelope::Direct)..]))
    }

    fn take_probe(&mut self, id: LinkId, probe: Probe) -> Option<Datagram<'static>> {
        let now = self.now;
        let link = self.any_link_mut(id)?;
        link.reaches = probe.reaches;
        match probe.kind {
            ProbeKind::Plain => {}
            ProbeKind::Echo => link.measure(now, probe.stamp.age(now)),
            ProbeKind::WantsEcho => self.probe(id, ProbeKind::Echo, probe.stamp),
        }
        Some(Datagram::Standing(self.sender(id, Envelope::Direct)?, probe.epoch))
    }

    pub(super) fn probe(&mut self, id: LinkId, kind: ProbeKind, stamp: Stamp) {
        let probe = Probe { kind, stamp, reaches: self.routes.reached, epoch: self.epoch };
        self.emit(id, kind != ProbeKind::Echo, |out| probe.write(out));
    }

    pub fn stream_data(&mut self, id: LinkId, lane: Lane, bytes: &[u8]) {
        let now = self.now;
        let Some(link) = self.any_link_mut(id) else { return };
        let inbox = &mut link.inboxes[lane as usize];
        inbox.extend_from_slice(bytes);
        if link.introduction.is_some() {
            link.heard_at = now;
        } else if lane == Lane::Bulk && inbox.len() > SMALL_MESSAGE {
            self.close(id);
        }
    }

    /// The next message for this peer that has arrived whole on a link, undecoded.
    pub fn next_message(&mut self, id: LinkId) -> Option<(Sender, bytes::BytesMut)> {
        loop {
            let is_greeted = self.any_link(id)?.introduction.is_some();
            let lanes = &[Lane::Control, Lane::Bulk][..1 + usize::from(is_greeted)];
            let (lane, (envelope, body)) =
                lanes.iter().find_map(|&lane| Some((lane, self.take_message(id, lane)?)))?;
            if !is_greeted {
                self.greet(id, &body);
            } else if !self.spend(id, 0) {
                return None;
            } else if let Some((onward, head)) = self.onward(id, envelope) {
                self.outbox.frame(onward, lane, head, &body);
            } else if let Some(sender) = self.sender(id, envelope) {
                return Some((sender, body));
            }
        }
    }

    fn take_message(&mut self, id: LinkId, lane: Lane) -> Option<(Envelope, bytes::BytesMut)> {
        let link = self.any_link(id)?;
        let limit = match link.introduction.is_some() && self.book.is_player(link.key) {
            false => SMALL_MESSAGE,
            true if lane == Lane::Bulk && self.expects_states => STATE_MESSAGE,
            true => PLAYER_MESSAGE,
        };
        if link.arriving(lane)?.0 > limit + link.invited_bytes {
            // Not held against it: it may be a player that this peer has yet to hear of.
            self.close(id);
        }
        self.any_link_mut(id)?.take_message(lane)
    }

    /// Reads the greeting on a link, and answers it if the other end dialled.
    fn greet(&mut self, id: LinkId, body: &[u8]) {
        let Some(Link { key, dialled, seen_at, .. }) = self.any_link(id) else { return };
        let is_watcher = !dialled && self.greeter.is_a_watchers(body);
        let (key, dialled, read) =
            (*key, *dialled, self.greeter.read(body, seen_at.as_ref(), is_watcher));
        if !dialled {
            let is_stranger = matches!(read, Err(Failure::WrongSecret));
            let answer = if is_stranger {
                Greeter::wrong_secret()
            } else {
                self.greeter.hello(self.whereabouts, is_watcher)
            };
            self.outbox.frame(id, Lane::Control, Envelope::Link.byte(), &answer);
        }
        let Greeting { said, whereabouts, is_watch_only } = match read {
            Ok(greeting) => greeting,
            Err(failure) => {
                if dialled {
                    self.book.settle(self.now, key, Some(failure));
                }
                return self.close(id);
            }
        };
        self.has_connected = true;
        if !dialled && self.epoch.is_some() && !self.book.is_player(key) {
            self.greeting_until = self.now + Duration::from_millis(1500);
        }
        let (now, incarnation) = (self.now, Some(said.incarnation));
        let old = self.links_of_all_rounds().find(|link| link.key == key);
        match old.map(|old| (old.id, old.incarnation(), old.dialled, old.works(now))) {
            None => {}
            Some((old, older, ..)) if older < incarnation => {
                self.send(old, &Reply::Refused(Refusal::Replaced).into());
                self.close(old);
            }
            // Both ends must choose alike: of two crossed dials, the lower key's stays.
            // But a peer that dials again has given its old link up.
            Some((old, same, old_dialled, works))
                if same == incarnation
                    && (old_dialled == dialled || dialled == (self.key < key) || !works) =>
            {
                self.close(old);
            }
            Some(_) => return self.close(id),
        }
        self.book.refresh(&Address { key, routes: said.routes.clone() });
        if let Some(link) = self.any_link_mut(id) {
            (link.introduction, link.heard_at, link.is_watch_only) =
                (Some(said), now, is_watch_only);
        }
        self.hear_whereabouts(id, whereabouts);
        if dialled && self.whereabouts != Whereabouts::default() {
            // It may have moved since it dialled.
            self.send(id, &Message::Whereabouts(self.whereabouts));
        }
    }
}
