//! Who comes in, when and where.

use instep_sim::{Fx, Seat};

use super::{Battle, Enemy, Exposure};
use crate::area::{Arena, Gate};
use crate::event::Cue;
use crate::num::{TICKS_PER_GAME_SECOND, index, percent, share};
use crate::setup::{EnemyId, RouteId};

/// The ticks from one returning enemy to the next, when there are few.
const UNITE_GAP: u32 = 45;
/// An escort that piles up stops coming at this many enemies.
const CROWD: u8 = 200;

pub(super) struct Arrival {
    after: u32,
    enemy: EnemyId,
    gate: Gate,
    owner: Seat,
}

impl Battle<'_> {
    pub(super) fn spawn(&mut self) {
        if self.field.enemies.is_empty()
            && let Some(boss) = self.scene.round.boss
        {
            let stands = self.scene.setup.enemy(boss.enemy).move_speed == Fx::ZERO;
            let route = if stands { RouteId::POST } else { RouteId::new(Gate::Lower, false) };
            self.enter(boss.enemy, route, self.field.seat);
        }
        while let Some(next) = self.next_arrival().filter(|next| next.after < self.scene.clock) {
            self.field.spawned = self.field.spawned.saturating_add(1);
            if self.scene.round.boss.is_some() && self.field.enemies.len() >= index(CROWD) {
                continue;
            }
            self.enter(next.enemy, RouteId::new(next.gate, false), next.owner);
            if let (Arena::Boss, Some(right)) = (self.field.arena, self.field.partner) {
                self.enter(next.enemy, RouteId::new(next.gate, true), right);
            }
        }
    }

    pub(super) fn next_arrival(&self) -> Option<Arrival> {
        let (scene, nth) = (&self.scene, self.field.spawned);
        if self.field.arena == Arena::Unite {
            let leak = scene.returning.get(index(nth))?;
            let total = u32::try_from(scene.returning.len()).ok()?;
            // All are back within a third of the limit, so that each has time to cross the map.
            let span = total.saturating_mul(UNITE_GAP).min(scene.round.combat_ticks / 3);
            let gate = if nth.is_multiple_of(2) { Gate::Lower } else { Gate::Upper };
            let (after, gate) = (share(span, nth, total), gate.in_round(scene.round_number));
            return Some(Arrival { after, enemy: leak.enemy, gate, owner: leak.owner });
        }
        // A boss's escort starts again a second after its last spawn.
        let total = u32::try_from(scene.wave.spawns.len()).ok()?;
        let lap = nth.checked_div(total).filter(|&lap| lap == 0 || scene.round.boss.is_some())?;
        let period = scene.wave.span().saturating_add(TICKS_PER_GAME_SECOND.into());
        let spawn = scene.wave.spawns.get(index(nth.checked_rem(total)?))?;
        (nth < u32::MAX).then(|| Arrival {
            after: period.saturating_mul(lap).saturating_add(spawn.after),
            enemy: spawn.enemy,
            gate: spawn.gate.in_round(scene.round_number),
            owner: self.field.seat,
        })
    }

    fn enter(&mut self, kind: EnemyId, route: RouteId, owner: Seat) {
        let def = self.scene.setup.enemy(kind);
        let enemy = Enemy {
            id: self.field.next_enemy,
            kind,
            owner,
            route,
            left: self.scene.ground.length(route, def.flying),
            carry: 0,
            health: percent(def.health, self.scene.round.strength).max(1),
            wait: 0,
            stunned: 0,
            blocker: None,
            exposure: Exposure::default(),
        };
        self.field.next_enemy = self.field.next_enemy.wrapping_add(1);
        self.scene.cue(self.scene.position(&enemy), Cue::Spawned(kind));
        self.field.enemies.push(enemy);
    }
}
