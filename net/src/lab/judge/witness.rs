//! Sees every tick that any peer confirms, and every command that any player gives.

use std::sync::Arc;

use instep_sim::{Frame, Game, Seat, Seats, Tick, limits};
use parking_lot::Mutex;

use super::history::History;
use super::ledger::Ledger;
use crate::lab::Node;
use crate::protocol::{Config, Ending};

pub(in crate::lab) struct Witness<G: Game> {
    seen: Arc<Mutex<Seen<G>>>,
    ledgers: Vec<Ledger<G::Input>>,
    /// Seats that a bot has held, whose inputs pass the lab by.
    unaudited: Seats,
    drills: bool,
    forked: bool,
    /// The script changes what a peer sends, so histories may rightly differ.
    pub lies: bool,
}

struct Seen<G: Game> {
    history: History<G>,

    objection: Option<String>,
}

/// What the audit of a finished match found.
#[derive(Default)]
pub(super) struct Truth<I> {
    pub frames: Vec<Frame<I>>,
    pub commands: usize,
    pub void_branches: u32,
    /// It includes the work of a desync drill.
    pub tampered: bool,
}

impl<G: Game> Witness<G> {
    pub fn new() -> Self {
        let seen = Seen { history: History::new(), objection: None };
        Self {
            seen: Arc::new(Mutex::new(seen)),
            ledgers: (0..limits::PLAYERS).map(|_| Ledger::new()).collect(),
            unaudited: Seats::NONE,
            drills: false,
            forked: false,
            lies: false,
        }
    }

    /// Hooks into the `config` of a process that is about to start.
    pub fn watch(&mut self, node: Node, config: &mut Config<G>) {
        let (seen, mut own, mut last) = (self.seen.clone(), config.on_tick.take(), None);
        // Tick 0 has no frame, so a drill there first shows at tick 1.
        let drill = config.inject_desync.map(|tick| tick.max(Tick(1)));
        self.drills |= drill.is_some();

        config.on_tick = Some(Box::new(move |setup, frame, at| {
            own.iter_mut().for_each(|own| own(setup, frame, at));
            let mut seen = seen.lock();
            match seen.history.record(last, frame, at, drill == Some(at.tick)) {
                Ok(moment) => last = Some(moment),
                Err(why) => _ = seen.objection.get_or_insert(format!("{node} disagrees: {why}")),
            }
        }));
    }

    /// The player in `seats` goes on alone, from a tick that the others may have played otherwise.
    pub fn fork(&mut self, seats: Seats) {
        self.forked = true;
        self.unaudited |= Seats::first(limits::PLAYERS) - seats;
    }

    pub fn seated(&mut self, seat: Seat, tick: Tick, person: bool) {
        self.ledgers[seat.index()].starts.push(tick);
        if !person {
            self.unaudited |= seat.into();
        }
    }

    pub fn given(&mut self, seat: Seat, input: G::Input, seen: Tick) {
        self.ledgers[seat.index()].give(input, seen);
    }

    pub fn expects_desync(&self) -> bool {
        self.drills || self.lies
    }

    pub fn objection(&self) -> Result<(), String> {
        self.seen.lock().objection.clone().filter(|_| !self.lies).map_or(Ok(()), Err)
    }

    /// Takes the branch that leads to `ending` as the true history, and holds all else to it.
    pub(super) fn audit(&self, ending: &Ending) -> Result<Truth<G::Input>, String> {
        let history = &self.seen.lock().history;
        let branch = history.branch(ending.tick, ending.chain)?;
        let starts: Vec<_> = self.ledgers.iter().flat_map(|it| &it.starts).copied().collect();
        let void_branches =
            if self.forked { 0 } else { history.check_branches(&branch, &starts)? };
        let frames: Vec<_> = branch.iter().map(|&id| history[id].frame.clone()).collect();
        let seats = Seats::first(frames.first().map_or(0, |frame| frame.inputs.len() as u8));
        let mut commands = 0;
        for seat in (seats - self.unaudited).iter() {
            // Without commands, whatever the seat played came from held controls.
            if !self.ledgers[seat.index()].is_empty() {
                commands += self.ledgers[seat.index()].audit(seat, &frames)?;
            }
        }
        let tampered = branch.last().is_some_and(|&id| history[id].tampered);
        Ok(Truth { frames, commands, void_branches, tampered })
    }
}
