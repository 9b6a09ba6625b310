//! Where a piece may go, and moving and turning it.

use instep_sim::Seat;
use instep_sim::grid::{Cell, Dir};

use super::require;
use crate::area::{BOARD, DEPLOYMENT, HAND};
use crate::command::Refusal;
use crate::content::Terrain;
use crate::num::count;
use crate::setup::{Setup, StageId};
use crate::state::{Piece, Player, State};

impl State {
    /// The tiles of the board to which `seat` may move the piece at `from`.
    pub fn legal_tiles(&self, setup: &Setup, seat: Seat, from: Cell) -> impl Iterator<Item = Cell> {
        let player = self.player(seat);
        DEPLOYMENT.cells().filter(move |&to| {
            player.is_some_and(|player| player.check_move(setup, self.stage, from, to).is_ok())
        })
    }
}

impl Player {
    /// Whether the rules of deployment let `piece` be at `cell`, whoever is there now.
    pub fn check_tile(
        &self,
        setup: &Setup,
        stage: StageId,
        piece: &Piece,
        cell: Cell,
    ) -> Result<(), Refusal> {
        if HAND.contains(cell) {
            return Ok(());
        }
        let tile = setup.tile(stage, cell).filter(|_| BOARD.contains(cell));
        let tile = tile.ok_or(Refusal::OutOfBounds)?;
        require(DEPLOYMENT.contains(cell), Refusal::WrongTile)?;
        let Some(unit) = piece.unit.map(|unit| setup.unit(unit)) else {
            return require(tile.terrain == Some(Terrain::DeepSea), Refusal::NeedsDeepSea);
        };
        require(unit.may_stand(tile, true), Refusal::WrongTile)?;
        require(unit.may_stand(tile, false) || self.has_platform(cell), Refusal::NeedsPlatform)?;
        match piece.owner.and_then(|at| self.piece_at(at)) {
            Some(&Piece { unit: Some(owner), at, facing, .. }) => {
                let in_range = setup.range(owner, at, facing).any(|covered| covered == cell);
                let reason =
                    if in_range { Refusal::InsideOwnerRange } else { Refusal::OutsideOwnerRange };
                require(unit.suits_owner(in_range), reason)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_move(
        &self,
        setup: &Setup,
        stage: StageId,
        from: Cell,
        to: Cell,
    ) -> Result<(), Refusal> {
        let piece = self.piece_at(from).ok_or(Refusal::NothingThere)?;
        self.check_tile(setup, stage, piece, to)?;
        match self.displaced(piece, to) {
            Some(other) => {
                let units = piece.copies() > 0 && other.copies() > 0;
                let in_hand = HAND.contains(from) && HAND.contains(to);
                let fits = self.check_tile(setup, stage, other, from).is_ok();
                require(in_hand || units && fits, Refusal::Occupied)
            }
            None if piece.copies() > 0 && !piece.is_deployed() && BOARD.contains(to) => {
                let limit = setup.config().economy.board_limit;
                require(count(self.deployed()) < limit, Refusal::BoardFull)
            }
            None => Ok(()),
        }
    }

    /// What is in the way of `piece` at `to`. A platform on the board is in no unit's way.
    fn displaced(&self, piece: &Piece, to: Cell) -> Option<&Piece> {
        let carries = |it: &Piece| it.unit.is_none() && it.is_deployed() && piece.unit.is_some();
        self.piece_at(to).filter(|&other| other != piece && !carries(other))
    }

    pub(super) fn move_piece(&mut self, from: Cell, to: Cell, facing: Dir) {
        let Some(&piece) = self.piece_at(from) else { return };
        if let Some(&other) = self.displaced(&piece, to) {
            self.set_down(other, Piece { at: from, ..other });
        }
        self.set_down(piece, Piece { at: to, facing, ..piece });
    }

    /// Makes `piece` the last one deployed, and takes its summon away.
    fn set_down(&mut self, piece: Piece, moved: Piece) {
        if let Some(position) = self.pieces.iter().position(|it| *it == piece) {
            self.pieces.remove(position);
        }
        self.pieces.retain(|it| it.owner != Some(piece.at));
        self.pieces.push(moved);
    }

    pub(super) fn turn(&mut self, setup: &Setup, stage: StageId, at: Cell, facing: Dir) {
        for piece in self.pieces.iter_mut().filter(|it| it.at == at && it.unit.is_some()) {
            piece.facing = facing;
        }
        let stranded = |it: &Piece| {
            it.owner == Some(at)
                && it.is_deployed()
                && self.check_tile(setup, stage, it, it.at).is_err()
        };
        if let Some(position) = self.pieces.iter().position(stranded) {
            self.pieces.remove(position);
        }
    }
}
