//! The card that describes whatever is pointed at.

use instep_defense::area::Arena;
use instep_defense::content::{
    Buildable, DamageKind, Mark, Passable, Position, Terrain, Tile, UnitDef,
};
use instep_defense::{EnemyId, Player, Setup, UnitId};
use instep_sim::Fx;
use instep_sim::grid::{Cell, Dir, Rect as Cells};
use instep_tools::window::egui::{Color32, Painter, Rect, vec2};
use instep_tools::window::theme;

use super::art;
use super::help::{BASICS, HELP};
use super::layout::Grid;
use super::screen::{Screen, Subject, paragraph};
use super::stage::Figure;
use crate::draw::{Pen, write};

/// Writes from the top of the card down.
struct Card<'a> {
    painter: &'a Painter,
    room: Rect,
}

pub fn show(screen: &Screen, frame: Rect, subject: Option<Subject>) {
    let setup = screen.setup;
    screen.painter.rect_filled(frame, theme::CORNER, theme::PANEL);
    let mut card =
        Card { painter: &screen.painter.with_clip_rect(frame), room: frame.shrink(12.0) };
    match subject {
        Some(Subject::Unit { unit, elite, bonus, health }) => {
            let (whole, attack) =
                (setup.unit_health(unit, elite, bonus), setup.unit_attack(unit, elite, bonus));
            card.unit(setup, unit, elite, out_of(health, whole), attack);
        }
        Some(Subject::Platform) => {
            art::raft(card.head("Floating platform", "Not a unit"));
            card.text("Set it on deep sea, and a unit can stand there.", theme::TEXT);
        }
        Some(Subject::Enemy { kind, health }) => card.enemy(screen, kind, health),
        Some(Subject::Tile(arena, cell)) => card.tile(screen, arena, cell),
        Some(Subject::BoardTile(cell)) => {
            let (station, arena) = screen.post();
            card.tile(screen, arena, station.cell(cell));
            let [home, there] =
                [cell, station.cell(cell)].map(|it| setup.tile(screen.state.stage, it));
            if let Some(home) =
                home.filter(|home| there.is_some_and(|it| !takes_alike(setup, home, it)))
            {
                let note = format!("Until the battle, it takes units as at home: {}.", home.name);
                card.text(note, theme::INFO);
            }
        }
        Some(Subject::ShopLevel) => {
            let title = format!("Shop level {}", screen.player.level);
            art::banner(card.head(&title, "More and stronger offers"));
            level_notes(setup, screen.player).iter().for_each(|note| card.text(note, theme::TEXT));
        }
        None => {
            paragraph(card.painter, &mut card.room, "How to play", 17.0, theme::TEXT);
            HELP.lines().take(BASICS).for_each(|line| card.text(line, theme::MUTED));
            let bonus = screen.player.bonus.description();
            if !bonus.is_empty() {
                card.text(format!("From cards: {bonus}"), theme::INFO);
            }
        }
    }
}

impl<'a> Card<'a> {
    /// Writes the title, and returns a pen for the portrait beside it.
    fn head(&mut self, title: &str, caption: &str) -> Pen<'a> {
        let corner = self.room.min;
        write(self.painter, corner + vec2(66.0, 16.0), title, 18.0, theme::TEXT);
        write(self.painter, corner + vec2(66.0, 39.0), caption, 13.0, theme::MUTED);
        self.room.min.y += 64.0;
        Pen::new(self.painter, corner + vec2(28.0, 28.0), 56.0)
    }

    fn text(&mut self, text: impl ToString, color: Color32) {
        paragraph(self.painter, &mut self.room, text, 13.0, color);
    }

    fn table(&mut self, rows: &[(&str, String)]) {
        for (name, value) in rows {
            write(self.painter, self.room.min + vec2(0.0, 8.0), name, 13.0, theme::MUTED);
            write(self.painter, self.room.min + vec2(70.0, 8.0), value, 13.0, theme::TEXT);
            self.room.min.y += 17.0;
        }
        self.room.min.y += 5.0;
    }

    fn tile(&mut self, screen: &Screen, arena: Arena, cell: Cell) {
        if let Some(tile) = screen.setup.ground(screen.state.stage, arena).tile(cell) {
            art::tile(self.head(&tile.name, "Terrain"), tile, screen.time);
            tile_notes(screen.setup, tile).iter().for_each(|note| self.text(note, theme::TEXT));
        }
    }

    fn unit(&mut self, setup: &Setup, unit: UnitId, elite: bool, health: String, attack: u32) {
        let def = setup.unit(unit);
        let rank = def.tier.map_or("Summon".into(), |tier| format!("Tier {tier}"));
        let caption = format!("{}{rank} · {}", if elite { "Elite · " } else { "" }, role(def));
        Figure { unit: Some(unit), elite, base: None }
            .draw(self.head(&def.name, &caption).scaled(1.15), setup);
        self.text(&def.description, theme::TEXT);
        self.range(setup, unit);
        self.table(&[
            ("Health", health),
            (
                if def.damage == DamageKind::Healing { "Heals" } else { "Attack" },
                format!("{attack} / {} s", def.attack_interval),
            ),
            ("Defence", def.defence.to_string()),
            ("Resists", format!("{}%", def.resistance)),
            ("Blocks", def.block.to_string()),
        ]);
        if let Some(skill) = &def.skill {
            self.text(format!("{}. {}", skill.name, skill.description()), theme::INFO);
        }
        let scale = setup.config().combat_time_scale;
        self.text(format!("Seconds pass {scale}× as fast in battle."), theme::MUTED);
    }

    /// A map of the unit's range, in the card's right part.
    fn range(&self, setup: &Setup, unit: UnitId) {
        let covered: Vec<_> = setup.range(unit, Cell::ZERO, Dir::Right).collect();
        let bounds =
            covered.iter().fold(Cells::new(Cell::new(0, -2), Cell::new(3, 2)), |all, cell| {
                let (min, max) = (all.min, all.max);
                Cells::new(
                    Cell::new(min.x.min(cell.x), min.y.min(cell.y)),
                    Cell::new(max.x.max(cell.x), max.y.max(cell.y)),
                )
            });
        let room = Rect::from_min_size(self.room.right_top() + vec2(-66.0, 14.0), vec2(66.0, 66.0));
        let grid = Grid::fit(bounds, room);
        for cell in bounds.cells() {
            let color = if covered.contains(&cell) { theme::INFO } else { theme::RAISED };
            self.painter.rect_filled(grid.rect(cell).shrink(1.0), 0, color);
        }
        art::arrow(
            grid.pen(self.painter, Cell::ZERO),
            art::heading(Dir::Right),
            -22.0,
            40.0,
            art::INK,
        );
    }

    fn enemy(&mut self, screen: &Screen, kind: EnemyId, health: Option<u32>) {
        let def = screen.setup.enemy(kind);
        let caption = match (def.boss, def.flying) {
            (true, _) => "Boss",
            (_, true) => "Flying enemy",
            _ => "Enemy",
        };
        let size = if def.boss { 0.9 } else { 1.15 };
        art::enemy(self.head(&def.name, caption).scaled(size), def, 0.0);
        self.text(&def.description, theme::TEXT);
        let reach = if def.range_radius > Fx::ZERO {
            format!("{} tiles", def.range_radius)
        } else {
            "its blocker".into()
        };
        self.table(&[
            ("Health", out_of(health, screen.state.enemy_health(screen.setup, kind))),
            ("Defence", def.defence.to_string()),
            ("Resists", format!("{}%", def.resistance)),
            ("Speed", def.move_speed.to_string()),
            ("Reaches", reach),
        ]);
        if def.flying {
            self.text("Only ranged units can hit it, and nothing blocks it.", theme::INFO);
        }
    }
}

