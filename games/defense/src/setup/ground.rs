//! Stages as tiles, and the enemies' paths across them.

use std::collections::BTreeMap;
use std::sync::Arc;

use instep_sim::data::DataError;
use instep_sim::grid::{Cell, FlowField, Grid};
use instep_sim::{Fx, Vec2};
use serde::{Deserialize, Serialize};

use super::{StageId, entry};
use crate::area::{Arena, BOSS_POST, Gate, STAGE, mirrored, tile};
use crate::content::{
    Buildable, Check, Mark, Passable, Revisions, STAGES, StageDef, StageKind, Stages, Terrain, Tile,
};
use crate::num::{count, index, numbered};

/// One of a field's ways from a gate to an objective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct RouteId(u8);

impl RouteId {
    /// The place of a boss that does not move.
    pub const POST: Self = Self(u8::MAX);

    /// From `gate` to the objective; on the boss field, to the left or the `right` one.
    pub fn new(gate: Gate, right: bool) -> Self {
        Self(u8::from(right) << 1 | u8::from(gate == Gate::Upper))
    }

    pub(crate) fn leads_right(self) -> bool {
        self.0 >> 1 == 1
    }
}

#[derive(Clone, Debug)]
struct Route {
    /// The flow field's path, objective first, so that a tile's position is its distance.
    walk: Vec<Cell>,
    objective: Vec2,
    /// One tile's length, from the objective straight toward the gate.
    flight_heading: Vec2,
    flight_length: Fx,
}

/// The tiles and paths of one arena of one stage.
#[derive(Clone, Debug)]
pub struct Ground {
    arena: Arena,
    tiles: Arc<Grid<Arc<Tile>>>,
    /// In the order of their [`RouteId`]s.
    routes: Vec<Route>,
}

impl Ground {
    fn new(
        arena: Arena,
        tiles: Arc<Grid<Arc<Tile>>>,
        revisions: Revisions,
        check: &Check,
    ) -> Result<Self, DataError> {
        let mut routes = Vec::new();
        for (&objective, right) in arena.objectives().iter().zip([false, true]) {
            // The right half's paths are found in a mirror, so that its ties break as the left's do.
            let seen = |cell| if right && revisions.mirrored_paths { mirrored(cell) } else { cell };
            let passable = |cell| tiles[seen(cell)].passable == Passable::All;
            let flow = FlowField::new(arena.rect(), [seen(objective)], passable);
            for gate in Gate::ALL.map(|gate| arena.gate(gate)) {
                let mut walk: Vec<_> = flow.path(seen(gate)).map(seen).collect();
                let (from, to) = (place(gate), place(objective));
                check.that(!walk.is_empty(), format_args!("no path leads from {from} to {to}"))?;
                walk.reverse();
                let flight = (gate - objective).center();
                routes.push(Route {
                    walk,
                    objective: objective.center(),
                    flight_heading: flight.normalized(),
                    flight_length: flight.length(),
                });
            }
        }
        Ok(Self { arena, tiles, routes })
    }

    /// The tile at `cell`, anywhere on the stage.
    #[inline]
    pub fn tile(&self, cell: Cell) -> Option<&Tile> {
        self.tiles.get(cell).map(Arc::as_ref)
    }

    /// The tiles that a walker crosses, from the gate to the objective.
    pub fn path(&self, route: RouteId) -> impl DoubleEndedIterator<Item = Cell> {
        entry(&self.routes, route.0).walk.iter().rev().copied()
    }

    /// Whether a unit at `cell` is in the way of walkers from a gate that is open in `round`. On the
    /// boss field, those are the walkers bound for the left objective, or for the `right` one.
    pub fn is_in_the_way(&self, cell: Cell, round: u8, right: bool) -> bool {
        let crosses = |gate: Gate| {
            self.path(RouteId::new(gate.in_round(round), right)).any(|step| step == cell)
        };
        self.tile(cell).is_some_and(Tile::lets_block) && Gate::ALL.into_iter().any(crosses)
    }

    /// How far an enemy has to go from the gate.
    pub fn length(&self, route: RouteId, flying: bool) -> Fx {
        match entry(&self.routes, route.0) {
            _ if route == RouteId::POST => Fx::MAX,
            route if flying => route.flight_length,
            route => count(&route.walk).saturating_sub(1).into(),
        }
    }

    /// Where an enemy is that has so many tiles `left` to go.
    #[inline]
    pub fn position(&self, route: RouteId, flying: bool, left: Fx) -> Vec2 {
        let Some(route) = self.routes.get(index(route.0)) else { return BOSS_POST.center() };
        if flying {
            return route.objective + route.flight_heading * left;
        }
        match route.walk.get(index(left.floor())..) {
            Some(&[ahead, behind, ..]) => {
                let (step, part) = (behind - ahead, left.fract());
                ahead.center() + Vec2::new(part * i32::from(step.x), part * i32::from(step.y))
            }
            _ => route.walk.last().map_or(route.objective, |gate| gate.center()),
        }
    }

