//! ggrs and fortress-rollback, on the same virtual network as ours.

mod clock;
mod fortress;
mod ggrs;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
pub use fortress::{Fortress, replay_bytes};
pub use ggrs::Ggrs;
use instep_net::lab::{Network, Node, Profile};
use instep_sim::TickRate;

use crate::inputs::{Input, Inputs, RATE};
use crate::meter::{Cost, Timer};
use crate::side::{Counts, Side, WARM_UP};
use crate::worlds::World;
use clock::Clock;

/// How a rival is set up.
#[derive(Clone, Copy)]
pub struct Settings {
    pub delay: usize,
    /// 0 is lockstep.
    pub prediction: usize,
    /// Whether every tick's checksum is compared. That works only with prediction.
    pub checksums: bool,
    /// Whether it is also polled whenever a packet arrives between frames.
    pub eager: bool,
    /// Whether it saves only confirmed states, and so has no checksum for most ticks.
    pub sparse: bool,
}

impl Settings {
    /// Rollback, as both rivals' examples set it up, with every tick's checksum compared.
    pub const ROLLBACK: Self = Self { prediction: 8, checksums: true, ..Self::lockstep(2) };

    pub const fn lockstep(delay: usize) -> Self {
        Self { delay, prediction: 0, checksums: false, eager: false, sparse: false }
    }
}

/// The types of a rival's session: the input, the world and an address.
struct Types<I, W, A>(PhantomData<(I, W, A)>);

/// What a game keeps beside a rival's session.
pub struct Local<W> {
    pub world: W,
    steps: u64,
    /// The frames that the library has advised it to skip.
    to_skip: u32,
}

impl<W: World> Local<W> {
    fn new(world: W) -> Self {
        Self { world, steps: 0, to_skip: 0 }
    }

    fn step<'a>(&mut self, inputs: impl Iterator<Item = &'a [u8]>) {
        self.world.advance(inputs);
        self.steps += 1;
    }

    /// Only under rollback: in lockstep a skipped frame would count as a stall.
    fn skips(&mut self, prediction: usize) -> bool {
        let skips = prediction > 0 && self.to_skip > 0;
        self.to_skip -= u32::from(skips);
        skips
    }
}

/// One peer of a rival library.
pub trait Rival: Sized {
    const NAME: &'static str;
    type Input: Input;
    type World: World;
    type Message;

    fn start(
        seat: usize,
        seats: usize,
        settings: Settings,
        world: Self::World,
        socket: Socket<Self::Message>,
    ) -> Result<Self>;
    fn poll(&mut self);
    /// One turn of a game's loop. Says whether the game advanced, and fails on a desync.
    fn frame(&mut self, input: Self::Input) -> Result<bool>;
    fn local(&self) -> &Local<Self::World>;
    /// The bytes that the library's own UDP socket would send.
    fn size(message: &Self::Message) -> usize;
}

/// Messages pass through it unserialized, so a rival is not charged for that.
pub struct Socket<M>(Rc<RefCell<Post<M>>>);

struct Post<M> {
    inbox: Vec<(usize, M)>,
    outbox: Vec<(usize, M)>,
    /// The allocations made to copy messages out.
    copying: u64,
}

impl<M: Clone> Socket<M> {
    fn send(&self, message: &M, to: usize) {
        let post = &mut *self.0.borrow_mut();
        let before = crate::meter::allocations();
        post.outbox.push((to, message.clone()));
        post.copying += crate::meter::allocations() - before;
    }

    fn receive(&self) -> Vec<(usize, M)> {
        std::mem::take(&mut self.0.borrow_mut().inbox)
    }
}

/// All the peers of a rival's match.
pub struct Match<'a, R: Rival> {
    peers: Vec<(R, Socket<R::Message>)>,
    inputs: &'a Inputs,
    /// The ticks that each peer has played.
    ticks: Vec<usize>,
    frames: usize,
    network: Network,
    /// By arrival and in the order sent: from whom, to whom, and what.
    flights: BTreeMap<(Duration, u64), (usize, usize, R::Message)>,
    sent: u64,
    clock: Clock,
    eager: bool,
}

