//! The course of a match: from phase to phase, and from round to round.

use std::cmp::Reverse;

use instep_sim::{Frame, Rng, Seat, Seats, Start};

use crate::MAX_PLAYERS;
use crate::area::Arena;
use crate::combat::{self, Field};
use crate::command::Command;
use crate::content::Bonus;
use crate::event::Event;
use crate::num::{count, index};
use crate::prep::{Desk, draft};
use crate::setup::{RoundKind, Setup, StageId, WaveId};
use crate::state::{Outcome, Phase, Player, State, Team};

pub(crate) fn start(setup: &Setup, start: &Start) -> State {
    let mut rng = Rng::new(start.seed);
    let stages: Vec<_> = setup.stages().collect();
    let player = Player {
        lp: setup.config().start_lp,
        gold: 0,
        level: 1,
        waited: 0,
        ready: false,
        frozen: false,
        bonus: Bonus::default(),
        shop: Vec::new(),
        pieces: Vec::new(),
    };
    let copies = |tier| setup.tier(tier).copies;
    let mut state = State {
        stage: rng.choose(&stages).copied().unwrap_or(StageId(0)),
        rng,
        round: 0,
        wave: WaveId(0),
        phase: Phase::Prep,
        clock: 0,
        away: Seats::NONE,
        pool: setup.units().map(|(_, unit)| unit.tier.map_or(0, copies)).collect(),
        players: (0..start.seats.min(MAX_PLAYERS)).map(|_| player.clone()).collect(),
        draft: None,
        fields: Vec::new(),
        leaks: Vec::new(),
        returning: Vec::new(),
        team: None,
    };
    Match { setup, state: &mut state, events: &mut Vec::new() }.begin_round();
    state
}

pub(crate) fn step(
    setup: &Setup,
    state: &mut State,
    frame: &Frame<Option<Command>>,
    events: &mut Vec<Event>,
) {
    state.away = (state.away | frame.left) - frame.joined;
    state.clock = state.clock.saturating_add(1);
    for (seat, command) in frame.by_seat() {
        if let Some(command) = *command {
            state.obey(setup, seat, command, events);
        }
    }
    Match { setup, state, events }.advance();
}

struct Match<'a> {
    setup: &'a Setup,
    state: &'a mut State,
    events: &'a mut Vec<Event>,
}

