//! What the game is told, so that it hears of each thing that really happens once.

use std::collections::VecDeque;

use instep_sim::simulation::{Cue, Position};
use instep_sim::{Seats, Tick};

use crate::protocol::Outlook;
use crate::{Certainty, Event, Raw};

/// Past this many, a game that never asks for its own events stops costing memory.
pub(crate) const WAITING_EVENTS: usize = 1 << 16;
/// So many confirmed cues are kept, to be taken back if their ticks are.
const CONFIRMED_KEPT: usize = 4096;

pub type Cues = Vec<Box<dyn Cue>>;

pub struct Events {
    queue: VecDeque<Event<Raw>>,
    /// The last tick that has been reported as confirmed.
    reported: Tick,
    /// Reported for a tick that has been undone. An equal cue of a nearby tick is the same one.
    undone: Vec<(Tick, Box<dyn Cue>)>,
    /// How many ticks later than reported a cue may still turn up.
    grace: u32,
    confirmed: VecDeque<(Tick, Box<dyn Cue>)>,
    /// The seats that the game knows to have players, once it has been told anything.
    seated: Option<Seats>,
    paused: bool,
    /// The tick of the last change of speed that the game knows of.
    speed_changed: Option<Tick>,
}

impl Events {
    pub fn new(rollback: u32) -> Self {
        Self {
            queue: VecDeque::new(),
            reported: Tick::ZERO,
            undone: Vec::new(),
            grace: rollback.max(4),
            confirmed: VecDeque::new(),
            seated: None,
            paused: false,
            speed_changed: None,
        }
    }

    /// Forgets the match, and keeps what the game has yet to take.
    pub fn start_over(&mut self) {
        self.cancel_through(Tick::MAX);
        *self = Self { queue: std::mem::take(&mut self.queue), ..Self::new(self.grace) };
    }

    pub fn push(&mut self, event: Event<Raw>) {
        let is_missed = event.can_be_missed() && self.queue.len() >= WAITING_EVENTS;
        match self.queue.back_mut() {
            Some(Event::Missed(count)) if is_missed => *count += 1,
            _ => self.queue.push_back(if is_missed { Event::Missed(1) } else { event }),
        }
    }

    pub fn pop(&mut self) -> Option<Event<Raw>> {
        self.queue.pop_front()
    }

    /// Whether `tick` is yet to be reported. A snapshot can lie before ticks that have been.
    pub fn is_news(&self, tick: Tick) -> bool {
        tick > self.reported
    }

    /// Whether a cue equal to `cue` has been reported and undone. It now counts as that one.
    fn claim(&mut self, cue: &dyn Cue) -> bool {
        let index = self.undone.iter().position(|(_, undone)| cue.equals(&**undone));
        index.map(|index| self.undone.remove(index)).is_some()
    }

    /// A guess for `tick` has given these `cues`.
    pub fn predict(&mut self, tick: Tick, cues: &Cues) {
        for cue in cues {
            if !self.claim(&**cue) {
                self.push(Event::Game {
                    tick,
                    event: (**cue).boxed(),
                    certainty: Certainty::Predicted,
                });
            }
        }
    }

    /// The guess for `tick` that gave these `cues` is given up.
    pub fn undo(&mut self, tick: Tick, cues: &mut Cues) {
        self.undone.extend(cues.drain(..).map(|cue| (tick, cue)));
    }

    /// `tick` has really given these `cues`, which are those of its guess if that `was_right`.
    pub fn confirm(&mut self, tick: Tick, cues: &mut Cues, was_right: bool) {
        if !self.is_news(tick) {
            return cues.clear();
        }
        self.reported = tick;
        for cue in cues.drain(..) {
            let predicted = was_right || self.claim(&*cue);
            if self.confirmed.len() == CONFIRMED_KEPT {
                self.confirmed.pop_front();
            }
            self.confirmed.push_back((tick, (*cue).boxed()));
            self.push(Event::Game {
                tick,
                event: cue,
                certainty: Certainty::Confirmed { predicted },
            });
        }
        if !self.undone.is_empty() {
            self.cancel_through(tick - self.grace);
        }
    }

    /// Cancels the undone cues of the ticks through `last`.
    pub fn cancel_through(&mut self, last: Tick) {
        for (tick, event) in
            self.undone.extract_if(.., |(tick, _)| *tick <= last).collect::<Vec<_>>()
        {
            self.push(Event::Game { tick, event, certainty: Certainty::Cancelled });
        }
    }

    /// The ticks after `last` are void. Says whether any had been reported.
    pub fn void_after(&mut self, last: Tick) -> bool {
        let void = self.confirmed.partition_point(|(tick, _)| *tick <= last);
        self.undone.extend(self.confirmed.drain(void..));
        let was_reported = self.reported > last;
        self.reported = self.reported.min(last);
        was_reported
    }

    /// Tells how the players and the pause at `at` differ from what the game knows.
    pub fn describe(&mut self, at: &Position, outlook: &Outlook) {
        let reason = |seat: instep_sim::Seat| outlook.reasons[seat.index()];
        // A seat that has never had a player is not left.
        let ever_taken =
            || Seats::first(instep_sim::limits::PLAYERS).iter().filter(|&it| reason(it).is_some());
        let known = self.seated.unwrap_or_else(|| at.seated | ever_taken().collect());
        let mut seated = at.seated;
        for seat in (known - at.seated).iter() {
            match reason(seat) {
                Some(reason) => self.push(Event::Left { seat, tick: at.tick, reason }),
                // An observer's frames can overtake the decision.
                None => seated |= seat.into(),
            }
        }
        self.seated = Some(seated);
        for seat in (at.seated - known).iter() {
            self.push(Event::Joined { seat, tick: at.tick });
        }
        if std::mem::replace(&mut self.paused, at.paused) != at.paused {
            self.push(Event::Paused(at.paused));
        }
        if let Some((tick, speed)) = outlook.speed_change.filter(|(tick, _)| *tick <= at.tick)
            && self.speed_changed.replace(tick) != Some(tick)
        {
            self.push(Event::Speed { tick, speed });
        }
    }
}
