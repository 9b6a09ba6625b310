//! The part of a game's loop that gives the inputs of one process's people.

use instep_sim::simulation::{InputRules, RawBot};
use instep_sim::{Rng, Seat};

use super::Node;
use super::checker::Checker;
use super::machine::Process;
use crate::protocol::Phase;

/// A scripted player gives no command while so many of its own are under way.
const COMMANDS_UNDER_WAY: usize = 4;

/// How the lab's bot plays for a person.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Controls {
    #[default]
    Commands,
    /// One press at a time, with the controls idle between two.
    Held,
}

pub(super) struct GameLoop {
    pub bot: RawBot,
    pub rng: Rng,
}

impl GameLoop {
    /// Plays for one person, and says whether it gave an input.
    pub fn play(
        &mut self,
        node: Node,
        local: usize,
        process: &Process,
        checker: &mut Checker,
    ) -> bool {
        let (shared, world) = (process.playing.peer(), &*process.world);
        let (phase, seat, pending) = {
            let peer = shared.lock();
            let pending = peer.pending(local, process.playing.tick()).count();
            (peer.phase(), peer.seat_of(local), pending)
        };
        let Some(at) = process.playing.confirmed().filter(|_| phase != Phase::Closed) else {
            return false;
        };
        let (rules, idle) = (checker.rules(), checker.idle().to_vec());
        let mut choose = || {
            let input = (self.bot)(world, seat.unwrap_or(Seat(0)), &mut self.rng);
            (input != idle && !input.is_empty()).then_some(input)
        };
        let record = checker.record_mut(node);
        if record.controls == Controls::Commands {
            let Some(command) = (pending < COMMANDS_UNDER_WAY).then(choose).flatten() else {
                return false;
            };
            // A refused command is not owed, and the bot will think of another.
            if shared.lock().send(local, &command).is_ok() {
                record.ledgers[local].give(command);
            }
            return true;
        }
        let hold = |input: &[u8], rules: &dyn InputRules| {
            shared.lock().latch(local).into_iter().for_each(|latch| latch.set(input, rules));
        };
        let presses = &mut record.presses[local];
        let seat = seat.filter(|_| phase == Phase::Playing && !at.paused);
        if presses.take_release() {
            hold(&idle, &*rules);
        } else if let Some(seat) = seat.filter(|_| presses.is_idle())
            && let Some(input) = choose()
        {
            hold(&input, &*rules);
            // An analog value may come and go unseen within a tick. An input of another length
            // is another variant, which may not.
            let tap = input.len() != idle.len() && self.rng.chance(2, 3);
            if tap {
                hold(&idle, &*rules);
            }
            presses.press(seat, !tap, shared.lock().stats().delay);
        } else {
            return false;
        }
        true
    }
}
