//! Commands: each is checked, and only then carried out.

pub(crate) mod draft;
mod hand;
mod placement;
mod shop;

use instep_sim::{Rng, Seat};

use crate::command::{Command, Refusal};
use crate::event::Event;
use crate::setup::Setup;
use crate::state::{Phase, Player, State};

/// One player, and what that player's commands can touch.
pub(crate) struct Desk<'a> {
    setup: &'a Setup,
    seat: Seat,
    player: &'a mut Player,
    pool: &'a mut [u8],
    rng: &'a mut Rng,
    events: &'a mut Vec<Event>,
}

impl State {
    /// Whether `command` from `seat` would be carried out now, and if not, why.
    pub fn check(&self, setup: &Setup, seat: Seat, command: Command) -> Result<(), Refusal> {
        let player = self.player(seat).filter(|player| player.lp > 0).ok_or(Refusal::Out)?;
        let afford = || require(player.gold >= player.cost(setup, command), Refusal::TooPoor);
        match command {
            Command::Pick(card) => draft::check_pick(self, seat, card),
            _ if self.phase != Phase::Prep => Err(Refusal::NotPrep),
            Command::Buy(slot) => {
                player.offer(slot).ok_or(Refusal::NotOnOffer)?;
                afford()?;
                require(player.free_hand_slot().is_some(), Refusal::HandFull)
            }
            Command::Sell(at) => {
                let piece = player.piece_at(at).ok_or(Refusal::NothingThere)?;
                require(piece.copies() > 0, Refusal::NotForSale)
            }
            Command::Reroll => afford(),
            Command::LevelUp => player.level_cost(setup).ok_or(Refusal::TopLevel).and(afford()),
            Command::Move { from, to, .. } => player.check_move(setup, self.stage, from, to),
            Command::Turn { at, .. } => {
                let piece = player.piece_at(at).ok_or(Refusal::NothingThere)?;
                require(piece.is_deployed() && piece.unit.is_some(), Refusal::NotDeployed)
            }
            Command::Freeze(_) | Command::Ready(_) => Ok(()),
        }
    }

    /// Carries out `command`, or says why not. A view may do so on a copy, to show it at once.
    pub fn obey(&mut self, setup: &Setup, seat: Seat, command: Command, events: &mut Vec<Event>) {
        if let Err(reason) = self.check(setup, seat, command) {
            return events.push(Event::Refused { seat, command, reason });
        }
        let paid = self.player(seat).map_or(0, |player| player.cost(setup, command));
        events.push(Event::Done { seat, command, paid });
        if let Command::Pick(card) = command {
            return draft::pick(setup, self, seat, card, events);
        }
        let stage = self.stage;
        let Some(mut desk) = self.desk(setup, seat, events) else { return };
        desk.player.gold = desk.player.gold.saturating_sub(paid);
        match command {
            Command::Pick(_) => {}
            Command::Buy(slot) => desk.buy(slot),
            Command::Sell(at) => desk.sell(at),
            Command::Reroll => desk.reroll(),
            Command::Freeze(frozen) => desk.player.frozen = frozen,
            Command::LevelUp => desk.level_up(),
            Command::Move { from, to, facing } if from != to => {
                desk.player.move_piece(from, to, facing);
            }
            Command::Move { to: at, facing, .. } | Command::Turn { at, facing } => {
                desk.player.turn(setup, stage, at, facing);
            }
            Command::Ready(ready) => desk.player.ready = ready,
        }
        desk.player.tidy(setup);
    }

    pub(crate) fn desk<'a>(
        &'a mut self,
        setup: &'a Setup,
        seat: Seat,
        events: &'a mut Vec<Event>,
    ) -> Option<Desk<'a>> {
        let player = self.players.get_mut(seat.index())?;
        Some(Desk { setup, seat, player, pool: &mut self.pool, rng: &mut self.rng, events })
    }
}

fn require(holds: bool, or: Refusal) -> Result<(), Refusal> {
    if holds { Ok(()) } else { Err(or) }
}
