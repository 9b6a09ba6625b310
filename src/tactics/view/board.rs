//! The grid, with what lies and stands on it and what the player is about to do there.

use std::collections::BTreeMap;

use instep_sim::grid::Cell;
use instep_tactics::{Battle, Cause, Entity, EntityId, Event, Kind, Refusal, Setup, State};
use instep_tools::window::egui::{Color32, Painter, Pos2, Rect, Shape, Stroke};
use instep_tools::window::theme;

use super::art;
use super::effects::Effects;
use super::intent::Hand;
use super::projection::{Pen, Projection};

pub struct Board<'a> {
    pub painter: &'a Painter,
    pub grid: Projection,
    pub setup: &'a Setup,
    pub battle: &'a Battle,
    /// Seconds, for what flickers and flaps.
    pub time: f32,
}

impl Board<'_> {
    fn pen(&self, cell: Cell) -> Pen<'_> {
        self.grid.pen(self.painter, cell)
    }

    /// The cell that the player means by `point`: that of a figure's body, or else the floor's.
    pub fn pick(&self, point: Pos2) -> Option<Cell> {
        // The body stops short of the middle of the cell behind, which stays easy to pick.
        let bodies = self.battle.standing().filter_map(|(_, it)| {
            let (pen, tall) = (self.pen(it.cell), if it.kind == Kind::Cover { 32.0 } else { 42.0 });
            let body = Rect::from_two_pos(pen.at(-16.0, 0.0), pen.at(16.0, tall));
            body.contains(point).then_some(it.cell)
        });
        let cell = bodies.max_by_key(|cell| cell.x + cell.y).unwrap_or(self.grid.cell_at(point));
        self.battle.contains(cell).then_some(cell)
    }

    pub fn floor(&self) {
        let bounds = self.battle.bounds();
        for cell in bounds.cells() {
            let pen = self.pen(cell);
            for (on_edge, side, shade) in
                [(cell.y == bounds.max.y, -50.0, 0), (cell.x == bounds.max.x, 50.0, 1)]
            {
                if on_edge {
                    pen.fill(
                        &[(side, 0.0), (0.0, -25.0), (0.0, -42.0), (side, -17.0)],
                        art::CLIFF[shade],
                    );
                }
            }
            pen.tile(0.97, art::FLOOR[usize::from((cell.x + cell.y) % 2 == 0)]);
            if let Some(ground) = self.battle.ground(cell) {
                art::cell_state(pen, ground.state, self.time + f32::from(cell.x * 3 + cell.y));
            }
        }
    }

    /// Where the hero can move to, or aim at. A cross marks a cell in range but out of sight.
    pub fn choices(&self, hand: Hand) {
        let (battle, from) = (&hand.state.battle, hand.hero.cell);
        // The selection is marked on the floor, where it hides nobody.
        self.pen(from).faded(0.45 + 0.15 * (self.time * 4.0).sin()).tile(0.94, theme::ACCENT);
        self.pen(from).outline(0.94, 4.0, theme::ACCENT);
        let Some((_, ability)) = hand.armed else {
            for cell in battle.routes(hand.hero).into_keys().filter(|&cell| cell != from) {
                self.pen(cell).faded(0.26).tile(0.9, theme::INFO);
                self.pen(cell).oval((0.0, 0.0), (5.0, 2.5), theme::INFO);
            }
            return;
        };
        if ability.is_self_centred() {
            return battle
                .area(ability, from, from)
                .into_iter()
                .for_each(|cell| self.aimable(cell));
        }
        for cell in battle.bounds().cells() {
            match battle.check_aim(ability, from, cell) {
                Ok(()) => self.aimable(cell),
                Err(Refusal::OutOfSight) => {
                    let pen = self.pen(cell);
                    pen.tile(0.97, Color32::from_black_alpha(110));
                    pen.line(&[(-10.0, -5.0), (10.0, 5.0)], 2.0, theme::MUTED);
                    pen.line(&[(-10.0, 5.0), (10.0, -5.0)], 2.0, theme::MUTED);
                }
                Err(_) => {}
            }
        }
    }

    fn aimable(&self, cell: Cell) {
        self.pen(cell).faded(0.14).tile(0.86, theme::ACCENT);
        self.pen(cell).faded(0.7).outline(0.86, 1.5, theme::ACCENT);
    }

    /// Where the enemy on `cell` could go on its next turn, as things stand.
    pub fn enemy_reach(&self, cell: Cell) {
        let Some((_, enemy @ Entity { kind: Kind::Enemy(_), .. })) = self.battle.occupant(cell)
        else {
            return;
        };
        let movement = enemy.kind.unit(self.setup).map_or(0, |unit| unit.movement);
        for cell in self.battle.routes(&Entity { movement, ..enemy.clone() }).into_keys() {
            self.pen(cell).faded(0.8).outline(0.5, 1.8, theme::BAD);
        }
    }

    pub fn cursor(&self, cell: Cell) {
        self.pen(cell).outline(0.97, 2.5, theme::TEXT);
    }

    /// The cells that `events` to come will affect, and the ways that entities will take.
    pub fn foreseen_floor(&self, events: &[Event]) {
        for event in events {
            match event {
                Event::Used { area, .. } => {
                    area.iter()
                        .for_each(|&cell| self.pen(cell).faded(0.55).tile(0.94, theme::ACCENT));
                }
                Event::Ignited(cell) => self.pen(*cell).faded(0.7).tile(0.94, art::FLAME),
                Event::Moved { path, .. } => {
                    let points = path.iter().map(|&cell| self.grid.center(cell)).collect();
                    self.painter.line(points, Stroke::new(self.grid.width * 0.04, theme::TEXT));
                }
                _ => {}
            }
        }
    }

    /// Where `events` to come will leave entities, and with how much health.
    pub fn foreseen_air(&self, events: &[Event]) {
        let mut changes = BTreeMap::<EntityId, (Cell, i32, bool)>::new();
        for event in events {
            match *event {
                Event::Used { from, target, .. } => self.sight_line(from, target, theme::TEXT),
                Event::Moved { id, ref path, .. } => {
                    if let (Some(entity), Some(&end)) = (self.battle.entity(id), path.last()) {
                        art::figure(self.pen(end).faded(0.5), self.setup, entity.kind, self.time);
                    }
                }
                Event::Hurt { cell, amount, cause: Cause::Burning, .. } => {
                    // Below the place of the other badges, which a healed hero has too.
                    self.pen(cell).moved(0.0, 18.0).badge(
                        format!("-{amount} fire"),
                        14.0,
                        art::FLAME,
                    );
                }
                Event::Hurt { id, cell, amount, .. } => {
                    changes.entry(id).or_insert((cell, 0, false)).1 -= i32::from(amount);
                }
                Event::Healed { id, cell, amount, .. } => {
                    changes.entry(id).or_insert((cell, 0, false)).1 += i32::from(amount);
                }
                Event::Fell { id, cell, .. } => {
                    changes.entry(id).or_insert((cell, 0, false)).2 = true
                }
                _ => {}
            }
        }
        for (cell, change, falls) in changes.into_values() {
            let text = match (change, falls) {
                (0, true) => "KO".to_owned(),
                (_, true) => format!("{change:+} KO"),
                (_, false) => format!("{change:+}"),
            };
            let color = if change < 0 || falls { theme::BAD } else { theme::GOOD };
            self.pen(cell).moved(0.0, 44.0).badge(text, 15.0, color);
        }
    }

    pub fn sight_line(&self, from: Cell, to: Cell, color: Color32) {
        let ends = [from, to].map(|cell| self.grid.center(cell));
        self.painter.extend(Shape::dashed_line(&ends, Stroke::new(2.0, color), 7.0, 5.0));
    }

    /// Why a click on `cell` would do nothing.
    pub fn objection(&self, cell: Cell, reason: Refusal) {
        self.pen(cell).moved(0.0, -42.0).tag(reason, 14.0, theme::MUTED);
    }

    /// All entities from the back to the front, each with its health over its own feet.
    pub fn figures(&self, state: &State, effects: &Effects) {
        let standing = self.battle.standing().map(|(id, _)| (id, 1.0));
        let mut figures: Vec<(&Entity, Pen, Color32)> = standing
            .chain(effects.fading())
            .filter_map(|(id, opacity)| {
                let entity = self.battle.entity(id)?;
                let pose = effects.pose(self.grid, id, entity.cell);
                let pen = Pen::new(self.painter, pose.feet, self.grid.width).faded(opacity);
                let seat = u8::try_from(id.0).ok().and_then(|slot| state.commander(slot));
                let color = seat.map_or(theme::TEXT, theme::seat_color);
                Some((entity, Pen { flash: pose.flash, ..pen }, color))
            })
            .collect();
        figures.sort_by(|a, b| a.1.origin.y.total_cmp(&b.1.origin.y));
        for (entity, pen, color) in figures {
            art::base(Pen { flash: 0.0, ..pen }, entity.kind, color);
            art::figure(pen, self.setup, entity.kind, self.time);
            self.health(entity, Pen { flash: 0.0, ..pen });
        }
    }

    fn health(&self, entity: &Entity, pen: Pen) {
        let full = entity.kind.full_health(self.setup);
        let color = match entity.kind {
            _ if entity.health == 0 => return,
            Kind::Cover if entity.health == full => return,
            Kind::Cover => theme::MUTED,
            Kind::Hero(_) => theme::GOOD,
            Kind::Enemy(_) => theme::BAD,
        };
        let bar = Rect::from_two_pos(pen.at(-7.0, 2.0), pen.at(23.0, -3.0));
        theme::meter(self.painter, bar, f32::from(entity.health) / f32::from(full), color);
        pen.moved(-19.0, 0.0).tag(entity.health, 11.0, theme::TEXT);
    }
}
