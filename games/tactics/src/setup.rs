//! The game's content, exactly as the data files hold it.

use instep_sim::data::{self, DataError, same_name};
use instep_sim::grid::{Cell, Rect};
use serde::{Deserialize, Serialize};

/// The heroes of a party, and so the most players.
pub const HEROES: u8 = 3;

/// Everything that a match is played with. Each field is one data file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    /// `rules.json`
    pub rules: Rules,
    /// `heroes.json`: the party, in the order of its slots, unless the players choose.
    pub heroes: Vec<Unit>,
    /// `enemies.json`
    pub enemies: Vec<Unit>,
    /// `layouts.json`
    pub layouts: Layouts,
    /// `run.json`: the battles, in order.
    pub run: Vec<Encounter>,
}

impl Setup {
    /// Reads and checks the data files, whose texts `text_of` finds by name.
    pub fn from_files<T: AsRef<str>, E: From<DataError>>(
        mut text_of: impl FnMut(&'static str) -> Result<T, E>,
    ) -> Result<Self, E> {
        let setup = Self {
            rules: data::read(file::RULES, text_of(file::RULES)?.as_ref())?,
            heroes: data::read(file::HEROES, text_of(file::HEROES)?.as_ref())?,
            enemies: data::read(file::ENEMIES, text_of(file::ENEMIES)?.as_ref())?,
            layouts: data::read(file::LAYOUTS, text_of(file::LAYOUTS)?.as_ref())?,
            run: data::read(file::RUN, text_of(file::RUN)?.as_ref())?,
        };
        setup.check()?;
        Ok(setup)
    }

    /// The kind of enemy called `name`, with its number.
    pub(crate) fn enemy(&self, name: &str) -> Option<(u8, &Unit)> {
        (0..=u8::MAX).zip(&self.enemies).find(|(_, unit)| same_name(&unit.name, name))
    }
}

/// The data files' names within the data folder.
pub(crate) mod file {
    pub const RULES: &str = "tactics/rules.json";
    pub const HEROES: &str = "tactics/heroes.json";
    pub const ENEMIES: &str = "tactics/enemies.json";
    pub const LAYOUTS: &str = "tactics/layouts.json";
    pub const RUN: &str = "tactics/run.json";
}

/// The numbers that belong to no unit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// The tick rate.
    pub ticks_per_second: u16,
    /// The timer of the players' turn.
    pub turn_ticks: u32,
    /// The pause before each action of an enemy.
    pub action_ticks: u16,
    /// The pause after a battle.
    pub interlude_ticks: u16,
    /// What a burning cell deals as its occupant's turn starts, and again as it ends.
    pub burn_damage: u16,
    /// What a push into an entity or an edge deals.
    pub collision_damage: u16,
    /// The health of cover.
    pub cover_health: u16,
    /// The health with which a fallen hero starts the next battle. At 0 it stays down.
    pub revive_health: u16,
}

/// A hero, or a kind of enemy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    /// Its name.
    pub name: String,
    /// Its full health.
    pub health: u16,
    /// Its allowance of cardinal steps a turn.
    pub movement: u8,
    /// Whether it is ungrounded.
    #[serde(default)]
    pub flies: bool,
    /// What it can do, once a turn.
    pub abilities: Vec<Ability>,
    /// The layout on which this boss is always met.
    #[serde(default)]
    pub layout: Option<String>,
}

/// One thing that a unit can do to the cells of a shape.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ability {
    /// Its name.
    pub name: String,
    /// The cells that it affects.
    pub shape: Shape,
    /// Whether the shape leaves out its centre.
    #[serde(default)]
    pub spares_centre: bool,
    /// The radius within which the shape's centre may lie; 0 centres it on the user.
    #[serde(default)]
    pub range: u8,
    /// Whether the user must see the centre, or each cell of a line.
    #[serde(default)]
    pub needs_sight: bool,
    /// Dealt to opponents and cover.
    #[serde(default)]
    pub damage: u16,
    /// Given to the user's team.
    #[serde(default)]
    pub heal: u16,
    /// Whether opponents and cover are pushed away.
    #[serde(default)]
    pub push: bool,
    /// The state that the cells are left in.
    #[serde(default)]
    pub leaves: Option<Leaves>,
    /// For how many of the user's next turns it cannot be used.
    #[serde(default)]
    pub cooldown: u8,
}

/// The cells of an ability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// The centre alone.
    #[default]
    Cell,
    /// The cells that share a side or a corner with the centre.
    Adjacent,
    /// The cells within so many cardinal steps of the centre.
    Radius(u8),
    /// The square that reaches so far from the centre.
    Square(u8),
    /// So many cells from the user, in one cardinal direction.
    CardinalLine(u8),
    /// So many cells from the user, in one diagonal direction.
    DiagonalLine(u8),
}

/// The state that an ability leaves on its cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Leaves {
    /// Which state.
    pub state: CellState,
    /// For how many of the user's turns, this one included.
    pub turns: u8,
}

/// What a cell does to grounded entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CellState {
    /// Hurts the occupant as its turn starts and ends.
    Burning,
    /// Who enters slides on.
    Slippery,
    /// Leaving costs 2 movement, or the last 1.
    Sticky,
    /// Fire turns it and its cardinal oily neighbours to burning.
    Oily,
    /// Not walkable.
    Pit,
}

/// All layouts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layouts {
    /// Those that a battle draws from.
    pub pool: Vec<Layout>,
    /// Those that are played only when a boss names them.
    #[serde(default)]
    pub bosses: Vec<Layout>,
}

impl Layouts {
    /// The pool, then the bosses' layouts.
    pub fn all(&self) -> impl Iterator<Item = &Layout> {
        self.pool.iter().chain(&self.bosses)
    }

    /// The layout called `name`, with its place among [`Self::all`].
    pub fn named(&self, name: &str) -> Option<(u16, &Layout)> {
        (0..=u16::MAX).zip(self.all()).find(|(_, layout)| same_name(&layout.name, name))
    }
}

/// A battlefield, and where things start on it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    /// Its name.
    pub name: String,
    /// Its cells along x.
    pub width: u8,
    /// Its cells along y.
    pub height: u8,
    /// Exactly 3, in the party's order.
    pub player_spawns: Vec<Cell>,
    /// Exactly 10, filled in order.
    pub enemy_spawns: Vec<Cell>,
    /// Any number, all filled.
    #[serde(default)]
    pub cover_spawns: Vec<Cell>,
}

impl Layout {
    /// The cells of its grid.
    pub fn bounds(&self) -> Rect {
        Rect::sized(self.width.into(), self.height.into())
    }
}

/// One battle of the run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Encounter {
    /// Its name.
    pub name: String,
    /// How it is announced.
    pub combat: Combat,
    /// The enemies by name, in the order of their spawns.
    pub enemies: Vec<String>,
}

/// The type of an encounter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Combat {
    /// An ordinary battle.
    Normal,
    /// A hard one.
    Elite,
    /// One with a boss.
    Boss,
}
