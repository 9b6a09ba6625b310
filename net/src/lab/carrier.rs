//! What the lab needs from either way of running the network side of its processes.

use std::time::Duration;

use instep_sim::Tick;

use super::bare::Bare;
use super::machine::{Log, Machine};
use super::{Network, Node};
use crate::protocol::{Key, Peer, Time};
use crate::transport::SharedPeer;

/// Runs at most one process a node. A process's clock starts at zero.
pub(super) trait Carrier {
    fn key(&self, node: Node) -> Key;
    fn launch(&mut self, net: &Network, node: Node, peer: SharedPeer, clock_rate: f64);
    fn kill(&mut self, node: Node);
    /// The peer has been changed from outside, and may have a new deadline.
    fn wake(&mut self, net: &Network, node: Node);
    fn run_until(
        &mut self,
        net: &mut Network,
        machines: &mut [Machine],
        log: &mut Log,
        until: Duration,
    ) -> Result<(), String>;
    fn as_bare(&mut self) -> Option<&mut Bare> {
        None
    }
}

/// Notices a peer that keeps asking to be woken, and confirms no tick.
#[derive(Default)]
pub(super) struct Spins {
    count: u32,
    since: (Time, Tick),
}

impl Spins {
    const LIMIT: u32 = 5000;
    const WINDOW: Duration = Duration::from_millis(100);

    pub fn count(&mut self, now: Time, peer: &Peer) -> Result<(), String> {
        let tick = peer.tick();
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
