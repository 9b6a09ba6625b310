//! The peer's signatures, so that sessions compile until `protocol::Peer` replaces this file.
#![allow(missing_docs, unused_variables)]

use std::sync::Arc;

use instep_replay::Recorder;
use instep_sim::{Bot, Checkpoint, Game, Seat, Seats, Tick};

use crate::protocol::*;

pub struct Peer<G: Game>(pub Option<G::Event>);

macro_rules! unwritten {
    ($(fn $name:ident($($parameter:tt)*) $(-> $result:ty)?;)*) => {
        impl<G: Game> Peer<G> { $(pub fn $name($($parameter)*) $(-> $result)? { unimplemented!() })* }
    };
}

unwritten! {
    fn host(now: Time, i: Identity, s: Secret, h: Hosting<G>, c: Config<G>) -> Result<Self, Failure>;
    fn join(now: Time, i: Identity, s: Secret, known: Vec<Address>, c: Config<G>) -> Self;
    fn link_up(&mut self, now: Time, link: LinkId, key: Key, dialled: bool, at: Option<Route>);
    fn link_down(&mut self, now: Time, link: LinkId);
    fn dial_failed(&mut self, now: Time, key: Key, error: DialError);
    fn datagram(&mut self, now: Time, link: LinkId, bytes: &[u8]);
    fn stream_data(&mut self, now: Time, link: LinkId, lane: Lane, bytes: &[u8]);
    fn update(&mut self, now: Time);
    fn deadline(&self) -> Time;
    fn poll_transmit(&mut self) -> Option<Transmit<'_>>;
    fn send(&mut self, local: usize, input: G::Input) -> Result<(), InputError>;
    fn hold(&mut self, local: usize, input: G::Input) -> Result<(), InputError>;
    fn pause(&mut self, paused: bool);
    fn leave(&mut self);
    fn kick(&mut self, seat: Seat);
    fn start(&mut self);
    fn add_bot(&mut self, bot: Arc<dyn Bot<G>>) -> bool;
    fn go_on_alone(&mut self);
    fn poll_event(&mut self) -> Option<Event<G>>;
    fn phase(&self) -> Phase;
    fn setup(&self) -> Option<&Arc<G::Setup>>;
    fn confirmed(&self) -> Option<&Checkpoint<G>>;
    fn state(&self) -> Option<&G::State>;
    fn tick(&self) -> Tick;
    fn fraction(&self, now: Time) -> f32;
    fn seats(&self) -> Seats;
    fn seat_count(&self) -> Option<u8>;
    fn players(&self) -> Vec<Player>;
    fn stats(&self) -> Stats;
    fn pending(&self, local: usize) -> std::slice::Iter<'_, G::Input>;
    fn ending(&self) -> Option<&Ending>;
    fn failure(&self) -> Option<&Failure>;
    fn addresses(&self) -> Vec<Address>;
    fn is_closed(&self) -> bool;
    fn take_recorder(&mut self) -> Option<Recorder<G>>;
}
