//! A run: whose turn it is, who commands whom, and one battle after another.

use instep_sim::{Frame, Rng, Seat, Seats, Start};
use serde::{Deserialize, Serialize};

use crate::{Battle, Command, Entity, EntityId, Event, HEROES, Kind, Refusal, Setup, Team, plan};

/// What a run is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    /// That team is taking its turn.
    Turn(Team),
    /// A battle is won, and another follows.
    Interlude,
    /// That team has won the run.
    Over(Team),
}

/// All that changes in a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    /// The source of all chance.
    pub rng: Rng,
    /// How many seats there are.
    pub seats: u8,
    /// The seats that have a player.
    pub present: Seats,
    /// Which battle of the run this is, from 0.
    pub encounter: u8,
    /// How many turns the players have begun in this battle.
    pub turn: u32,
    /// How many turns the players have begun in the run.
    pub total_turns: u32,
    /// What the run is waiting for.
    pub phase: Phase,
    /// The ticks since the phase began.
    pub phase_ticks: u32,
    /// The ticks since the phase began or anyone acted.
    pub quiet_ticks: u32,
    /// The current battle.
    pub battle: Battle,
}

impl State {
    pub(crate) fn new(setup: &Setup, start: &Start) -> Self {
        let mut rng = Rng::new(start.seed);
        let party: Vec<_> =
            (0..HEROES).map(Kind::Hero).map(|kind| (kind, kind.full_health(setup))).collect();
        let first = setup.run.first().expect("a checked setup has a battle");
        let mut state = Self {
            battle: Battle::new(setup, first, &party, &mut rng),
            rng,
            seats: start.seats,
            present: Seats::first(start.seats),
            encounter: 0,
            turn: 0,
            total_turns: 0,
            phase: Phase::Interlude,
            phase_ticks: 0,
            quiet_ticks: 0,
        };
        state.start_turn(setup, Team::Players, &mut Vec::new());
        state
    }

    /// The hero in `slot`, even if it has fallen.
    pub fn hero(&self, slot: u8) -> Option<&Entity> {
        self.battle.entity(EntityId(slot.into())).filter(|_| slot < HEROES)
    }

    /// The seat that commands the hero in slot `hero`: its own, or a stand-in while that is empty.
    pub fn commander(&self, hero: u8) -> Option<Seat> {
        let own = Seat(hero.checked_rem(self.seats).filter(|_| hero < HEROES)?);
        if self.present.contains(own) {
            return Some(own);
        }
        self.present.iter().nth(hero.checked_rem(self.present.len())?.into())
    }

    /// The slots of the heroes that `seat` commands and that may still act this turn.
    pub fn active_heroes(&self, seat: Seat) -> impl Iterator<Item = u8> {
        (0..HEROES).filter(move |&hero| {
            let active = self.hero(hero).is_some_and(|it| it.active);
            active && self.commander(hero) == Some(seat)
        })
    }

    /// The ticks left on the timer, during the players' turn.
    pub fn ticks_left(&self, setup: &Setup) -> Option<u32> {
        let left = setup.rules.turn_ticks.saturating_sub(self.phase_ticks);
        (self.phase == Phase::Turn(Team::Players)).then_some(left)
    }

    /// Carries out one command. A refusal changes nothing, and on a copy this is an exact preview.
    pub fn obey(
        &mut self,
        setup: &Setup,
        seat: Seat,
        command: Command,
        events: &mut Vec<Event>,
    ) -> Result<(), Refusal> {
        if self.phase != Phase::Turn(Team::Players) {
            return Err(Refusal::NotYourTurn);
        }
        match command {
            Command::Order { hero, .. } if self.commander(hero) != Some(seat) => {
                return Err(Refusal::NotYourHero);
            }
            Command::Order { hero, action } => {
                self.battle.perform(setup, EntityId(hero.into()), action, events)?;
                self.settle(setup, events);
            }
            Command::EndTurn => {
                let heroes: Vec<_> = self.active_heroes(seat).collect();
                if heroes.is_empty() {
                    return Err(Refusal::TurnEnded);
                }
                heroes.into_iter().for_each(|hero| self.battle.rest(EntityId(hero.into())));
            }
        }
        self.quiet_ticks = 0;
        Ok(())
    }

