//! What waits for the transport.

use std::collections::VecDeque;
use std::ops::Range;

use crate::protocol::{Lane, LinkId, Transmit};

enum Queued {
    /// Its bytes lie in the arena, so that an ordinary tick allocates nothing.
    Datagram(LinkId, Range<usize>),
    Other(Transmit<'static>),
}

#[derive(Default)]
pub struct Outbox {
    queue: VecDeque<Queued>,
    arena: Vec<u8>,
}

impl Outbox {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn push(&mut self, transmit: Transmit<'static>) {
        self.queue.push_back(Queued::Other(transmit));
    }

    /// Queues the datagram that `write` appends, and returns its bytes.
    pub fn datagram(&mut self, link: LinkId, write: impl FnOnce(&mut Vec<u8>)) -> &mut [u8] {
        if self.queue.is_empty() {
            self.arena.clear();
        }
        let start = self.arena.len();
        write(&mut self.arena);
        self.queue.push_back(Queued::Datagram(link, start..self.arena.len()));
        &mut self.arena[start..]
    }

    /// Queues `body` behind its length and its envelope.
    pub fn frame(&mut self, link: LinkId, lane: Lane, envelope: u8, body: &[u8]) {
        let len = u32::try_from(body.len()).unwrap_or(u32::MAX).to_le_bytes();
        self.push(Transmit::Stream { link, lane, bytes: [&len[..], &[envelope], body].concat() });
    }

    pub fn pop(&mut self) -> Option<Transmit<'_>> {
        Some(match self.queue.pop_front()? {
            Queued::Datagram(link, range) => Transmit::Datagram { link, bytes: &self.arena[range] },
            Queued::Other(transmit) => transmit,
        })
    }
}
