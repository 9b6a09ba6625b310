//! What the help and the start screen say about a game, and the options that it adds.

use std::collections::BTreeMap;
use std::path::Path;

use crate::data::{DataFiles, Embedded};
use crate::{Error, Result};

type Values = dyn Fn(&DataFiles) -> Result<Vec<String>> + Send + Sync;

/// A game's name, options and data files.
pub(crate) struct Listing {
    pub name: String,
    pub about: &'static str,
    /// The seats of a match when the user names no number.
    pub players: u8,
    pub options: Vec<GameOption>,
    pub embedded: Embedded,
    /// The URL of the game's own relay.
    pub relay: Option<String>,
    /// The URL of its web page.
    pub page: Option<String>,
}

/// One of a game's own options, such as `--mode`.
pub(crate) struct GameOption {
    pub name: &'static str,
    pub help: &'static str,
    /// What the user may choose from. Empty if any text will do.
    pub values: Box<Values>,
}

/// What the user chose for a game's own options.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options(pub(crate) BTreeMap<String, String>);

impl Options {
    /// The value of `--name`, if it was given.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Chooses `value` for `--name`.
    pub fn set(&mut self, name: &str, value: &str) {
        self.0.insert(name.to_owned(), value.to_owned());
    }
}

impl Listing {
    pub fn new(name: String) -> Self {
        Self {
            name,
            about: "",
            players: 2,
            options: Vec::new(),
            embedded: &[],
            relay: None,
            page: None,
        }
    }

    pub fn files(&self, folder: Option<&Path>) -> DataFiles {
        DataFiles::new(self.embedded, folder)
    }

    /// `given`, with each value spelt as the game spells it.
    pub fn resolve(&self, files: &DataFiles, given: &Options) -> Result<Options> {
        let mut resolved = Options::default();
        for (name, value) in &given.0 {
            let Some(option) = self.options.iter().find(|option| option.name == name) else {
                return Err(Error::new(format!("{} has no option --{name}", self.name)));
            };
            let values = (option.values)(files)?;
            let alike = || values.iter().find(|known| known.eq_ignore_ascii_case(value.trim()));
            let known =
                if values.is_empty() || values.contains(value) { Some(value) } else { alike() };
            let known = known.ok_or_else(|| {
                Error::new(format!(
                    "there is no --{name} {value:?}; choose from {}",
                    values.join(", ")
                ))
            })?;
            resolved.set(name, known);
        }
        Ok(resolved)
    }
}
