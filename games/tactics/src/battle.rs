//! The grid of one battle, and what stands and lies on it.

use instep_sim::Rng;
use instep_sim::grid::{Cell, Grid, Rect};
use serde::{Deserialize, Serialize};

use crate::{Ability, CellState, Encounter, Layout, Setup, Unit};

/// An entity's place in its battle's list: the heroes by slot, then the enemies, then the cover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EntityId(pub u16);

/// One of the two sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Team {
    /// The heroes.
    Players,
    /// Their opponents.
    Enemies,
}

/// What an entity is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// That one of [`Setup::heroes`].
    Hero(u8),
    /// That one of [`Setup::enemies`].
    Enemy(u8),
    /// Something to hide behind.
    Cover,
}

impl Kind {
    /// Its side. Cover has none.
    pub fn team(self) -> Option<Team> {
        match self {
            Self::Hero(_) => Some(Team::Players),
            Self::Enemy(_) => Some(Team::Enemies),
            Self::Cover => None,
        }
    }

    /// Its entry in the setup. Cover has none.
    pub fn unit(self, setup: &Setup) -> Option<&Unit> {
        match self {
            Self::Hero(slot) => setup.heroes.get(usize::from(slot)),
            Self::Enemy(kind) => setup.enemies.get(usize::from(kind)),
            Self::Cover => None,
        }
    }

    /// Its full health.
    pub fn full_health(self, setup: &Setup) -> u16 {
        self.unit(setup).map_or(setup.rules.cover_health, |unit| unit.health)
    }

    /// What it can do.
    pub fn abilities(self, setup: &Setup) -> &[Ability] {
        self.unit(setup).map_or(&[], |unit| &unit.abilities)
    }
}

/// A hero, an enemy or a piece of cover. At no health it is off the grid, but keeps its id.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entity {
    /// What it is.
    pub kind: Kind,
    /// Where it is, or fell.
    pub cell: Cell,
    /// What is left of its health.
    pub health: u16,
    /// Whether it is ungrounded.
    pub flies: bool,
    /// What is left of this turn's movement.
    pub movement: u8,
    /// Whether this turn's ability is still to be used.
    pub may_act: bool,
    /// Whether its turn is going on.
    pub active: bool,
    /// For each ability, in how many of its turns it can be used again.
    pub cooldowns: Vec<u8>,
}

impl Entity {
    /// One whose turn has not come yet.
    pub(crate) fn new(setup: &Setup, kind: Kind, cell: Cell, health: u16) -> Self {
        let flies = kind.unit(setup).is_some_and(|unit| unit.flies);
        let cooldowns = vec![0; kind.abilities(setup).len()];
        Self { kind, cell, health, flies, movement: 0, may_act: false, active: false, cooldowns }
    }
}

/// A cell's state, with whose it is and how long it lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ground {
    /// The state.
    pub state: CellState,
    /// Who left it.
    pub owner: EntityId,
    /// It goes when so many more of the owner's turns have started.
    pub turns: u8,
}

/// One cell: at most one entity, and at most one state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Tile {
    occupant: Option<EntityId>,
    ground: Option<Ground>,
}

/// What a cell is to one mover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Properties {
    /// Grounded entities can pass through it, if it is movable.
    pub walkable: bool,
    /// Entities can pass through it at all.
    pub movable: bool,
    /// Another entity is there, so nothing can stop on it.
    pub occupied: bool,
    /// It blocks line of sight.
    pub obstructed: bool,
}

/// One battle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Battle {
    layout: u16,
    entities: Vec<Entity>,
    tiles: Grid<Tile>,
}

impl Battle {
    /// Picks the layout of `encounter`, and spawns the `party`, each at its health, then the
    /// enemies and the cover.
    pub fn new(setup: &Setup, encounter: &Encounter, party: &[(Kind, u16)], rng: &mut Rng) -> Self {
        let enemies: Vec<_> = encounter.enemies.iter().filter_map(|it| setup.enemy(it)).collect();
        let pool: Vec<_> = (0..=u16::MAX).zip(&setup.layouts.pool).collect();
        let (number, layout) = enemies
            .iter()
            .find_map(|(_, boss)| setup.layouts.named(boss.layout.as_ref()?))
            .or_else(|| rng.choose(&pool).copied())
            .expect("a checked setup has a layout in its pool");

        let tiles = Grid::filled(layout.bounds(), Tile::default());
        let mut battle = Self { layout: number, entities: Vec::new(), tiles };
        for (&(kind, health), &cell) in party.iter().zip(&layout.player_spawns) {
            battle.spawn(setup, kind, cell, health);
        }
        for (&(kind, unit), &cell) in enemies.iter().zip(&layout.enemy_spawns) {
            battle.spawn(setup, Kind::Enemy(kind), cell, unit.health);
        }
        for &cell in &layout.cover_spawns {
            battle.spawn(setup, Kind::Cover, cell, setup.rules.cover_health);
        }
        battle
    }