impl Match<'_> {
    fn advance(&mut self) {
        let Self { setup, state, events } = self;
        match state.phase {
            Phase::Draft => {
                if draft::advance(setup, state, events) {
                    self.enter(Phase::Prep);
                }
            }
            Phase::Prep => {
                let done =
                    |(seat, player): (Seat, &Player)| player.ready || state.away.contains(seat);
                if state.survivors().all(done) || state.is_past_deadline(setup) {
                    self.begin_battle();
                }
            }
            Phase::Combat | Phase::Unite => {
                if combat::step_wave(setup, state, events) {
                    self.end_battle();
                }
            }
            Phase::Boss => self.step_boss(),
            Phase::Settlement if state.is_past_deadline(setup) => self.begin_round(),
            Phase::Settlement | Phase::Over(_) => {}
        }
    }

    fn enter(&mut self, phase: Phase) {
        self.state.phase = phase;
        self.state.clock = 0;
        self.events.push(Event::Began { round: self.state.round, phase });
    }

    fn survivors(&self) -> Seats {
        self.state.survivors().map(|(seat, _)| seat).collect()
    }

    fn at_each_desk(&mut self, seats: Seats, act: impl Fn(&mut Desk<'_>)) {
        for seat in seats.iter() {
            if let Some(mut desk) = self.state.desk(self.setup, seat, self.events) {
                act(&mut desk);
            }
        }
    }

    fn begin_round(&mut self) {
        let number = self.state.round.saturating_add(1);
        let round = self.setup.round(number);
        self.state.round = number;
        self.state.wave = self.state.rng.choose(&round.waves).copied().unwrap_or(WaveId(0));
        self.state.leaks.clear();
        self.state.fields.clear();
        self.at_each_desk(self.survivors(), |desk| desk.open(number));
        if round.draft {
            draft::deal(self.setup, self.state);
        }
        self.enter(if round.draft { Phase::Draft } else { Phase::Prep });
    }

    fn begin_battle(&mut self) {
        self.at_each_desk(self.survivors(), |desk| desk.close());
        let (setup, state) = (self.setup, &*self.state);
        if setup.round(state.round).boss.is_none() {
            let field = |(seat, _)| Field::new(setup, state, Arena::Normal, seat, None);
            self.state.fields = state.survivors().map(field).collect();
            return self.enter(Phase::Combat);
        }
        let summed = state.survivors().map(|(_, player)| u16::from(player.lp)).sum();
        let lp = state.team.map_or(summed, |team| team.lp);
        let boss_pool = state.full_boss_pool(setup);
        let field = |(left, right): (Seat, Option<Seat>)| {
            let arena = if right.is_some() { Arena::Boss } else { Arena::SoloBoss };
            Field::new(setup, state, arena, left, right)
        };
        self.state.fields = state.pairs().map(field).collect();
        self.state.team = Some(Team { lp, boss_pool });
        self.enter(Phase::Boss);
    }

    fn end_battle(&mut self) {
        let state = &*self.state;
        let flawless = |&(seat, _): &(Seat, &Player)| state.leaks.iter().all(|it| it.owner != seat);
        let mut helpers: Vec<_> = state.survivors().filter(flawless).collect();
        helpers.sort_by_key(|(_, player)| Reverse(player.deployed().count()));
        let mut helpers = helpers.into_iter().map(|(seat, _)| seat);
        match helpers.next() {
            Some(first) if state.phase == Phase::Combat && !state.leaks.is_empty() => {
                let field = Field::new(self.setup, state, Arena::Unite, first, helpers.next());
                self.state.fields = vec![field];
                self.state.returning = std::mem::take(&mut self.state.leaks);
                self.enter(Phase::Unite);
            }
            _ => self.settle(),
        }
    }

    fn settle(&mut self) {
        self.state.fields.clear();
        self.state.returning.clear();
        let before = self.survivors();
        for seat in before.iter() {
            let cost = self.state.leak_cost(self.setup, seat);
            let Some(player) = self.state.players.get_mut(seat.index()) else { continue };
            let lost = cost.min(player.lp);
            player.lp = player.lp.saturating_sub(lost);
            self.events.push(Event::Settled { seat, lost, lp: player.lp });
        }
        let after = self.survivors();
        self.at_each_desk(before - after, |desk| desk.retire());
        self.enter(if after.is_empty() { Phase::Over(Outcome::Defeat) } else { Phase::Settlement });
    }

    fn step_boss(&mut self) {
        let team = combat::step_boss(self.setup, self.state, self.events);
        let hidden = self.setup.round(self.state.round).kind == RoundKind::HiddenCore;
        let opens_core = index(self.state.round) < self.setup.rounds().len()
            && team.lp >= self.setup.config().hidden_core_min_lp.max(1);
        let next = match (team, hidden) {
            (Team { boss_pool: 0, .. }, true) => Phase::Over(Outcome::HiddenCoreCleared),
            (Team { boss_pool: 0, .. }, false) if opens_core => Phase::Settlement,
            (Team { boss_pool: 0, .. }, false) => Phase::Over(Outcome::Victory),
            (Team { lp: 0, .. }, true) => Phase::Over(Outcome::HiddenCoreLost),
            (Team { lp: 0, .. }, false) => Phase::Over(Outcome::Defeat),
            _ => return,
        };
        self.state.fields.clear();
        self.enter(next);
    }
}

impl State {
    /// The boss's health at the start of this round's battle; 0 in an ordinary round.
    pub fn full_boss_pool(&self, setup: &Setup) -> u32 {
        let others = self.survivors().skip(1).count();
        setup.round(self.round).boss.and_then(|boss| boss.pools.get(others).copied()).unwrap_or(0)
    }

    /// The life points that this round's leaks so far cost `seat`.
    pub fn leak_cost(&self, setup: &Setup, seat: Seat) -> u8 {
        count(self.leaks.iter().filter(|leak| leak.owner == seat)).min(setup.config().leak_cap)
    }
}
