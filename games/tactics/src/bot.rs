//! A player that is a program.

use instep_sim::grid::Cell;
use instep_sim::{Bot, Rng, Seat};

use crate::{Command, Phase, Setup, State, Tactics, Team, plan};

/// Plays a seat's heroes as the enemies play theirs, but minds how many enemies can reach a cell.
#[derive(Clone, Copy, Debug, Default)]
pub struct TacticsBot;

impl Bot<Tactics> for TacticsBot {
    fn input(&self, setup: &Setup, state: &State, seat: Seat, _: &mut Rng) -> Option<Command> {
        let first = state.active_heroes(seat).next()?;
        // People can follow this pace. Letting earlier heroes go first keeps two bots, whose
        // commands arrive late, from spoiling each other's plans.
        let pace = u32::from(setup.rules.action_ticks);
        let earlier = (0..first).filter(|&hero| state.hero(hero).is_some_and(|it| it.active));
        let wait = earlier.fold(pace, |wait, _| wait.saturating_add(pace.saturating_mul(2)));
        if state.phase != Phase::Turn(Team::Players) || state.quiet_ticks < wait {
            return None;
        }
        let order = state.active_heroes(seat).find_map(|hero| {
            let entity = state.hero(hero)?;
            let action =
                plan::next_action(setup, &state.battle, entity, |it| threat(setup, state, it))?;
            Some(Command::Order { hero, action })
        });
        Some(order.unwrap_or(Command::EndTurn))
    }
}

/// How many enemies could be in range of `cell` on their next turn, obstacles aside.
fn threat(setup: &Setup, state: &State, cell: Cell) -> i64 {
    let threats = state.battle.team(Team::Enemies).filter(|(_, enemy)| {
        enemy.kind.unit(setup).is_some_and(|unit| {
            let reach = unit.abilities.iter().map(plan::reach).max().unwrap_or(0);
            enemy.cell.manhattan(cell) <= u32::from(unit.movement.saturating_add(reach))
        })
    });
    threats.count().try_into().unwrap_or(i64::MAX)
}
