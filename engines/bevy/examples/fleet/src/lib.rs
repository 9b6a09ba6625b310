//! The rules of Fleet: together, shoot the falling rocks before time runs out.
//!
//! Ships carry turrets as their children. A missile points at the rock that it chases, which
//! another missile may destroy first.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use instep_bevy::prelude::*;
use instep_bevy::sim::{Fx, Rng, Seat, Vec2, fx};
use serde::{Deserialize, Serialize};

/// The field reaches this far from its middle, each way.
pub const FIELD: Fx = fx!(30);
/// The most turrets on a ship.
const TURRETS: usize = 4;

/// The game.
pub struct Fleet;

/// What the host chooses.
#[derive(Serialize, Deserialize)]
pub struct Setup {
    /// How long the match lasts.
    pub ticks: u32,
}

/// A player's controls.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Pad {
    /// Left if negative, right if positive.
    pub x: i8,
    /// Down if negative, up if positive.
    pub y: i8,
    /// Whether the turrets fire.
    pub fire: bool,
}

/// A rock has burst here.
#[derive(Clone, Debug, PartialEq)]
pub struct Burst(pub Vec2);

impl Rules for Fleet {
    const NAME: &'static str = "fleet";
    const RULES_VERSION: u32 = 1;
    type Setup = Setup;
    type Input = Pad;
    type Cue = Burst;

    fn outcome(world: &World) -> Option<String> {
        let Score { rocks, ticks_left } = world.get_resource()?;
        (*ticks_left == 0).then(|| format!("{rocks} rocks shot"))
    }

    fn max_players(_: &Setup) -> u8 {
        4
    }
}

/// Where a ship, a rock or a missile is.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Position(pub Vec2);

/// The ship of a seat.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Ship(pub Seat);

/// A child of a ship.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Turret {
    reload: u8,
}

/// It falls, and knocks a turret off a ship that it meets.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Rock {
    speed: Fx,
}

/// It chases a rock.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Missile {
    #[entities]
    target: Entity,
    #[entities]
    ship: Entity,
    fuel: u8,
}

/// How the match stands.
#[derive(Resource, Serialize, Deserialize)]
pub struct Score {
    /// How many rocks have been shot.
    pub rocks: u32,
    /// Ticks until the end.
    pub ticks_left: u32,
}

#[derive(Resource, Serialize, Deserialize)]
struct Chance(Rng);

/// Adds the rules to an app.
pub fn plugin(app: &mut App) {
    app.add_plugins(InstepPlugin::<Fleet>::default())
        .rollback_component::<Position>()
        .rollback_component::<Ship>()
        .rollback_component::<Turret>()
        .rollback_component::<Rock>()
        .rollback_component::<Missile>()
        .rollback_resource::<Score>()
        .rollback_resource::<Chance>()
        .add_systems(MatchStart, start)
        .add_systems(MatchUpdate, (steer, fall, fire, chase, crash, count_down).chain());
}

fn start(setup: Res<MatchSetup<Fleet>>, mut commands: Commands) {
    commands.insert_resource(Score { rocks: 0, ticks_left: setup.ticks });
    commands.insert_resource(Chance(Rng::new(setup.start.seed)));
    for seat in 0..setup.start.seats {
        let at = Vec2::new(fx!(12) * i32::from(seat) - fx!(18), fx!(-20));
        let turrets = children![Turret::default(), Turret { reload: 20 }];
        commands.spawn((Ship(Seat(seat)), Position(at), turrets));
    }
}

// Each ship moves by itself, so a plain `Query` will do.
fn steer(inputs: Res<Inputs<Fleet>>, ships: Query<(&Ship, &mut Position)>) {
    for (Ship(seat), mut position) in ships {
        let Some(pad) = inputs.inputs.get(seat.index()) else { continue };
        let step = |at: Fx, way: i8| (at + fx!(0.4) * i32::from(way.signum())).clamp(-FIELD, FIELD);
        position.0 = Vec2::new(step(position.0.x, pad.x), step(position.0.y, pad.y));
    }
}

