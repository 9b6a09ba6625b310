//! This peer's copy of the match, as the protocol sees it: the log of frames, the chain of hashes
//! that playing them gave, and the tasks for the side that plays.
//!
//! A tick is *complete* once everyone's input for it is here, *stable* once every member holds it,
//! *played* once the game has stepped it, and *agreed* once every member has had the same hash.

use std::collections::VecDeque;
use std::sync::Arc;

use instep_sim::{Digest, Tick};

use super::stream::Stream;
use super::tasks::{Move, Notice, Progress, Task};
use super::{Ending, Opening};

#[derive(Default)]
pub struct Replica {
    /// The playing side's wrong guesses, and the ticks that they have undone.
    pub rollbacks: (u64, u64),
    opening: Option<Arc<Opening>>,
    /// The game has accepted the opening.
    is_open: bool,
    /// This key has been in the lobby, and has yet to have a state.
    pub awaits_start: bool,
    /// Everyone's inputs. `None` while there is no state to play them on.
    log: Option<Stream>,
    /// The log and the chain are kept from this tick on.
    floor: Tick,
    /// The chain at each tick through `played`.
    chain: VecDeque<Digest>,
    played: Tick,
    outcome: Option<String>,
    end_is_recorded: bool,
    stable: Tick,
    agreed: Tick,
    /// The last tick whose frame the playing side has been given.
    handed: Tick,
    /// The oldest tick that the playing side can go back to.
    base: Tick,
    /// The last tick that the replay could give when that was last asked.
    recorded: Option<Tick>,
    /// Moves that the playing side has yet to make. Its reports mean nothing until then.
    moves: u32,
    /// Rounds that it has yet to put away. Its reports are about those until then.
    clearings: u32,
    tasks: VecDeque<Task>,
}

impl Replica {
    pub fn assign(&mut self, task: Task) {
        self.tasks.push_back(task);
    }

    pub fn tell(&mut self, notice: Notice) {
        self.assign(Task::Tell(notice));
    }

    pub fn has_task(&self) -> bool {
        !self.tasks.is_empty()
    }

    pub fn next_task(&mut self) -> Option<Task> {
        self.tasks.pop_front()
    }

    /// Forgets the match, and has the playing side put it away once it has done its other tasks.
    pub fn clear(&mut self) {
        self.assign(Task::Clear(self.agreed));
        let (tasks, clearings) = (std::mem::take(&mut self.tasks), self.clearings + 1);
        *self = Self { tasks, clearings, ..Self::default() };
    }

    pub fn is_clearing(&self) -> bool {
        self.clearings > 0
    }

    pub fn cleared(&mut self) {
        self.clearings = self.clearings.saturating_sub(1);
    }

    /// Whether nothing has been played, so that another opening can take the place of its own.
    pub fn can_reopen(&self) -> bool {
        !self.has_state() && self.recorded.is_none() && self.moves == 0
    }

    /// Has the game look at `opening`, unless it has been given that one.
    pub fn open(&mut self, opening: Arc<Opening>) {
        if self.opening.as_ref().is_none_or(|own| own.id != opening.id && self.can_reopen()) {
            (self.opening, self.is_open) = (Some(opening.clone()), false);
            self.assign(Task::Open(opening));
        }
    }

    /// The game has accepted `opening`. That counts unless it has been given another since.
    pub fn opened(&mut self, opening: Arc<Opening>) {
        self.is_open = self.opening.get_or_insert_with(|| opening.clone()).id == opening.id;
    }

    /// Has the game start on `opening` anew, since it has tried another.
    pub fn open_again(&mut self, opening: Arc<Opening>) {
        self.opening = None;
        self.open(opening);
    }

    /// The opening, whether or not the game has accepted it yet.
    pub fn offered(&self) -> Option<&Arc<Opening>> {
        self.opening.as_ref()
    }

    /// The opening, once the game has accepted it.
    pub fn opening(&self) -> Option<&Arc<Opening>> {
        self.opening.as_ref().filter(|_| self.is_open)
    }

    /// Has the playing side make a move, and prepares the log for what follows it.
    pub fn make(&mut self, step: Move) {
        let agreed = self.agreed;
        let start = match &step {
            Move::Begin => self.opening.as_ref().map(|opening| opening.origin_tick()),
            Move::Load(snapshot) => Some(snapshot.at.tick),
            Move::Revive(tick) => Some(*tick),
            Move::Rewind(tick) | Move::Void(tick) => {
                self.log.iter_mut().for_each(|log| log.truncate(*tick));
                (self.stable, self.agreed) = (self.stable.min(*tick), self.agreed.min(*tick));
                None
            }
            Move::Abandon => self.log.take().and(None),
            Move::Recover(_) => None,
        };
        if let Some(tick) = start {
            self.log = Some(Stream::new(tick, instep_sim::limits::PLAYERS));
            (self.floor, self.played, self.base) = (tick, tick, tick);
            (self.stable, self.agreed) = (tick, tick);
            self.chain.clear();
        }
        self.moves += 1;
        self.assign(Task::Move(agreed, step));
    }

    /// Takes back the frames after `tick`, and what has been played of them.
    pub fn void_after(&mut self, tick: Tick) {
        if self.handed > tick || !self.is_settled() {
            self.make(Move::Rewind(tick));
        } else if let Some(log) = &mut self.log {
            log.truncate(tick);
        }
    }