    #[inline]
    pub(crate) fn terrain(&self, cell: Cell) -> Option<Terrain> {
        self.tile(cell)?.terrain
    }
}

/// The arenas of one stage.
#[derive(Clone, Debug)]
pub(super) struct Map(Vec<Ground>);

impl Map {
    fn new(
        stage: &StageDef,
        legend: &BTreeMap<char, Arc<Tile>>,
        revisions: Revisions,
    ) -> Result<Self, DataError> {
        let check = Check::new(STAGES, format_args!("stage `{}`", stage.name));
        let tiles = Arc::new(read_rows(&stage.rows, legend, &check)?);
        let arenas: &[_] = match stage.kind {
            StageKind::Normal => &[Arena::Normal, Arena::Boss, Arena::SoloBoss],
            StageKind::Unite => &[Arena::Unite],
        };
        for (cell, tile) in tiles.iter() {
            let wanted = arenas.iter().find_map(|&arena| mark(arena, cell));
            let rule = match wanted {
                _ if tile.marks == wanted => continue,
                Some(Mark::Gate) => "must be a gate",
                Some(Mark::Objective) => "must be an objective",
                None => "cannot be a gate or an objective: their places are fixed",
            };
            return Err(check.fail(format_args!("{} {rule}", place(cell))));
        }
        let grounds =
            arenas.iter().map(|&arena| Ground::new(arena, tiles.clone(), revisions, &check));
        grounds.collect::<Result<_, _>>().map(Self)
    }

    #[inline]
    pub(super) fn ground(&self, arena: Arena) -> &Ground {
        self.0.iter().find(|ground| ground.arena == arena).unwrap_or_else(|| entry(&self.0, 0))
    }
}

/// Every stage's map, and which is the unite map.
pub(super) fn maps(
    stages: &Stages,
    revisions: Revisions,
) -> Result<(Vec<Map>, StageId), DataError> {
    let mut legend = BTreeMap::new();
    for (&glyph, tile) in &stages.legend {
        let check = Check::new(STAGES, format_args!("legend `{glyph}`"));
        let sea = tile.terrain == Some(Terrain::DeepSea);
        check.text(&tile.name)?;
        check.that(
            !sea || tile.buildable == Buildable::None,
            "deep sea refuses deployment: buildable is NONE, and buildableType is for a platform",
        )?;
        check.that(
            sea == tile.buildable_type.is_some(),
            "deep sea alone has a buildableType, and needs one",
        )?;
        legend.insert(glyph, Arc::new(tile.clone()));
    }
    let maps = stages.stages.iter().map(|stage| Map::new(stage, &legend, revisions));
    let maps = maps.collect::<Result<Vec<_>, _>>()?;
    let mut unite = numbered(&stages.stages).filter(|(_, stage)| stage.kind == StageKind::Unite);
    match (unite.next(), unite.next()) {
        (Some((id, _)), None) if maps.len() > 1 => Ok((maps, StageId(id))),
        _ => Err(Check::new(STAGES, "stages")
            .fail("there must be exactly one of kind `unite`, and at least one other")),
    }
}

fn read_rows(
    rows: &[String],
    legend: &BTreeMap<char, Arc<Tile>>,
    check: &Check,
) -> Result<Grid<Arc<Tile>>, DataError> {
    let height = rows.len();
    check.that(height == index(STAGE.height()), format_args!("has {height} rows, not 19"))?;
    let mut tiles = Vec::new();
    for (row, glyphs) in numbered(rows.iter().rev()) {
        let width = glyphs.chars().count();
        let rule = format_args!("row {row} (row 0 is the last) has {width} glyphs, not 21");
        check.that(width == index(STAGE.width()), rule)?;
        for (column, glyph) in numbered(glyphs.chars()) {
            let unknown = || {
                let at = place(tile(row.into(), column.into()));
                check.fail(format_args!("`{glyph}` at {at} is not in the legend"))
            };
            tiles.push(legend.get(&glyph).ok_or_else(unknown)?.clone());
        }
    }
    Ok(Grid::from_vec(STAGE, tiles).expect("the rows and their glyphs were counted"))
}

fn mark(arena: Arena, cell: Cell) -> Option<Mark> {
    if Gate::ALL.into_iter().any(|gate| arena.gate(gate) == cell) {
        return Some(Mark::Gate);
    }
    arena.objectives().contains(&cell).then_some(Mark::Objective)
}

fn place(cell: Cell) -> String {
    format!("row {}, column {}", cell.y, cell.x)
}
