//! Which ticks every member holds, and which it has played with the same hash.

use instep_sim::{Seat, Seats, Tick};

use crate::protocol::membership::Member;
use crate::protocol::replica::Replica;
use crate::protocol::wire::{Packet, Status};

/// What one other member has reported.
struct Claims {
    id: Seat,
    votes: bool,
    /// It holds everyone's inputs through this tick.
    complete: Tick,
    /// Its chain has matched this member's at this tick.
    matched: Tick,
    /// A prefix of its chain at a tick that this member has yet to vouch for.
    unchecked: Option<(Tick, u32)>,
    /// A tick at which the chains differ.
    mismatch: Option<Tick>,
}

#[derive(Default)]
pub struct Agreement {
    others: Vec<Claims>,
    /// Somebody has seen every member hold the frames through this tick.
    known_stable: Tick,
    /// A voter has seen everyone agree on the end, at this tick and prefix.
    known_end: Option<(Tick, u32)>,
}

impl Agreement {
    /// Counts `member` from the first tick that it is sent.
    pub fn add(&mut self, member: &Member) {
        let before = member.hears_from - 1;
        self.others.push(Claims {
            id: member.id(),
            votes: member.votes(),
            complete: before,
            matched: before,
            unchecked: None,
            mismatch: None,
        });
    }

    /// A new epoch has begun with these `members`, in which the frames through `valid` stand.
    pub fn enter(&mut self, members: &[Member], valid: Tick) {
        self.others.retain_mut(|claims| {
            let Some(member) = members.iter().find(|it| it.id() == claims.id) else { return false };
            claims.votes = member.votes();
            claims.complete = claims.complete.min(valid.max(member.hears_from - 1));
            (claims.unchecked, claims.mismatch) = (None, None);
            true
        });
    }

    /// The state at `tick` has been replaced, so what the others have said of it counts no more.
    pub fn recover(&mut self, tick: Tick) {
        for claims in &mut self.others {
            claims.matched = claims.matched.min(tick - 1);
            (claims.unchecked, claims.mismatch) = (None, None);
        }
    }

    /// Takes a status that the member named `id` sent in this epoch, or when it was `done`.
    pub fn take(&mut self, id: Seat, status: &Status, in_epoch: bool, done: bool) {
        let Some(claims) = self.others.iter_mut().find(|claims| claims.id == id) else { return };
        if done && claims.votes {
            self.known_end = status.hash;
        }
        if !in_epoch {
            return;
        }
        claims.complete = claims.complete.max(status.complete);
        if let Some((tick, prefix)) = status.hash.filter(|(tick, _)| *tick > claims.matched) {
            self.known_stable = self.known_stable.max(tick);
            // The older one stays, or a member that is always behind would never check any.
            claims.unchecked.get_or_insert((tick, prefix));
        }
    }

    /// Moves the stable and the agreed tick on. Hashes are left alone unless `compares`.
    pub fn advance(&mut self, replica: &mut Replica, compares: bool) {
        let held = self.others.iter().map(|claims| claims.complete).min().unwrap_or(Tick::MAX);
        let end = self.known_end.map_or(Tick::ZERO, |(tick, _)| tick);
        let has_ended_alike = |replica: &Replica| {
            let own = replica.chain_at(end).map(|chain| (end, Packet::prefix(chain)));
            replica.is_over() && replica.played() == end && own == self.known_end
        };
        let is_end = has_ended_alike(replica);
        replica.stabilise(held.max(self.known_stable).max(if is_end { end } else { Tick::ZERO }));
        let Some(vouched) = replica.vouched().filter(|_| compares) else { return };
        let mut agreed = vouched;
        for claims in &mut self.others {
            if let Some((tick, prefix)) =
                claims.unchecked.take_if(|(tick, _)| *tick <= replica.played())
            {
                match replica.chain_at(tick).map(Packet::prefix) {
                    Some(own) if own == prefix && claims.mismatch.is_none() => {
                        claims.matched = tick
                    }
                    Some(_) => _ = claims.mismatch.get_or_insert(tick),
                    None => {}
                }
            }
            agreed = agreed.min(claims.matched);
        }
        replica.agree(if is_end { vouched } else { agreed });
    }

    /// The first tick at which a voter's chain is known to differ.
    pub fn mismatch(&self) -> Option<Tick> {
        self.others.iter().filter(|claims| claims.votes).filter_map(|claims| claims.mismatch).min()
    }

    /// The newcomers whose chains differ.
    pub fn diverged_newcomers(&self) -> Seats {
        self.ids(|claims| !claims.votes && claims.mismatch.is_some())
    }

    /// The members that have matched no tick after `tick`.
    pub fn behind(&self, tick: Tick) -> Seats {
        self.ids(|claims| claims.matched <= tick)
    }

    fn ids(&self, chosen: impl Fn(&Claims) -> bool) -> Seats {
        self.others.iter().filter(|claims| chosen(claims)).map(|claims| claims.id).collect()
    }
}
