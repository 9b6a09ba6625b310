//! The last few decisions, for peers that have missed them.

use std::collections::VecDeque;

use instep_sim::Game;

use super::watch::REMIND;
use crate::protocol::LinkId;
use crate::protocol::context::Context;
use crate::protocol::roster::{Change, Epoch};
use crate::protocol::wire::{Message, Packet};

const KEPT: usize = 32;

/// Each change with the epoch that it closed, oldest first.
#[derive(Default)]
pub struct News(VecDeque<(Epoch, Change)>);

impl News {
    pub fn push(&mut self, closed: Epoch, change: Change) {
        if self.0.len() == KEPT {
            self.0.pop_front();
        }
        self.0.push_back((closed, change));
    }

    /// The decisions from `epoch` on, if they are all still here.
    pub fn since<G: Game>(&self, epoch: Epoch) -> impl Iterator<Item = Message<G>> {
        let news = self.0.iter().skip_while(move |(of, _)| *of != epoch);
        news.map(|(of, change)| Message::Decided(*of, change.clone()))
    }

    /// Tells the sender of `packet` what it has missed. `outside_of` is an epoch of which the
    /// sender is known to be no member, which is told instead if the decisions are gone.
    pub fn answer<G: Game>(
        &self,
        link: LinkId,
        packet: &[u8],
        outside_of: Option<Epoch>,
        cx: &mut Context<G>,
    ) {
        let Ok(Packet { epoch, .. }) = Packet::read(packet) else { return };
        let now = cx.now;
        let Some(sender) = cx.board.link_mut(link).filter(|link| now > link.told_at + REMIND)
        else {
            return;
        };
        sender.told_at = now;
        let mut news = self.since::<G>(epoch).peekable();
        let removed = outside_of.is_some_and(|later| epoch < later && epoch.fork() == later.fork());
        if removed && news.peek().is_none() {
            cx.board.send::<G>(link, &Message::Removed(epoch));
        }
        news.for_each(|news| cx.board.send(link, &news));
    }
}
