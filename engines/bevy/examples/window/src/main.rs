//! Fleet in a window. The arrow keys steer, and Space fires.
//!
//! With no argument you play beside a bot. `host` opens a lobby for two and prints its ticket,
//! a ticket joins one, and the path of a replay plays it.
//!
//! It paints into a plain pixel buffer, which builds much faster than Bevy's renderer. A game with
//! sprites would have the same systems, and write `Transform`s where these fill rectangles.

use bevy_app::ScheduleRunnerPlugin;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use fleet::{Burst, Fleet, Missile, Pad, Position, Rock, Score, Setup, Ship, Turret};
use instep_bevy::prelude::*;
use instep_bevy::replay::Replay;
use instep_bevy::sim::Vec2;
use minifb::{Key, Window, WindowOptions};

/// The window's width and height.
const SIDE: usize = 660;
const SHIP_COLORS: [u32; 4] = [0x4db3ff, 0x66e666, 0xff80cc, 0xffcc4d];

fn main() -> Result<AppExit> {
    let mut window = Window::new("Fleet", SIDE, SIDE, WindowOptions::default())?;
    window.set_target_fps(120);
    let mut app = App::new();
    app.add_plugins((ScheduleRunnerPlugin::default(), fleet::plugin))
        .interpolate::<Position>()
        .insert_non_send(window)
        .insert_resource(Canvas(vec![0; SIDE * SIDE]))
        .add_systems(RunFixedMainLoop, read_keys.before(InstepSystems))
        .add_systems(Update, (dress, flash, draw_things, draw_flashes, present).chain());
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
            Playback::open::<Fleet>(world, &Replay::open(path)?)?;
        }
        Some(ticket) => Online::join(world, &ticket.parse()?, options)?,
    }
    world.resource::<Lobby>().ticket.iter().for_each(|ticket| println!("{ticket}"));
    Ok(())
}

fn read_keys(window: NonSend<Window>, mut online: If<ResMut<Online<Fleet>>>) -> Result {
    let axis = |less, more| i8::from(window.is_key_down(more)) - i8::from(window.is_key_down(less));
    let (x, y) = (axis(Key::Left, Key::Right), axis(Key::Down, Key::Up));
    Ok(online.hold(0, Pad { x, y, fire: window.is_key_down(Key::Space) })?)
}

#[derive(Resource)]
struct Canvas(Vec<u32>);

impl Canvas {
    fn fill(&mut self, [x, y]: [f32; 2], [width, height]: [f32; 2], color: u32) {
        let pixel = |at: f32| (at as usize).min(SIDE);
        let span = |middle, length: f32| pixel(middle - length / 2.0)..pixel(middle + length / 2.0);
        span(y, height).for_each(|row| self.0[row * SIDE..][span(x, width)].fill(color));
    }
}

fn pixels(at: Vec2) -> [f32; 2] {
    [at.x, -at.y].map(|units| SIDE as f32 / 2.0 + units.to_f32() * 10.0)
}

/// How a thing looks. It is not registered, so it is no part of the match.
#[derive(Component)]
struct Sprite {
    color: u32,
    size: [f32; 2],
}

type Sort<'a> = AnyOf<(&'a Ship, &'a Rock, &'a Missile)>;

/// Gives sprites to new entities, and to those that a rollback or a late join has brought.
fn dress(bare: Query<(Entity, Sort), Without<Sprite>>, mut commands: Commands) {
    for (entity, sort) in bare {
        let (color, size) = match sort {
            (Some(Ship(seat)), ..) => (SHIP_COLORS[seat.index() % 4], [44.0, 20.0]),
            (_, Some(_), _) => (0x8c8073, [26.0, 26.0]),
            _ => (0xff4d33, [6.0, 6.0]),
        };
        commands.entity(entity).insert(Sprite { color, size });
    }
}

fn draw_things(
    progress: Res<Progress>,
    things: Query<(Interpolated<Position>, &Sprite, Option<&Children>)>,
    turrets: Query<(), With<Turret>>,
    mut canvas: ResMut<Canvas>,
) {
    for (position, sprite, children) in &things {
        let (from, to) = position.ends();
        let (from, to) = (pixels(from.0), pixels(to.0));
        let [x, y] = [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * progress.fraction);
        canvas.fill([x, y], sprite.size, sprite.color);
        for index in 0..turrets.iter_many(children.into_iter().flatten()).count() {
            canvas.fill([x - 16.5 + 11.0 * index as f32, y - 16.0], [5.0, 12.0], 0xffffff);
        }
    }
}

/// Where a rock has burst, and how wide its flash still is.
#[derive(Component)]
struct Flash(Vec2, f32);

fn flash(mut events: MessageReader<MatchEvent<Fleet>>, mut commands: Commands) {
    for Burst(at) in events.read().filter_map(MatchEvent::new_cue) {
        commands.spawn(Flash(*at, 44.0));
    }
}

fn draw_flashes(
    flashes: Query<(Entity, &mut Flash)>,
    mut canvas: ResMut<Canvas>,
    mut commands: Commands,
) {
    for (entity, mut flash) in flashes {
        canvas.fill(pixels(flash.0), [flash.1; 2], 0xffe666);
        flash.1 -= 2.0;
        if flash.1 <= 0.0 {
            commands.entity(entity).despawn();
        }
    }
}

fn present(
    (lobby, score): (Res<Lobby>, Option<Res<Score>>),
    mut canvas: ResMut<Canvas>,
    mut window: NonSendMut<Window>,
    mut exit: MessageWriter<AppExit>,
) -> Result {
    let (rocks, seconds) = score.map_or((0, 0), |score| (score.rocks, score.ticks_left / 60));
    window.set_title(&format!("Fleet ({:?}): {rocks} rocks, {seconds} s left", lobby.phase));
    window.update_with_buffer(&canvas.0, SIDE, SIDE)?;
    canvas.0.fill(0x080814);
    if !window.is_open() || window.is_key_down(Key::Escape) {
        exit.write(AppExit::Success);
    }
    Ok(())
}
