//! Each player's figures for the result of a run.

use instep_tactics::{EntityId, Event, Kind, State};
use instep_tools::window::Figures;

const DEALT: &str = "Damage dealt";
const TAKEN: &str = "Damage taken";
const KILLS: &str = "Kills";
const HEALING: &str = "Healing";

/// What a hero does or suffers counts for the player who commands it at the time.
pub fn count(state: &State, event: &Event, figures: &mut Figures) {
    let (hero, column, amount): (EntityId, _, _) = match *event {
        Event::Hurt { kind: Kind::Enemy(_), by, amount, .. } => (by, DEALT, amount),
        Event::Hurt { kind: Kind::Hero(_), id, amount, .. } => (id, TAKEN, amount),
        Event::Fell { kind: Kind::Enemy(_), by, .. } => (by, KILLS, 1),
        Event::Healed { by, amount, .. } => (by, HEALING, amount),
        _ => return,
    };
    let Some(seat) = u8::try_from(hero.0).ok().and_then(|slot| state.commander(slot)) else {
        return;
    };
    // Naming them all keeps the columns in one order, whatever happens first.
    for name in [DEALT, TAKEN, KILLS, HEALING] {
        figures.add(seat, name, if name == column { amount } else { 0 });
    }
}
