//! Results on standard output, as text or JSON, and logs on standard error.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};
use std::sync::{Arc, OnceLock};

use serde::Serialize;
use serde_json::json;

use super::progress::{Progress, StatusLine};
use crate::error::Status;
use crate::{Error, Result};

/// Prints whole lines from any thread. Nothing printed can steer a terminal, and nothing panics.
#[derive(Clone)]
pub(crate) struct Output {
    json: bool,
    status: Arc<StatusLine>,
    broken: Arc<OnceLock<io::Error>>,
}

impl Output {
    pub fn new(json: bool) -> Self {
        Self { json, status: Arc::default(), broken: Arc::default() }
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// A result: with `--json` the object `fields` under the name `event`, otherwise `text`.
    pub fn event(&self, event: &str, fields: impl Serialize, text: impl Display) {
        if self.json { self.json_line(event, fields) } else { self.line(text) }
    }

    /// A JSON line, with or without `--json`.
    pub fn json_line(&self, event: &str, fields: impl Serialize) {
        #[derive(Serialize)]
        struct Line<'a, T> {
            event: &'a str,
            #[serde(flatten)]
            fields: T,
        }
        match serde_json::to_string(&Line { event, fields }) {
            Ok(line) => self.line(line),
            Err(error) => drop(self.broken.set(error.into())),
        }
    }

    /// Text for people only: on standard output, or with `--json` on standard error.
    pub fn say(&self, text: impl Display) {
        if self.json { self.log(text) } else { self.line(text) }
    }

    /// A line on standard error.
    pub fn log(&self, text: impl Display) {
        let _erased = self.status.erase();
        // There is nowhere left to report a broken standard error.
        let _ = io::stderr().write_all(printable_line(text).as_bytes());
    }

    pub fn error(&self, error: &Error) {
        if self.json {
            let fields = json!({"message": error.to_string(), "status": error.status as u8});
            self.json_line("error", fields);
        }
        self.log(format_args!("error: {error}"));
    }

    /// The status of `result`, once its error, if any, has been printed.
    pub fn settle(&self, result: Result<Status>) -> Status {
        result.inspect_err(|error| self.error(error)).unwrap_or_else(|error| error.status)
    }

    /// Shows on standard error how many of `total` `units` are done, until it is dropped.
    pub fn progress(&self, units: &'static str, total: Option<u64>) -> Progress<'_> {
        Progress::new(&self.status, units, total)
    }

    /// Whether standard output takes no more, so that a command that only prints may stop.
    pub fn is_closed(&self) -> bool {
        self.broken.get().is_some()
    }

    /// Fails if output was lost. A reader that stops reading, as `head` does, is no failure.
    pub fn check(&self) -> Result<()> {
        match self.broken.get() {
            Some(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(Error::new(format!("cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        }
    }

    fn line(&self, text: impl Display) {
        let line = printable_line(text);
        #[cfg(target_family = "wasm")]
        crate::window::log(line.trim_end());
        let _erased = self.status.erase();
        let mut stdout = io::stdout().lock();
        if let Err(error) = stdout.write_all(line.as_bytes()).and_then(|()| stdout.flush()) {
            let _ = self.broken.set(error);
        }
    }
}

/// `text` and a line end. Characters that steer a terminal are spelt out, in JSON's own way.
fn printable_line(text: impl Display) -> String {
    let steers = |c: char| {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        reorders || (c.is_control() && c != '\n' && c != '\t')
    };
    let text = format!("{text}\n");
    if !text.contains(steers) {
        return text;
    }
    text.chars().fold(String::new(), |mut line, c| {
        let _ = if steers(c) { write!(line, "\\u{:04x}", c as u32) } else { line.write_char(c) };
        line
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_become_text_and_json_keeps_its_meaning() {
        let name = "é\u{1b}[2J\r\u{9b}\u{202e}";
        assert_eq!(printable_line(name), "é\\u001b[2J\\u000d\\u009b\\u202e\n");
        let line = printable_line(json!(name));
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), name);
    }
}
