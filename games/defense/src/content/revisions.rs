//! The rules that have changed since the first release.

use serde::{Deserialize, Serialize};

/// Which changed rules a match is played by. No data file sets these: a new match has them all.
/// A replay that was recorded before a change lacks its field, and so keeps the earlier rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Revisions {
    /// A unit in the enemies' way at home moves into their way on the unite and boss maps.
    /// Without it, a unit moves only off a tile that is not legal.
    pub blockers_follow_paths: bool,
    /// Ties between paths break in mirror image on the boss field's right half.
    /// Without it, they break as on the left.
    pub mirrored_paths: bool,
    /// Every leak in a boss round costs a life point. Without it, `leakCap` holds there too.
    pub uncapped_boss_leaks: bool,
    /// The outcome of a lost Final Assault names it. Without it, it gives a round's number.
    pub named_final_assault: bool,
}

impl Revisions {
    /// The rules of a new match.
    pub const ALL: Self = Self {
        blockers_follow_paths: true,
        mirrored_paths: true,
        uncapped_boss_leaks: true,
        named_final_assault: true,
    };
}
