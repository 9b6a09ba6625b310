//! What keeps a kicked player from coming back under a new key.

use serde::{Deserialize, Serialize};

use crate::protocol::Secret;

/// Tells the current passes from others, and reveals neither: the kicked player learns it too.
///
/// The players' pass leads to the spectators' pass, and that to the lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lock(Secret);

impl Lock {
    pub fn of(pass: Secret) -> Self {
        Self(Self::weaken(Self::weaken(pass)))
    }

    /// The pass that lets its holder watch, and take no seat.
    pub fn weaken(pass: Secret) -> Secret {
        Secret::derive(&pass.0, "instep pass")
    }

    pub fn admits(self, pass: Option<Secret>, to_play: bool) -> bool {
        pass.is_some_and(|pass| Self::of(pass) == self || !to_play && Self::weaken(pass) == self.0)
    }
}
