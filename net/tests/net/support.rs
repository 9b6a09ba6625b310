//! What most tests begin and end with.

use std::sync::Arc;
use std::time::Duration;

pub use instep_net::lab::{Fate, Lab, Node, Profile, Settled, Tally, Verdict, Violation, Wire};
pub use instep_net::protocol::{LeaveReason, Peer, Refusal};
pub use instep_net::{Config, Delay, Event, Failure, Hosting, Phase, Stats, Types};
pub use instep_sim::{Game, Seat, Seats, Tick, TickRate};

use crate::games::Pad;

pub type Outcome<T = ()> = Result<T, Violation>;

pub const HOST: Node = Node(0);
pub const WIRES: [Wire; 2] = [Wire::Bare, Wire::Quic];

pub const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A match of [`Tally`] in which node `n` gets seat `n`. Four more nodes stand idle.
pub struct Match {
    pub wire: Wire,
    pub profile: Profile,
    pub seed: u64,
    pub players: usize,
    /// Seats that are empty at the start.
    pub spare_seats: u8,
    pub ticks: u32,
    pub ballast: u32,
}

pub fn of(players: usize) -> Match {
    let (wire, profile) = (Wire::Bare, Profile::RTT80);
    Match { wire, profile, seed: 1, players, spare_seats: 0, ticks: 1800, ballast: 0 }
}

impl Match {
    pub fn lab(&self) -> Lab<Tally> {
        let mut lab =
            Lab::<Tally>::new(self.wire, self.players + 4, self.profile.clone(), self.seed);
        lab.play_by(Arc::new(Tally::bot));
        lab
    }

    pub fn hosting(&self) -> Hosting<Tally> {
        Hosting {
            start_with: Some(self.players as u8),
            max_ticks: Some(Tick(self.ticks)),
            ..Hosting::new(self.ballast, self.players as u8 + self.spare_seats, self.seed)
        }
    }

    /// Runs until the host starts the match; the guests have not heard of that yet.
    pub fn open(&self, lab: &mut Lab<Tally>, config: impl Fn(Node) -> Config<Tally>) -> Outcome {
        gather(lab, self.hosting(), self.players, config)
    }

    /// Runs until the match is two seconds old.
    pub fn start_with(&self, config: impl Fn(Node) -> Config<Tally>) -> Outcome<Lab<Tally>> {
        let mut lab = self.lab();
        self.open(&mut lab, config)?;
        run_to(&mut lab, HOST, 120)?;
        Ok(lab)
    }

    pub fn start(&self) -> Outcome<Lab<Tally>> {
        self.start_with(|_| Config::default())
    }
}

/// Lets the first nodes come one after another, until the host starts the match.
pub fn gather<T: Types>(
    lab: &mut Lab<T>,
    hosting: Hosting<T>,
    players: usize,
    config: impl Fn(Node) -> Config<T>,
) -> Outcome {
    lab.host(HOST, hosting, config(HOST))?;
    for node in nodes(1..players) {
        lab.join(node, HOST, config(node));
        lab.run_until(secs(15), |lab| lab.peer(HOST, |host| host.players().len()) > Some(node.0))?;
    }
    lab.run_until(secs(15), |lab| lab.phase(HOST) != Phase::Lobby).map(drop)
}

/// Two players of [`Pad`] at `rate` ticks a second, three seconds into their match.
pub fn two_pads(
    profile: Profile,
    rate: u32,
    ticks: u32,
    config: impl Fn(Node) -> Config<Pad>,
) -> Outcome<Lab<Pad>> {
    let mut lab = Lab::new(Wire::Bare, 2, profile, 1);
    let hosting = Hosting::new(TickRate::per_second(rate), 2, 1);
    gather(&mut lab, Hosting { max_ticks: Some(Tick(ticks)), ..hosting }, 2, config)?;
    lab.run_for(secs(3))?;
    Ok(lab)
}

pub fn nodes(numbers: impl IntoIterator<Item = usize>) -> Vec<Node> {
    numbers.into_iter().map(Node).collect()
}

