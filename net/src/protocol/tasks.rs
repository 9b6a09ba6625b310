//! What passes between the protocol and the side that plays its frames.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use instep_sim::simulation::{Position, RawCheckpoint};
use instep_sim::{Seat, Seats, Tick, limits};

use super::controls::Unplayed;
use super::membership::Dispute;
use super::wire::{Branch, Evidence, Serial};
use super::{
    DialError, Ending, Failure, LeaveReason, LinkId, Opening, Placement, Plan, Remark, Speed,
};
use crate::{Hosting, Raw};

/// Work that needs the game or the replay. Tasks are done in order, and before any frame.
pub enum Task {
    /// Start the world. Answered by [`Outcome::Opened`].
    Open(Arc<Opening>),
    /// Try the match that the host wants instead. Answered by [`Outcome::Proposed`].
    Propose(Box<Hosting<Raw>>),
    /// Record through this agreed tick, and then put the match away: the next round begins.
    /// Answered by [`Outcome::Cleared`].
    Clear(Tick),
    /// Save the match, to this file or to the usual one.
    Save(Option<PathBuf>),
    /// Record through this agreed tick, and then go somewhere else than the next tick.
    /// Answered by [`Outcome::Moved`].
    Move(Tick, Move),
    /// Give an observer the state at this tick, or else the newest agreed one that is at hand.
    Export(Observer, Option<Tick>),
    /// Give this side's states for the desync at this tick.
    Testify(Tick),
    /// This observer differs from its source, which has this state. Report it, and give its own.
    Compare(Serial, Tick, Option<RawCheckpoint>),
    /// Report that an observer has the second state where this peer has the first.
    ReportObserver(RawCheckpoint, RawCheckpoint),
    /// Report a desync among the members, with the kept side's and the odd side's states.
    Report(Dispute, Option<(Arc<Evidence>, Arc<Evidence>)>),
    /// Give the first of these frames that are in the replay.
    Excerpt(LinkId, Branch, Vec<Range<Tick>>),
    /// Fill a gap in the replay.
    Backfill(Vec<u8>),
    /// Pass this on to the game.
    Tell(Notice),
}

/// The ways of leaving the straight line of ticks.
pub enum Move {
    /// Play from the origin.
    Begin,
    /// Go on from a source's snapshot.
    Load(RawCheckpoint),
    /// Go back to this tick. What the replay holds of later ones stands.
    Rewind(Tick),
    /// The same, and a revival has made the later ticks void in the replay too.
    Void(Tick),
    /// Go on from this tick of the own history, which may be only in the replay.
    Revive(Tick),
    /// Go on from the state that was kept after a desync.
    Recover(Arc<Evidence>),
    /// All that has been played belongs to a match that is left behind.
    Abandon,
}

/// One request of one observer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Observer(pub LinkId, pub Serial);

/// What the playing side reports.
pub enum Outcome {
    /// The game accepts the match, which a restarted process has read from its replay.
    Opened(Arc<Opening>),
    /// The game accepts the host's other match, or does not.
    Proposed(Result<Plan, String>),
    Cleared,
    /// Where a [`Move`] has led, if there is a state, and the last tick that the replay can give.
    Moved(Option<Progress>, Option<Tick>),
    Exported(Observer, Option<RawCheckpoint>),
    Testified(Evidence),
    Compared(Serial, Option<RawCheckpoint>),
    Excerpt(LinkId, Branch, Option<Vec<u8>>),
    /// Whether the excerpt fitted.
    Backfilled(bool),
    /// The replay's gaps are now these.
    Missing(Vec<Range<Tick>>),
    /// The match's last tick is in the replay.
    EndRecorded,
    /// Everyone was ready for a pause, and the game did not grant it.
    PauseRefused,
    /// The input of this seat at this tick is none.
    Nonsense(Seat, Tick),
    Failed(String),
}

/// How far the playing side has come.
pub struct Progress {
    pub at: Position,
    /// How the match has ended there.
    pub outcome: Option<String>,
    /// The oldest tick that it can go back to.
    pub base: Tick,
}

/// What the playing side may do now.
#[derive(Clone, Copy, Default)]
pub struct Outlook {
    /// No move is waiting. Until then the ticks below may be of another history than the world's.
    pub is_settled: bool,
    /// The frames through this tick are complete and due.
    pub playable: Tick,
    /// Rollback may guess the frames through this tick.
    pub predictable: Tick,
    /// Where the clock is, in ticks, if ticks are played by it.
    pub position: Option<f64>,
    /// Every member holds the frames through this tick.
    pub stable: Tick,
    /// Every member has the same hashes through this tick, so it goes into the replay.
    pub agreed: Tick,
    /// It must be able to go back to this tick.
    pub keep: Tick,
    /// The match ends here at the latest.
    pub last: Tick,
    /// The newest change of speed, and the last tick before it.
    pub speed_change: Option<(Tick, Speed)>,
    /// The local players' seats, while they play.
    pub seats: Seats,
    /// How many ticks after the state that it saw a bot's command is played at the earliest.
    pub bot_lead: u32,
    /// Why each seat was last left.
    pub reasons: [Option<LeaveReason>; limits::PLAYERS as usize],
}

/// What the protocol has to tell the game. [`Event`](crate::Event) describes each.
pub enum Notice {
    Started(Placement, Tick),
    Remark(Remark),
    SetupRefused(String),
    Saved(Result<PathBuf, String>),
    Waiting(DialError),
    QuorumLost,
    QuorumRegained,
    Dropped(LeaveReason),
    Forked,
    TicketChanged,
    Unplayed(Unplayed),
    Finished(Ending),
    Failed(Failure),
    /// Nothing more will come.
    Closed,
}