    fn spawn(&mut self, setup: &Setup, kind: Kind, cell: Cell, health: u16) {
        let Ok(id) = self.entities.len().try_into().map(EntityId) else { return };
        self.entities.push(Entity::new(setup, kind, cell, health));
        self.set_occupant(cell, (health > 0).then_some(id));
    }

    /// The layout that it is played on.
    pub fn layout<'a>(&self, setup: &'a Setup) -> Option<&'a Layout> {
        setup.layouts.all().nth(self.layout.into())
    }

    /// Whether `cell` is on the grid.
    pub fn contains(&self, cell: Cell) -> bool {
        self.tiles.get(cell).is_some()
    }

    /// The cells of the grid.
    pub fn bounds(&self) -> Rect {
        self.tiles.bounds()
    }

    /// The entity `id`, even if it has fallen.
    pub fn entity(&self, id: EntityId) -> Option<&Entity> {
        self.entities.get(usize::from(id.0))
    }

    /// The entities on the grid, in the order of their ids.
    pub fn standing(&self) -> impl Iterator<Item = (EntityId, &Entity)> {
        (0..=u16::MAX).map(EntityId).zip(&self.entities).filter(|(_, it)| it.health > 0)
    }

    /// The heroes and enemies on the grid.
    pub fn fighters(&self) -> impl Iterator<Item = (EntityId, &Entity)> {
        self.standing().take_while(|(_, it)| it.kind != Kind::Cover)
    }

    /// The members of `team` on the grid.
    pub fn team(&self, team: Team) -> impl Iterator<Item = (EntityId, &Entity)> {
        self.fighters().filter(move |(_, it)| it.kind.team() == Some(team))
    }

    /// The entity on `cell`.
    pub fn occupant(&self, cell: Cell) -> Option<(EntityId, &Entity)> {
        let id = self.tiles.get(cell)?.occupant?;
        Some((id, self.entity(id)?))
    }

    /// The state of `cell`.
    pub fn ground(&self, cell: Cell) -> Option<Ground> {
        self.tiles.get(cell)?.ground
    }

    /// The state of `cell` as `entity` feels it: flyers ignore them all.
    pub(crate) fn underfoot(&self, entity: &Entity, cell: Cell) -> Option<CellState> {
        self.ground(cell).filter(|_| !entity.flies).map(|ground| ground.state)
    }

    /// What `cell` is to `mover`, which is never in its own way.
    pub fn properties(&self, mover: &Entity, cell: Cell) -> Properties {
        let other = self.occupant(cell).filter(|_| cell != mover.cell).map(|(_, it)| it.kind);
        let cover = other == Some(Kind::Cover);
        let opponent = other.and_then(Kind::team).is_some_and(|it| Some(it) != mover.kind.team());
        Properties {
            walkable: !cover && self.ground(cell).is_none_or(|it| it.state != CellState::Pit),
            movable: self.contains(cell) && !opponent,
            occupied: other.is_some(),
            obstructed: self.obstructed(cell),
        }
    }

    pub(crate) fn obstructed(&self, cell: Cell) -> bool {
        self.occupant(cell).is_some_and(|(_, it)| it.kind == Kind::Cover)
    }

    pub(crate) fn entity_mut(&mut self, id: EntityId) -> Option<&mut Entity> {
        self.entities.get_mut(usize::from(id.0))
    }

    pub(crate) fn set_occupant(&mut self, cell: Cell, occupant: Option<EntityId>) {
        if let Some(tile) = self.tiles.get_mut(cell) {
            tile.occupant = occupant;
        }
    }

    /// Replaces the state of `cell`.
    pub fn set_ground(&mut self, cell: Cell, ground: Option<Ground>) {
        if let Some(tile) = self.tiles.get_mut(cell) {
            tile.ground = ground;
        }
    }

    /// Puts `id` on the free cell `to`.
    pub(crate) fn relocate(&mut self, id: EntityId, to: Cell) {
        let Some(entity) = self.entity_mut(id) else { return };
        let from = std::mem::replace(&mut entity.cell, to);
        self.set_occupant(from, None);
        self.set_occupant(to, Some(id));
    }
}
