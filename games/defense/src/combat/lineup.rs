//! Which tile each unit takes when its board is set down in a field.

use instep_sim::Seat;
use instep_sim::grid::Cell;

use crate::area::{Arena, BOARD, Station};
use crate::setup::{Ground, Setup};
use crate::state::{Piece, Player, State};

/// The tiles that a piece asks for in one pass.
#[derive(Clone, Copy)]
enum Wish {
    /// Its own, unless it blocked at home and would not block there.
    SameRole,
    /// If it blocked at home, any in the enemies' way.
    InTheWay,
    /// Its own.
    SameTile,
    /// Any.
    Anywhere,
}

#[derive(Clone, Copy, PartialEq)]
enum Who {
    Units,
    Summons,
}

/// Those that can stay are settled first, then those that need a path, and then the rest.
/// A summon waits until its owner has a tile, so summons have a second turn.
const PASSES: [(Who, Wish); 10] = [
    (Who::Units, Wish::SameRole),
    (Who::Summons, Wish::SameRole),
    (Who::Units, Wish::InTheWay),
    (Who::Summons, Wish::InTheWay),
    (Who::Units, Wish::SameTile),
    (Who::Units, Wish::Anywhere),
    (Who::Summons, Wish::SameRole),
    (Who::Summons, Wish::InTheWay),
    (Who::Summons, Wish::SameTile),
    (Who::Summons, Wish::Anywhere),
];

impl State {
    /// Where on the board each unit and summon of `seat` will stand at `station` in this round, in
    /// the order of their deployment; [`Station::cell`] gives the field's tile.
    ///
    /// One that is in the enemies' way at home takes the nearest free legal tile in their way, if
    /// there is one. Any other whose tile is not legal takes the nearest free tile that is, or sits
    /// out. Platforms count only at home.
    pub fn lineup(&self, setup: &Setup, seat: Seat, station: Station) -> Vec<(Piece, Cell)> {
        let Some(player) = self.player(seat) else { return Vec::new() };
        let pieces = player.pieces.iter().filter(|it| it.is_deployed() && it.unit.is_some());
        let mut lineup = Lineup {
            setup,
            player,
            station,
            round: self.round,
            home: setup.ground(self.stage, Arena::Normal),
            ground: setup.ground(self.stage, station.arena(self.partner(seat).is_some())),
            places: pieces.map(|&piece| (piece, None)).collect(),
        };
        for (who, wish) in PASSES {
            for position in 0..lineup.places.len() {
                if let (piece, None) = lineup.places[position]
                    && piece.owner.is_some() == (who == Who::Summons)
                {
                    lineup.places[position].1 = lineup.nearest(&piece, wish);
                }
            }
        }
        lineup.places.into_iter().filter_map(|(piece, at)| Some((piece, at?))).collect()
    }
}

/// One board while it is set down. All of its cells are the board's.
struct Lineup<'a> {
    setup: &'a Setup,
    player: &'a Player,
    station: Station,
    round: u8,
    home: &'a Ground,
    ground: &'a Ground,
    /// Each piece, and its tile once it has one.
    places: Vec<(Piece, Option<Cell>)>,
}

impl Lineup<'_> {
    fn nearest(&self, piece: &Piece, wish: Wish) -> Option<Cell> {
        let blocked = self.setup.revisions().blockers_follow_paths
            && self.home.is_in_the_way(piece.at, self.round, false);
        let right = self.station == Station::BossRight;
        let blocks = |cell| self.ground.is_in_the_way(self.station.cell(cell), self.round, right);
        let wished = |cell| match wish {
            Wish::SameRole => cell == piece.at && (!blocked || blocks(cell)),
            Wish::InTheWay => blocked && blocks(cell),
            Wish::SameTile => cell == piece.at,
            Wish::Anywhere => true,
        };
        let tiles = BOARD.cells().filter(|&cell| wished(cell) && self.takes(piece, cell));
        tiles.min_by_key(|to| (to.manhattan(piece.at), to.y, to.x))
    }

    /// Whether `cell` is free, and legal for `piece`.
    fn takes(&self, piece: &Piece, cell: Cell) -> bool {
        let tile = self.ground.tile(self.station.cell(cell));
        let (Some(unit), Some(tile)) = (piece.unit, tile) else { return false };
        let unit = self.setup.unit(unit);
        let suits_owner = match self.places.iter().find(|(it, _)| Some(it.at) == piece.owner) {
            Some(&(Piece { unit: Some(owner), facing, .. }, Some(at))) => {
                unit.suits_owner(self.setup.range(owner, at, facing).any(|it| it == cell))
            }
            Some(_) => false,
            None => true,
        };
        let platform = self.station == Station::Home && self.player.has_platform(cell);
        let free = self.places.iter().all(|&(_, taken)| taken != Some(cell));
        self.station.admits(cell) && unit.may_stand(tile, platform) && free && suits_owner
    }
}
