//! An instep match inside a headless Bevy app. Run it to host, then again with the ticket to join.
//!
//! The rules stay outside the ECS, in a `Game`. Systems hand inputs to the session, and copy its
//! state into components for whatever draws them. So there is nothing to register for rollback,
//! and the order of systems or queries cannot cause a desync.

use std::time::Duration;

use bevy_app::ScheduleRunnerPlugin;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use instep_net::{Event as News, Hosting, Options, Session};
use instep_sim::{Frame, Game, Seat, Start};

/// A race: the first to 300 wins.
struct Race;

impl Game for Race {
    const NAME: &'static str = "race";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = Vec<u16>;
    type Input = u8;
    type Event = ();

    fn start(_: &(), start: &Start) -> Vec<u16> {
        vec![0; start.seats.into()]
    }

    fn step(_: &(), runners: &mut Vec<u16>, frame: &Frame<u8>, _: &mut Vec<()>) {
        for (distance, &pace) in runners.iter_mut().zip(&frame.inputs) {
            *distance = distance.saturating_add(pace.min(3).into());
        }
    }

    fn outcome(_: &(), runners: &Vec<u16>) -> Option<String> {
        runners.iter().position(|&distance| distance >= 300).map(|seat| format!("seat {seat} wins"))
    }
}

#[derive(Resource)]
struct Match(Session<Race>);

#[derive(Component)]
struct Runner(Seat);

#[derive(Component, PartialEq)]
struct Distance(u16);

fn main() -> Result<AppExit, Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.config.rollback = 8;
    let session = match std::env::args().nth(1) {
        Some(ticket) => Session::join(&ticket.parse()?, options)?,
        None => Session::host(Hosting::new((), 2, 0), options)?,
    };
    session.ticket().inspect(|ticket| println!("{ticket}"));
    Ok(App::new()
        .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_secs(1) / 60))
        .insert_resource(Match(session))
        .add_systems(Update, (take_news, hold_controls, mirror_state, draw).chain())
        .run())
}

fn take_news(session: Res<Match>, mut exit: MessageWriter<AppExit>) {
    while let Some(news) = session.0.poll_event() {
        match news {
            News::Finished(ending) => println!("{}, hash {}", ending.outcome, ending.chain),
            News::Desync { tick, saved, .. } => eprintln!("desync at tick {tick}: {saved:?}"),
            News::Failed(failure) => {
                eprintln!("{failure}");
                exit.write(AppExit::error());
            }
            _ => {}
        }
    }
    if !session.0.is_open() {
        exit.write(AppExit::Success);
    }
}

/// A real game reads its gamepad here.
fn hold_controls(mut session: ResMut<Match>, mut frames: Local<u8>) -> Result {
    *frames = frames.wrapping_add(1);
    Ok(session.0.hold(0, *frames / 16 % 4)?)
}

fn mirror_state(
    session: Res<Match>,
    mut runners: Query<(&Runner, &mut Distance)>,
    mut commands: Commands,
) {
    let Some(state) = session.0.view(|view| view.state.clone()) else { return };
    for seat in (0..).map(Seat).take(state.len()).skip(runners.iter().count()) {
        commands.spawn((Runner(seat), Distance(0)));
    }
    for (runner, mut distance) in &mut runners {
        distance.set_if_neq(Distance(state[runner.0.index()]));
    }
}

fn draw(runners: Query<(&Runner, &Distance), Changed<Distance>>) {
    for (runner, distance) in runners.iter().filter(|(_, distance)| distance.0 % 50 < 3) {
        println!("seat {} is at {}", runner.0, distance.0);
    }
}
