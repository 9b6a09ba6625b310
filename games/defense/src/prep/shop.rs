//! Income, the shop, and the pool that all shops draw on.

use instep_sim::Rng;
use instep_sim::grid::Cell;

use super::Desk;
use crate::command::Command;
use crate::num::index;
use crate::setup::{Setup, UnitId};
use crate::state::Player;

impl Player {
    /// The gold that this player starts `round` with.
    pub fn income(&self, setup: &Setup, round: u8) -> u8 {
        let economy = &setup.config().economy;
        let income = economy.base_income.saturating_add(round).min(economy.max_income);
        income.saturating_add(self.bonus.income)
    }

    /// What the shop's next level costs now, or `None` at the highest.
    pub fn level_cost(&self, setup: &Setup) -> Option<u8> {
        let next = setup.config().economy.tiers.get(index(self.level))?;
        Some(next.level_cost.saturating_sub(self.waited))
    }

    /// The unit in `slot` of the shop, unless it is sold.
    pub(super) fn offer(&self, slot: u8) -> Option<UnitId> {
        self.shop.get(index(slot)).copied().flatten()
    }

    /// The gold that `command` would cost now.
    pub(super) fn cost(&self, setup: &Setup, command: Command) -> u8 {
        match command {
            Command::Buy(slot) => self.offer(slot).map_or(0, |unit| setup.price(unit)),
            Command::Reroll => setup.config().economy.reroll_cost,
            Command::LevelUp => self.level_cost(setup).unwrap_or(0),
            _ => 0,
        }
    }
}

impl Desk<'_> {
    /// Pays the income and restocks the shop.
    pub(crate) fn open(&mut self, round: u8) {
        self.player.gold = self.player.income(self.setup, round);
        self.player.waited = self.player.waited.saturating_add((round > 1).into());
        self.player.ready = false;
        if !self.player.frozen {
            self.clear_shop();
        }
        self.fill_shop();
        self.player.tidy(self.setup);
    }

    /// Gives back to the pool all that a player who is out holds.
    pub(crate) fn retire(&mut self) {
        self.clear_shop();
        self.discard(|_| true);
        self.player.gold = 0;
    }

    pub(super) fn buy(&mut self, slot: u8) {
        if let Some(unit) = self.player.shop.get_mut(index(slot)).and_then(Option::take) {
            self.receive(Some(unit));
        }
    }

    pub(super) fn sell(&mut self, at: Cell) {
        self.discard(|piece| piece.at == at && piece.unit.is_some() || piece.owner == Some(at));
        self.player.gold = self.player.gold.saturating_add(self.setup.config().economy.sell_price);
    }

    pub(super) fn reroll(&mut self) {
        self.clear_shop();
        self.fill_shop();
    }

    pub(super) fn level_up(&mut self) {
        self.player.level = self.player.level.saturating_add(1);
        self.player.waited = 0;
    }

    fn clear_shop(&mut self) {
        for unit in self.player.shop.drain(..).flatten() {
            give_back(self.pool, unit, 1);
        }
    }

    /// Draws an offer for each empty slot, and lifts the freeze.
    fn fill_shop(&mut self) {
        let Player { shop, level, frozen, .. } = self.player;
        let offers = index(self.setup.tier(*level).offers);
        shop.resize(offers.max(shop.len()), None);
        for slot in shop.iter_mut().filter(|slot| slot.is_none()) {
            *slot = draw(self.setup, self.pool, self.rng, |tier| tier <= *level);
        }
        *frozen = false;
    }
}

/// Takes from the pool one copy of a tier that `suits`, each copy as likely as any other.
pub(super) fn draw(
    setup: &Setup,
    pool: &mut [u8],
    rng: &mut Rng,
    suits: impl Fn(u8) -> bool,
) -> Option<UnitId> {
    let stock = (0..u8::MAX).map(UnitId).zip(pool.iter().copied());
    let suitable = stock.filter(|&(unit, _)| setup.unit(unit).tier.is_some_and(&suits));
    let (drawn, copies) = rng.weighted(suitable, |&(_, copies)| copies.into())?;
    *pool.get_mut(index(drawn.0))? = copies.saturating_sub(1);
    Some(drawn)
}

pub(super) fn give_back(pool: &mut [u8], unit: UnitId, copies: u8) {
    if let Some(stock) = pool.get_mut(index(unit.0)) {
        *stock = stock.saturating_add(copies);
    }
}
