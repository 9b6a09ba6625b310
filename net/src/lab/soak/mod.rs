//! One match a seed, under faults chosen at random.

mod cast;
mod counts;
mod storm;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Duration;

use instep_sim::{Bot, Game, Rng, Tick};

use self::cast::Cast;
pub use self::counts::{Count, Counts};
use self::storm::Storm;
use super::{Lab, Node, Settled, Violation, Wire};
use crate::protocol::{Failure, Hosting, Phase};

/// How to soak a game. A seed decides the rest: players, links, clocks, options and faults.
pub struct Soak<G: Game> {
    /// The setup of every match.
    pub setup: Arc<G::Setup>,
    /// Gives the players' commands.
    pub bot: Arc<dyn Bot<G>>,
    /// What carries the bytes.
    pub wire: Wire,
    /// The seats of every match. `None` chooses from 2 to the game's limit, mostly few.
    pub seats: Option<u8>,
    /// Where a match ends, unless the game ends it sooner.
    pub ticks: Tick,
    /// Whether a peer may corrupt its state. The game must survive any value changing.
    pub desyncs: bool,
}

impl<G: Game> Soak<G> {
    /// Matches of 3,600 ticks on the bare wire.
    pub fn new(setup: impl Into<Arc<G::Setup>>, bot: Arc<dyn Bot<G>>) -> Self {
        let setup = setup.into();
        Self { setup, bot, wire: Wire::Bare, seats: None, ticks: Tick(3600), desyncs: false }
    }

    /// Plays and judges the match of `seed`. A panic in the game or the kit is a violation too.
    pub fn run(&self, seed: u64) -> Result<Counts, Violation> {
        let mut rng = Rng::new(seed).fork();
        let cast = Cast::draw(self, &mut rng);
        let mut lab = Lab::new(self.wire, cast.parts.len(), cast.profile.clone(), seed);
        catch_unwind(AssertUnwindSafe(|| self.play(&mut lab, &cast, rng))).unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
            Err(lab.violation(format!("panic: {text}")))
        })
    }

    fn play(&self, lab: &mut Lab<G>, cast: &Cast, rng: Rng) -> Result<Counts, Violation> {
        let mut counts = self.open(lab, cast)?;
        let tick = G::tick_rate(&self.setup).duration(1);
        Storm::new(lab, cast, &mut counts, rng, tick).rage(self.ticks)?;
        let destroyed = lab.settle()? == Settled::NoQuorum;
        if destroyed {
            let survivor = lab.seated().next();
            survivor.inspect(|&node| lab.go_on_alone(node));
            counts.add(Count::Alone, survivor.iter().len());
        }
        let verdict = lab.finish()?;
        let ended = if verdict.ending.is_some() && !destroyed {
            Count::Finished
        } else {
            Count::QuorumDestroyed
        };
        counts.add(ended, 1);
        counts.add(Count::Large, usize::from(cast.seats > 8));
        counts.add(Count::Ticks, verdict.frames.len());
        counts.add(Count::Commands, verdict.commands);
        counts.add(Count::Replays, verdict.replays.len());
        counts.add(Count::VoidBranch, verdict.void_branches as usize);
        for frame in verdict.frames.iter().skip(1) {
            counts.add(Count::Left, frame.left.len().into());
            counts.add(Count::Joined, frame.joined.len().into());
        }
        Ok(counts)
    }

    /// Fills the lobby. It returns as the host starts, so that a fault may strike before tick 0.
    fn open(&self, lab: &mut Lab<G>, cast: &Cast) -> Result<Counts, Violation> {
        let mut counts = Counts::default();
        lab.note(format_args!("the network is {:?}, at {:?}", cast.profile, cast.speed));
        lab.play_by(self.bot.clone());
        for (node, part) in cast.nodes() {
            lab.note(format_args!("{node} is {part:?}"));
            lab.set_clock_rate(node, part.clock_rate);
            counts.add(Count::Drift, usize::from(part.clock_rate != 1.0));
            counts.add(Count::Desync, part.inject_desync.iter().len());
        }
        let early = cast.nodes().filter(|(_, part)| !part.late);
        let hosting = Hosting {
            start_with: Some(early.clone().map(|(_, part)| part.players).sum()),
            max_ticks: Some(self.ticks),
            speed: cast.speed,
            ..Hosting::new(self.setup.clone(), cast.seats, lab.seed)
        };
        lab.host(Node(0), hosting, cast.parts[0].config())?;
        let guests = early.skip(1);
        for (node, part) in guests.clone() {
            lab.join(node, Node(0), part.config());
            counts.add(Count::Spectator, usize::from(part.players == 0));
        }
        let patience = Duration::from_secs(30);
        let started = |lab: &Lab<G>| lab.phase(Node(0)) != Phase::Lobby;
        // A lossy link can eat a whole handshake. Its user is told so, and tries once more.
        let unanswered = |lab: &Lab<G>| {
            guests.clone().find(|&(node, _)| {
                lab.peer(node, |peer| matches!(peer.failure(), Some(Failure::Unreachable(_))))
                    .unwrap_or(false)
            })
        };
        lab.run_until(patience, |lab| started(lab) || unanswered(lab).is_some())?;
        if let Some((node, part)) = unanswered(lab) {
            lab.join(node, Node(0), part.config());
        }
        lab.run_until(patience, started)?;
        Ok(counts)
    }
}
