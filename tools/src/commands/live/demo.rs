//! `demo`: bots play a whole match over QUIC on loopback, and its replay is verified.

use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use instep_net::{Config, Delay, Hosting, Network, Options, Session, Speed, Storage, Summary};
use instep_sim::{Game, Tick};
use serde_json::json;

use super::args::{FileArgs, MatchArgs};
use super::headless::GLANCE;
use super::news::{self, session_error};
use crate::args::time;
use crate::commands::replay::verify;
use crate::console::Output;
use crate::error::Status;
use crate::{Error, Program, Result, Title, interrupt};

/// Ends the demo of a game that has no end: an hour at 60 ticks a second.
const LONGEST: Tick = Tick(216_000);
/// Fixed, so that a seed gives the same match however the threads are scheduled.
const DELAY: Delay = Delay::Fixed(4);

#[derive(Args)]
pub(crate) struct DemoArgs {
    #[command(flatten)]
    pub rules: MatchArgs,
    /// A drill: change one value of the last bot's state as this tick ends
    #[arg(long, value_name = "TICK", value_parser = time::tick)]
    inject_desync: Option<Tick>,
    #[command(flatten)]
    files: FileArgs,
}

pub(crate) fn run<G: Game>(
    program: &Program,
    title: &Title<G>,
    args: &DemoArgs,
    out: &Output,
) -> Result<Status> {
    let hosting = args.rules.hosting(title)?;
    let (seats, seed, rate) = (hosting.seats, hosting.seed, G::tick_rate(&hosting.setup));
    let max_ticks = hosting.max_ticks.or(Some(LONGEST));
    interrupt::catch();
    let began = Instant::now();
    let sessions = gather(title, args, Hosting { speed: Speed::Max, max_ticks, ..hosting })?;
    let bots = if seats == 1 { "1 bot plays".into() } else { format!("{seats} bots play") };
    out.say(format_args!("{bots} {} over QUIC on loopback, with seed {seed}.", G::NAME));

    let mut summaries = play(sessions, out).into_iter();
    let host = summaries.next().expect("a match has a host");
    let Ok(Some(ending)) = &host.ending else { return news::conclude(host, out) };
    let mut peers = vec![ending.chain.to_string()];
    let mut desynced = false;
    for guest in summaries {
        desynced |= guest.desyncs > 0;
        match guest.ending.map_err(session_error) {
            Ok(ending) => peers.extend(ending.map(|ending| ending.chain.to_string())),
            Err(error) => out.error(&error),
        }
    }
    let agree = peers.len() == usize::from(seats) && peers.iter().all(|hash| *hash == peers[0]);
    let lines = peers.iter().enumerate().map(|(peer, hash)| format!("  peer {peer}  {hash}\n"));
    let text = format!(
        "{}, after {} ticks: {} s of play in {:.1} s.\n{}{}",
        ending.outcome,
        ending.tick,
        rate.duration(ending.tick.0).as_secs(),
        began.elapsed().as_secs_f64(),
        lines.collect::<String>(),
        if agree { "The hashes agree." } else { "The hashes do not agree." },
    );
    let mut fields = news::ending_fields(ending);
    (fields["peers"], fields["seed"]) = (json!(peers), json!(seed));
    out.event("finished", fields, text);

    let (chain, file) = (ending.chain, news::replay_file(&host).map(ToOwned::to_owned));
    let status = news::conclude(host, out)?.max(Status::failed_if(!agree || desynced));
    let file = file.ok_or_else(|| Error::new("no replay was saved"))?;
    let found = verify::verify(program, &file, false);
    let verified = verify::tell(&file, &found, out);
    Ok(status.max(verified).max(Status::failed_if(found.is_ok_and(|it| it.found.hash != chain))))
}

/// One session a seat, the host's first. Only the host writes files.
fn gather<G: Game>(
    title: &Title<G>,
    args: &DemoArgs,
    hosting: Hosting<G>,
) -> Result<Vec<Session<G>>> {
    let (seats, bot) = (hosting.seats, title.any_bot());
    let options = |peer: u8| Options {
        config: Config {
            name: format!("bot {peer}"),
            local: vec![Some(Arc::clone(&bot))],
            delay: DELAY,
            // Nobody can crash here without all crashing, so silence only means a busy machine.
            silence: std::time::Duration::from_secs(30),
            inject_desync: args.inject_desync.filter(|_| peer == seats - 1),
            ..Config::default()
        },
        network: Network::loopback(),
        storage: Storage::Nowhere,
        report_dir: None,
    };
    let mut recording = Options { storage: Storage::User, ..options(0) };
    args.files.apply(&mut recording);
    let host = Session::host(hosting, recording).map_err(session_error)?;
    let ticket = host.ticket().expect("a host has a ticket").clone();
    let guests =
        (1..seats).map(|peer| Session::join(&ticket, options(peer)).map_err(session_error));
    std::iter::once(Ok(host)).chain(guests).collect()
}

/// Tells the host's side of the match, until every session has ended.
fn play<G: Game>(mut sessions: Vec<Session<G>>, out: &Output) -> Vec<Summary> {
    use instep_net::Event::{Failed, Finished, Started};

    let progress = out.progress("ticks", None);
    while let Some(open) = sessions.iter().position(Session::is_open) {
        let first = sessions[open].wait_event(GLANCE).map(|event| (open, event));
        let waiting = sessions.iter().enumerate().flat_map(|(peer, session)| {
            std::iter::from_fn(move || Some((peer, session.poll_event()?)))
        });
        let mut stop = interrupt::asked();
        for (peer, event) in first.into_iter().chain(waiting) {
            match event {
                Failed(_) => stop = true,
                Started { .. } if !out.is_json() => {}
                Finished(_) => {}
                _ if peer == 0 => news::tell(&event, out),
                _ => {}
            }
        }
        progress.set(sessions[0].read(|peer| peer.tick()).0.into());
        if stop {
            sessions.iter_mut().for_each(Session::leave);
        }
    }
    sessions.into_iter().map(Session::close).collect()
}
