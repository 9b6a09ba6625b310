//! The bundled content, and small battles drawn as text.

use std::collections::BTreeSet;
use std::path::Path;

use instep_sim::data::DataError;
use instep_sim::grid::Cell;
use instep_sim::{Encoded, Frame, Game, Seat, Start, Tick};
use instep_tactics::*;

/// The bundled files, with `edit` applied to each name and text.
pub fn load(edit: impl Fn(&str, String) -> String) -> Result<Setup, DataError> {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../data");
    Setup::from_files(|name| Ok(edit(name, std::fs::read_to_string(data.join(name)).unwrap())))
}

pub fn bundled() -> Setup {
    load(|_, text| text).unwrap()
}

pub fn at(x: i16, y: i16) -> Cell {
    Cell::new(x, y)
}

/// The cells of `map` that show `mark`. Rows are separated by spaces, and y grows downward.
pub fn marked(map: &str, mark: char) -> Vec<Cell> {
    let rows = (0..).zip(map.split_whitespace());
    let cells = rows.flat_map(|(y, row)| (0..).zip(row.chars()).map(move |(x, c)| (at(x, y), c)));
    cells.filter(|&(_, c)| c == mark).map(|(cell, _)| cell).collect()
}

pub fn set(cells: impl IntoIterator<Item = Cell>) -> BTreeSet<Cell> {
    cells.into_iter().collect()
}

/// The first enemy.
pub const ENEMY: u16 = 3;

/// A run of two battles on one map.
///
/// `a`, `b` and `c` are the heroes, `e` an enemy, `f` one that flies, and `#` cover. All have 10
/// health; heroes move 3, and enemies do nothing. The cell states are `^` burning, `~` slippery,
/// `*` sticky, `%` oily and `O` a pit. A burn deals 1 and a collision 2.
pub struct Arena {
    pub setup: Setup,
    pub state: State,
    tick: Tick,
}

impl Arena {
    pub fn new(map: &str) -> Self {
        Self::with(map, 1, |_| {})
    }

    /// Every hero has `ability` alone.
    pub fn armed(map: &str, ability: Ability) -> Self {
        Self::with(map, 1, |setup| arm(setup, ability))
    }

    pub fn with(map: &str, seats: u8, edit: impl FnOnce(&mut Setup)) -> Self {
        let mut setup = setup_of(map);
        edit(&mut setup);
        let state = Tactics::start(&setup, &Start { seed: 0, seats });
        let mut arena = Self { setup, state, tick: Tick::ZERO };
        use CellState::*;
        for (mark, state) in "^~*%O".chars().zip([Burning, Slippery, Sticky, Oily, Pit]) {
            marked(map, mark).into_iter().for_each(|cell| arena.lay(cell, state));
        }
        arena
    }

    pub fn lay(&mut self, cell: Cell, state: CellState) {
        self.state.battle.set_ground(cell, Some(Ground { state, owner: EntityId(0), turns: 99 }));
    }

    pub fn entity(&self, id: u16) -> &Entity {
        self.state.battle.entity(EntityId(id)).unwrap()
    }

    /// The cell and health of `id`.
    pub fn status(&self, id: u16) -> (Cell, u16) {
        (self.entity(id).cell, self.entity(id).health)
    }

    pub fn cells_in(&self, state: CellState) -> BTreeSet<Cell> {
        let battle = &self.state.battle;
        set(battle
            .bounds()
            .cells()
            .filter(|&it| battle.ground(it).is_some_and(|it| it.state == state)))
    }

    /// Where the first hero can stop.
    pub fn reach(&self) -> BTreeSet<Cell> {
        set(self.state.battle.routes(self.entity(0)).into_keys())
    }

    /// Plays one tick, whose frame `fill` may fill.
    pub fn tick(&mut self, fill: impl FnOnce(&mut Frame<Option<Command>>)) -> Vec<Event> {
        self.tick = self.tick.next();
        let (mut frame, mut events) = (Frame::idle(self.tick, self.state.seats), Vec::new());
        fill(&mut frame);
        Tactics::step(&self.setup, &mut self.state, &frame, &mut events);
        events
    }

