//! A short match that uses every kind of message, with some of them damaged on their way.
//! The fuzz target `peer_mutations` shares this file.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use instep_net::lab::{Fate, Lab, Node, Outgoing, Profile, Tally, Violation, Wire};
use instep_net::{Config, Hosting};
use instep_sim::{Frame, Game, Start, Tick};

/// Changes one datagram, or one write to a stream.
#[derive(Clone, Copy, Debug)]
pub struct Mutation {
    on_stream: bool,
    /// Which one, counting those of all peers.
    number: u16,
    position: u16,
    how: u8,
    value: u8,
}

impl From<[u8; 8]> for Mutation {
    fn from([kind, a, b, c, d, how, value, _]: [u8; 8]) -> Self {
        let on_stream = kind % 4 != 0;
        let number = u16::from_le_bytes([a, b]) % if on_stream { 256 } else { 2048 };
        Self { on_stream, number, position: u16::from_le_bytes([c, d]), how, value }
    }
}

impl Mutation {
    fn apply(self, bytes: &mut Vec<u8>) {
        // A broken length on a stream mostly ends the link, so that is tried less often.
        let spared = if self.on_stream && self.how < 240 { 4 } else { 0 };
        let Some(length) = bytes.len().checked_sub(spared).filter(|&length| length > 0) else {
            return;
        };
        let at = spared + usize::from(self.position) % length;
        match self.how % 8 {
            0 | 1 => bytes[at] ^= 1 << (self.value % 8),
            2 => bytes[at] = self.value,
            3 => bytes[at] = bytes[at].wrapping_add(self.value % 5).wrapping_sub(2),
            4 => bytes[at..].iter_mut().take(1 << (self.value % 4)).for_each(|byte| *byte = 0xff),
            5 => bytes[at..].iter_mut().take(1 << (self.value % 4)).for_each(|byte| *byte = 0),
            _ if self.on_stream => bytes[at] = self.value % 18,
            6 => bytes.truncate(at),
            _ => drop(bytes.splice(at..at, vec![0xff; usize::from(self.value % 10)])),
        }
    }
}

/// [`Tally`] with a limit on its setup, without which one damaged byte could ask for gigabytes.
struct SmallTally;

impl Game for SmallTally {
    const NAME: &'static str = Tally::NAME;
    const RULES_VERSION: u32 = Tally::RULES_VERSION;
    type Setup = u32;
    type State = <Tally as Game>::State;
    type Input = Vec<u8>;
    type Event = <Tally as Game>::Event;

    fn check_setup(&ballast: &u32) -> Result<(), String> {
        if ballast > 4096 { Err(format!("{ballast} bytes are too many")) } else { Ok(()) }
    }

    fn start(ballast: &u32, start: &Start) -> Self::State {
        Tally::start(ballast, start)
    }

    fn step(
        ballast: &u32,
        state: &mut Self::State,
        frame: &Frame<Vec<u8>>,
        events: &mut Vec<Self::Event>,
    ) {
        Tally::step(ballast, state, frame, events);
    }

    fn guess(last: &Vec<u8>) -> Vec<u8> {
        Tally::guess(last)
    }
}

/// Plays through a lobby, a spectator, a desync, a join, a forwarded link and a quit.
pub fn survive(mutations: &[Mutation]) -> Result<(), Violation> {
    let mut lab = Lab::<SmallTally>::new(Wire::Bare, 5, Profile::steady(10), 0);
    lab.allow_lies();
    lab.play_by(Arc::new(Tally::bot));
    let sent: Rc<[Cell<u16>; 2]> = Rc::default();
    let tap = || {
        let (sent, mutations) = (sent.clone(), mutations.to_vec());
        move |outgoing: &mut Outgoing| {
            let on_stream = outgoing.lane.is_some();
            let count = &sent[usize::from(on_stream)];
            let number = count.replace(count.get().saturating_add(1));
            let due =
                mutations.iter().filter(|it| (it.on_stream, it.number) == (on_stream, number));
            due.for_each(|mutation| mutation.apply(&mut outgoing.bytes));
            Fate::Send
        }
    };
    let hosting =
        Hosting { start_with: Some(3), max_ticks: Some(Tick(240)), ..Hosting::new(16, 4, 0) };
    lab.host(Node(0), hosting, Config::default())?;
    lab.tap(Node(0), tap());
    lab.network().cut(Node(1), Node(2));
    for (node, wait_ms, config) in [
        (1, 0, Config { inject_desync: Some(Tick(30)), ..Config::default() }),
        (2, 300, Config { rollback: 4, ..Config::default() }),
        (3, 1200, Config { local: Vec::new(), ..Config::default() }),
        (4, 1500, Config::default()),
    ] {
        lab.join(Node(node), Node(0), config);
        lab.tap(Node(node), tap());
        lab.run_for(Duration::from_millis(wait_ms))?;
    }
    lab.quit(Node(2));
    lab.run_for(Duration::from_secs(4))
}
