//! The enemies' turn: attack, move, be blocked.

use instep_sim::grid::Cell;
use instep_sim::{Fx, Vec2};

use super::{Aim, Battle, Enemy, Fighter, attack_interval};
use crate::area::Gate;
use crate::content::{EnemyDef, Terrain, Tile};
use crate::num::{TICKS_PER_GAME_SECOND, index, numbered, percent, share, thousandths};
use crate::setup::{RouteId, TileSet};

/// Where the enemies are after their turn.
#[derive(Clone, Copy, Default)]
pub(super) struct Occupied {
    pub(super) by_walkers: TileSet,
    pub(super) by_flyers: TileSet,
    /// The tiles of the fighters that block someone.
    pub(super) blockers: TileSet,
}

/// How many enemies each fighter blocks, by its position.
type Loads = [u8; 256];

impl Battle<'_> {
    pub(super) fn enemies_act(&mut self) -> Occupied {
        let mut occupied = Occupied::default();
        if self.field.enemies.is_empty() {
            return occupied;
        }
        let mut loads = self.loads();
        let fighters = numbered(&self.field.fighters);
        let open = fighters.filter(|&(number, it)| self.has_capacity(it, loads[index(number)]));
        let open: TileSet = open.map(|(_, fighter)| fighter.at).collect();
        for number in 0..self.field.enemies.len() {
            let enemy = &self.field.enemies[number];
            let def = self.scene.setup.enemy(enemy.kind);
            if enemy.health == 0 {
                continue;
            }
            let mut position = self.scene.position(enemy);
            if enemy.stunned == 0 {
                let wading = !def.flying
                    && self.scene.ground.terrain(Cell::containing(position))
                        == Some(Terrain::DeepSea);
                self.enemy_attacks(number, def, position, wading);
                if self.field.enemies[number].blocker.is_none() {
                    let Some(moved) = self.enemy_moves(number, def, wading) else { continue };
                    position = moved;
                }
            }
            if self.field.enemies[number].blocker.is_none()
                && !def.flying
                && def.hit_area.is_none()
                && open.meets(straddled(position))
            {
                self.field.enemies[number].blocker = self.block(position, &mut loads);
            }
            let tiles = if def.flying { &mut occupied.by_flyers } else { &mut occupied.by_walkers };
            *tiles |= def.tile_set(position);
        }
        let busy = self.field.fighters.iter().zip(&loads).filter(|&(_, &load)| load > 0);
        Occupied { blockers: busy.map(|(fighter, _)| fighter.at).collect(), ..occupied }
    }

    fn enemy_attacks(&mut self, number: usize, def: &EnemyDef, position: Vec2, wading: bool) {
        let enemy = &self.field.enemies[number];
        if enemy.wait > 0 || def.attack == 0 {
            return;
        }
        let Some(fighter) = enemy.blocker.or_else(|| self.mark(def, position)) else { return };
        let rules = &self.scene.setup.config().terrain;
        let power = percent(def.attack.into(), self.scene.round.strength);
        let power = enemy.exposure.attack(power, rules);
        let drag = if wading { rules.deepsea.attack_speed_loss } else { 0 };
        let speed = enemy.exposure.attack_speed(100, rules).saturating_sub(drag.into());
        let aim = Aim::AtFighter { by: enemy.kind, fighter };
        self.field.enemies[number].wait = attack_interval(def.attack_interval, speed);
        self.launch(aim, power, position, def.is_ranged());
    }

    /// Whom an enemy that is not blocked shoots at: the unit deployed last, of those that it sees.
    fn mark(&self, def: &EnemyDef, position: Vec2) -> Option<u8> {
        if !def.is_ranged() {
            return None;
        }
        let seen = |(_, fighter): &(u8, &Fighter)| {
            fighter.stands()
                && def.reaches(position, fighter.at.center())
                && self.scene.ground.terrain(fighter.at) != Some(Terrain::Smog)
        };
        let last = numbered(&self.field.fighters).filter(seen).max_by_key(|(_, it)| it.rank);
        last.map(|(number, _)| number)
    }

    /// Returns where the enemy is afterwards, or `None` if it has left by the objective.
    fn enemy_moves(&mut self, number: usize, def: &EnemyDef, wading: bool) -> Option<Vec2> {
        let (config, enemy) = (self.scene.setup.config(), &mut self.field.enemies[number]);
        let speed = share(thousandths(def.move_speed), thousandths(config.move_scale), 1000);
        let speed = enemy.exposure.movement(speed, &config.terrain);
        enemy.walk(if wading {
            percent(speed, config.terrain.deepsea.move_percent)
        } else {
            speed
        });
        if enemy.left > Fx::ZERO {
            return Some(self.scene.position(enemy));
        }
        self.scene.leak(enemy);
        if !def.boss {
            enemy.health = 0;
            return None;
        }
        // A boss comes again, and in a pair's field at the other player.
        let right = self.field.partner.filter(|_| !enemy.route.leads_right());
        enemy.owner = right.unwrap_or(self.field.seat);
        enemy.route = RouteId::new(Gate::Lower, right.is_some());
        enemy.left = self.scene.ground.length(enemy.route, def.flying);
        Some(self.scene.position(enemy))
    }

    fn loads(&self) -> Loads {
        let mut loads: Loads = [0; 256];
        let living = self.field.enemies.iter().filter(|enemy| enemy.health > 0);
        for blocker in living.filter_map(|enemy| enemy.blocker) {
            loads[index(blocker)] = loads[index(blocker)].saturating_add(1);
        }
        loads
    }

    #[inline]
    fn has_capacity(&self, fighter: &Fighter, load: u8) -> bool {
        fighter.stands() && load < self.scene.setup.unit(fighter.unit).block
    }

    /// The nearest fighter that can block one more enemy, which is at `position`.
    fn block(&self, position: Vec2, loads: &mut Loads) -> Option<u8> {
        let candidate = |(number, fighter): (u8, &Fighter)| {
            let distance = position.distance_squared(fighter.at.center());
            let blocks = distance < Fx::HALF
                && self.has_capacity(fighter, loads[index(number)])
                && self.scene.ground.tile(fighter.at).is_some_and(Tile::lets_block);
            blocks.then_some((distance, number))
        };
        let (_, number) = numbered(&self.field.fighters).filter_map(candidate).min()?;
        loads[index(number)] = loads[index(number)].saturating_add(1);
        Some(number)
    }
}

impl Enemy {
    /// Moves for one tick at `speed` thousandths of a tile a game second.
    fn walk(&mut self, speed: u32) {
        const PARTS: u64 = 1000 * TICKS_PER_GAME_SECOND as u64;
        let parts = (u64::from(speed) << 16).saturating_add(self.carry.into());
        let step = Fx::from_bits((parts / PARTS).try_into().unwrap_or(i32::MAX));
        self.carry = (parts % PARTS).try_into().unwrap_or(0);
        self.left = (self.left - step).max(Fx::ZERO);
    }
}

/// The two tiles that a walker is between. No other tile's centre is near enough to block it.
#[inline]
fn straddled(position: Vec2) -> TileSet {
    let half = Vec2::new(Fx::HALF, Fx::HALF);
    let nudge = Vec2::new(Fx::EPSILON, Fx::EPSILON);
    TileSet::from(Cell::containing(position - half))
        | Cell::containing(position + half - nudge).into()
}
