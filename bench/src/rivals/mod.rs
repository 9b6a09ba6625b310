//! ggrs and fortress-rollback, on the same virtual network as ours.

mod clock;
mod fortress;
mod ggrs;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
pub use fortress::{Fortress, replay_bytes};
pub use ggrs::Ggrs;
use instep_net::lab::{Network, Node, Profile};
use instep_sim::TickRate;

use crate::inputs::{Input, Inputs, RATE};
use crate::meter::Cost;
use crate::ours::quic::WARM_UP;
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
}

/// One peer of a rival library.
pub trait Rival<I>: Sized {
    const NAME: &'static str;
    type Message;

    fn start(
        seat: usize,
        seats: usize,
        settings: Settings,
        socket: Socket<Self::Message>,
    ) -> Result<Self>;
    fn poll(&mut self);
    /// One turn of a game's loop. Says whether the game advanced.
    fn frame(&mut self, input: I) -> Result<bool>;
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

/// What a match came to, after its warm-up.
pub struct Played {
    /// The mean over all directed links.
    pub bytes_a_second: f64,
    /// For all the peers, one sample a second.
    pub costs: Vec<Cost>,
}

struct Match<I, R: Rival<I>> {
    peers: Vec<(R, Socket<R::Message>)>,
    /// The frames that each peer has played, and those on which it had to wait.
    frames: Vec<(usize, usize)>,
    network: Network,
    /// By arrival and in the order sent: from whom, to whom, and what.
    flights: BTreeMap<(Duration, u64), (usize, usize, R::Message)>,
    sent: u64,
    clock: Clock,
    eager: bool,
}

/// Plays `inputs`; `None` as soon as a peer has stalled on more than `most_stalled` of them.
pub fn play<I: Input, R: Rival<I>>(
    inputs: &Inputs,
    profile: &Profile,
    settings: Settings,
    most_stalled: f64,
    seed: u64,
) -> Result<Option<Played>> {
    let (seats, clock) = (usize::from(inputs.seats()), Clock::start());
    let peer = |seat| {
        let post = Rc::new(RefCell::new(Post { inbox: vec![], outbox: vec![], copying: 0 }));
        let peer = clock.lend(|| R::start(seat, seats, settings, Socket(post.clone())))?;
        Ok((peer, Socket(post)))
    };
    let mut game = Match::<I, R> {
        peers: (0..seats).map(peer).collect::<Result<_>>()?,
        frames: vec![(0, 0); seats],
        network: Network::new(seed, seats, profile.clone()),
        flights: BTreeMap::new(),
        sent: 0,
        clock,
        eager: settings.eager,
    };
    (0..WARM_UP).try_for_each(|tick| game.tick(tick, inputs, &mut Cost::default()))?;
    game.frames.iter_mut().for_each(|(_, stalled)| *stalled = 0);
    let before = game.bytes();
    let mut costs = vec![Cost::default(); inputs.ticks().div_ceil(RATE as usize)];
    for tick in 0..inputs.ticks() {
        game.tick(WARM_UP + tick, inputs, &mut costs[tick / RATE as usize])?;
        let most = most_stalled * inputs.ticks() as f64;
        if game.frames.iter().any(|(_, stalled)| *stalled as f64 > most) {
            return Ok(None);
        }
    }
    ensure!(game.frames.iter().all(|(played, _)| *played > 0), "{} never started", R::NAME);
    let link_seconds = (seats * (seats - 1) * inputs.ticks()) as f64 / f64::from(RATE);
    Ok(Some(Played { bytes_a_second: (game.bytes() - before) as f64 / link_seconds, costs }))
}

impl<I: Input, R: Rival<I>> Match<I, R> {
    fn tick(&mut self, tick: usize, inputs: &Inputs, cost: &mut Cost) -> Result<()> {
        let now = TickRate::per_second(RATE).duration(tick as u32);
        while let Some(flight) = self.flights.first_entry().filter(|next| next.key().0 <= now) {
            let ((due, _), (from, to, message)) = flight.remove_entry();
            self.peers[to].1.0.borrow_mut().inbox.push((from, message));
            if self.eager {
                self.turn(to, due, cost, R::poll);
            }
        }
        for seat in 0..self.peers.len() {
            let input = inputs.get(seat, self.frames[seat].0);
            match self.turn(seat, now, cost, |peer| peer.frame(input))? {
                true => self.frames[seat].0 += 1,
                false => self.frames[seat].1 += 1,
            }
        }
        Ok(())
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
