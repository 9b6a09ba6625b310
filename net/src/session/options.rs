//! How a session is set up.

use std::path::PathBuf;
use std::sync::Arc;

use instep_sim::{Bot, Game};

use super::{Network, Storage};
use crate::{Config, Raw, Types};

/// One peer's choices. The default is one person who plays over QUIC on any free port, with the
/// replay and any desync report kept in the user's data folder.
pub struct Options<T: Types> {
    /// The name, the local players, delay, rollback and timeouts. Where its `record` is `None`,
    /// the replay gets a fresh name in the `storage`.
    pub config: Config<T>,
    /// How the others are reached.
    pub network: Network,
    /// Where keys, replays, saves and reports are kept.
    pub storage: Storage,
    /// Another folder for desync reports than the storage's.
    pub report_dir: Option<PathBuf>,
    /// The file that the match is saved to. By default each match has one in the `storage`.
    pub save_file: Option<PathBuf>,
}

impl<T: Types> Options<T> {
    /// Sets the name that the others see, and under which a seat is taken back.
    pub fn named(mut self, name: impl Into<String>) -> Self {
        self.config.name = name.into();
        self
    }

    pub(super) fn into_raw(self) -> Options<Raw> {
        let Self { config, network, storage, report_dir, save_file } = self;
        Options { config: config.into_raw(), network, storage, report_dir, save_file }
    }
}

impl<G: Game> Options<G> {
    /// Lets `bot` play instead of a person.
    pub fn played_by(mut self, bot: impl Bot<G>) -> Self {
        self.config.local = vec![Some(Arc::new(bot))];
        self
    }
}

impl<T: Types> Default for Options<T> {
    fn default() -> Self {
        Self {
            config: Config::default(),
            network: Network::default(),
            storage: Storage::User,
            report_dir: None,
            save_file: None,
        }
    }
}