    pub fn send(&mut self, seat: u8, command: Command) -> Result<(), Refusal> {
        let events = self.tick(|frame| frame.inputs[Seat(seat).index()] = Some(command));
        match events.first() {
            Some(&Event::Refused { reason, .. }) => Err(reason),
            _ => Ok(()),
        }
    }

    /// Moves the first hero.
    pub fn walk(&mut self, x: i16, y: i16) -> Result<(), Refusal> {
        self.send(0, walk(0, x, y))
    }

    /// Uses the first hero's ability.
    pub fn aim(&mut self, x: i16, y: i16) -> Result<(), Refusal> {
        self.send(0, aim(0, x, y))
    }

    /// Plays until the run is in `phase`, and returns what happened.
    pub fn until(&mut self, phase: Phase) -> Vec<Event> {
        let mut events = Vec::new();
        for _ in 0..1000 {
            if self.state.phase == phase {
                return events;
            }
            events.extend(self.tick(|_| {}));
        }
        panic!("{phase:?} never came");
    }

    /// Ends the turn, and plays until the players' next one.
    pub fn next_turn(&mut self) -> Vec<Event> {
        self.send(0, Command::EndTurn).unwrap();
        self.until(Phase::Turn(Team::Players))
    }
}

pub fn walk(hero: u8, x: i16, y: i16) -> Command {
    Command::Order { hero, action: Action::Move(at(x, y)) }
}

pub fn aim(hero: u8, x: i16, y: i16) -> Command {
    Command::Order { hero, action: Action::Use { ability: 0, target: at(x, y) } }
}

pub fn choice(seat: u8, hero: u8) -> (Seat, Encoded) {
    (Seat(seat), Encoded::of(&HeroChoice(hero)).unwrap())
}

pub fn arm(setup: &mut Setup, ability: Ability) {
    setup.heroes.iter_mut().for_each(|hero| hero.abilities = vec![ability.clone()]);
}

/// An ability on one cell at any distance that does nothing yet.
pub fn ranged() -> Ability {
    Ability { range: 12, ..Ability::default() }
}

fn setup_of(map: &str) -> Setup {
    let unit = |name: &str, health, movement, flies| {
        let abilities = vec![Ability::default()];
        Unit { name: name.into(), health, movement, flies, abilities, layout: None }
    };
    // A hero that the map leaves out starts fallen, off the grid.
    let spawns = ['a', 'b', 'c'].map(|mark| marked(map, mark).pop());
    let (walkers, flyers) = (marked(map, 'e'), marked(map, 'f'));
    let enemies =
        [vec!["e".to_owned(); walkers.len()], vec!["f".to_owned(); flyers.len()]].concat();
    let layout = Layout {
        name: "arena".into(),
        width: map.split_whitespace().next().unwrap().len() as u8,
        height: map.split_whitespace().count() as u8,
        player_spawns: spawns.map(|cell| cell.unwrap_or(at(-1, -1))).into(),
        enemy_spawns: [walkers, flyers].concat(),
        cover_spawns: marked(map, '#'),
    };
    Setup {
        rules: Rules {
            ticks_per_second: 30,
            turn_ticks: 100,
            action_ticks: 1,
            interlude_ticks: 5,
            burn_damage: 1,
            collision_damage: 2,
            cover_health: 10,
            revive_health: 0,
        },
        heroes: spawns.map(|cell| unit("hero", cell.map_or(0, |_| 10), 3, false)).into(),
        enemies: vec![unit("e", 10, 0, false), unit("f", 10, 0, true)],
        layouts: Layouts { pool: vec![layout], bosses: Vec::new() },
        run: vec![Encounter { name: "test".into(), combat: Combat::Normal, enemies }; 2],
    }
}
