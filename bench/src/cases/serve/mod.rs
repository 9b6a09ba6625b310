//! What `instep serve` needs to relay many matches, and whether they go on while it is full.
//! iroh looks around the network that it finds, so all runs in a network with only loopback.

mod matches;
mod server;

use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use self::matches::Matches;
use self::server::Server;
use crate::Bench;
use crate::live::frames;
use crate::table::Row;

const WARM_UP: Duration = Duration::from_secs(2);
const MEASURED: Duration = Duration::from_secs(8);
/// How often a second the full server is asked for a place.
const ATTEMPTS: u32 = 100;

#[derive(Serialize, Deserialize)]
struct Report {
    steady: Period,
    refusing: Period,
    refused: u32,
    idle_megabytes: f64,
    peak_megabytes: f64,
    packets_a_tick: f64,
    bytes_a_tick: f64,
}

#[derive(Serialize, Deserialize)]
struct Period {
    /// The server's CPU time, as a share of one core.
    load: f64,
    /// Ticks a second of the slowest player.
    slowest: f64,
}

pub fn run(Bench { table, seed, .. }: &mut Bench) -> Result<()> {
    for count in [10_u32, 50] {
        let name = format!("{count} matches");
        if !table.wants(&name) {
            continue;
        }
        let it = isolate(count, *seed)?;
        let row = |what, figure, unit| Row::new(format!("{name}, {what}"), figure, unit);
        let rows = [
            row("CPU", it.steady.load * 100.0, "% of a core")
                .with("matches_a_core", (f64::from(count) / it.steady.load).floor()),
            row("memory", it.peak_megabytes, "MB").with("idle", it.idle_megabytes),
            row("relayed for a player", it.bytes_a_tick, "bytes a tick")
                .with("packets", it.packets_a_tick),
            row("slowest player", it.steady.slowest, "ticks a second"),
            row("slowest while refusing", it.refusing.slowest, "ticks a second")
                .with("refused", it.refused.into())
                .with("%_of_a_core", it.refusing.load * 100.0),
        ];
        rows.into_iter().try_for_each(|row| table.add(row))?;
    }
    Ok(())
}

/// Has this program do [`run_isolated`] in a network namespace of its own.
fn isolate(count: u32, seed: u64) -> Result<Report> {
    // Each player holds several sockets open.
    let prepare = r#"ulimit -n "$(ulimit -Hn)"; ip link set lo up && exec "$@""#;
    let output = Command::new("unshare")
        .args(["--net", "--map-root-user", "sh", "-c", prepare, "-"])
        .arg(std::env::current_exe()?)
        .args(["serve", "--peer", &serde_json::to_string(&(count, seed))?])
        .stderr(Stdio::inherit())
        .output()
        .context("cannot run Linux's `unshare`")?;
    ensure!(output.status.success(), "{count} matches have failed; 50 need two idle cores");
    Ok(serde_json::from_slice(&output.stdout)?)
}

/// Plays the number of matches in `json`, with its seed, and prints a [`Report`].
pub fn run_isolated(json: &str) -> Result<()> {
    let (count, seed): (u32, u64) = serde_json::from_str(json)?;
    let mut server = Server::start(2 * count)?;
    let idle_megabytes = server.peak_megabytes()?;
    let matches = Matches::start(count, seed, &server.url)?;
    thread::sleep(WARM_UP);

    let steady = measure(&server, &matches, || {
        thread::sleep(MEASURED);
        Ok(())
    })?;
    let mut refused = 0;
    let refusing = measure(&server, &matches, || {
        let (url, began) = (server.url.clone(), Instant::now());
        let late_host = thread::spawn(move || matches::can_host(&url));
        for _ in frames(ATTEMPTS).take_while(|_| began.elapsed() < MEASURED) {
            server.expect_refusal(["/ping", "/relay"][refused as usize % 2])?;
            refused += 1;
        }
        ensure!(matches!(late_host.join(), Ok(false)), "the full server took another host");
        Ok(())
    });

    let peak_megabytes = server.peak_megabytes()?;
    let ticks: f64 = matches.stop()?.into_iter().map(f64::from).sum();
    // A match that fails frees its places, so its error comes first.
    let refusing = refusing?;
    let totals = server.stop()?;
    ensure!(totals.connections == 2 * count, "players connected {} times", totals.connections);
    let (packets_a_tick, bytes_a_tick) = (totals.packets / ticks, totals.bytes / ticks);
    // An input changes on every third tick, and must then be sent.
    ensure!(packets_a_tick > 0.3, "the players have found a way round the relay");
    let report = Report {
        steady,
        refusing,
        refused,
        idle_megabytes,
        peak_megabytes,
        packets_a_tick,
        bytes_a_tick,
    };
    println!("{}", serde_json::to_string(&report)?);
    Ok(())
}

fn measure(
    server: &Server,
    matches: &Matches,
    period: impl FnOnce() -> Result<()>,
) -> Result<Period> {
    let (began, cpu, ticks) = (Instant::now(), server.cpu()?, matches.ticks());
    period()?;
    let played = matches.ticks().into_iter().zip(ticks).map(|(now, then)| now.saturating_sub(then));
    let elapsed = began.elapsed();
    Ok(Period {
        load: (server.cpu()? - cpu).div_duration_f64(elapsed),
        slowest: f64::from(played.min().unwrap_or(0)) / elapsed.as_secs_f64(),
    })
}
