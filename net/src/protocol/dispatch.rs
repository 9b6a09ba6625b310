//! Hands what has come over a link to the part of the peer that it is for.

use std::ops::Range;
use std::time::Duration;

use instep_sim::{Seat, Tick, encoding};

use super::chat::Chat;
use super::connections::{Datagram, Sender};
use super::lobby::{LobbyView, Placement};
use super::membership::{Epoch, Roster};
use super::observe::{Backfill, send_elsewhere};
use super::parts::Parts;
use super::party::Party;
use super::standing::{Role, Standing};
use super::wire::{Ask, Branch, Malformed, Message, Packet, Reply, Request};
use super::{Lane, LeaveReason, LinkId, Notice, Refusal, Task};

/// What a request counts for against its link's allowance, by the work that it can cause.
const ASK_COST: u32 = 400;
const HISTORY_COST: u32 = 50;

pub struct Dispatch<'a> {
    pub parts: &'a mut Parts,
    pub standing: &'a mut Standing,
    pub backfill: &'a mut Backfill,
    pub party: &'a mut Party,
    pub chat: &'a mut Chat,
}

impl Dispatch<'_> {
    pub fn datagram(&mut self, link: LinkId, bytes: &[u8]) {
        match self.parts.connections.datagram(link, bytes) {
            Some(Datagram::Standing(from, epoch)) => self.note_epoch(from, epoch),
            Some(Datagram::Packet(from, bytes)) => match Packet::read(bytes) {
                Ok(packet) => self.packet(from, &packet, bytes.len()),
                Err(Malformed) => self.blame(from),
            },
            None => {}
        }
    }

    pub fn stream_data(&mut self, link: LinkId, lane: Lane, bytes: &[u8]) {
        self.parts.connections.stream_data(link, lane, bytes);
        while let Some((from, body)) = self.parts.connections.next_message(link) {
            if self.read(from, &body).is_err() {
                self.blame(from);
            }
        }
    }

    /// Takes a message, unless the tag after it shows that it is of another round.
    fn read(&mut self, from: Sender, body: &[u8]) -> Result<(), Malformed> {
        let (link, connections) = (from.path.link, &mut self.parts.connections);
        match encoding::decode_prefix(body).map_err(|_| Malformed)? {
            (Message::Whereabouts(whereabouts), []) => {
                connections.hear_whereabouts(link, whereabouts)
            }
            (Message::Remark(remark), []) => {
                self.chat.hear(link, remark, self.standing, self.parts)
            }
            (message, tag @ ([] | [_, _, _, _])) => {
                if connections.link(link).is_some() && tag == connections.whereabouts().round.tag()
                {
                    return self.message(from, message);
                }
            }
            _ => return Err(Malformed),
        }
        Ok(())
    }

    /// Nonsense has come from `from`.
    fn blame(&mut self, from: Sender) {
        match from.path.beyond {
            Some(id) => self.parts.membership.detector.suspect(id, LeaveReason::Nonsense),
            None => self.parts.connections.punish(from.path.link, LeaveReason::Nonsense),
        }
    }

    /// `from` is alive, and knows the roster of `epoch`.
    fn note_epoch(&mut self, from: Sender, epoch: Option<Epoch>) {
        let Parts { now, membership, connections, .. } = self.parts;
        if from.path.beyond.is_none()
            && let Some(link) = connections.link_mut(from.path.link)
        {
            link.epoch = epoch;
        }
        let Some(own) = membership.roster().map(|roster| roster.epoch) else { return };
        // A founder may still be waiting for the first roster.
        let is_founder = |id| {
            membership.roster().and_then(|it| it.member(id)).is_some_and(|it| it.since == Epoch(0))
        };
        let is_of_this_fork =
            |&id: &Seat| epoch.map_or_else(|| is_founder(id), |it| it.fork() == own.fork());
        if let Some(id) = from.member.filter(is_of_this_fork) {
            membership.detector.hear(*now, id);
        }
        if epoch != Some(own) {
            membership.remind(*now, from, epoch, connections);
        }
    }

    fn packet(&mut self, from: Sender, packet: &Packet, bytes: usize) {
        self.note_epoch(from, Some(packet.epoch));
        let Parts { now, membership, connections, controls, .. } = self.parts;
        if let Some(status) = packet.status.filter(|_| from.path.beyond.is_none()) {
            connections
                .link_mut(from.path.link)
                .into_iter()
                .for_each(|link| link.reaches = status.reaches);
        }
        let Some(id) = from.member else { return };
        match self.standing.member_mut() {
            Some(member) => {
                if let Err(reason) =
                    member.lockstep.take_packet(*now, id, (packet, bytes), controls)
                {
                    membership.detector.suspect(id, reason);
                }
            }
            None => membership.hear_packet(*now, id, packet.epoch),
        }
    }

    fn message(&mut self, from: Sender, message: Message) -> Result<(), Malformed> {
        let (link, is_direct) = (from.path.link, from.path.beyond.is_none());
        let is_trusted =
            self.parts.connections.is_player(link) && !matches!(self.standing.role, Role::Lobby(_));
        match message {
            Message::Request(request) if is_direct => self.request(link, request),
            Message::WantHistory(branch, frames) if is_direct => {
                self.want_history(link, branch, frames)
            }
            _ if !is_trusted => {}
            Message::Reply(reply) if is_direct => return self.reply(link, reply),
            Message::Roster(roster) => self.standing.adopt(sound(*roster)?, self.parts),
            Message::Decided(closed, change) => {
                let update = self.parts.membership.decide(self.parts.now, closed, change)?;
                self.standing.follow_roster(update, self.parts);
            }
            Message::Pass(pass) => {
                let lock = self.standing.roster(self.parts).and_then(|roster| roster.lock);
                self.parts.take_pass(pass, lock);
            }
            Message::History(branch, excerpt) => {
                match excerpt.filter(|_| self.branch() == Some(branch)) {
                    Some(excerpt) => self.parts.replica.assign(Task::Backfill(excerpt.into_vec())),
                    None => self.backfill.answered(self.parts.now, false),
                }
            }
            _ => return from.member.map_or(Ok(()), |id| self.member_message(from, id, message)),
        }
        Ok(())
    }

    fn branch(&self) -> Option<Branch> {
        self.parts.membership.roster().map(Roster::branch)
    }

    /// A message from the key of the member named `id`.
    fn member_message(
        &mut self,
        from: Sender,
        id: Seat,
        message: Message,
    ) -> Result<(), Malformed> {
        if let Message::Vote(epoch, ..) | Message::Resigned { epoch, .. } = message {
            self.note_epoch(from, Some(epoch));
        }
        let Parts { now, membership, connections, controls, .. } = self.parts;
        let own = membership.roster().map(|roster| roster.epoch);
        match (message, self.standing.member_mut()) {
            _ if membership.detector.offenders().contains(id) => {}
            (Message::Vote(epoch, voter, vote), member) if Some(epoch) == own && voter == id => {
                let update = membership.take_vote(*now, id, vote, member.is_some(), connections)?;
                self.standing.follow_roster(update, self.parts);
                // Each ballot gets its answer before the next can take its place.
                self.standing.vote(self.parts);
            }
            (Message::Resigned { epoch, since, reason }, _)
                if own.map(Epoch::fork) == Some(epoch.fork()) =>
            {
                membership.hear_resignation(id, since, reason);
            }
            (Message::Inputs(epoch, batch), Some(member)) => {
                if member.lockstep.current(id, epoch).is_some()
                    && let Err(reason) =
                        member.lockstep.take_inputs(id, epoch, &batch.borrowed(), controls)
                {
                    membership.detector.suspect(id, reason);
                }
            }
            (Message::Ready(epoch), Some(member)) => {
                let id = member.lockstep.current(id, epoch).map(|remote| remote.id);
                id.into_iter().for_each(|id| member.supervisor.note_ready(id));
            }
            (Message::WantEvidence(of), Some(member)) => {
                member.lockstep.recovery.give_evidence(*now, from.path, of, connections)
            }
            (Message::Evidence(of, evidence), Some(member)) => {
                member.lockstep.recovery.take_evidence(id, of, evidence)
            }
            _ => {}
        }
        Ok(())
    }

    /// Serves a guest or an observer.
    fn request(&mut self, link: LinkId, request: Request) {
        let Parts { now, membership, replica, connections, .. } = self.parts;
        let is_watch_only = connections.link(link).is_some_and(|link| link.is_watch_only);
        if matches!(request, Request::Ask(Ask { branch: None, .. })) {
            // A founder that has missed the start can begin only from the first roster.
            membership.remind(*now, Sender { path: link.into(), member: None }, None, connections);
        }
        match (request, &mut self.standing.role, membership.roster()) {
            (Request::Ask(_), ..) if !connections.spend(link, ASK_COST) => {}
            (Request::Ask(Ask { seats: 1.., .. }), ..) if is_watch_only => {
                connections.send(link, &Reply::Refused(Refusal::WatchOnly).into())
            }
            (request, Role::Lobby(lobby), _) if !replica.has_state() => {
                lobby.request(link, request, self.parts)
            }
            (Request::Ask(ask), Role::Member(member), Some(roster))
                if member.votes()
                    && membership.cut_off_since().is_none()
                    && ask.branch.is_none_or(|it| it.fork == roster.epoch.fork()) =>
            {
                member.feeds.ask(*now, link, ask, roster, replica, connections);
            }
            (Request::Ask(_), ..) => send_elsewhere(link, None, connections),
            (request, Role::Member(member), _) => member.feeds.request(link, request, replica),
            _ => {}
        }
    }

    fn want_history(&mut self, link: LinkId, branch: Branch, frames: Vec<Range<Tick>>) {
        let is_ours = self.branch() == Some(branch);
        let Parts { membership, replica, connections, .. } = self.parts;
        let is_served = self.standing.member().is_some_and(|member| member.feeds.serves(link));
        let is_known =
            connections.link(link).zip(membership.roster()).is_some_and(|(link, roster)| {
                roster.ban(link.key).is_none()
                    && (roster.lock.is_none() || is_served || roster.knows(link.key))
            });
        match connections.spend(link, HISTORY_COST) {
            true if is_ours && is_known => replica.assign(Task::Excerpt(link, branch, frames)),
            true => connections.send(link, &Message::History(branch, None)),
            false => {}
        }
    }

    fn load_snapshot(&mut self) {
        let (is_first, replica) =
            (self.parts.is_spectator() && !self.parts.replica.has_state(), &mut self.parts.replica);
        if let Some(tick) = self.standing.search.follower.load_snapshot(replica)
            && is_first
        {
            replica.tell(Notice::Started(Placement::default(), tick.next()));
        }
    }

    /// An answer from a player to this peer as an observer.
    fn reply(&mut self, link: LinkId, reply: Reply) -> Result<(), Malformed> {
        let needed =
            self.standing.member().map_or(Tick::MAX, |member| member.lockstep.me.hears_from - 1);
        let (parts, follower) = (&mut *self.parts, &mut self.standing.search.follower);
        let now = parts.now;
        match reply {
            Reply::Refused(Refusal::Replaced) => parts.fail(Refusal::Replaced),
            _ if follower.source() != Some(link) => {}
            // After a match the lobby is the party's, and outlives its host.
            Reply::Refused(Refusal::LobbyClosed)
                if parts.connections.whereabouts().round.host.is_some() =>
            {
                follower.give_up(now, &mut parts.replica);
                self.party.lose_host();
            }
            Reply::Refused(refusal) => parts.fail(refusal),
            Reply::Busy(why, players) => {
                players.iter().for_each(|player| parts.connections.book.add(player, now));
                follower.turned_away = follower.turned_away.or(why.map(|why| (why, now)));
                follower.give_up(now, &mut parts.replica);
                // A watcher has no other source, and this one may sit in a lobby for long.
                if parts.connections.book.is_closed && why.is_none() {
                    follower.served_at = now;
                }
            }
            Reply::Opening(opening)
                if parts
                    .replica
                    .opening()
                    .is_some_and(|own| own.id == opening.id || !parts.replica.can_reopen()) =>
            {
                parts.connections.send(link, &Request::Opened(opening.id).into())
            }
            Reply::Opening(opening) => parts.replica.open(opening),
            Reply::Lobby(version, table) if parts.membership.roster().is_none() => {
                let table = Some(*table).filter(|it| it.roster.is_sound()).ok_or(Malformed)?;
                follower.served_at = now;
                parts.connections.book.adopt(now, &table.roster);
                parts.replica.awaits_start = true;
                let view = &mut self.standing.search.lobby;
                *view = Some(LobbyView::new(now, link, version, table, view.take()));
            }
            Reply::Pings(pings) => {
                let times = pings
                    .iter()
                    .map(|ping| ping.map(|millis| Duration::from_millis(millis.into())));
                follower.served_at = now;
                self.standing
                    .search
                    .lobby
                    .iter_mut()
                    .for_each(|lobby| lobby.pings = times.clone().collect());
            }
            Reply::Serving(serial, roster) if follower.is_current(link, serial) => {
                follower.serve(now, roster.branch());
                self.standing.adopt(sound(*roster)?, parts);
                self.standing.search.keep_to_the_branch(parts);
                self.load_snapshot();
            }
            Reply::Snapshot(serial, snapshot)
                if follower.is_current(link, serial) && snapshot.at.tick <= needed =>
            {
                follower.receive_snapshot(snapshot);
                self.load_snapshot();
            }
            Reply::Frames(serial, frames, checked, prefix) if follower.is_current(link, serial) => {
                follower.take_frames(&frames, needed, (checked, prefix), &mut parts.replica)?;
            }
            Reply::State(serial, state) if follower.is_current(link, serial) => {
                follower.take_state(state, &mut parts.replica)
            }
            _ => {}
        }
        Ok(())
    }
}

fn sound(roster: Roster) -> Result<Roster, Malformed> {
    Some(roster).filter(Roster::is_sound).ok_or(Malformed)
}
