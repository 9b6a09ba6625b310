//! Small matches with plain units, on the bundled numbers and legend.

use instep_defense::area::tile;
use instep_defense::content::{EnemyDef, UnitDef};
use instep_defense::*;
use instep_sim::grid::{Cell, Dir};
use instep_sim::{Frame, Game, Seat, Start, Tick, Vec2};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub const FILES: Files = Files {
    config: include_str!("../../../../data/config.json"),
    stages: include_str!("../../../../data/stages.json"),
    units: include_str!("../../../../data/units.json"),
    enemies: include_str!("../../../../data/enemies.json"),
    waves: include_str!("../../../../data/waves.json"),
};

pub fn bundled() -> Setup {
    Setup::new(Content::read(FILES).unwrap(), None, None).unwrap()
}

/// Columns 2 to 10 of rows 12 to 9, and of the boss field's rows 5 to 2.
const BOARD: [&str; 4] = ["^^^^^^^=S", ".......=#", "^b^a.~^=#", "E......=S"];

/// The bundled content on one plain stage. Every round is one `Walker` at full strength, without
/// a draft, and the bosses never attack.
pub struct Lab(pub Content);

fn merged<T: DeserializeOwned>(mut base: Value, changes: Value) -> T {
    base.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(base).unwrap()
}

impl Lab {
    pub fn new() -> Self {
        let mut lab = Self(Content::read(FILES).unwrap());
        lab.0.stages.stages.drain(1..4);
        for (row, glyphs) in (9..=12).rev().zip(BOARD) {
            for (column, glyph) in (2..).zip(glyphs.chars()) {
                lab = lab.tile(row, column, glyph);
                lab = lab.tile(row - 7, column, glyph).tile(row - 7, 20 - column, glyph);
            }
        }
        let mode = lab.mode();
        for round in &mut mode.rounds {
            (round.waves, round.strength, round.draft) = (vec!["Test".into()], 100, false);
        }
        for level in [&mut mode.final_assault, mode.hidden_core.as_mut().unwrap()] {
            (level.escort, level.strength) = ("Late".into(), 100);
            level.pool_percent = [100, 200, 300, 400];
        }
        lab.0.enemies.iter_mut().filter(|it| it.boss).for_each(|boss| boss.attack = 0);
        lab.0
            .waves
            .insert("Late".into(), vec![merged(json!({"enemy": "Walker"}), json!({"at": 2000}))]);
        lab.enemy("Walker", json!({}))
            .wave(json!([{"enemy": "Walker"}]))
            .unit("Guard", json!({}))
            .unit("Archer", json!({"position": "RANGED", "range": "bow"}))
    }

    pub fn mode(&mut self) -> &mut content::Mode {
        self.0.config.modes.get_mut("standard").unwrap()
    }

    pub fn with(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }

    /// Changes one tile of the stage.
    pub fn tile(mut self, row: usize, column: usize, glyph: char) -> Self {
        let glyphs = &mut self.0.stages.stages[0].rows[18 - row];
        glyphs.replace_range(column..=column, &glyph.to_string());
        self
    }

    /// Adds or replaces a unit: one that blocks 1 and strikes for 100 a second, but for `changes`.
    pub fn unit(mut self, name: &str, changes: Value) -> Self {
        let plain = json!({"name": name, "tier": 6, "position": "MELEE", "block": 1,
            "range": "front", "health": 10_000, "attack": 100, "attackInterval": 1});
        self.0.roster.units.retain(|unit| unit.name != name);
        self.0.roster.units.push(merged::<UnitDef>(plain, changes));
        self
    }

    /// Adds or replaces an enemy: a harmless one that walks at speed 1, but for `changes`.
    pub fn enemy(mut self, name: &str, changes: Value) -> Self {
        let plain = json!({"name": name, "health": 100_000, "attack": 0, "attackInterval": 1,
            "moveSpeed": 1});
        self.0.enemies.retain(|enemy| enemy.name != name);
        self.0.enemies.push(merged::<EnemyDef>(plain, changes));
        self
    }

    pub fn wave(mut self, groups: Value) -> Self {
        self.0.waves.insert("Test".into(), serde_json::from_value(groups).unwrap());
        self
    }

    pub fn start(self, seats: u8) -> Play {
        Play::new(Setup::new(self.0, None, None).unwrap(), Start { seed: 1, seats })
    }

    /// A solo battle about to begin, with these units in these rows and columns, facing right.
    pub fn battle(self, units: &[(&str, i16, i16)]) -> Play {
        let mut play = self.start(1);
        for &(name, row, column) in units {
            play.put(0, name, tile(row, column));
        }
        play.fight();
        play
    }
}

/// A match, and all of its events so far.
pub struct Play {
    pub setup: Setup,
    pub state: State,
    pub events: Vec<Event>,
}

impl Play {
    pub fn new(setup: Setup, start: Start) -> Self {
        Self { state: Defense::start(&setup, &start), setup, events: Vec::new() }
    }

