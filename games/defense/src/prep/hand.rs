//! How pieces come and go: gifts, merging, temp slots and summons.

use super::Desk;
use super::shop::give_back;
use crate::area::TEMP;
use crate::event::Event;
use crate::setup::{Setup, UnitId};
use crate::state::{Piece, Player};

impl Desk<'_> {
    /// Hands over a unit that has left the pool, or with `None` a platform.
    pub(super) fn receive(&mut self, unit: Option<UnitId>) {
        if unit.is_some_and(|unit| self.merge(unit)) {
            return;
        }
        if let Some(slot) = self.player.free_slot() {
            return self.player.pieces.push(Piece::new(unit, slot));
        }
        self.events.push(Event::GiftLost { seat: self.seat, unit });
        if let Some(unit) = unit {
            give_back(self.pool, unit, 1);
        }
    }

    /// Makes an elite of a new copy of `unit` and two that the player has, if there are two.
    fn merge(&mut self, unit: UnitId) -> bool {
        let pieces = &mut self.player.pieces;
        let mut copies = pieces.iter().filter(|it| it.unit == Some(unit) && it.copies() == 1);
        let (Some(&first), Some(&second)) = (copies.next(), copies.next()) else { return false };
        let keep_second = second.is_deployed() && !first.is_deployed();
        let (kept, spent) = if keep_second { (second, first) } else { (first, second) };
        pieces.retain(|piece| *piece != spent && piece.owner != Some(spent.at));
        for piece in pieces {
            piece.elite |= *piece == kept || piece.owner == Some(kept.at);
        }
        self.events.push(Event::Merged { seat: self.seat, unit, at: kept.at });
        true
    }

    /// Removes the pieces that are `gone`, and gives their copies back to the pool.
    pub(super) fn discard(&mut self, gone: impl Fn(&Piece) -> bool) {
        for piece in self.player.pieces.extract_if(.., |piece| gone(piece)) {
            if let Some(unit) = piece.unit {
                give_back(self.pool, unit, piece.copies());
            }
        }
    }

    /// Ends prep: what is still in a temp slot is lost.
    pub(crate) fn close(&mut self) {
        let in_temp = |piece: &Piece| TEMP.contains(piece.at);
        let lost = self.player.pieces.iter().filter(|piece| in_temp(piece));
        self.events.extend(lost.map(|piece| Event::GiftLost { seat: self.seat, unit: piece.unit }));
        self.discard(in_temp);
    }
}

impl Player {
    /// Moves what waits in the temp slots to the hand, and gives each deployed unit that lacks its
    /// summon a new one. Taking a summon away is therefore how it goes back to the hand.
    pub(super) fn tidy(&mut self, setup: &Setup) {
        for waiting in TEMP.cells() {
            if let Some(slot) = self.free_hand_slot()
                && let Some(piece) = self.pieces.iter_mut().find(|piece| piece.at == waiting)
            {
                piece.at = slot;
            }
        }
        while let Some(summon) = self.missing_summon(setup) {
            self.pieces.push(summon);
        }
    }

    fn missing_summon(&self, setup: &Setup) -> Option<Piece> {
        self.deployed().find_map(|owner| {
            let summon = setup.summon(owner.unit?)?;
            if self.pieces.iter().any(|piece| piece.owner == Some(owner.at)) {
                return None;
            }
            let piece = Piece::new(Some(summon), self.free_slot()?);
            Some(Piece { elite: owner.elite, owner: Some(owner.at), ..piece })
        })
    }
}