fn out_of(left: Option<u32>, whole: u32) -> String {
    left.map_or(whole.to_string(), |left| format!("{left} / {whole}"))
}

pub fn role(unit: &UnitDef) -> &'static str {
    match (unit.damage, unit.position) {
        (DamageKind::Healing, _) => "Healer",
        (DamageKind::Magic, Position::Melee) => "Melee magic",
        (DamageKind::Magic, Position::Ranged) => "Ranged magic",
        (DamageKind::Physical, Position::Melee) => "Melee",
        (DamageKind::Physical, Position::Ranged) => "Ranged",
    }
}

/// What the shop's level gives, and what the next one would.
pub fn level_notes(setup: &Setup, player: &Player) -> Vec<String> {
    let offers = |level| format!("{} units of tiers up to {level}", setup.tier(level).offers);
    let now = format!("The shop offers {}.", offers(player.level));
    let Some(cost) = player.level_cost(setup) else {
        return vec![now, "This is the highest level.".into()];
    };
    let next = player.level + 1;
    let new = setup.units().filter(|(_, unit)| unit.tier == Some(next));
    let new: Vec<_> = new.map(|(_, unit)| unit.name.as_str()).collect();
    let mut notes =
        vec![now, format!("Level {next} offers {}, from the next reroll or round.", offers(next))];
    notes.extend((!new.is_empty()).then(|| format!("New there: {}.", new.join(", "))));
    notes.push(format!("It costs {cost} gold, and 1 less for each round that you wait."));
    notes
}

fn takes_alike(setup: &Setup, one: &Tile, other: &Tile) -> bool {
    setup.units().all(|(_, unit)| unit.may_stand(one, false) == unit.may_stand(other, false))
}

pub fn tile_notes(setup: &Setup, tile: &Tile) -> Vec<String> {
    let takes_melee = setup.units().any(|(_, unit)| {
        unit.position == Position::Melee && !unit.high_ground && unit.may_stand(tile, false)
    });
    let who = match tile.marks {
        Some(Mark::Gate) => "Enemies come in here.",
        Some(Mark::Objective) => "Each enemy that gets here is a leak, and costs life.",
        None if tile.buildable_type.is_some() => "Takes a unit only on a floating platform.",
        None if tile.buildable == Buildable::None => "No unit can stand here.",
        None if !takes_melee => {
            "For ranged units, and melee ones that can climb. They block nothing."
        }
        None if tile.lets_block() => "A unit here blocks the enemies that walk into it.",
        None => "A unit here attacks, but blocks nothing.",
    };
    let rules = &setup.config().terrain;
    let effect = tile.terrain.map(|terrain| match terrain {
        Terrain::Mire => {
            "Whoever stays in it attacks more slowly each second, and enemies walk more slowly."
                .into()
        }
        Terrain::Smog => "A unit here can be attacked only by an enemy that it blocks.".into(),
        Terrain::DeepSea => {
            format!("Enemies wade slowly, and take {} damage a second.", rules.deepsea.damage)
        }
        Terrain::Infection => format!(
            "Whoever touches it takes {} damage a second, and gains {}% attack and {} attack speed, \
             until {} s after the last contact.",
            rules.infection.damage, rules.infection.attack, rules.infection.attack_speed, rules.infection.duration
        ),
    });
    let barred = (tile.passable == Passable::FlyOnly).then(|| "Only flyers cross it.".into());
    [Some(who.into()), barred, effect].into_iter().flatten().collect()
}
