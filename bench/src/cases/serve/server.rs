//! The `instep serve` process, and what Linux has counted for it.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

pub struct Server {
    pub url: String,
    child: Child,
    events: Lines<BufReader<ChildStdout>>,
}

/// What it has relayed.
#[derive(Deserialize)]
pub struct Totals {
    pub connections: u32,
    pub packets: f64,
    pub bytes: f64,
}

impl Server {
    /// A server with room for so many players, who all come from one address.
    pub fn start(players: u32) -> Result<Self> {
        let program = env::current_exe()?.with_file_name("instep");
        let mut child = Command::new(&program)
            .args(["serve", "--json", "--listen", "127.0.0.1:0"])
            .args(["--max-players", &players.to_string()])
            .args(["--max-players-per-address=1000", "--max-connections-per-address=1000"])
            .arg("--request-rate=1000")
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot run {}: build it first", program.display()))?;
        let events = BufReader::new(child.stdout.take().context("it has no output")?).lines();
        let mut server = Self { url: String::new(), child, events };
        server.url = serde_json::from_value(server.event("serving")?["url"].take())?;
        Ok(server)
    }

    /// The CPU time of its threads, in the program and in the kernel.
    pub fn cpu(&self) -> Result<Duration> {
        let time = |thread: std::io::Result<fs::DirEntry>| {
            let counts = fs::read_to_string(thread?.path().join("schedstat"))?;
            Ok(Duration::from_nanos(counts.split(' ').next().unwrap_or_default().parse()?))
        };
        fs::read_dir(format!("/proc/{}/task", self.child.id()))?.map(time).sum()
    }

    /// The most resident memory that it has had.
    pub fn peak_megabytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let kibibytes = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1);
        Ok(kibibytes.context("Linux tells no peak memory")?.parse::<f64>()? * 1024.0 / 1e6)
    }

    /// Fails unless a request for `path` is told that the server is full.
    pub fn expect_refusal(&self, path: &str) -> Result<()> {
        let address = self.url.trim_start_matches("http://").trim_end_matches('/');
        let (mut socket, mut answer) = (TcpStream::connect(address)?, String::new());
        let request =
            format!("GET {path} HTTP/1.1\r\nhost: {address}\r\nconnection: close\r\n\r\n");
        socket.write_all(request.as_bytes())?;
        socket.read_to_string(&mut answer)?;
        let refused = answer.starts_with("HTTP/1.1 503") && answer.contains("the server is full");
        ensure!(refused, "the full server has answered: {answer}");
        Ok(())
    }

    /// Stops it as Ctrl-C does.
    pub fn stop(&mut self) -> Result<Totals> {
        Command::new("sh").args(["-c", &format!("kill -INT {}", self.child.id())]).status()?;
        let totals = serde_json::from_value(self.event("stopped")?)?;
        ensure!(self.child.wait()?.success(), "the server has not stopped cleanly");
        Ok(totals)
    }

    fn event(&mut self, name: &str) -> Result<Value> {
        for line in &mut self.events {
            let event: Value = serde_json::from_str(&line?)?;
            if event["event"] == name {
                return Ok(event);
            }
        }
        bail!("the server has ended without `{name}`; it needs the cargo feature `iroh`")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
