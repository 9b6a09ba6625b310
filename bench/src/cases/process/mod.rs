//! What a whole process costs, in real time over loopback sockets. Each peer is a child process.

pub mod peer;

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

use self::peer::{Library, Part, Report};
use crate::Bench;
use crate::meter::median;
use crate::table::Row;

const ROUNDS: usize = 3;

pub fn run(Bench { table, seed, .. }: &mut Bench) -> Result<()> {
    for seats in [2, 4, 8] {
        let (time, wake_ups) =
            (format!("CPU time, {seats} players"), format!("wake-ups, {seats} players"));
        if !table.wants(&time) && !table.wants(&wake_ups) {
            continue;
        }
        let (mut ours, mut ggrs) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            ours.extend(play(Library::Instep, seats, *seed)?);
            ggrs.extend(play(Library::Ggrs, seats, *seed)?);
        }
        let row = |case, unit, of: fn(&Report) -> f64| {
            Row::new(case, median(ours.iter().map(of)), unit)
                .against([("ggrs", median(ggrs.iter().map(of)))])
        };
        table.add(row(time, "ms a second", |report| report.millis_a_second))?;
        table.add(row(wake_ups, "a second", |report| report.wake_ups_a_second))?;
    }
    Ok(())
}

/// Plays one match. Each peer prints where it listens, is told where all do, and then reports.
fn play(library: Library, seats: u8, seed: u64) -> Result<Vec<Report>> {
    let spawn = |seat| Process::spawn(&Part { library, seat, seats, seed });
    let mut peers = (0..seats.into()).map(spawn).collect::<Result<Vec<_>>>()?;
    let addresses = peers.iter_mut().map(Process::line).collect::<Result<Vec<_>>>()?.join(" ");
    for peer in &mut peers {
        writeln!(peer.child.stdin.as_ref().context("a peer has no input")?, "{addresses}")?;
    }
    let report = |peer: &mut Process| Ok(serde_json::from_str(&peer.line()?)?);
    let reports = peers.iter_mut().map(report).collect::<Result<_>>()?;
    for peer in &mut peers {
        ensure!(peer.child.wait()?.success(), "a peer has failed");
    }
    Ok(reports)
}

struct Process {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Process {
    fn spawn(part: &Part) -> Result<Self> {
        let mut child = Command::new(std::env::current_exe()?)
            .args(["process", "--peer", &serde_json::to_string(part)?])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(child.stdout.take().context("a peer has no output")?);
        Ok(Self { child, output })
    }

    fn line(&mut self) -> Result<String> {
        let mut line = String::new();
        ensure!(self.output.read_line(&mut line)? > 0, "a peer has ended early");
        Ok(line.trim().into())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
