//! What the holder of a ticket for watching is told: the match, and nothing that leads to a player.

use super::{Message, Reply};
use crate::protocol::lobby::Table;
use crate::protocol::membership::{Change, Member, Roster};
use crate::protocol::{Address, Key, Secret};

/// Takes addresses, keys and people's ids out of messages.
pub struct Censor {
    /// The one key that the watcher knows already.
    pub source: Key,
    /// Unknown to the watcher, so that it cannot test a key against an alias.
    pub secret: Secret,
}

impl Censor {
    /// What to send in place of `message`, if that says too much.
    pub fn amend(&self, message: &Message) -> Option<Message> {
        Some(match message {
            Message::Roster(roster) => Message::Roster(self.roster(roster).into()),
            Message::Decided(epoch, change) => Message::Decided(*epoch, self.change(change)?),
            Message::Reply(Reply::Busy(why, _)) => Reply::Busy(*why, Vec::new()).into(),
            Message::Reply(Reply::Serving(serial, roster)) => {
                Reply::Serving(*serial, self.roster(roster).into()).into()
            }
            Message::Reply(Reply::Lobby(version, table)) => {
                let table = Table { roster: self.roster(&table.roster), ..(**table).clone() };
                Reply::Lobby(*version, table.into()).into()
            }
            _ => return None,
        })
    }

    fn change(&self, change: &Change) -> Option<Change> {
        match change {
            Change::Admit(member) => Some(Change::Admit(self.member(member))),
            Change::Revive(member, gone) => Some(Change::Revive(self.member(member), gone.clone())),
            Change::Nothing
            | Change::Seat(..)
            | Change::Speed(..)
            | Change::Leave(..)
            | Change::Desync(_) => None,
        }
    }

    fn key(&self, key: Key) -> Key {
        let alias =
            || blake3::derive_key("instep key alias", &[&self.secret.0[..], &key.0].concat());
        if key == self.source { key } else { Key(alias()) }
    }

    fn address(&self, address: &Address) -> Address {
        Address { key: self.key(address.key), routes: Vec::new() }
    }

    fn member(&self, member: &Member) -> Member {
        Member { address: self.address(&member.address), person: 0, ..member.clone() }
    }

    fn roster(&self, roster: &Roster) -> Roster {
        let mut roster = roster.clone();
        roster.founder = self.key(roster.founder);
        roster.members.iter_mut().for_each(|member| *member = self.member(member));
        roster
            .absent
            .iter_mut()
            .for_each(|it| (it.address, it.person) = (self.address(&it.address), 0));
        roster.banned.iter_mut().for_each(|(key, _)| *key = self.key(*key));
        roster.reserved.iter_mut().for_each(|(_, person)| person.id = 0);
        roster
    }
}
