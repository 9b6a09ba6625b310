//! Which hero stands in which slot: the players' choices.

use instep_sim::Seat;
use serde::{Deserialize, Serialize};

use crate::{Entity, EntityId, Event, HEROES, Kind, Phase, Setup, State, Team};

/// What a player chooses: that one of [`Setup::heroes`], for the slot with its seat's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HeroChoice(pub u8);

impl State {
    /// Applies the choices of one frame, before its tick is counted.
    pub(crate) fn choose_heroes(
        &mut self,
        setup: &Setup,
        choices: impl Iterator<Item = (Seat, HeroChoice)>,
        events: &mut Vec<Event>,
    ) {
        let mut changed = false;
        for (seat, HeroChoice(hero)) in choices {
            if self.present.contains(seat) && !matches!(self.phase, Phase::Over(_)) {
                changed |= self.replace_hero(setup, seat.0, Kind::Hero(hero), events);
            }
        }
        if changed && self.is_first_turn() && self.phase_ticks == 0 {
            self.vary_spare_heroes(setup, events);
        }
    }

    fn is_first_turn(&self) -> bool {
        self.total_turns == 1 && self.phase == Phase::Turn(Team::Players)
    }

    /// A slot without a player, whose hero a player has taken, gets one that the party lacks.
    fn vary_spare_heroes(&mut self, setup: &Setup, events: &mut Vec<Event>) {
        let present = self.present;
        for slot in (0..HEROES).filter(|&slot| !present.contains(Seat(slot))) {
            let count = |kind| {
                (0..HEROES).filter_map(|it| self.hero(it)).filter(|it| it.kind == kind).count()
            };
            if count(Kind::Hero(slot)) > 1
                && let Some(missing) = (0..HEROES).map(Kind::Hero).find(|&kind| count(kind) == 0)
            {
                self.replace_hero(setup, slot, missing, events);
            }
        }
    }

    /// Says whether anything changed.
    fn replace_hero(
        &mut self,
        setup: &Setup,
        slot: u8,
        kind: Kind,
        events: &mut Vec<Event>,
    ) -> bool {
        let old = self.hero(slot).filter(|it| it.kind != kind);
        let Some((old, unit)) = old.zip(kind.unit(setup)) else { return false };
        let fresh = |kind: Kind| Entity {
            movement: kind.unit(setup).map_or(0, |unit| unit.movement),
            may_act: true,
            active: true,
            ..Entity::new(setup, kind, old.cell, kind.full_health(setup))
        };
        let new = if self.is_first_turn() && *old == fresh(old.kind) {
            fresh(kind)
        } else {
            // As if it had just used every ability, so that coming back as another hero gains nothing.
            let cooldowns = unit.abilities.iter().map(|it| it.cooldown.saturating_add(1)).collect();
            let health = carried_health(old.health, old.kind.full_health(setup), unit.health);
            Entity { cooldowns, active: old.active, ..Entity::new(setup, kind, old.cell, health) }
        };
        let id = EntityId(slot.into());
        self.battle.update(id, |it| *it = new);
        events.push(Event::Replaced(id));
        true
    }
}

/// No more points than before, and no greater share of the full health; but nobody falls of it.
fn carried_health(health: u16, old_full: u16, new_full: u16) -> u16 {
    let share = u32::from(health).saturating_mul(new_full.into()).checked_div(old_full.into());
    u16::try_from(share.unwrap_or(0)).unwrap_or(u16::MAX).max(1).min(health)
}
