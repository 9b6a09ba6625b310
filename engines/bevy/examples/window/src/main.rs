//! Fleet in a window. The arrow keys steer, and Space fires.
//!
//! With no argument you play beside a bot. `host` opens a lobby for two and prints its ticket,
//! a ticket joins one, and the path of a replay plays it.

use bevy::prelude::*;
use fleet::{Burst, Fleet, Missile, Pad, Position, Rock, Score, Setup, Ship, Turret};
use instep_bevy::prelude::*;
use instep_bevy::replay::Replay;

/// Pixels to a unit of the field.
const SCALE: f32 = 10.0;
const SHIP_COLORS: [Color; 4] = [
    Color::srgb(0.3, 0.7, 1.0),
    Color::srgb(0.4, 0.9, 0.4),
    Color::srgb(1.0, 0.5, 0.8),
    Color::srgb(1.0, 0.8, 0.3),
];

fn main() -> Result<AppExit> {
    let window = Window { resolution: (660, 660).into(), ..default() };
    let mut app = App::new();
    app.add_plugins(DefaultPlugins.set(WindowPlugin { primary_window: Some(window), ..default() }))
        .add_plugins(fleet::plugin)
        .interpolate::<Position>()
        .insert_resource(ClearColor(Color::srgb(0.03, 0.03, 0.08)))
        .add_systems(Startup, |mut commands: Commands| _ = commands.spawn(Camera2d))
        .add_systems(RunFixedMainLoop, read_keys.before(InstepSystems))
        .add_systems(Update, (dress, (place, place_turrets), flash, fade, set_title).chain());
    open(app.world_mut(), std::env::args().nth(1).as_deref())?;
    Ok(app.run())
}

fn open(world: &mut World, argument: Option<&str>) -> Result {
    let mut options = Options::<Fleet>::default();
    options.config.rollback = 8;
    let seed = std::time::UNIX_EPOCH.elapsed()?.as_secs();
    let hosting = Hosting::new(Setup { ticks: 60 * 60 }, 2, seed);
    match argument {
        None => {
            options.config.local.push(Some(fleet::bot));
            Online::solo(world, hosting, options)?;
        }
        Some("host") => Online::host(world, hosting, options)?,
        Some(path) if path.ends_with(".replay") => {
            Playback::open::<Fleet>(world, &Replay::open(path)?)?
        }
        Some(ticket) => Online::join(world, &ticket.parse()?, options)?,
    }
    world.resource::<Lobby>().ticket.iter().for_each(|ticket| println!("{ticket}"));
    Ok(())
}

fn read_keys(keys: Res<ButtonInput<KeyCode>>, mut online: If<ResMut<Online<Fleet>>>) -> Result {
    let axis = |less, more| i8::from(keys.pressed(more)) - i8::from(keys.pressed(less));
    let x = axis(KeyCode::ArrowLeft, KeyCode::ArrowRight);
    let y = axis(KeyCode::ArrowDown, KeyCode::ArrowUp);
    Ok(online.hold(0, Pad { x, y, fire: keys.pressed(KeyCode::Space) })?)
}

type Looks<'a> = AnyOf<(&'a Ship, &'a Rock, &'a Missile, &'a Turret)>;

/// Sprites are no part of the match, so they also go on entities that a rollback has brought back.
fn dress(bare: Query<(Entity, Looks), Without<Sprite>>, mut commands: Commands) {
    for (entity, looks) in bare {
        let (color, size) = match looks {
            (Some(Ship(seat)), ..) => (SHIP_COLORS[seat.index() % 4], vec2(44.0, 20.0)),
            (_, Some(_), ..) => (Color::srgb(0.55, 0.5, 0.45), vec2(26.0, 26.0)),
            (_, _, Some(_), _) => (Color::srgb(1.0, 0.3, 0.2), vec2(6.0, 6.0)),
            _ => (Color::WHITE, vec2(5.0, 12.0)),
        };
        commands.entity(entity).insert(Sprite::from_color(color, size));
    }
}

fn pixels(at: instep_bevy::sim::Vec2) -> Vec2 {
    vec2(at.x.to_f32(), at.y.to_f32()) * SCALE
}

fn place(progress: Res<Progress>, things: Query<(Interpolated<Position>, &mut Transform)>) {
    for (position, mut transform) in things {
        let (from, to) = position.ends();
        transform.translation = pixels(from.0).lerp(pixels(to.0), progress.fraction).extend(0.0);
    }
}

fn place_turrets(
    ships: Query<&Children, With<Ship>>,
    mut turrets: Query<&mut Transform, With<Turret>>,
) {
    for children in ships {
        for (index, child) in children.iter().enumerate() {
            if let Ok(mut transform) = turrets.get_mut(child) {
                transform.translation = vec3(11.0 * index as f32 - 16.5, 16.0, 0.0);
            }
        }
    }
}

#[derive(Component)]
struct Flash;

fn flash(mut events: MessageReader<MatchEvent<Fleet>>, mut commands: Commands) {
    for Burst(at) in events.read().filter_map(MatchEvent::new_cue) {
        let sprite = Sprite::from_color(Color::srgb(1.0, 0.9, 0.4), Vec2::splat(40.0));
        commands.spawn((Flash, sprite, Transform::from_translation(pixels(*at).extend(1.0))));
    }
}

fn fade(
    time: Res<Time>,
    flashes: Query<(Entity, &mut Sprite), With<Flash>>,
    mut commands: Commands,
) {
    for (entity, mut sprite) in flashes {
        let alpha = sprite.color.alpha() - 2.0 * time.delta_secs();
        sprite.color.set_alpha(alpha);
        if alpha <= 0.0 {
            commands.entity(entity).despawn();
        }
    }
}

fn set_title(lobby: Res<Lobby>, score: Option<Res<Score>>, mut window: Single<&mut Window>) {
    let (rocks, seconds) = score.map_or((0, 0), |score| (score.rocks, score.ticks_left / 60));
    window.title = format!("Fleet ({:?}): {rocks} rocks, {seconds} s left", lobby.phase);
}
