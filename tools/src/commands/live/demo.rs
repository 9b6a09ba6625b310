//! `demo`: bots play a whole match over QUIC on loopback, and its replay is verified.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use clap::Args;
use instep_net::{
    Config, Delay, Event, Hosting, Network, Options, Raw, Role, Speed, Storage, Summary,
};
use instep_sim::Tick;
use serde_json::json;

use super::args::{FileArgs, MatchArgs};
use super::headless::GLANCE;
use crate::args::time;
use crate::commands::replay::verify;
use crate::console::Output;
use crate::error::Status;
use crate::live::news::{self, session_error};
use crate::live::runner::Runner;
use crate::{Error, Program, RawTitle, Result, interrupt};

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

pub(crate) fn run(
    program: &Program,
    title: &RawTitle,
    args: &DemoArgs,
    out: &Output,
) -> Result<Status> {
    let (hosting, rate) = args.rules.hosting(title)?;
    let (seats, seed) = (hosting.seats, hosting.seed);
    let hosting =
        Hosting { speed: Speed::Max, max_ticks: hosting.max_ticks.or(Some(LONGEST)), ..hosting };
    interrupt::catch();
    let began = Instant::now();
    let options = |peer| args.options(title, peer, seats);
    let host = Runner::open(title, Role::Host(hosting), options(0)).map_err(session_error)?;
    let bots = if seats == 1 { "1 bot plays".into() } else { format!("{seats} bots play") };
    out.say(format_args!("{bots} {} over QUIC on loopback, with seed {seed}.", title.name()));

    let (host, guests) = play(title, host, (1..seats).map(options), out)?;
    let Ok(Some(ending)) = &host.ending else { return news::conclude(host, out) };
    let mut peers = vec![ending.chain.to_string()];
    let mut desynced = false;
    for guest in guests {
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

impl DemoArgs {
    /// The options of one of so many `peers`. Only the first, the host, writes files.
    fn options(&self, title: &RawTitle, peer: u8, peers: u8) -> Options<Raw> {
        let config = Config {
            name: format!("bot {peer}"),
            local: vec![Some(title.any_bot())],
            delay: DELAY,
            // Nobody can crash here without all crashing, so silence only means a busy machine.
            silence: Duration::from_secs(30),
            inject_desync: self.inject_desync.filter(|_| peer == peers - 1),
            ..Config::default()
        };
        let mut options = Options { config, network: Network::loopback(), ..Options::default() };
        match peer {
            0 => self.files.apply(&mut options),
            _ => options.storage = Storage::Nowhere,
        }
        options
    }
}

/// Gives each guest a thread, and tells the host's side of the match until all have ended.
fn play(
    title: &RawTitle,
    host: Runner,
    guests: impl Iterator<Item = Options<Raw>>,
    out: &Output,
) -> Result<(Summary, Vec<Summary>)> {
    let (ticket, stop) =
        (&host.ticket().expect("a host has a ticket").clone(), &AtomicBool::new(false));
    let progress = out.progress("ticks", None);
    thread::scope(|scope| {
        let spawn = |options| {
            // The game steps on this thread, and may count on a main thread's stack.
            thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, move || {
                let guest = Runner::open(title, Role::Guest(ticket.clone()), options);
                let guest = guest.inspect_err(|_| stop.store(true, Relaxed));
                guest.map(|guest| attend(guest, stop, |_, _| {}))
            })
        };
        let guests = guests.map(spawn).collect::<Result<Vec<_>, _>>();
        stop.fetch_or(guests.is_err(), Relaxed);
        let host = attend(host, stop, |tick, events| {
            progress.set(tick.0.into());
            for event in events {
                match event {
                    Event::Started { .. } if !out.is_json() => {}
                    Event::Finished(_) | Event::Saved(Ok(_)) => {}
                    _ => news::tell(event, None, out),
                }
            }
        });
        let guests =
            guests?.into_iter().map(|guest| guest.join().expect("a runner catches panics"));
        Ok((host, guests.collect::<Result<_, _>>().map_err(session_error)?))
    })
}

/// Plays one peer to its end. If any peer fails, all `stop`.
fn attend(mut peer: Runner, stop: &AtomicBool, hear: impl Fn(Tick, &[Event<Raw>])) -> Summary {
    while peer.is_open() {
        let events = peer.play(GLANCE);
        hear(peer.live.tick(), &events);
        if interrupt::asked() || stop.load(Relaxed) {
            peer.leave();
        }
    }
    let (summary, _) = peer.close();
    stop.fetch_or(summary.ending.is_err(), Relaxed);
    summary
}
