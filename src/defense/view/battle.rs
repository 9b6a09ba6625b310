//! A battle: its units, enemies and shots, and small maps of the others.

use instep_defense::content::DamageKind;
use instep_defense::{Aim, Cue, Enemy, Exposure, Field, Fighter, Shot};
use instep_tools::window::egui::{Color32, Pos2, Rect, vec2};
use instep_tools::window::theme;

use super::art;
use super::effects::Effects;
use super::layout::{Grid, columns, point};
use super::pings::Map;
use super::screen::{Screen, Subject};
use super::stage::{self, Figure};
use crate::draw::{Pen, plate, write};

/// One field as it is drawn in this frame.
pub struct Battle<'a> {
    pub field: &'a Field,
    /// The same field a tick earlier.
    pub before: &'a Field,
    pub number: u8,
    pub grid: Grid,
    pub effects: &'a Effects,
}

impl Battle<'_> {
    pub fn show(&self, screen: &mut Screen) {
        self.ground(screen);
        let pointed = screen.pointer.and_then(|pointer| self.grid.cell_at(pointer));
        let pointed = self.field.fighters.iter().find(|fighter| Some(fighter.at) == pointed);
        if let Some(&Fighter { unit, at, facing, casting, .. }) = pointed {
            if casting > 0 {
                stage::range(
                    screen,
                    self.grid,
                    screen.setup.skill_range(unit, at, facing),
                    theme::ACCENT,
                );
            } else {
                stage::range(screen, self.grid, screen.setup.range(unit, at, facing), theme::INFO);
            }
        }
        let is_huge = |enemy: &&Enemy| screen.setup.enemy(enemy.kind).hit_area.is_some();
        let (huge, mut others): (Vec<_>, Vec<_>) = self.field.enemies.iter().partition(is_huge);
        others.sort_by_key(|enemy| screen.setup.enemy(enemy.kind).flying);
        huge.into_iter().for_each(|enemy| self.enemy(screen, enemy));
        self.field.fighters.iter().for_each(|fighter| self.fighter(screen, fighter));
        others.into_iter().for_each(|enemy| self.enemy(screen, enemy));
        self.field.shots.iter().for_each(|shot| self.shot(screen, shot));
        self.effects.show_battle(screen, self.grid, self.number);
        if let Some(&Fighter { unit, elite, seat, health, .. }) = pointed {
            let bonus = screen.state.player(seat).map(|player| player.bonus).unwrap_or_default();
            screen.asks.subject = Some(Subject::Unit { unit, elite, bonus, health: Some(health) });
        }
    }

    fn ground(&self, screen: &mut Screen) {
        stage::ground(screen, self.grid, self.field.arena);
        screen.asks.maps.push(Map::new(self.field.seat, self.field.arena, self.grid));
    }

    fn fighter(&self, screen: &Screen, fighter: &Fighter) {
        let (setup, place) = (screen.setup, point(fighter.at.center()));
        let pen = self.grid.pen(screen.painter, fighter.at);
        let base = Some((fighter.seat, fighter.facing));
        let figure = Figure { unit: Some(fighter.unit), elite: fighter.elite, base };
        if self.grid.cells.contains(fighter.at)
            && let Some(tile) = self.field.ground(setup, screen.state).tile(fighter.at)
            && tile.buildable_type.is_some()
        {
            art::raft(pen);
        }
        if !fighter.stands() {
            figure.draw(pen.faded(0.25), setup);
            let seconds = u32::from(fighter.wait).div_ceil(setup.ticks_per_second());
            return pen.tag(format!("{seconds} s"), 13.0, theme::MUTED);
        }
        if fighter.casting > 0 {
            pen.faded(0.4 + 0.15 * (screen.time * 8.0).sin()).dot((0.0, 0.0), 46.0, theme::ACCENT);
        }
        let jolt = |fits| self.effects.jolt(self.number, screen.time, place, fits);
        let lunge =
            art::heading(fighter.facing) * 7.0 * jolt(|cue| matches!(cue, Cue::Attacked(_)));
        let flash = 0.5 * jolt(|cue| matches!(cue, Cue::UnitHit(_)));
        figure.draw(Pen { flash, ..pen.moved(lunge.x, lunge.y) }, setup);
        let health = fighter.health as f32 / fighter.max_health(setup, screen.state) as f32;
        bar(pen.moved(0.0, -27.0), 27.0, health, theme::GOOD);
        if let Some(skill) = &setup.unit(fighter.unit).skill {
            let charge = f32::from(fighter.charge) / f32::from(skill.full_charge());
            let (share, color) =
                if fighter.casting > 0 { (1.0, theme::ACCENT) } else { (charge, theme::INFO) };
            bar(pen.moved(0.0, -34.0), 27.0, share, color);
        }
        afflictions(pen, fighter.exposure);
    }

    /// Where `enemy` is between the last two ticks, in tiles.
    fn place(&self, screen: &Screen, enemy: &Enemy) -> Pos2 {
        let ground = self.field.ground(screen.setup, screen.state);
        let before =
            self.before.enemies.iter().find(|it| it.id == enemy.id && it.left >= enemy.left);
        let position = |enemy: &Enemy| enemy.position(screen.setup, ground);
        screen.scene.between(position(before.unwrap_or(enemy)), position(enemy))
    }

    fn enemy(&self, screen: &mut Screen, enemy: &Enemy) {
        let (def, place) = (screen.setup.enemy(enemy.kind), self.place(screen, enemy));
        let flash = 0.6
            * self
                .effects
                .jolt(self.number, screen.time, place, |cue| matches!(cue, Cue::EnemyHit { .. }));
        let mut pen = Pen::new(screen.painter, self.grid.point(place), self.grid.tile);
        let mut beat = (enemy.left.to_f32() * 14.0).sin();
        if let Some(body) = def.hit_area {
            pen = pen.moved(0.0, 100.0 * body.up.to_f32());
            let (across, up) = (body.columns.to_f32() * 50.0, body.rows.to_f32() * 50.0);
            pen.faded(0.2).block((-across, -up), (across, up), 12.0, theme::BAD);
            (pen, beat) = (pen.scaled(up.min(across) / 50.0), (screen.time * 1.5).sin());
        } else if !def.boss {
            // A crowd on one spot fans out a little, so that it looks like a crowd.
            pen = pen.moved(0.0, f32::from(enemy.id % 5) * 6.0 - 12.0).scaled(0.85);
        }
        if def.flying {
            pen.faded(0.4).oval((0.0, -26.0), (18.0, 6.0), art::INK);
            (pen, beat) = (pen.moved(0.0, 16.0), (screen.time * 11.0 + f32::from(enemy.id)).sin());
        }
        let mirrored = self.field.ground(screen.setup, screen.state).path(enemy.route).next_back();
        let mirrored = mirrored.is_some_and(|objective| f32::from(objective.x) > place.x);
        art::enemy(
            Pen { mirrored, flash: if def.boss { flash / 4.0 } else { flash }, ..pen },
            def,
            beat,
        );
        let whole = enemy.max_health(screen.setup, screen.state);
        if !def.boss && enemy.health < whole {
            bar(pen.moved(0.0, 36.0), 24.0, enemy.health as f32 / whole as f32, theme::BAD);
        }
        if enemy.stunned > 0 {
            art::star(pen.moved(14.0 * (screen.time * 7.0).sin(), 48.0), 10.0, theme::ACCENT);
        }
        afflictions(pen, enemy.exposure);
        if screen.pointer.is_some_and(|pointer| pointer.distance(pen.origin) < 40.0 * pen.scale) {
            screen.asks.subject =
                Some(Subject::Enemy { kind: enemy.kind, health: Some(enemy.health) });
        }
    }

    fn shot(&self, screen: &Screen, shot: &Shot) {
        let before = self.before.shots.iter().find(|it| it.id == shot.id).unwrap_or(shot);
        let head = self.grid.point(screen.scene.between(before.at, shot.at));
        let trail = self.grid.point(point(before.at)) - self.grid.point(point(shot.at));
        let color = match shot.aim {
            Aim::AtFighter { .. } => theme::BAD,
            Aim::AtEnemy { by, .. } if screen.setup.unit(by).damage == DamageKind::Magic => {
                art::MAGIC
            }
            Aim::AtEnemy { .. } => theme::ACCENT,
        };
        let width = self.grid.tile * 0.05;
        screen.painter.line_segment([head + trail, head], (width, color.gamma_multiply(0.55)));
        screen.painter.circle_filled(head, width * 1.3, color);
    }

    /// The field in small, as a button that switches to it.
    fn show_small(&self, screen: &mut Screen, rect: Rect) {
        let (state, Field { seat, partner, .. }) = (screen.state, self.field);
        let names: Vec<_> =
            partner.iter().chain([seat]).rev().map(|&seat| screen.who(seat)).collect();
        let shown = state.field_of(screen.seat).is_some_and(|field| field.seat == *seat);
        let (response, painter) =
            plate(screen.ui, rect, &format!("Field {}", self.number), shown, true);
        if response.clicked() {
            screen.asks.watch =
                Some(partner.filter(|it| Some(*it) == screen.scene.seat).unwrap_or(*seat));
        }
        write(
            &painter,
            rect.min + vec2(10.0, 14.0),
            names.join("  "),
            13.0,
            theme::seat_color(*seat),
        );
        self.ground(screen);
        for fighter in self.field.fighters.iter().filter(|fighter| fighter.stands()) {
            let spot = self.grid.rect(fighter.at).shrink(self.grid.tile * 0.22);
            painter.rect_filled(spot, 2, theme::seat_color(fighter.seat));
        }
        for enemy in &self.field.enemies {
            let size = if screen.setup.enemy(enemy.kind).boss { 0.5 } else { 0.2 };
            painter.circle_filled(
                self.grid.point(self.place(screen, enemy)),
                self.grid.tile * size,
                theme::BAD,
            );
        }
    }
}

