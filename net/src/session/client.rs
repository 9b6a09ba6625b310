//! Giving inputs to a match, and asking how it stands.

use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use instep_sim::simulation::InputRules;
use instep_sim::{Encoded, Seat, Seats, Tick, limits};
use serde::Serialize;

use crate::playing::LocalPlayers;
use crate::protocol::Task;
use crate::transport::SharedPeer;
use crate::{
    Delay, Failure, Hosting, InputError, Owner, Phase, Player, Raw, Speed, Stats, Ticket, Types,
};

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

    /// The seat of a local player, while it has one.
    pub fn seat_of(&self, local: usize) -> Option<Seat> {
        self.handle.peer.lock().seat_of(local)
    }

    /// Who has each seat, last had it, or is awaited in it.
    pub fn owners(&self) -> Vec<Owner> {
        self.handle.peer.lock().owners()
    }

    /// The setup of the match or the lobby as bytes, once it is here.
    pub fn setup_bytes(&self) -> Option<Arc<[u8]>> {
        self.handle.peer.lock().setup()
    }

    /// How fast the match runs, or will once it starts.
    pub fn speed(&self) -> Option<Speed> {
        self.handle.peer.lock().speed()
    }

    /// Where the match ends at the latest, if the host has said so.
    pub fn max_ticks(&self) -> Option<Tick> {
        self.handle.peer.lock().max_ticks()
    }

    /// Whether the match goes on from a save or a replay.
    pub fn is_resumed(&self) -> bool {
        self.handle.peer.lock().is_resumed()
    }

    /// Whether the local players are ready for the lobby as it is now.
    pub fn is_ready(&self) -> bool {
        self.handle.peer.lock().is_ready()
    }

    /// How many matches the party has finished, with or without this peer.
    pub fn matches_played(&self) -> u32 {
        self.handle.peer.lock().matches_played()
    }

    /// Another client of the same peer, which speaks in bytes and has no ticket.
    pub fn raw(&self) -> Client<Raw> {
        Client::new(self.handle.clone())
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

    /// Asks that the match run at so many `times` its tick rate, from 0.1 to 1000. Any seated
    /// player may. The change comes about half a second later, at one tick for all, with
    /// [`Event::Speed`](crate::Event::Speed).
    pub fn set_speed(&mut self, times: f64) -> Result<(), InputError> {
        self.handle.peer.lock().set_speed(times)
    }

    /// Sends a line of at most 300 characters to the players and their spectators, in any phase.
    /// It comes back in [`Event::Chat`](crate::Event::Chat). A spectator cannot write.
    pub fn chat(&mut self, text: &str) -> Result<(), InputError> {
        self.handle.peer.lock().chat(text)
    }

    /// Sends them a value of at most 255 bytes from a local player, such as a ping on the map. It is
    /// no part of the match, and comes back in [`Event::Signal`](crate::Event::Signal).
    pub fn signal(&mut self, local: usize, value: &impl Serialize) -> Result<(), InputError> {
        self.signal_encoded(local, Encoded::of(value)?)
    }

    /// The same for a value that is encoded already.
    pub fn signal_encoded(&mut self, local: usize, signal: Encoded) -> Result<(), InputError> {
        self.handle.peer.lock().signal(local, signal)
    }

    /// Saves the match now: to `file`, or else where it is saved every minute.
    /// [`Event::Saved`](crate::Event::Saved) tells how that went.
    pub fn save(&mut self, file: Option<PathBuf>) {
        self.handle.peer.lock().playback().assign(Task::Save(file));
    }

    /// Sets what a local player has chosen, in at most 255 bytes. The lobby shows it, and the game
    /// gets it from [`Frame::choices`](instep_sim::Frame::choices) as the player takes its seat.
    pub fn choose(&mut self, local: usize, choice: &impl Serialize) -> Result<(), InputError> {
        self.choose_encoded(local, Encoded::of(choice)?)
    }

    /// The same for a choice that is encoded already.
    pub fn choose_encoded(&mut self, local: usize, choice: Encoded) -> Result<(), InputError> {
        self.handle.peer.lock().lobby().choose(local, choice)
    }

    /// Says whether the local players are ready for the lobby as it is now. Any change by the host
    /// takes that back. False if this peer is in no lobby, or its setup is still on its way.
    pub fn set_ready(&mut self, is_ready: bool) -> bool {
        self.handle.peer.lock().lobby().set_ready(is_ready)
    }

    /// For the host: starts as soon as those who are there are ready, and leaves the other seats open.
    pub fn start(&mut self) {
        self.handle.peer.lock().start();
    }

    /// For the host: offers another match in the same lobby. [`Event::SetupChanged`](crate::Event::SetupChanged)
    /// or [`Event::SetupRefused`](crate::Event::SetupRefused) follows, unless only its speed or its
    /// length differs.
    pub fn change_match(&mut self, hosting: Hosting<T>) -> Result<(), Failure> {
        let hosting = hosting.into_raw()?;
        let is_host = self.handle.peer.lock().lobby().change_match(hosting);
        is_host
            .then_some(())
            .ok_or_else(|| Failure::Invalid("only a lobby's host can change its match".into()))
    }

    /// For the host: swaps whoever is in two seats of the lobby. Either may be empty.
    pub fn swap_seats(&mut self, one: Seat, other: Seat) -> bool {
        self.handle.peer.lock().lobby().swap_seats(one, other)
    }

    /// For the host: lets somebody new take a seat that is kept for a player of the saved match.
    pub fn open_seat(&mut self, seat: Seat) -> bool {
        self.handle.peer.lock().lobby().open_seat(seat)
    }

    /// For the host: gives a seat in the lobby to `bot`. False if there is none to give.
    pub fn add_bot(&mut self, bot: T::Bot) -> bool {
        let mut local = self.handle.local.lock();
        let fits = self.handle.peer.lock().lobby().add_bot();
        local.extend(fits.then(|| Some(T::raw_bot(bot))));
        fits
    }

    /// For the [host](Self::is_host): removes the player of `seat` for the rest of the match, or a bot
    /// from the lobby. False if this peer may not, or the seat is empty or its own.
    pub fn kick(&mut self, seat: Seat) -> bool {
        let (mut local, mut peer) = (self.handle.local.lock(), self.handle.peer.lock());
        let bot = peer.lobby().remove_bot(seat);
        // The spare bot plays the seats past the end of the list.
        bot.filter(|&index| index < local.len()).map(|index| local.remove(index));
        bot.is_some() || peer.kick(seat)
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
