//! What happened in soaked matches, counted.

use std::collections::BTreeMap;
use std::ops::AddAssign;

macro_rules! counts {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:literal,)+) => {
        /// Something that a soak counts: first the matches, then the faults, then their effects.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Count {
            $($(#[doc = $doc])+ $variant,)+
        }

        impl Count {
            /// Its name in reports.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                }
            }
        }
    };
}

counts! {
    /// Matches that reached their end.
    Finished "matches_finished",
    /// Matches that lost their quorum for good.
    QuorumDestroyed "matches_without_quorum",
    /// Matches of 9 to 16 players.
    Large "matches_of_9_to_16",
    /// Ticks of the finished matches.
    Ticks "ticks",
    /// Commands followed into the true history.
    Commands "commands",
    /// Replays that verified.
    Replays "replays",
    /// A process was killed.
    Crash "crashes",
    /// A process was started again under its old key.
    Restart "restarts",
    /// A player said goodbye.
    Quit "quits",
    /// A player kicked another.
    Kick "kicks",
    /// The nodes were cut into two sides.
    Split "splits",
    /// Packets passed only one way between some nodes.
    OneWay "one_way_links",
    /// Two nodes lost their direct link.
    CutPair "cut_pairs",
    /// A process stood still.
    Freeze "freezes",
    /// A clock ran up to 1% fast or slow.
    Drift "drifting_clocks",
    /// A machine could barely, or not at all, keep up.
    SlowCpu "slow_cpus",
    /// A node's paths took another profile.
    LinkChange "link_changes",
    /// A node's port changed.
    PortChange "port_changes",
    /// A player came after the start.
    LateJoin "late_joins",
    /// A spectator came.
    Spectator "spectators",
    /// A player paused.
    Pause "pauses",
    /// A peer was set to corrupt its state.
    Desync "desync_drills",
    /// A process that could not get in while faults lasted was started again.
    Retry "retries",
    /// A seat lost its player.
    Left "seats_left",
    /// A seat got a player back.
    Joined "seats_regained",
    /// Somebody had played ticks that turned out void.
    VoidBranch "void_branches",
    /// A survivor without a quorum went on alone.
    Alone "went_on_alone",
}

/// How often each [`Count`] came up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts(BTreeMap<Count, u64>);

impl Counts {
    pub(super) fn add(&mut self, count: Count, times: usize) {
        if times > 0 {
            *self.0.entry(count).or_default() += times as u64;
        }
    }

    /// How often `count` came up.
    pub fn get(&self, count: Count) -> u64 {
        self.0.get(&count).copied().unwrap_or(0)
    }

    /// All that came up, in the order of [`Count`].
    pub fn iter(&self) -> impl Iterator<Item = (Count, u64)> {
        self.0.iter().map(|(&count, &times)| (count, times))
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        other.iter().for_each(|(count, times)| *self.0.entry(count).or_default() += times);
    }
}
