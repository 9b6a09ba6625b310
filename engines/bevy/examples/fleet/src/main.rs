//! Fleet without a window, played by a bot. Run it to host, then again with the ticket to join.

use std::time::Duration;

use bevy_app::ScheduleRunnerPlugin;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use fleet::{Fleet, Setup};
use instep_bevy::net::Event;
use instep_bevy::prelude::*;

fn main() -> Result<AppExit> {
    let mut app = App::new();
    app.add_plugins((ScheduleRunnerPlugin::run_loop(Duration::from_secs(1) / 60), fleet::plugin))
        .add_systems(Update, (print_events, exit_when_closed).chain());

    let mut options = Options::<Fleet>::default();
    options.config.rollback = 8;
    options.config.local = vec![Some(fleet::bot)];
    match std::env::args().nth(1) {
        Some(ticket) => Online::join(app.world_mut(), &ticket.parse()?, options)?,
        None => Online::host(app.world_mut(), Hosting::new(Setup { ticks: 600 }, 2, 0), options)?,
    }
    app.world().resource::<Lobby>().ticket.iter().for_each(|ticket| println!("{ticket}"));
    Ok(app.run())
}

fn print_events(mut events: MessageReader<MatchEvent<Fleet>>) {
    for MatchEvent(event) in events.read() {
        match event {
            Event::Finished(ending) => println!("{}, hash {}", ending.outcome, ending.chain),
            Event::Desync { report: Some(report), .. } => eprintln!("desync: {report}"),
            _ => {}
        }
    }
}

fn exit_when_closed(mut closed: MessageReader<MatchClosed>, mut exit: MessageWriter<AppExit>) {
    for MatchClosed(summary) in closed.read() {
        let ending = summary.ending.as_ref().inspect_err(|why| eprintln!("{why}"));
        exit.write(if ending.is_ok() { AppExit::Success } else { AppExit::error() });
    }
}