/// Plays all of `inputs`, and gives the mean bytes a second on a directed link. Gives `None` as
/// soon as a peer has stalled on more than `most_stalled` of them.
pub fn play<R: Rival<World = u64>>(
    inputs: &Inputs,
    profile: &Profile,
    settings: Settings,
    most_stalled: f64,
    seed: u64,
) -> Result<Option<f64>> {
    let mut game = Match::<R>::start(inputs, profile, settings, &0, seed)?;
    game.warm_up(WARM_UP)?;
    let (bytes, ticks) = (game.bytes(), game.ticks.clone());
    let most = most_stalled * inputs.ticks() as f64;
    for frames in 1..=inputs.ticks() {
        game.frame(&mut Cost::by(Timer::Brief))?;
        let mut played = game.ticks.iter().zip(&ticks).map(|(now, before)| now - before);
        if played.any(|played| (frames - played) as f64 > most) {
            return Ok(None);
        }
    }
    let links = ticks.len() * (ticks.len() - 1);
    Ok(Some((game.bytes() - bytes) as f64 * f64::from(RATE) / (links * inputs.ticks()) as f64))
}

impl<R: Rival> Side for Match<'_, R> {
    fn name(&self) -> &'static str {
        R::NAME
    }

    fn frame(&mut self, cost: &mut Cost) -> Result<()> {
        let now = TickRate::per_second(RATE).duration(self.frames as u32);
        while let Some(flight) = self.flights.first_entry().filter(|next| next.key().0 <= now) {
            let ((due, _), (from, to, message)) = flight.remove_entry();
            self.peers[to].1.0.borrow_mut().inbox.push((from, message));
            if self.eager {
                self.turn(to, due, cost, R::poll);
            }
        }
        for seat in 0..self.peers.len() {
            let input = self.inputs.get(seat, self.ticks[seat]);
            self.ticks[seat] += usize::from(self.turn(seat, now, cost, |peer| peer.frame(input))?);
        }
        self.frames += 1;
        Ok(())
    }

    fn counts(&self) -> Counts {
        let steps = self.peers.iter().map(|(peer, _)| peer.local().steps).sum();
        Counts { ticks: self.ticks.iter().sum::<usize>() as u64, steps }
    }
}

impl<'a, R: Rival> Match<'a, R> {
    pub fn start(
        inputs: &'a Inputs,
        profile: &Profile,
        settings: Settings,
        world: &R::World,
        seed: u64,
    ) -> Result<Self> {
        let (seats, clock) = (usize::from(inputs.seats()), Clock::start());
        let peer = |seat| {
            let post = Rc::new(RefCell::new(Post { inbox: vec![], outbox: vec![], copying: 0 }));
            let socket = Socket(post.clone());
            let peer = clock.lend(|| R::start(seat, seats, settings, world.clone(), socket))?;
            Ok((peer, Socket(post)))
        };
        Ok(Self {
            peers: (0..seats).map(peer).collect::<Result<_>>()?,
            inputs,
            ticks: vec![0; seats],
            frames: 0,
            network: Network::new(seed, seats, profile.clone()),
            flights: BTreeMap::new(),
            sent: 0,
            clock,
            eager: settings.eager,
        })
    }

    pub fn tick(&self, seat: usize) -> usize {
        self.ticks[seat]
    }

    pub fn world(&self, seat: usize) -> &R::World {
        &self.peers[seat].0.local().world
    }

    /// Lets one peer `work` at `now`, and sends what that gave.
    fn turn<T>(
        &mut self,
        seat: usize,
        now: Duration,
        cost: &mut Cost,
        work: impl FnOnce(&mut R) -> T,
    ) -> T {
        self.clock.wait_until(now);
        self.network.advance(now);
        let (peer, socket) = &mut self.peers[seat];
        let result = cost.add(|| self.clock.lend(|| work(peer)));
        let post = &mut *socket.0.borrow_mut();
        cost.allocations -= std::mem::take(&mut post.copying);
        for (to, message) in post.outbox.drain(..) {
            // None of the profiles doubles a packet.
            if let [Some(due), _] = self.network.carry(Node(seat), Node(to), R::size(&message)) {
                self.sent += 1;
                self.flights.insert((due, self.sent), (seat, to, message));
            }
        }
        result
    }

    fn bytes(&self) -> u64 {
        let nodes = || self.network.nodes();
        let sent_by = |from| nodes().map(move |to| self.network.traffic(from, to).bytes);
        nodes().flat_map(sent_by).sum()
    }
}
