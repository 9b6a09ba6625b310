//! The changes that members agree on.

use instep_sim::{Seat, Seats, Tick};
use serde::{Deserialize, Serialize};

use super::{Lock, Member};
use crate::protocol::LeaveReason;
use crate::protocol::wire::Batch;

/// What closes an epoch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    /// Ends a ballot whose cause has gone away.
    Nothing,
    /// A newcomer begins to get inputs.
    Admit(Member),
    /// A newcomer that has caught up plays from this tick on.
    Seat(Seat, Tick),
    /// Members leave. After a kick, new keys need the pass that fits this lock.
    Leave(Vec<Departure>, Option<Lock>),
    Desync(Dispute),
    /// No voter is left with the newest inputs. One goes on from the history that it holds, as
    /// the only member, and the others join it.
    Revive(Member, Vec<(Seat, LeaveReason)>),
    /// The ticks after this one run at the [`Speed`](crate::Speed) with these bits.
    Speed(Tick, u64),
}

impl Change {
    /// The tick that nobody may play before knowing of this change.
    pub fn fence(&self) -> Option<Tick> {
        match self {
            Self::Admit(member) => Some(member.hears_from),
            Self::Seat(_, tick) | Self::Speed(tick, _) => Some(*tick),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Departure {
    pub id: Seat,
    pub reason: LeaveReason,
    /// The end of its input stream, from a tick that every member holds. A newcomer has none.
    pub tail: Option<Batch>,
}

/// Where the members' states parted, and whose is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dispute {
    pub tick: Tick,
    /// The two speakers stop here, so that their real states can be compared.
    pub until: Tick,
    /// Speaks for those whose state is kept.
    pub keeper: Seat,
    /// Speaks for the odd ones out.
    pub dissenter: Seat,
    pub odd: Seats,
    pub majority: bool,
}
