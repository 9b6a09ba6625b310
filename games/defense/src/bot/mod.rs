//! A player that buys, merges, places and turns units with some sense.

mod placing;
mod shopping;

use std::cmp::Reverse;

use instep_sim::{Rng, Seat};

use crate::command::Command;
use crate::content::{DamageKind, Gift, Position};
use crate::num::{index, numbered};
use crate::setup::{Setup, UnitId};
use crate::state::{Offer, Phase, Piece, Player, State};

/// Chooses `seat`'s next command from the state alone. It is an [`instep_sim::Bot`].
pub fn bot(setup: &Setup, state: &State, seat: Seat, rng: &mut Rng) -> Option<Command> {
    let player = state.player(seat).filter(|player| player.lp > 0 && !player.ready)?;
    let plan = || Plan { setup, state, seat, player, squad: squad(setup, player) };
    match state.phase {
        Phase::Draft => {
            let draft = state.draft.as_ref().filter(|it| it.pickers.first() == Some(&seat))?;
            let plan = plan();
            let open = numbered(&draft.offers).filter(|(_, offer)| offer.taken_by.is_none());
            let liked =
                open.max_by_key(|(_, offer)| plan.liking(offer).saturating_add(rng.below(8)));
            liked.map(|(card, _)| Command::Pick(card))
        }
        Phase::Prep => {
            let plan = plan();
            plan.shop().or_else(|| plan.arrange()).or(Some(Command::Ready(true)))
        }
        _ => None,
    }
}

/// What the bot knows while it chooses one command.
struct Plan<'a> {
    setup: &'a Setup,
    state: &'a State,
    seat: Seat,
    player: &'a Player,
    /// The units that it wants on the board, the best first.
    squad: Vec<(UnitId, Piece)>,
}

impl Plan<'_> {
    fn allowed(&self, command: Command) -> Option<Command> {
        self.state.check(self.setup, self.seat, command).ok().map(|()| command)
    }

    fn in_squad(&self, piece: &Piece) -> bool {
        self.squad.iter().any(|(_, member)| member == piece)
    }

    fn liking(&self, offer: &Offer) -> u32 {
        match (self.setup.card(offer.card).gift, offer.unit) {
            (_, Some(unit)) => worth(self.setup, unit, false) / 2,
            (Gift::Gold(gold), _) => gold.into(),
            (Gift::Bonus(_), _) => 9,
            _ => 4,
        }
    }
}

/// What a unit is for. Each role is placed with regard to those before it, so placing comes to rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Blocker,
    Shooter,
    Healer,
}

impl Role {
    fn of(setup: &Setup, unit: UnitId) -> Self {
        match setup.unit(unit) {
            unit if unit.damage == DamageKind::Healing => Self::Healer,
            unit if unit.position == Position::Melee => Self::Blocker,
            _ => Self::Shooter,
        }
    }

    /// The most of this role that are worth a place on a board of `limit` units.
    fn quota(self, limit: u8) -> u8 {
        match self {
            Self::Blocker => limit.saturating_mul(3).div_ceil(8),
            Self::Shooter => limit.saturating_mul(5).div_ceil(8),
            Self::Healer => limit.div_ceil(8),
        }
    }
}

/// A rough measure of strength.
fn worth(setup: &Setup, unit: UnitId, elite: bool) -> u32 {
    let normal = u32::from(setup.unit(unit).tier.unwrap_or(0)).saturating_add(2);
    normal.saturating_mul(if elite { 5 } else { 3 })
}

/// The strongest units that fill the board without overfilling a role.
fn squad(setup: &Setup, player: &Player) -> Vec<(UnitId, Piece)> {
    let owned = player.pieces.iter().filter(|piece| piece.copies() > 0);
    let mut units: Vec<_> = owned.filter_map(|&piece| Some((piece.unit?, piece))).collect();
    units.sort_by_key(|&(unit, it)| Reverse((worth(setup, unit, it.elite), it.is_deployed())));
    let limit = setup.config().economy.board_limit;
    let mut taken = [0u8; 3];
    units.retain(|&(unit, _)| {
        let role = Role::of(setup, unit);
        let taken = &mut taken[index(role as u8)];
        *taken = taken.saturating_add(1);
        *taken <= role.quota(limit)
    });
    units.truncate(index(limit));
    units
}
