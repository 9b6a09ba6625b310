//! Setting boards down in a field.

use instep_sim::Seat;
use instep_sim::grid::Cell;

use super::{Exposure, Field, Fighter};
use crate::area::{Arena, BOARD, Station};
use crate::num::{count, ticks};
use crate::setup::{Ground, Setup};
use crate::state::{Piece, Player, State};

impl Player {
    /// Where on the board each unit and summon will stand at `station` on `ground`, in the order
    /// of their deployment; [`Station::cell`] gives the field's tile.
    ///
    /// One whose tile is not legal there takes the nearest free tile that is, or sits out.
    /// Platforms count only at home.
    pub fn lineup(&self, setup: &Setup, ground: &Ground, station: Station) -> Vec<(Piece, Cell)> {
        let pieces = self.pieces.iter().filter(|it| it.is_deployed() && it.unit.is_some());
        let mut lineup: Vec<(Piece, Option<Cell>)> = pieces.map(|&piece| (piece, None)).collect();
        let legal = |lineup: &[(Piece, Option<Cell>)], piece: &Piece, cell: Cell| {
            let unit = setup.unit(piece.unit?);
            let platform = station == Station::Home && self.has_platform(cell);
            let suits_owner = match lineup.iter().find(|(it, _)| Some(it.at) == piece.owner) {
                Some(&(owner, at)) => unit
                    .suits_owner(setup.range(owner.unit?, at?, owner.facing).any(|it| it == cell)),
                None => true,
            };
            let free = lineup.iter().all(|&(_, taken)| taken != Some(cell));
            let stands = unit.may_stand(ground.tile(station.cell(cell))?, platform);
            (station.admits(cell) && stands && free && suits_owner).then_some(cell)
        };
        // Those that can stay are settled first. A summon waits until its owner has a tile.
        for (summons, moving) in
            [(false, false), (true, false), (false, true), (true, false), (true, true)]
        {
            for position in 0..lineup.len() {
                let (piece, None) = lineup[position] else { continue };
                if piece.owner.is_some() != summons {
                    continue;
                }
                let tiles = BOARD.cells().filter(|&cell| moving || cell == piece.at);
                let tiles = tiles.filter_map(|cell| legal(&lineup, &piece, cell));
                lineup[position].1 = tiles.min_by_key(|to| (to.manhattan(piece.at), to.y, to.x));
            }
        }
        lineup.into_iter().filter_map(|(piece, at)| Some((piece, at?))).collect()
    }
}

impl Field {
    /// A battle about to begin. In unite, units keep the health that they have in `state.fields`.
    pub(crate) fn new(
        setup: &Setup,
        state: &State,
        arena: Arena,
        seat: Seat,
        partner: Option<Seat>,
    ) -> Self {
        let stations = match (arena, partner) {
            (Arena::Normal, _) => [Station::Home; 2],
            (Arena::Unite, None) => [Station::UniteRear; 2],
            (Arena::Unite, Some(_)) => [Station::UniteFront, Station::UniteRear],
            (Arena::Boss | Arena::SoloBoss, _) => [Station::BossLeft, Station::BossRight],
        };
        let mut fighters = Vec::new();
        for (seat, station) in [seat].into_iter().chain(partner).zip(stations) {
            let Some(player) = state.player(seat) else { continue };
            let veterans = state.field_of(seat).map_or(&[][..], |field| &field.fighters);
            for (piece, at) in player.lineup(setup, setup.ground(state.stage, arena), station) {
                let Some(unit) = piece.unit else { continue };
                let whole = setup.unit_health(unit, piece.elite, player.bonus);
                let health =
                    veterans.iter().find(|it| it.at == piece.at).map_or(whole, |it| it.health);
                fighters.push(Fighter {
                    unit,
                    elite: piece.elite,
                    seat,
                    at: station.cell(at),
                    facing: station.facing(piece.facing),
                    rank: count(&fighters),
                    health,
                    wait: if health == 0 { ticks(setup.config().return_time) } else { 0 },
                    charge: 0,
                    casting: 0,
                    exposure: Exposure::default(),
                });
            }
        }
        let (enemies, shots) = (Vec::with_capacity(64), Vec::with_capacity(32));
        Self {
            arena,
            seat,
            partner,
            spawned: 0,
            next_enemy: 0,
            next_shot: 0,
            fighters,
            enemies,
            shots,
        }
    }
}
