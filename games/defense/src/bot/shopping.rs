//! What the bot spends its gold on.

use super::{Plan, Role, worth};
use crate::area::HAND;
use crate::command::Command;
use crate::num::{count, numbered};
use crate::setup::UnitId;
use crate::state::Piece;

/// How much the bot wants the copy that completes an elite.
const COMPLETES_ELITE: u32 = 100;

impl Plan<'_> {
    pub(super) fn shop(&self) -> Option<Command> {
        let (player, economy) = (self.player, &self.setup.config().economy);
        let offers = numbered(&player.shop).filter_map(|(slot, unit)| Some((slot, (*unit)?)));
        let wanted: Vec<_> = offers
            .map(|(slot, unit)| (self.desire(unit), slot, self.setup.price(unit) <= player.gold))
            .filter(|&(desire, ..)| desire > 0)
            .collect();
        let best = wanted.iter().filter(|(.., affordable)| *affordable).max();
        let urgent = best.is_some_and(|&(desire, ..)| desire >= COMPLETES_ELITE);
        let worth_keeping = wanted.iter().any(|&(desire, ..)| desire >= COMPLETES_ELITE);
        // A free reroll would never stop, and one that leaves nothing to buy with is wasted.
        let spare = player.gold.saturating_sub(economy.reroll_cost) >= self.setup.tier(1).price;
        let reroll = economy.reroll_cost > 0 && spare && !worth_keeping;

        (self.make_room())
            .or_else(|| self.level_up().filter(|_| !urgent))
            .or_else(|| self.allowed(Command::Buy(best?.1)))
            .or_else(|| reroll.then_some(Command::Reroll))
            .or_else(|| (worth_keeping && !player.frozen).then_some(Command::Freeze(true)))
    }

    /// Levels the shop once the board is big enough for the round and the price has come down.
    fn level_up(&self) -> Option<Command> {
        let needed = self.state.round.min(self.setup.config().economy.board_limit);
        let last_round = self.setup.round(self.state.round).boss.is_some();
        let cost = self.player.level_cost(self.setup)?;
        let cheap = cost.saturating_add(2) <= self.player.gold;
        let ready = count(&self.squad) >= needed.saturating_sub(1).max(2);
        (ready && cheap && !last_round).then_some(Command::LevelUp)
    }

    /// Sells the least promising spare when the hand is nearly full.
    fn make_room(&self) -> Option<Command> {
        let spares =
            self.player.pieces.iter().filter(|it| HAND.contains(it.at) && !self.in_squad(it));
        if count(spares.clone()) < 7 {
            return None;
        }
        let promise = |piece: &Piece| {
            let unit = piece.unit.filter(|_| piece.copies() > 0)?;
            let promise = worth(self.setup, unit, false).saturating_mul(self.copies(unit).into());
            Some((promise, piece.at))
        };
        spares.filter_map(promise).min().map(|(_, at)| Command::Sell(at))
    }

    /// The player's normal copies of `unit`.
    fn copies(&self, unit: UnitId) -> u8 {
        count(self.player.pieces.iter().filter(|it| it.unit == Some(unit) && !it.elite))
    }

    /// How much one more copy of `unit` would add; 0 if it is not worth its price.
    fn desire(&self, unit: UnitId) -> u32 {
        let gain = |elite| worth(self.setup, unit, elite).saturating_sub(self.to_beat(unit));
        match self.copies(unit) {
            0 => gain(false).saturating_mul(2),
            1 => gain(false).saturating_mul(2).max(gain(true)),
            _ if gain(true) > 0 => COMPLETES_ELITE.saturating_add(gain(true)),
            _ => 0,
        }
    }

    /// The worth of the member of the squad that `unit` would replace; 0 if there is a place.
    fn to_beat(&self, unit: UnitId) -> u32 {
        let (role, limit) = (Role::of(self.setup, unit), self.setup.config().economy.board_limit);
        let peers = || self.squad.iter().filter(move |(it, _)| Role::of(self.setup, *it) == role);
        let weakest = if count(peers()) >= role.quota(limit) {
            peers().next_back()
        } else {
            self.squad.last().filter(|_| count(&self.squad) >= limit)
        };
        weakest.map_or(0, |&(unit, piece)| worth(self.setup, unit, piece.elite))
    }
}
