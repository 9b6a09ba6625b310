//! One peer of the `process` benchmark: a loop of 60 frames a second that plays pad inputs.

use std::io::stdin;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use ggrs::UdpNonBlockingSocket;
use instep_net::{Event, Hosting, Match, Options, Storage};
use instep_sim::GameSimulation;
use serde::{Deserialize, Serialize};

use crate::cases::rollback::config;
use crate::inputs::{Inputs, Pad, RATE};
use crate::live::{frames, options};
use crate::rivals::{Ggrs, Settings};
use crate::usage::{Whose, usage};
use crate::worlds::Trivial;

/// In frames. The last second keeps a peer's leaving out of the others' figures.
const WARM_UP: usize = 3 * RATE as usize;
const MEASURED: usize = 8 * RATE as usize;
const COOL_DOWN: usize = RATE as usize;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Library {
    Instep,
    Ggrs,
}

/// What a peer is to play.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub library: Library,
    pub seat: usize,
    pub seats: u8,
    pub seed: u64,
}

/// What all the threads of a peer have used.
#[derive(Serialize, Deserialize)]
pub struct Report {
    pub millis_a_second: f64,
    pub wake_ups_a_second: f64,
}

/// Plays the [`Part`] in `json`, and prints a [`Report`].
pub fn run(json: &str) -> Result<()> {
    let part: Part = serde_json::from_str(json)?;
    let report = match part.library {
        Library::Instep => instep(&part)?,
        Library::Ggrs => ggrs(&part)?,
    };
    println!("{}", serde_json::to_string(&report)?);
    Ok(())
}

/// Says where this peer listens, and gives where all do, by seat.
fn meet(address: impl std::fmt::Display) -> Result<Vec<String>> {
    println!("{address}");
    let line = stdin().lines().next().context("the benchmark has ended")??;
    Ok(line.split(' ').map(Into::into).collect())
}

/// It records its replay, as by default.
fn instep(part: &Part) -> Result<Report> {
    let (folder, mut world) = (tempfile::tempdir()?, GameSimulation::<Trivial<Pad>>::new());
    let storage = Storage::In(folder.path().into());
    let options = Options::<Trivial<Pad>> { storage, ..options(config(Settings::ROLLBACK)) }
        .named(part.seat.to_string());
    let mut game = if part.seat == 0 {
        let game = Match::host(Hosting::new((), part.seats, part.seed), options, &mut world)?;
        meet(game.ticket().context("the host has no ticket")?)?;
        game
    } else {
        Match::join(&meet("guest")?[0].parse()?, options, &mut world)?
    };
    measure(part, |input| {
        game.hold(0, input)?;
        let ticks = game.advance(&mut world);
        while let Some(event) = game.poll_event() {
            if matches!(event, Event::Desync { .. } | Event::Failed(_)) {
                bail!("the match went wrong: {event:?}");
            }
        }
        Ok(ticks)
    })
}

fn ggrs(part: &Part) -> Result<Report> {
    // Its socket does not tell its port, so a free one is found first.
    let address = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
    let socket = UdpNonBlockingSocket::bind_to_port(address.port())?;
    let addresses: Vec<SocketAddr> =
        meet(address)?.iter().map(|it| it.parse()).collect::<Result<_, _>>()?;
    let mut game = Ggrs::on(socket, part.seat, &addresses, Settings::ROLLBACK, 0_u64)?;
    measure(part, |input| Ok(game.advance(input)?.into()))
}

/// Runs the loop. `frame` takes an input, and says how many ticks it has played.
fn measure(part: &Part, mut frame: impl FnMut(Pad) -> Result<u32>) -> Result<Report> {
    let (inputs, mut frames) = (Inputs::pad(part.seats, MEASURED, part.seed), frames(RATE));
    let mut play = |count: usize| -> Result<u32> {
        frames.by_ref().take(count).map(|number| frame(inputs.get(part.seat, number))).sum()
    };
    play(WARM_UP)?;
    let (began, before) = (Instant::now(), usage(Whose::Process)?);
    let ticks = play(MEASURED)?;
    let (seconds, after) = (began.elapsed().as_secs_f64(), usage(Whose::Process)?);
    ensure!(ticks as usize > MEASURED * 9 / 10, "only {ticks} of {MEASURED} ticks were played");
    play(COOL_DOWN)?;
    Ok(Report {
        millis_a_second: (after.cpu - before.cpu).as_secs_f64() * 1e3 / seconds,
        wake_ups_a_second: (after.wake_ups - before.wake_ups) as f64 / seconds,
    })
}
