//! What actions and turns do to a battle.

use std::cmp::Reverse;

use instep_sim::grid::{Cell, Dir};

use crate::{
    Ability, Action, Battle, Cause, CellState, Entity, EntityId, Event, Ground, Leaves, Refusal,
    Setup, Team,
};

impl Entity {
    /// The ability numbered `number`, or why it cannot be used now.
    pub fn ready<'a>(&self, setup: &'a Setup, number: u8) -> Result<&'a Ability, Refusal> {
        let number = usize::from(number);
        let ability = self.kind.abilities(setup).get(number).ok_or(Refusal::NoSuchAbility)?;
        if !self.may_act {
            Err(Refusal::AlreadyActed)
        } else if self.cooldowns.get(number) != Some(&0) {
            Err(Refusal::CoolingDown)
        } else {
            Ok(ability)
        }
    }
}

impl Battle {
    /// Has `id` do `action`. A refusal changes nothing.
    pub fn perform(
        &mut self,
        setup: &Setup,
        id: EntityId,
        action: Action,
        events: &mut Vec<Event>,
    ) -> Result<(), Refusal> {
        let mut actor = self.entity(id).filter(|it| it.health > 0).ok_or(Refusal::Fallen)?.clone();
        if !actor.active {
            return Err(Refusal::TurnEnded);
        }
        match action {
            Action::Move(to) if !self.contains(to) => return Err(Refusal::OffGrid),
            Action::Move(to) if self.occupant(to).is_some() => return Err(Refusal::Occupied),
            Action::Move(to) => {
                let route = self.routes(&actor).remove(&to).ok_or(Refusal::Unreachable)?;
                actor.movement = actor.movement.saturating_sub(route.cost);
                self.update(id, |it| *it = actor);
                self.relocate(id, to);
                events.push(Event::Moved { id, path: route.path, pushed: false });
            }
            Action::Use { ability: number, target } => {
                let (ability, from) = (actor.ready(setup, number)?, actor.cell);
                self.check_aim(ability, from, target)?;
                actor.may_act = false;
                actor.cooldowns[usize::from(number)] = ability.cooldown.saturating_add(1);
                self.update(id, |it| *it = actor);
                let area = self.area(ability, from, target);
                events.push(Event::Used { id, ability: number, from, target, area: area.clone() });
                self.affect_entities(setup, id, ability, target, &area, events);
                if let Some(leaves) = ability.leaves {
                    self.leave_state(id, leaves, &area, events);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn update(&mut self, id: EntityId, change: impl FnOnce(&mut Entity)) {
        self.entity_mut(id).map(change);
    }

    fn affect_entities(
        &mut self,
        setup: &Setup,
        user: EntityId,
        ability: &Ability,
        target: Cell,
        area: &[Cell],
        events: &mut Vec<Event>,
    ) {
        let Some(&Entity { kind, cell: from, .. }) = self.entity(user) else { return };
        let mut pushes = Vec::new();
        for &cell in area {
            let Some((id, occupant)) = self.occupant(cell) else { continue };
            if occupant.kind.team() == kind.team() {
                self.heal(setup, id, ability.heal, user, events);
            } else {
                self.hurt(id, ability.damage, Cause::Ability, user, events);
                let origin = ability.push_origin(from, target, cell);
                pushes.push((
                    Reverse(origin.manhattan(cell)),
                    id,
                    ability.push_dir(from, target, cell),
                ));
            }
        }
        // The farthest go first, to make room for the others.
        pushes.sort_by_key(|&(distance, id, _)| (distance, id));
        for (_, id, dir) in pushes.into_iter().filter(|_| ability.push) {
            self.push(setup, id, dir, user, events);
        }
    }

    fn push(
        &mut self,
        setup: &Setup,
        id: EntityId,
        dir: Dir,
        by: EntityId,
        events: &mut Vec<Event>,
    ) {
        let Some(entity) = self.entity(id).filter(|it| it.health > 0) else { return };
        let next = entity.cell + dir;
        let obstacle = self.occupant(next).map(|(id, _)| id);
        if obstacle.is_some() || !self.contains(next) {
            for id in std::iter::once(id).chain(obstacle) {
                self.hurt(id, setup.rules.collision_damage, Cause::Collision, by, events);
            }
        } else if self.can_stop(entity, next) {
            let mut path = vec![entity.cell];
            path.extend(self.enter(entity, entity.cell, dir));
            self.relocate(id, path.last().copied().unwrap_or(next));
            events.push(Event::Moved { id, path, pushed: true });
        }
    }

    fn leave_state(
        &mut self,
        owner: EntityId,
        leaves: Leaves,
        area: &[Cell],
        events: &mut Vec<Event>,
    ) {
        let Leaves { state, turns } = leaves;
        let oily = |cell: &Cell| self.ground(*cell).is_some_and(|it| it.state == CellState::Oily);
        let lit = area.iter().copied().filter(|cell| state == CellState::Burning && oily(cell));
        let mut ignited: Vec<_> =
            lit.flat_map(|cell| cell.cardinals().into_iter().chain([cell])).filter(oily).collect();
        ignited.sort();
        ignited.dedup();
        for &cell in area.iter().chain(&ignited) {
            self.set_ground(cell, Some(Ground { state, owner, turns }));
        }
        events.extend(ignited.into_iter().map(Event::Ignited));
    }

    fn hurt(
        &mut self,
        id: EntityId,
        damage: u16,
        cause: Cause,
        by: EntityId,
        events: &mut Vec<Event>,
    ) {
        let Some(entity) = self.entity_mut(id).filter(|it| it.health > 0 && damage > 0) else {
            return;
        };
        let (kind, cell, amount) = (entity.kind, entity.cell, damage.min(entity.health));
        entity.health = entity.health.saturating_sub(damage);
        events.push(Event::Hurt { id, kind, cell, amount, cause, by });
        if entity.health == 0 {
            entity.active = false;
            self.set_occupant(cell, None);
            events.push(Event::Fell { id, kind, cell, by });
        }
    }

    fn heal(
        &mut self,
        setup: &Setup,
        id: EntityId,
        heal: u16,
        by: EntityId,
        events: &mut Vec<Event>,
    ) {
        let Some(entity) = self.entity_mut(id) else { return };
        let amount = heal.min(entity.kind.full_health(setup).saturating_sub(entity.health));
        if amount > 0 {
            entity.health = entity.health.saturating_add(amount);
            events.push(Event::Healed { id, cell: entity.cell, amount, by });
        }
    }

    /// Ages the team's cell states, gives its members their turn, and burns them.
    pub(crate) fn start_turn(&mut self, setup: &Setup, team: Team, events: &mut Vec<Event>) {
        events.push(Event::TurnStarted(team));
        for cell in self.bounds().cells() {
            let Some(ground) = self.ground(cell) else { continue };
            if self.entity(ground.owner).and_then(|it| it.kind.team()) == Some(team) {
                let turns = ground.turns.saturating_sub(1);
                self.set_ground(cell, (turns > 0).then_some(Ground { turns, ..ground }));
            }
        }
        for id in self.members(team) {
            self.update(id, |it| {
                it.movement = it.kind.unit(setup).map_or(0, |unit| unit.movement);
                (it.may_act, it.active) = (true, true);
                it.cooldowns.iter_mut().for_each(|turns| *turns = turns.saturating_sub(1));
            });
        }
        self.burn(setup, team, events);
    }

    /// Takes the turn from the team's members, and burns them. On a copy this shows whom the
    /// fire will hurt if nobody moves.
    pub fn end_turn(&mut self, setup: &Setup, team: Team, events: &mut Vec<Event>) {
        self.members(team).into_iter().for_each(|id| self.rest(id));
        self.burn(setup, team, events);
    }

    /// `id` does nothing more this turn.
    pub(crate) fn rest(&mut self, id: EntityId) {
        self.update(id, |it| it.active = false);
    }

    fn burn(&mut self, setup: &Setup, team: Team, events: &mut Vec<Event>) {
        for id in self.members(team) {
            let ground = self.entity(id).filter(|it| !it.flies).and_then(|it| self.ground(it.cell));
            if let Some(Ground { state: CellState::Burning, owner, .. }) = ground {
                self.hurt(id, setup.rules.burn_damage, Cause::Burning, owner, events);
            }
        }
    }

    fn members(&self, team: Team) -> Vec<EntityId> {
        self.team(team).map(|(id, _)| id).collect()
    }
}