pub fn spectator<T: Types>() -> Config<T> {
    Config { local: Vec::new(), ..Config::default() }
}

pub fn run_to<T: Types>(lab: &mut Lab<T>, node: Node, tick: u32) -> Outcome<Duration> {
    lab.run_until(secs(30 + u64::from(tick) / 30), |lab| lab.tick(node) >= Tick(tick))
}

/// Waits until `node` is in `phase`, and says how long that took.
#[track_caller]
pub fn wait_for<T: Types>(lab: &mut Lab<T>, node: Node, phase: Phase) -> Outcome<Duration> {
    lab.run_until(secs(20), |lab| lab.phase(node) == phase)
}

/// Waits until `node` gives up, as the test means it to.
#[track_caller]
pub fn failure<T: Types>(lab: &mut Lab<T>, node: Node, limit: Duration) -> Outcome<Failure> {
    let failure = |lab: &Lab<T>| lab.peer(node, |peer| peer.failure().cloned()).flatten();
    lab.run_until(limit, |lab| failure(lab).is_some())?;
    lab.excuse(node);
    Ok(failure(lab).unwrap())
}

pub fn stats<T: Types>(lab: &Lab<T>, node: Node) -> Stats {
    lab.peer(node, |peer| peer.stats()).expect("the node runs")
}

pub fn saw<T: Types>(lab: &Lab<T>, node: Node, wanted: impl Fn(&Event<T>) -> bool) -> bool {
    lab.events(node).iter().any(|(_, event)| wanted(event))
}

/// The leaves that `node` has reported.
pub fn leaves<T: Types>(lab: &Lab<T>, node: Node) -> Vec<(Seat, Tick, LeaveReason)> {
    let leave = |(_, event): &(_, Event<T>)| match *event {
        Event::Left { seat, tick, reason } => Some((seat, tick, reason)),
        _ => None,
    };
    lab.events(node).iter().filter_map(leave).collect()
}

/// The ticks at which `seat` left in the true history.
pub fn left_at<T: Types>(verdict: &Verdict<T>, seat: u8) -> Vec<Tick> {
    let leaves = verdict.frames.iter().filter(|frame| frame.left.contains(Seat(seat)));
    leaves.map(|frame| frame.tick).collect()
}

/// Finishes a match in which nobody may ever have lost a seat.
pub fn finish_undisturbed<T: Types>(lab: &mut Lab<T>) -> Outcome<Verdict<T>> {
    let verdict = lab.finish()?;
    let left = verdict.frames.iter().skip(1).find(|frame| !frame.left.is_empty());
    assert_eq!(left.map(|frame| (frame.tick, frame.left)), None);
    assert!(verdict.ending.is_some());
    Ok(verdict)
}

/// The seats that have a player, as `node` sees it.
pub fn seated<T: Types>(lab: &Lab<T>, node: Node) -> Seats {
    lab.confirmed(node).map_or(Seats::NONE, |at| at.seated)
}

/// How one peer fared over some time.
#[derive(Debug)]
pub struct Spell {
    pub ticks: u64,
    pub stalled: u64,
    pub mean_delay: f64,
    pub mean_latency: Duration,
}

/// Lets `time` pass, and gives the spells of the first `players` nodes.
pub fn measure<T: Types>(lab: &mut Lab<T>, players: usize, time: Duration) -> Outcome<Vec<Spell>> {
    let before: Vec<_> = nodes(0..players).into_iter().map(|node| stats(lab, node)).collect();
    lab.run_for(time)?;
    let spell = |(node, before): (Node, Stats)| {
        let after = stats(lab, node);
        let ticks = after.ticks - before.ticks;
        Spell {
            ticks,
            stalled: after.stalled_ticks - before.stalled_ticks,
            mean_delay: (after.total_delay - before.total_delay) as f64 / ticks as f64,
            mean_latency: (after.total_latency - before.total_latency) / ticks.max(1) as u32,
        }
    };
    Ok(nodes(0..players).into_iter().zip(before).map(spell).collect())
}
