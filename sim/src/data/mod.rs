//! Reads a game's JSON data files, strictly about meaning and leniently about typing.
//!
//! A plain `#[derive(Deserialize)]` is enough. The reader itself refuses unknown and repeated
//! keys, so a type needs no attribute that would also bind it inside a replay. It ignores a byte
//! order mark, spaces around keys and strings, and the letter case of field and variant names.
//! A whole number may be written as `3.0` or `"3"`.
//! `untagged`, `tag` and `flatten` hide those names from it, and do not encode either.
//!
//! ```
//! #[derive(Debug, serde::Deserialize)]
//! struct Unit {
//!     health: u8,
//! }
//!
//! let units: Vec<Unit> = instep_sim::data::read("units.json", r#"[{"Health": 3}]"#)?;
//! assert_eq!(units[0].health, 3);
//!
//! let error = instep_sim::data::read::<Vec<Unit>>("units.json", r#"[{"helth": 3}]"#).unwrap_err();
//! assert_eq!(
//!     error.to_string(),
//!     "units.json: line 1, column 3, at [0]: unknown key `helth`, expected one of: health"
//! );
//! # Ok::<(), instep_sim::data::DataError>(())
//! ```

mod node;
#[cfg(test)]
mod tests;

use std::fmt::Display;

use serde::de::DeserializeOwned;

use crate::limits;
use node::{Fault, Node};

/// A mistake in a data file. Its parts hold no control characters, so they are safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {place}: {rule}")]
pub struct DataError {
    /// The file's name.
    pub file: String,
    /// Where in the file: a line and a path, or the name of an entry.
    pub place: String,
    /// The rule that is broken.
    pub rule: String,
}

impl DataError {
    /// The mistake of breaking `rule` at `place` in `file`.
    pub fn new(file: impl Display, place: impl Display, rule: impl Display) -> Self {
        Self { file: printable(file), place: printable(place), rule: printable(rule) }
    }
}

/// Reads `text`, the contents of the JSON file named `file`.
pub fn read<T: DeserializeOwned>(file: &str, text: &str) -> Result<T, DataError> {
    if text.len() > limits::DATA_FILE_BYTES {
        let rule = format!("a data file holds at most {} MiB", limits::DATA_FILE_BYTES >> 20);
        return Err(DataError::new(file, "the whole file", rule));
    }
    let text = text.trim_start_matches('\u{feff}');
    let root = serde_json::from_str(text).map_err(|error| {
        // A full parse names the cause better, such as a trailing comma.
        let error = serde_json::from_str::<serde_json::Value>(text).err().unwrap_or(error);
        let place = format!("line {}, column {}", error.line(), error.column());
        DataError::new(file, place, format_args!("not JSON: {}", Fault::from(error)))
    })?;
    Node::root(root)
        .read(|node| T::deserialize(node))
        .map_err(|fault| DataError::new(file, fault.place(text), fault))
}

/// Whether two names that a person typed mean the same: letter case and outer spaces aside.
pub fn same_name(a: &str, b: &str) -> bool {
    let folded = |name| str::trim(name).chars().flat_map(char::to_lowercase);
    folded(a).eq(folded(b))
}

/// `text` with its control characters escaped, and cut short if a file made it huge.
fn printable(text: impl Display) -> String {
    const MOST_CHARS: usize = 600;
    let mut safe = String::new();
    for (count, c) in text.to_string().chars().enumerate() {
        match c {
            _ if count == MOST_CHARS => return format!("{safe}…"),
            _ if c.is_control() => safe.extend(c.escape_default()),
            _ => safe.push(c),
        }
    }
    safe
}