    pub fn id(&self, name: &str) -> UnitId {
        self.setup.units().find(|(_, unit)| unit.name == name).unwrap().0
    }

    pub fn player(&mut self, seat: u8) -> &mut Player {
        &mut self.state.players[seat.into()]
    }

    /// Puts a unit, or a "platform", on a tile without asking the rules.
    pub fn put(&mut self, seat: u8, name: &str, at: Cell) {
        let piece = Piece::new((name != "platform").then(|| self.id(name)), at);
        self.player(seat).pieces.push(piece);
    }

    /// The first player's pieces of one kind.
    pub fn pieces(&self, name: &str) -> Vec<Piece> {
        let pieces = self.state.players[0].pieces.iter().copied();
        pieces.filter(|piece| piece.unit == Some(self.id(name))).collect()
    }

    pub fn step(&mut self, edit: impl FnOnce(&mut Frame<Option<Command>>)) {
        let mut frame = Frame::idle(Tick::ZERO, self.state.players.len() as u8);
        edit(&mut frame);
        Defense::step(&self.setup, &mut self.state, &frame, &mut self.events);
    }

    pub fn run(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.step(|_| {}));
    }

    /// Runs until `done`, and returns the ticks that it took.
    #[track_caller]
    pub fn until(&mut self, done: impl Fn(&Self) -> bool) -> u32 {
        for ticks in 0..30_000 {
            if done(self) {
                return ticks;
            }
            self.run(1);
        }
        panic!("it never happens");
    }

    #[track_caller]
    pub fn until_phase(&mut self, phase: Phase) -> u32 {
        self.until(|play| play.state.phase == phase)
    }

    /// Plays a tick with one command, and returns what its event says of it.
    pub fn send(&mut self, seat: u8, command: Command) -> Result<(), Refusal> {
        let first = self.events.len();
        self.step(|frame| frame.inputs[usize::from(seat)] = Some(command));
        match self.events[first] {
            Event::Refused { reason, .. } => Err(reason),
            Event::Done { seat: by, command: done, .. } => {
                assert_eq!((by, done), (Seat(seat), command));
                Ok(())
            }
            other => panic!("{other:?} came before the command"),
        }
    }

    /// Moves a piece of the first player, to face right.
    pub fn shift(&mut self, from: Cell, to: Cell) -> Result<(), Refusal> {
        self.send(0, Command::Move { from, to, facing: Dir::Right })
    }

    /// Ends prep. The battle's clock is then at 0.
    pub fn fight(&mut self) {
        self.step(|frame| frame.inputs.fill(Some(Command::Ready(true))));
    }

    /// Skips to the start of `round`.
    pub fn jump(&mut self, round: u8) {
        (self.state.round, self.state.phase) = (round - 1, Phase::Settlement);
        self.state.clock = u32::MAX;
        self.run(1);
    }

    pub fn field(&self) -> &Field {
        &self.state.fields[0]
    }

    pub fn fighter(&mut self, nth: usize) -> &mut Fighter {
        &mut self.state.fields[0].fighters[nth]
    }

    pub fn enemy(&mut self, nth: usize) -> &mut Enemy {
        &mut self.state.fields[0].enemies[nth]
    }

    pub fn position(&self, nth: usize) -> Vec2 {
        let ground = self.field().ground(&self.setup, &self.state);
        self.field().enemies[nth].position(&self.setup, ground)
    }

    /// The damage that each enemy of the first field has taken.
    pub fn wounds(&self) -> Vec<u32> {
        let wound = |it: &Enemy| it.max_health(&self.setup, &self.state) - it.health;
        self.field().enemies.iter().map(wound).collect()
    }

    /// The health of each fighter of the first field.
    pub fn healths(&self) -> Vec<u32> {
        self.field().fighters.iter().map(|fighter| fighter.health).collect()
    }

    pub fn lps(&self) -> Vec<u8> {
        self.state.players.iter().map(|player| player.lp).collect()
    }

    /// Runs for `ticks`, and returns the clock at each cue that is `wanted`.
    pub fn times(&mut self, ticks: u32, wanted: impl Fn(Cue) -> bool) -> Vec<u32> {
        let mut times = Vec::new();
        for _ in 0..ticks {
            self.events.clear();
            self.run(1);
            let cues = self
                .events
                .iter()
                .filter(|it| matches!(it, Event::Combat { cue, .. } if wanted(*cue)));
            times.extend(cues.map(|_| self.state.clock));
        }
        times
    }
}

pub fn hand(slot: i16) -> Cell {
    tile(7, slot)
}

/// Rows and columns, in order.
pub fn places(cells: impl IntoIterator<Item = Cell>) -> Vec<(i16, i16)> {
    let mut places: Vec<_> = cells.into_iter().map(|cell| (cell.y, cell.x)).collect();
    places.sort();
    places
}

pub fn is_attack(cue: Cue) -> bool {
    matches!(cue, Cue::Attacked(_))
}
