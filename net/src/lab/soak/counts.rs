//! What happened in soaked matches, counted.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use crate::lab::Absence;

macro_rules! counts {
    ($($(#[doc = $doc:literal])+ $variant:ident $name:literal,)+) => {
        /// Something that a soak counts: first the matches, then the faults, then their effects.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        #[non_exhaustive]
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
    /// Matches whose running quorum had no address at which to find each other.
    Scattered "matches_without_addresses",
    /// Processes that reached the end.
    Finishers "finishers",
    /// Processes whose match ended before they could be back.
    AbsentEnded "absent_as_the_match_ended",
    /// Processes that were kicked, and told so.
    AbsentKicked "absent_as_kicked",
    /// Processes whose ticket was from before a kick, and that were told so.
    AbsentOldTicket "absent_with_an_old_ticket",
    /// Processes in a match without a running quorum.
    AbsentNoQuorum "absent_without_quorum",
    /// Processes that had no address at which to find the match.
    AbsentNoAddress "absent_without_address",
    /// Matches of two players.
    TwoPlayers "matches_of_2",
    /// Matches at fewer than 10 ticks a second.
    LowRate "matches_below_10_hz",
    /// Matches at more than 100 ticks a second.
    HighRate "matches_above_100_hz",
    /// Matches in which a majority, or everybody, was killed at once.
    MajorityKilled "matches_with_a_majority_killed",
    /// Matches of 9 to 16 players.
    Large "matches_of_9_to_16",
    /// Ticks of the true histories.
    Ticks "ticks",
    /// Commands followed into the true history.
    Commands "commands",
    /// Commands that were handed back.
    HandedBack "commands_handed_back",
    /// Presses of held controls that were played.
    Presses "presses",
    /// Game events that were predicted, and later confirmed or cancelled.
    Predictions "predicted_events",
    /// Replays that verified.
    Replays "replays",
    /// Those of them that lack ticks which their process could not get.
    Gaps "replays_with_gaps",
    /// A process was killed.
    Crash "crashes",
    /// A process was started again under its old key.
    Restart "restarts",
    /// A player said goodbye.
    Quit "quits",
    /// The host kicked a player.
    Kick "kicks",
    /// The nodes were cut into two sides.
    Split "splits",
    /// Packets passed only one way between some nodes.
    OneWay "one_way_links",
    /// Two nodes lost their direct link.
    CutPair "cut_pairs",
    /// A process stood still.
    Freeze "freezes",
    /// A game stood still while its network side went on.
    Hitch "hitches",
    /// A disk took seconds for a write.
    DiskStall "disk_stalls",
    /// A node had a narrow uplink or downlink.
    NarrowLine "narrow_lines",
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
    /// A match went on from an agreed tick, since its quorum had lost its inputs.
    Revival "revivals",
    /// A seat lost its player.
    Left "seats_left",
    /// A seat got a player back.
    Joined "seats_regained",
    /// Somebody had played ticks that turned out void.
    VoidBranch "void_branches",
    /// A survivor without a quorum went on alone.
    Alone "went_on_alone",
    /// Sittings of an evening after whose faults the whole party played a match together.
    Evening "evenings_played_out",
    /// Sittings whose first lobby lost its host, or in which nobody was left who could open one.
    LobbyLost "evenings_without_a_host",
    /// Sittings that went on from a save.
    Resumed "resumes",
    /// Matches that followed another on the same links.
    Rematch "rematches",
    /// Those of them whose first host had been given up.
    HostReplaced "hosts_replaced",
    /// A player chose something.
    Choice "choices_made",
    /// A choice reached a game.
    ChoicePlayed "choices_played",
    /// A player said that it is ready.
    Ready "readies",
    /// A host offered another match.
    SetupChange "setup_changes",
    /// A host moved players.
    SeatSwap "seat_swaps",
    /// A player asked for another speed.
    SpeedChange "speed_changes",
    /// A player wrote a line of chat.
    LineSaid "lines_said",
    /// A game was given one.
    LineHeard "lines_heard",
}

impl Count {
    /// What counts a match that stands still for this reason.
    pub(super) fn of_match(absence: Absence) -> Self {
        if absence == Absence::NoAddress { Self::Scattered } else { Self::QuorumDestroyed }
    }

    pub(super) fn of_process(absence: Absence) -> Self {
        match absence {
            Absence::MatchEnded => Self::AbsentEnded,
            Absence::Kicked => Self::AbsentKicked,
            Absence::OldTicket => Self::AbsentOldTicket,
            Absence::NoQuorum => Self::AbsentNoQuorum,
            Absence::NoAddress => Self::AbsentNoAddress,
        }
    }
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