    pub fn moved(&mut self, progress: Option<Progress>, recorded: Option<Tick>) {
        self.moves = self.moves.saturating_sub(1);
        self.recorded = recorded;
        self.awaits_start &= progress.is_none() && recorded.is_none();
        let Some(progress) = progress else {
            self.chain.clear();
            self.outcome = None;
            self.log.take_if(|_| self.moves == 0);
            return;
        };
        let tick = progress.at.tick;
        let kept = match self.chain_at(tick) == Some(progress.at.chain) {
            true => self.chain.len() - self.played.since(tick) as usize - 1,
            false => 0,
        };
        self.chain.truncate(kept);
        self.handed = tick;
        self.note(progress);
    }

    /// The playing side has played the next tick.
    pub fn play(&mut self, progress: Progress) {
        if !self.chain.is_empty() && progress.at.tick == self.played.next() {
            self.note(progress);
        }
    }

    fn note(&mut self, Progress { at, outcome, base }: Progress) {
        self.chain.push_back(at.chain);
        (self.played, self.outcome, self.base, self.end_is_recorded) =
            (at.tick, outcome, base, false);
    }

    /// Whether there is a state, or will be once the moves are made.
    pub fn has_state(&self) -> bool {
        self.log.is_some()
    }

    /// Whether the playing side has made every move.
    pub fn is_settled(&self) -> bool {
        self.moves == 0 && self.clearings == 0
    }

    pub fn log(&self) -> Option<&Stream> {
        self.log.as_ref()
    }

    pub fn log_mut(&mut self) -> Option<&mut Stream> {
        self.log.as_mut()
    }

    /// The last tick in the log.
    pub fn complete(&self) -> Tick {
        self.log.as_ref().map_or(Tick::ZERO, Stream::have)
    }

    /// The log's entry for `tick`, for the playing side.
    pub fn hand_out(&mut self, tick: Tick) -> Option<&[u8]> {
        let (_, entry) = self.log.as_ref().filter(|log| tick <= log.have())?.entry(tick)?;
        self.handed = self.handed.max(tick);
        Some(entry)
    }

    pub fn handed(&self) -> Tick {
        self.handed
    }

    pub fn played(&self) -> Tick {
        self.played
    }

    pub fn stable(&self) -> Tick {
        self.stable
    }

    pub fn agreed(&self) -> Tick {
        self.agreed
    }

    pub fn floor(&self) -> Tick {
        self.floor
    }

    pub fn chain_at(&self, tick: Tick) -> Option<Digest> {
        let back = self.played.0.checked_sub(tick.0)? as usize;
        self.chain.get(self.chain.len().checked_sub(back + 1)?).copied()
    }

    /// A prefix of the chain at each tick from `first`, or from the oldest that is kept, to `last`.
    pub fn prefixes(&self, first: Tick, last: Tick) -> (Tick, Vec<u32>) {
        let first = first.max(self.played.next() - self.chain.len() as u32);
        let chains = (first.0..=last.0).map_while(|tick| self.chain_at(Tick(tick)));
        (first, chains.map(|chain| chain.piece()).collect())
    }

    /// The newest tick whose hash this peer can vouch for. The match's last tick must be in the
    /// replay first: others finish on this word, and a restart must then find the same end.
    pub fn vouched(&self) -> Option<Tick> {
        let withheld = self.outcome.is_some() && !self.end_is_recorded;
        let tick = (self.played - u32::from(withheld)).min(self.stable);
        (self.is_settled() && self.chain_at(tick).is_some()).then_some(tick)
    }

    pub fn end_recorded(&mut self) {
        self.end_is_recorded = true;
    }

    pub fn stabilise(&mut self, tick: Tick) {
        self.stable = self.stable.max(tick.min(self.complete()));
    }

    pub fn agree(&mut self, tick: Tick) {
        self.agreed = self.agreed.max(tick.min(self.played));
    }

    /// Forgets the frames and hashes before `needed` that the playing side does not need either.
    pub fn prune(&mut self, needed: Tick) {
        let floor = needed.min(self.base).min(self.agreed);
        if floor > self.floor && self.is_settled() {
            self.floor = floor;
            self.log.iter_mut().for_each(|log| log.prune(floor));
            let kept = self.played.since(floor) as usize + 1;
            self.chain.drain(..self.chain.len().saturating_sub(kept));
        }
    }

    /// Whether the playing side has an agreed state to give to an observer.
    pub fn can_export(&self) -> bool {
        self.has_state() && self.is_settled() && self.base <= self.agreed
    }

    /// The last agreed tick that this peer could go on from.
    pub fn holds(&self) -> Option<Tick> {
        let origin = self.opening().filter(|_| self.awaits_start).map(|it| it.origin_tick());
        self.recorded.max(self.can_export().then_some(self.agreed)).or(origin)
    }

    /// Whether the game has played its last tick.
    pub fn is_over(&self) -> bool {
        self.outcome.is_some() && self.is_settled()
    }

    /// How the match ended, once that is agreed.
    pub fn ending(&self) -> Option<Ending> {
        let outcome =
            self.outcome.as_ref().filter(|_| self.is_over() && self.agreed == self.played)?;
        Some(Ending { tick: self.played, chain: *self.chain.back()?, outcome: outcome.clone() })
    }

    pub fn buffered(&self) -> usize {
        self.chain.len() + self.log.as_ref().map_or(0, Stream::buffered) + self.tasks.len()
    }
}
