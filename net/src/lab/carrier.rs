//! What the lab needs from either way of running peers.

use std::time::Duration;

use instep_sim::{Game, Tick};

use super::bare::Bare;
use super::{Network, Node};
use crate::Peer;
use crate::protocol::{Event, Key, Time};

/// The faults of a virtual machine itself.
#[derive(Clone, Copy)]
pub(super) struct Machine {
    /// How fast the clock of a process started on it runs.
    pub clock_rate: f64,
    pub frozen_until: Duration,
    /// How long it takes to play one tick.
    pub tick_cost: Duration,
}

impl Default for Machine {
    fn default() -> Self {
        Self { clock_rate: 1.0, frozen_until: Duration::ZERO, tick_cost: Duration::ZERO }
    }
}

/// Events with the virtual time at which each came.
pub type Log<G> = Vec<(Duration, Event<G>)>;

/// Runs at most one process a node. A process's clock starts at zero.
pub(super) trait Carrier<G: Game> {
    fn key(&self, node: Node) -> Key;
    fn machine(&mut self, node: Node, change: &mut dyn FnMut(&mut Machine));
    fn launch(&mut self, net: &Network, node: Node, peer: Peer<G>);
    fn kill(&mut self, node: Node);
    fn read(&self, node: Node, look: &mut dyn FnMut(&Peer<G>));
    /// The peer is updated afterwards.
    fn steer(&mut self, net: &Network, node: Node, change: &mut dyn FnMut(&mut Peer<G>));
    fn take_events(&mut self, node: Node, log: &mut Log<G>);
    fn run_until(&mut self, net: &mut Network, until: Duration) -> Result<(), String>;
    fn as_bare(&mut self) -> Option<&mut Bare<G>> {
        None
    }
}

/// Notices a peer that keeps asking to be woken, and plays no tick.
#[derive(Default)]
pub(super) struct Spins {
    count: u32,
    since: (Time, Tick),
}

impl Spins {
    const LIMIT: u32 = 5000;
    const WINDOW: Duration = Duration::from_millis(100);

    pub fn count<G: Game>(&mut self, now: Time, peer: &Peer<G>) -> Result<(), String> {
        let tick = peer.confirmed().map_or(Tick::ZERO, |at| at.tick);
        if now >= self.since.0 + Self::WINDOW || tick != self.since.1 {
            *self = Self { count: 0, since: (now, tick) };
        }
        self.count += 1;
        if self.count > Self::LIMIT {
            return Err(format!("is livelocked in phase {:?} at tick {tick}", peer.phase()));
        }
        Ok(())
    }
}

/// How long the ticks played since `last` keep a machine busy.
pub(super) fn busy_for<G: Game>(peer: &Peer<G>, last: &mut Tick, tick_cost: Duration) -> Duration {
    /// A longer jump is a snapshot, and not ticks that were played.
    const MOST_AT_ONCE: u32 = 256;
    let tick = peer.confirmed().map_or(Tick::ZERO, |at| at.tick);
    let played = tick.since(std::mem::replace(last, tick));
    if played > MOST_AT_ONCE { Duration::ZERO } else { tick_cost * played }
}
