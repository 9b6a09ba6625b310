//! Battles. `Battle::tick` gives the order of a tick, and each part has a file.

mod body;
mod damage;
mod enemies;
mod field;
mod fighters;
mod lineup;
mod muster;
mod spawning;
mod terrain;

use instep_sim::{Paged, Seat, Vec2};

pub use damage::{attack_interval, mitigated};
pub use field::{Aim, Enemy, Field, Fighter, Leak, Shot};
pub use terrain::Exposure;

use crate::area::Arena;
use crate::content::{Bonus, Charge};
use crate::event::{Cue, Event};
use crate::num::{count, numbered};
use crate::setup::{Ground, Round, Setup, Wave};
use crate::state::{Player, State, Team};

/// Plays a tick of every ordinary or unite battle. Returns whether all have ended.
pub(crate) fn step_wave(setup: &Setup, state: &mut State, events: &mut Vec<Event>) -> bool {
    let out_of_time = state.is_past_deadline(setup);
    let mut ended = true;
    each_battle(setup, state, events, |battle| {
        if battle.is_over() {
            return;
        }
        battle.tick();
        if out_of_time {
            battle.leak_the_living();
        } else {
            ended &= battle.is_over();
        }
    });
    ended
}

/// Plays a tick of every boss battle. Returns what is left of the team and of the boss.
pub(crate) fn step_boss(setup: &Setup, state: &mut State, events: &mut Vec<Event>) -> Team {
    let paid = state.leaks.len();
    let mut damage = 0u32;
    each_battle(setup, state, events, |battle| {
        battle.tick();
        damage = damage.saturating_add(battle.scene.boss_damage);
    });
    let overtime = state.overtime_due(setup);
    if overtime > 0 {
        events.push(Event::Overtime { lost: overtime });
    }
    let lost = u16::from(count(state.leaks.iter().skip(paid))).saturating_add(overtime.into());
    let Team { lp, boss_pool } = state.team.unwrap_or(Team { lp: 0, boss_pool: 0 });
    let team = Team { lp: lp.saturating_sub(lost), boss_pool: boss_pool.saturating_sub(damage) };
    for boss in state.fields.iter_mut().filter_map(|field| field.enemies.first_mut()) {
        boss.health = team.boss_pool;
    }
    *state.team.insert(team)
}

fn each_battle(
    setup: &Setup,
    state: &mut State,
    events: &mut Vec<Event>,
    mut play: impl FnMut(&mut Battle<'_>),
) {
    for (number, field) in numbered(&mut state.fields) {
        let scene = Scene {
            setup,
            ground: setup.ground(state.stage, field.arena),
            round: setup.round(state.round),
            round_number: state.round,
            wave: setup.wave(state.wave),
            clock: state.clock,
            players: &state.players,
            returning: &state.returning,
            number,
            arena: field.arena,
            leaks: &mut state.leaks,
            boss_damage: 0,
            events,
        };
        play(&mut Battle { field, scene });
    }
}

/// One field during one tick.
struct Battle<'a> {
    field: &'a mut Field,
    scene: Scene<'a>,
}

/// What a battle reads and writes outside its field.
struct Scene<'a> {
    setup: &'a Setup,
    ground: &'a Ground,
    round: &'a Round,
    round_number: u8,
    wave: &'a Wave,
    clock: u32,
    players: &'a Paged<Player>,
    returning: &'a [Leak],
    /// The field's position in the state.
    number: u8,
    arena: Arena,
    leaks: &'a mut Vec<Leak>,
    boss_damage: u32,
    events: &'a mut Vec<Event>,
}

impl Battle<'_> {
    fn tick(&mut self) {
        self.run_timers();
        self.spawn();
        self.apply_effects();
        let occupied = self.enemies_act();
        self.fighters_act(occupied);
        self.move_shots();
        self.return_the_fallen();
        self.field.enemies.retain(|enemy| enemy.health > 0);
    }

    fn run_timers(&mut self) {
        for enemy in &mut self.field.enemies {
            enemy.wait = enemy.wait.saturating_sub(1);
            enemy.stunned = enemy.stunned.saturating_sub(1);
        }
        for fighter in &mut self.field.fighters {
            fighter.wait = fighter.wait.saturating_sub(1);
            fighter.gain_charge(self.scene.setup, Charge::Time);
            fighter.casting = fighter.casting.saturating_sub(1);
        }
    }

    fn is_over(&self) -> bool {
        self.field.enemies.is_empty() && self.next_arrival().is_none()
    }

    fn leak_the_living(&mut self) {
        for enemy in self.field.enemies.drain(..) {
            self.scene.leak(&enemy);
        }
    }
}

impl Scene<'_> {
    fn cue(&mut self, at: Vec2, cue: Cue) {
        self.events.push(Event::Combat { field: self.number, at, cue });
    }

    fn bonus(&self, seat: Seat) -> Bonus {
        self.players.get(seat.index()).map(|player| player.bonus).unwrap_or_default()
    }

    fn max_health(&self, fighter: &Fighter) -> u32 {
        self.setup.unit_health(fighter.unit, fighter.elite, self.bonus(fighter.seat))
    }

    #[inline]
    fn position(&self, enemy: &Enemy) -> Vec2 {
        enemy.position(self.setup, self.ground)
    }

    fn leak(&mut self, enemy: &Enemy) {
        let leak = Leak { enemy: enemy.kind, owner: enemy.owner };
        self.cue(self.position(enemy), Cue::Leaked { leak, again: self.arena == Arena::Unite });
        // A boss battle charges for every leak that is kept. An ordinary round caps at settlement.
        let capped = self.round.boss.is_some() && !self.setup.revisions().uncapped_boss_leaks;
        let earlier = self.leaks.iter().filter(|other| other.owner == leak.owner);
        if !capped || count(earlier) < self.setup.config().leak_cap {
            self.leaks.push(leak);
        }
    }
}