fn fall(
    rocks: Query<(Entity, &Rock, &mut Position)>,
    mut chance: ResMut<Chance>,
    mut commands: Commands,
) {
    for (entity, rock, mut position) in rocks {
        position.0.y -= rock.speed;
        if position.0.y < -FIELD {
            commands.entity(entity).despawn();
        }
    }
    if chance.0.chance(1, 10) {
        let at = Vec2::new(FIELD * (chance.0.fraction() * 2 - Fx::ONE), FIELD);
        commands.spawn((Rock { speed: fx!(0.2) + chance.0.fraction() * fx!(0.3) }, Position(at)));
    }
}

// The order of spawning is a part of the state, and so is which of two equally near rocks is chosen.
fn fire(
    inputs: Res<Inputs<Fleet>>,
    ships: InOrder<(Entity, &Ship, &Position, &Children)>,
    rocks: InOrder<(Entity, &Position), With<Rock>>,
    mut turrets: Query<&mut Turret>,
    mut commands: Commands,
) {
    for (ship, Ship(seat), Position(at), children) in ships.iter() {
        let fires = inputs.inputs.get(seat.index()).is_some_and(|pad| pad.fire);
        let mut turrets = turrets.iter_many_mut(children);
        while let Some(mut turret) = turrets.fetch_next() {
            if turret.reload > 0 {
                turret.reload -= 1;
            } else if fires
                && let Some((target, _)) = rocks.iter().min_by_key(|it| it.1.0.distance(*at))
            {
                turret.reload = 60;
                commands.spawn((Missile { target, ship, fuel: 50 }, Position(*at)));
            }
        }
    }
}

fn chase(
    mut missiles: InOrder<(Entity, &mut Missile, &mut Position)>,
    rocks: Query<&Position, (With<Rock>, Without<Missile>)>,
    children: Query<&Children>,
    turrets: Query<(), With<Turret>>,
    (mut score, mut cues): (ResMut<Score>, ResMut<Cues<Fleet>>),
    mut commands: Commands,
) {
    let mut shot = Vec::new();
    for (entity, mut missile, mut position) in missiles.iter_mut() {
        let rock = rocks.get(missile.target).ok().filter(|_| !shot.contains(&missile.target));
        let goal = rock.map_or(position.0 + Vec2::new(Fx::ZERO, FIELD), |rock| rock.0);
        position.0 = position.0.toward(goal, fx!(0.8));
        missile.fuel = missile.fuel.saturating_sub(1);
        let hits = position.0.within(goal, fx!(1.5));
        if hits {
            shot.push(missile.target);
            commands.entity(missile.target).despawn();
            score.rocks = score.rocks.saturating_add(1);
            cues.write(Burst(goal));
            // Only turrets count: a ship may have other children, such as sprites.
            let mounted = turrets.iter_many(children.iter_descendants(missile.ship)).count();
            if score.rocks % 5 == 0 && mounted < TURRETS {
                commands.spawn((Turret::default(), ChildOf(missile.ship)));
            }
        }
        if hits || missile.fuel == 0 {
            commands.entity(entity).despawn();
        }
    }
}

fn crash(
    ships: InOrder<(&Position, &Children), With<Ship>>,
    rocks: InOrder<(Entity, &Position), With<Rock>>,
    turrets: Query<Entity, With<Turret>>,
    mut cues: ResMut<Cues<Fleet>>,
    mut commands: Commands,
) {
    for (Position(at), children) in ships.iter() {
        if let Some((rock, _)) = rocks.iter().find(|(_, rock)| rock.0.within(*at, fx!(3))) {
            commands.entity(rock).try_despawn();
            cues.write(Burst(*at));
            // The second oldest turret goes, so that a ship always keeps one.
            turrets.iter_many(children).nth(1).inspect(|&it| commands.entity(it).despawn());
        }
    }
}

fn count_down(mut score: ResMut<Score>) {
    score.ticks_left = score.ticks_left.saturating_sub(1);
}

/// Flies under the oldest rock, and fires most of the time.
pub fn bot(world: &World, seat: Seat, rng: &mut Rng) -> Pad {
    let x = |entity: EntityRef<'_>| entity.get::<Position>().map(|position| position.0.x);
    let ship = world.iter_entities().find(|it| it.get::<Ship>().is_some_and(|it| it.0 == seat));
    let rocks = world.iter_entities().filter(|it| it.contains::<Rock>());
    let rock = rocks.min_by_key(|it| it.get::<RollbackId>().copied());
    Pad { x: rock.and_then(x).cmp(&ship.and_then(x)) as i8, y: 0, fire: rng.chance(3, 4) }
}
