//! Where the bot puts its pieces, and which way they face.

use instep_sim::Fx;
use instep_sim::grid::{Cell, Dir, Grid, Rect};

use super::{Plan, Role};
use crate::area::{Arena, BOARD, BOSS_POST, BOSS_SHIFT, DEPLOYMENT, Gate};
use crate::command::Command;
use crate::content::{Height, Terrain, Tile};
use crate::setup::{RouteId, UnitId};
use crate::state::Piece;

/// A deployed unit is moved only for this much more score.
const WORTH_MOVING: i32 = 8;

/// Where on the board the coming enemies will be.
struct Forecast {
    /// For each tile, how many of the walkers' paths cross it.
    walkers: Grid<i32>,
    /// The same for flyers.
    flyers: Grid<i32>,
    /// The tiles of a boss that stands still.
    boss: Option<Rect>,
}

impl Plan<'_> {
    /// The next step toward the board that the bot wants.
    pub(super) fn arrange(&self) -> Option<Command> {
        if let Some(benched) = self.player.deployed().find(|piece| !self.in_squad(piece)) {
            let retreat = |to| Command::Move { from: benched.at, to, facing: benched.facing };
            return Some(self.player.free_hand_slot().map_or(Command::Sell(benched.at), retreat));
        }
        let forecast = self.forecast();
        let mut units = self.squad.clone();
        units.sort_by_key(|&(unit, _)| Role::of(self.setup, unit));
        let summons = self.player.pieces.iter().filter(|piece| piece.owner.is_some());
        units.extend(summons.filter_map(|&piece| Some((piece.unit?, piece))));
        self.launch_platform(&forecast)
            .or_else(|| units.iter().find_map(|(unit, it)| self.improve(*unit, it, &forecast)))
    }

    fn launch_platform(&self, forecast: &Forecast) -> Option<Command> {
        let from = self.player.pieces.iter().find(|it| it.unit.is_none() && !it.is_deployed())?.at;
        let tiles = self.state.legal_tiles(self.setup, self.seat, from);
        let to = tiles.max_by_key(|&cell| forecast.walkers[cell])?;
        Some(Command::Move { from, to, facing: Dir::Right })
    }

    /// Deploys, moves or turns `piece`, if that would be better.
    fn improve(&self, unit: UnitId, piece: &Piece, forecast: &Forecast) -> Option<Command> {
        let from = piece.at;
        let empty =
            |&to: &Cell| to == from || self.player.piece_at(to).is_none_or(|it| it.unit.is_none());
        let value = self.values(unit, forecast);
        let score = |at, facing| self.score(unit, at, facing, forecast, &value);
        let spots = DEPLOYMENT.cells().filter(empty);
        let spots = spots
            .filter(|&to| self.allowed(Command::Move { from, to, facing: Dir::Right }).is_some());
        let spots = spots.flat_map(|to| Dir::ALL.map(|facing| (score(to, facing), to, facing)));
        let (best, to, facing) = spots.max()?;
        if piece.is_deployed() && best < score(from, piece.facing).saturating_add(WORTH_MOVING) {
            return None;
        }
        Some(if to == from {
            Command::Turn { at: to, facing }
        } else {
            Command::Move { from, to, facing }
        })
    }

    /// What each tile is worth having in `unit`'s range.
    fn values(&self, unit: UnitId, forecast: &Forecast) -> Grid<i32> {
        let role = Role::of(self.setup, unit);
        let mut value = Grid::from_fn(BOARD, |cell| match role {
            Role::Blocker => forecast.walkers[cell].saturating_mul(4),
            Role::Shooter => {
                forecast.walkers[cell].saturating_mul(3).saturating_add(forecast.flyers[cell])
            }
            Role::Healer => 0,
        });
        for ally in self.player.deployed() {
            let (cell, more) = match (role, ally.unit.map(|unit| Role::of(self.setup, unit))) {
                (Role::Shooter, Some(Role::Blocker)) => (ally.at + ally.facing, 8),
                (Role::Healer, Some(Role::Blocker)) => (ally.at, 12),
                (Role::Healer, Some(Role::Shooter)) => (ally.at, 4),
                _ => continue,
            };
            if let Some(value) = value.get_mut(cell) {
                *value = value.saturating_add(more);
            }
        }
        value
    }

    fn score(
        &self,
        unit: UnitId,
        at: Cell,
        facing: Dir,
        forecast: &Forecast,
        value: &Grid<i32>,
    ) -> i32 {
        let tile = |cell| self.setup.tile(self.state.stage, cell);
        let range = || self.setup.range(unit, at, facing);
        let role = Role::of(self.setup, unit);
        let in_the_way =
            if tile(at).is_some_and(Tile::lets_block) { forecast.walkers[at] } else { 0 };
        let overlooked = at.adjacent().filter_map(tile).filter(|it| it.height == Height::High);
        let hits_boss = forecast.boss.is_some_and(|boss| range().any(|cell| boss.contains(cell)));
        let when = |holds: bool, score| if holds { score } else { 0 };
        let terrain = tile(at).and_then(|tile| tile.terrain);
        let parts = [
            range().filter_map(|cell| value.get(cell)).sum(),
            in_the_way.saturating_mul(if role == Role::Blocker { 14 } else { -12 }),
            when(role == Role::Blocker, overlooked.map(|_| 1).sum()),
            // A blocker should face the oncoming enemies, which come from the right.
            when(role == Role::Blocker && facing != Dir::Left, 3),
            when(hits_boss && role != Role::Healer, 45),
            when(terrain == Some(Terrain::Infection), -30),
            when(terrain == Some(Terrain::Mire), -10),
            when(terrain == Some(Terrain::Smog), 4),
        ];
        parts.into_iter().sum()
    }

    fn forecast(&self) -> Forecast {
        let ground = self.setup.ground(self.state.stage, Arena::Normal);
        let (mut walkers, mut flyers) = (Grid::filled(BOARD, 0i32), Grid::filled(BOARD, 0i32));
        let cross = |grid: &mut Grid<i32>, cell| {
            if let Some(paths) = grid.get_mut(cell) {
                *paths = paths.saturating_add(1);
            }
        };
        for route in Gate::ALL.map(|gate| RouteId::new(gate.in_round(self.state.round), false)) {
            ground.path(route).for_each(|cell| cross(&mut walkers, cell));
            for left in (0..=ground.length(route, true).floor()).map(Fx::from_int) {
                cross(&mut flyers, Cell::containing(ground.position(route, true, left)));
            }
        }
        let boss = self.setup.round(self.state.round).boss.map(|it| self.setup.enemy(it.enemy));
        let boss = boss.filter(|boss| boss.move_speed == Fx::ZERO);
        Forecast {
            walkers,
            flyers,
            boss: boss.map(|it| it.tiles((BOSS_POST - BOSS_SHIFT).center())),
        }
    }
}