    pub(crate) fn step(
        &mut self,
        setup: &Setup,
        frame: &Frame<Option<Command>>,
        events: &mut Vec<Event>,
    ) {
        self.present = (self.present - frame.left) | frame.joined;
        self.choose_heroes(setup, frame.choices(), events);
        self.phase_ticks = self.phase_ticks.saturating_add(1);
        self.quiet_ticks = self.quiet_ticks.saturating_add(1);
        for (seat, &input) in frame.by_seat() {
            if let Some(command) = input
                && let Err(reason) = self.obey(setup, seat, command, events)
            {
                events.push(Event::Refused { seat, command, reason });
            }
        }
        let rules = &setup.rules;
        match self.phase {
            Phase::Turn(Team::Players) => {
                let all_ended = self.battle.team(Team::Players).all(|(_, hero)| !hero.active);
                if all_ended || self.phase_ticks >= rules.turn_ticks {
                    self.pass_turn(setup, Team::Players, Team::Enemies, events);
                }
            }
            Phase::Turn(Team::Enemies) if self.quiet_ticks >= u32::from(rules.action_ticks) => {
                self.play_enemy(setup, events);
            }
            Phase::Interlude if self.phase_ticks >= u32::from(rules.interlude_ticks) => {
                self.next_battle(setup, events);
            }
            _ => {}
        }
    }

    /// One action of the first enemy that has not finished its turn.
    fn play_enemy(&mut self, setup: &Setup, events: &mut Vec<Event>) {
        let Some((id, enemy)) = self.battle.team(Team::Enemies).find(|(_, it)| it.active) else {
            return self.pass_turn(setup, Team::Enemies, Team::Players, events);
        };
        let action = plan::next_action(setup, &self.battle, enemy, |_| 0);
        if action.is_some_and(|action| self.battle.perform(setup, id, action, events).is_ok()) {
            self.quiet_ticks = 0;
            self.settle(setup, events);
        } else {
            self.battle.rest(id);
        }
    }

    fn pass_turn(&mut self, setup: &Setup, from: Team, to: Team, events: &mut Vec<Event>) {
        self.battle.end_turn(setup, from, events);
        if !self.settle(setup, events) {
            self.start_turn(setup, to, events);
        }
    }

    fn start_turn(&mut self, setup: &Setup, team: Team, events: &mut Vec<Event>) {
        if team == Team::Players {
            self.turn = self.turn.saturating_add(1);
            self.total_turns = self.total_turns.saturating_add(1);
        }
        self.enter(Phase::Turn(team));
        self.battle.start_turn(setup, team, events);
        self.settle(setup, events);
    }

    /// Ends the battle if a team is wiped out, and says whether it did. If both are, the players lose.
    fn settle(&mut self, setup: &Setup, events: &mut Vec<Event>) -> bool {
        let wiped_out = |team| self.battle.team(team).next().is_none();
        let winner = match (wiped_out(Team::Players), wiped_out(Team::Enemies)) {
            (false, false) => return false,
            (false, true) => Team::Players,
            (true, _) => Team::Enemies,
        };
        events.push(Event::BattleWon(winner));
        let more = usize::from(self.encounter).saturating_add(1) < setup.run.len();
        self.enter(if winner == Team::Players && more {
            Phase::Interlude
        } else {
            Phase::Over(winner)
        });
        true
    }

    fn next_battle(&mut self, setup: &Setup, events: &mut Vec<Event>) {
        self.encounter = self.encounter.saturating_add(1);
        let Some(encounter) = setup.run.get(usize::from(self.encounter)) else {
            return self.enter(Phase::Over(Team::Players));
        };
        let party: Vec<_> = (0..HEROES)
            .filter_map(|hero| self.hero(hero))
            .map(|hero| match hero.health {
                0 => (hero.kind, setup.rules.revive_health.min(hero.kind.full_health(setup))),
                health => (hero.kind, health),
            })
            .collect();
        self.battle = Battle::new(setup, encounter, &party, &mut self.rng);
        self.turn = 0;
        events.push(Event::BattleStarted(self.encounter));
        self.start_turn(setup, Team::Players, events);
    }

    fn enter(&mut self, phase: Phase) {
        (self.phase, self.phase_ticks, self.quiet_ticks) = (phase, 0, 0);
    }
}
