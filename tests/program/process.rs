//! Runs the real program, in a home folder of its own, and waits on its JSON events.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

/// Turns a hang into a failure. No test depends on this length.
const PATIENCE: Duration = Duration::from_secs(120);

/// A user's machine: the working folder and the data folder of the processes that it starts.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// The program with `arguments`, split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(crate::PROGRAM);
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        command.env("INSTEP_HOME", self.path("home"));
        command.env_remove("INSTEP_TICKET").env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    /// Starts the program with `arguments` and `--json`.
    pub fn start(&self, arguments: &str) -> Process {
        Process::spawn(self.command(arguments))
    }

    /// The same, from a shell that first runs `prelude`.
    #[cfg(unix)]
    pub fn start_after(&self, prelude: &str, arguments: &str) -> Process {
        let (program, mut shell) = (self.command(arguments), Command::new("sh"));
        shell.args(["-c", &format!("{prelude}; exec \"$0\" \"$@\"")]).stdin(Stdio::null());
        shell.arg(program.get_program()).args(program.get_args()).current_dir(self.0.path());
        shell.env("INSTEP_HOME", self.path("home"));
        Process::spawn(shell)
    }

    /// Runs the program to its end, and asserts its exit `status`.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> Process {
        self.start(arguments).exits_with(status)
    }

    /// Asserts that all end with `status` and one hash, to which each one's whole replay verifies.
    #[track_caller]
    pub fn finish<const N: usize>(&self, players: [Process; N], status: i32) -> [Process; N] {
        let players = players.map(|player| player.exits_with(status));
        let ending = players[0].one("finished");
        assert_eq!(ending["hash"].as_str().map(str::len), Some(64));
        assert!(ending["outcome"].is_string());
        for player in &players {
            assert_eq!(player.one("finished"), ending);
            let file = player.one("saved")["file"].as_str().unwrap();
            let verify = self.run(&format!("replay verify {file}"), 0);
            let found = verify.one("verified");
            assert_eq!((&found["hash"], &found["ticks"]), (&ending["hash"], &ending["ticks"]));
            assert_eq!(found["complete"], true, "{file}");
        }
        players
    }

    /// Runs the program without `--json`, asserts its `status`, and returns its standard output.
    #[track_caller]
    pub fn text(&self, arguments: &str, status: i32) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }
}

/// A running or ended program, with the events read so far. Dropping it kills it.
pub struct Process {
    arguments: String,
    child: Child,
    lines: Receiver<String>,
    log: NamedTempFile,
    deadline: Instant,
    events: Vec<Value>,
}

impl Process {
    /// Starts `command` with `--json`.
    pub fn spawn(mut command: Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.arg("--json").stdout(Stdio::piped()).stderr(log.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let (arguments, deadline) =
            (format!("{:?}", command.get_args().collect::<Vec<_>>()), Instant::now() + PATIENCE);
        Self { arguments, child, lines, log, deadline, events: Vec::new() }
    }

    /// Reads on to the next event called `name`.
    #[track_caller]
    pub fn wait_for(&mut self, name: &str) -> Value {
        loop {
            match self.next_event() {
                Some(event) if event["event"] == name => return event,
                Some(_) => {}
                None => panic!("ended without the event {name:?}: {}", self.story()),
            }
        }
    }

    #[track_caller]
    pub fn ticket(&mut self) -> String {
        self.wait_for("ticket")["ticket"].as_str().unwrap().to_owned()
    }

    /// Waits for the end, and asserts the exit `status`.
    #[track_caller]
    pub fn exits_with(mut self, status: i32) -> Self {
        assert_eq!(self.status(), Some(status), "{}", self.story());
        self
    }

    /// Waits for the end, and gives the exit status.
    pub fn status(&mut self) -> Option<i32> {
        while self.next_event().is_some() {}
        self.child.wait().unwrap().code()
    }

    /// The events called `name` that have been read.
    pub fn all(&self, name: &str) -> Vec<&Value> {
        self.events.iter().filter(|event| event["event"] == name).collect()
    }

    /// The only event called `name`.
    #[track_caller]
    pub fn one(&self, name: &str) -> &Value {
        match self.all(name)[..] {
            [event] => event,
            _ => panic!("expected one event {name:?}: {}", self.story()),
        }
    }

    /// Writes a line to standard input, which must be a pipe.
    #[allow(dead_code, reason = "the sample games' tests use it")]
    pub fn type_line(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Standard error so far.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    /// Ends the program without warning, as a crash would.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    /// Presses Ctrl-C.
    #[cfg(unix)]
    pub fn interrupt(&self) {
        self.signal("INT");
    }

    #[cfg(unix)]
    pub fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    #[track_caller]
    fn next_event(&mut self) -> Option<Value> {
        match self.lines.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => {
                let event: Value = serde_json::from_str(&line).expect("every line is JSON");
                assert!(event["event"].is_string(), "{line}");
                self.events.push(event.clone());
                Some(event)
            }
            Err(RecvTimeoutError::Disconnected) => None,
            Err(RecvTimeoutError::Timeout) => panic!("hangs: {}", self.story()),
        }
    }

    fn story(&self) -> String {
        let last = self.events.iter().skip(self.events.len().saturating_sub(30));
        let events: Vec<_> = last.map(|event| format!("{:.300}", event.to_string())).collect();
        format!("instep {}\n{}\n{}", self.arguments, events.join("\n"), self.log())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}