/// The battle of the player shown in `room`, and below it all the battles in small.
pub fn show(screen: &mut Screen, effects: &Effects, room: Rect) {
    let (state, previous) = (screen.state, screen.scene.previous);
    let shown = state.field_of(screen.seat).or(state.fields.first()).map(|field| field.seat);
    let wide = state.fields.iter().any(|field| field.partner.is_some());
    let places = columns(screen.layout.shop, state.fields.len().max(if wide { 2 } else { 4 }));
    for ((number, field), place) in (0..).zip(&state.fields).zip(places) {
        let before =
            previous.fields.get(usize::from(number)).filter(|_| previous.phase == state.phase);
        let battle = |room| Battle {
            field,
            before: before.unwrap_or(field),
            number,
            grid: Grid::of(field.arena, room),
            effects,
        };
        if Some(field.seat) == shown {
            battle(room).show(screen);
        }
        if state.fields.len() > 1 {
            battle(place.shrink(6.0).with_min_y(place.top() + 26.0)).show_small(screen, place);
        }
    }
}

fn bar(pen: Pen, half_width: f32, share: f32, color: Color32) {
    let rect = Rect::from_two_pos(pen.at(-half_width, 2.5), pen.at(half_width, -2.5));
    theme::meter(pen.painter, rect, share, color);
}

fn afflictions(pen: Pen, exposure: Exposure) {
    if exposure.infected > 0 {
        art::arrow(pen.moved(30.0, 18.0), vec2(0.0, 1.0), 0.0, 8.0, art::MAGIC);
    }
    if exposure.mired > 0 {
        art::arrow(pen.moved(30.0, 12.0), vec2(0.0, -1.0), 0.0, 8.0, art::rgb(0xb5c95f));
    }
}
