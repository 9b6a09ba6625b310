//! Giving inputs to a match, and asking how it stands.

use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use instep_sim::simulation::InputRules;
use instep_sim::{Seat, Seats, Tick, limits};

use crate::playing::LocalPlayers;
use crate::transport::SharedPeer;
use crate::{Delay, InputError, Phase, Player, Stats, Ticket, Types};

/// What a [`Session`](crate::Session) and a [`Match`](crate::Match) have in common: each of these
/// methods can be called on either. None waits for the network or for a step.
pub struct Client<T: Types> {
    pub(super) handle: Handle,
    tickets: Option<Tickets>,
    types: PhantomData<fn() -> T>,
}

/// A client without its types.
#[derive(Clone)]
pub(super) struct Handle {
    pub peer: SharedPeer,
    pub rules: Arc<dyn InputRules>,
    pub local: LocalPlayers,
    pub ticket: Option<Ticket>,
}

/// A ticket and those that have replaced it. None is freed, so that each can be lent.
struct Tickets {
    ticket: Ticket,
    next: OnceLock<Box<Self>>,
}

impl<T: Types> Client<T> {
    pub(super) fn new(mut handle: Handle) -> Self {
        let tickets = handle.ticket.take().map(|ticket| Tickets { ticket, next: OnceLock::new() });
        Self { handle, tickets, types: PhantomData }
    }

    /// A ticket that leads to this peer. There is none for a spectator or a solo match.
    /// After a kick there is none either, until its [successor](crate::Event::TicketChanged) is here.
    pub fn ticket(&self) -> Option<&Ticket> {
        let newest =
            std::iter::successors(self.tickets.as_ref(), |it| it.next.get().map(|next| &**next))
                .last()?;
        let pass =
            Some(self.handle.peer.lock()).filter(|peer| peer.can_invite())?.invitation().pass;
        if pass == newest.ticket.pass {
            return Some(&newest.ticket);
        }
        let mut ticket = newest.ticket.clone();
        ticket.pass = pass;
        Some(
            &newest.next.get_or_init(|| Box::new(Tickets { ticket, next: OnceLock::new() })).ticket,
        )
    }

    /// What this peer is doing.
    pub fn phase(&self) -> Phase {
        self.handle.peer.lock().phase()
    }

    /// The local players' seats.
    pub fn seats(&self) -> Seats {
        self.handle.peer.lock().seats()
    }

    /// How many seats the match has, once that is known.
    pub fn seat_count(&self) -> Option<u8> {
        self.handle.peer.lock().seat_count()
    }

    /// Who is in the lobby or the match.
    pub fn players(&self) -> Vec<Player> {
        self.handle.peer.lock().players()
    }

    /// Delays, losses, stalls, and whom the match is waiting for.
    pub fn stats(&self) -> Stats {
        self.handle.peer.lock().stats()
    }

    /// Whether this peer may [kick](Self::kick): it is the host, or has been in the match longest
    /// while the host is away.
    pub fn is_host(&self) -> bool {
        self.handle.peer.lock().is_host()
    }

    /// The commands of a local player that a state at tick `shown` does not show yet, oldest first.
    pub fn pending(&self, local: usize, shown: Tick) -> Vec<T::Input> {
        let pending: Vec<_> =
            self.handle.peer.lock().pending(local, shown).map(<[u8]>::to_vec).collect();
        pending.iter().map(|bytes| T::input(bytes)).collect()
    }

    /// Gives a command. It is played once, or comes back in [`Event::Unplayed`](crate::Event::Unplayed).
    /// `local` counts the local players from 0.
    pub fn send(&mut self, local: usize, input: T::Input) -> Result<(), InputError> {
        let bytes = T::raw_input(&input)?;
        self.handle.peer.lock().send(local, &bytes)
    }

    /// Sets held controls, to be played every tick until they are set again.
    /// A press that ends before the next tick is still played.
    pub fn hold(&mut self, local: usize, input: T::Input) -> Result<(), InputError> {
        let bytes = T::raw_input(&input)?;
        if bytes.len() > limits::INPUT_BYTES {
            return Err(InputError::TooLarge(bytes.len()));
        }
        self.handle.peer.lock().latch(local).map(|latch| latch.set(&bytes, &*self.handle.rules))
    }

    /// Asks to pause the match, or to go on.
    pub fn pause(&mut self, paused: bool) {
        self.handle.peer.lock().pause(paused);
    }

    /// Changes the input delay during play.
    pub fn set_delay(&mut self, delay: Delay) {
        self.handle.peer.lock().set_delay(delay);
    }

    /// For the host: starts without waiting for the empty seats.
    pub fn start(&mut self) {
        self.handle.peer.lock().start();
    }

    /// For the host: gives a seat in the lobby to `bot`. False if there is none to give.
    pub fn add_bot(&mut self, bot: T::Bot) -> bool {
        let mut local = self.handle.local.lock();
        let fits = self.handle.peer.lock().add_bot();
        local.extend(fits.then(|| Some(T::raw_bot(bot))));
        fits
    }

    /// For the [host](Self::is_host): removes the player of `seat` for the rest of the match, or a bot
    /// from the lobby. False if this peer may not, or the seat is empty or its own.
    pub fn kick(&mut self, seat: Seat) -> bool {
        let (mut local, mut peer) = (self.handle.local.lock(), self.handle.peer.lock());
        peer.remove_bot(seat).map(|index| local.remove(index)).is_some() || peer.kick(seat)
    }

    /// After [`Event::QuorumLost`](crate::Event::QuorumLost): gives the others up, and plays on from
    /// the current state as a fork of the match.
    pub fn go_on_alone(&mut self) {
        self.handle.peer.lock().go_on_alone();
    }

    /// After [`Event::Forked`](crate::Event::Forked): leaves this side's match and joins the other's.
    /// The replay so far is kept under another name. False if no other fork has been heard of.
    pub fn join_fork(&mut self) -> bool {
        self.handle.peer.lock().join_fork()
    }

    /// Begins to say goodbye, without waiting for it.
    pub fn leave(&mut self) {
        self.handle.peer.lock().leave();
    }
}
