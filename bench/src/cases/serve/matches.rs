//! Two-player matches over iroh, each in a loop of its own that plays pad inputs.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use instep_net::{Config, Event, Hosting, Match, Network, Options, Relay};
use instep_sim::GameSimulation;

use crate::inputs::{Inputs, Pad, RATE};
use crate::live::{frames, options};
use crate::worlds::Trivial;

type Game = Trivial<Pad>;

/// The host has only an IPv4 socket and the guest only an IPv6 one, so no direct path exists.
const HOST: &str = "127.0.0.1:0";
const GUEST: &str = "[::1]:0";

pub struct Matches(Vec<(Arc<Progress>, JoinHandle<Result<()>>)>);

#[derive(Default)]
struct Progress {
    /// Each player's last confirmed tick.
    ticks: [AtomicU32; 2],
    stop: AtomicBool,
}

impl Matches {
    /// Starts them one after another, and returns once all are being played.
    pub fn start(count: u32, seed: u64, relay: &str) -> Result<Self> {
        let mut matches = Vec::new();
        for seed in (seed..).take(count as usize) {
            let (progress, (started, start)) = (Arc::<Progress>::default(), mpsc::channel());
            let (shared, relay) = (progress.clone(), relay.to_owned());
            let thread = thread::spawn(move || play(seed, &relay, &shared, &started));
            matches.push((progress, thread));
            if start.recv_timeout(Duration::from_secs(30)).is_err() {
                Self(matches).stop()?;
                bail!("a match has not started");
            }
        }
        Ok(Self(matches))
    }

    /// Of every player.
    pub fn ticks(&self) -> Vec<u32> {
        self.0.iter().flat_map(|(it, _)| &it.ticks).map(|tick| tick.load(Relaxed)).collect()
    }

    /// Gives the last [`ticks`](Self::ticks), or what has gone wrong in a match.
    pub fn stop(self) -> Result<Vec<u32>> {
        let ticks = self.ticks();
        self.0.iter().for_each(|(progress, _)| progress.stop.store(true, Relaxed));
        for (_, thread) in self.0 {
            thread.join().map_err(|_| anyhow!("a match has panicked"))??;
        }
        Ok(ticks)
    }
}

/// Whether the relay takes one more host.
pub fn can_host(relay: &str) -> bool {
    let mut world = GameSimulation::<Game>::new();
    Match::host(Hosting::new((), 2, 0), player(HOST, relay), &mut world).is_ok()
}

fn player(listen: &str, relay: &str) -> Options<Game> {
    let relay = Some(Relay::Url(relay.into()));
    let network = Network { listen: Some(listen.into()), relay, ..Network::default() };
    Options { network, ..options(Config::default()) }.named(listen)
}

fn play(seed: u64, relay: &str, progress: &Progress, started: &mpsc::Sender<()>) -> Result<()> {
    let mut worlds = [(); 2].map(|()| GameSimulation::<Game>::new());
    let host = Match::host(Hosting::new((), 2, seed), player(HOST, relay), &mut worlds[0])?;
    let ticket = host.ticket().context("the host has no ticket")?;
    let guest = Match::join(ticket, player(GUEST, relay), &mut worlds[1])?;
    let (mut players, inputs) = ([host, guest], Inputs::pad(2, 60 * RATE as usize, seed));
    for frame in frames(RATE).take_while(|_| !progress.stop.load(Relaxed)) {
        for (seat, (player, world)) in players.iter_mut().zip(&mut worlds).enumerate() {
            player.hold(0, inputs.get(seat, frame))?;
            player.advance(world);
            progress.ticks[seat].store(player.confirmed().map_or(0, |it| it.tick.0), Relaxed);
            while let Some(event) = player.poll_event() {
                match event {
                    Event::Started { .. } => drop(started.send(())),
                    Event::Desync { .. }
                    | Event::Left { .. }
                    | Event::Dropped(_)
                    | Event::QuorumLost
                    | Event::Failed(_) => bail!("a match went wrong: {event:?}"),
                    _ => {}
                }
            }
        }
    }
    Ok(())
}
