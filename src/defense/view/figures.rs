//! Each player's figures, for the result of a match.

use instep_defense::{Cue, Event, Setup};
use instep_sim::Seat;
use instep_tools::window::Figures;

const KILLS: &str = "Kills";
const DAMAGE: &str = "Damage";
const BOSS_DAMAGE: &str = "Boss damage";
const LEAKS: &str = "Leaks";
const GOLD: &str = "Gold spent";

pub fn count(setup: &Setup, event: &Event, figures: &mut Figures) {
    // The columns stand in this order, and all of them, whatever happens first or never.
    if figures.columns().next().is_none() {
        for column in [KILLS, DAMAGE, BOSS_DAMAGE, LEAKS, GOLD] {
            figures.add(Seat(0), column, 0);
        }
    }
    match *event {
        Event::Done { seat, paid, .. } => figures.add(seat, GOLD, paid),
        Event::Combat { cue: Cue::EnemyHit { enemy, damage, by }, .. } => {
            figures.add(by, if setup.enemy(enemy).boss { BOSS_DAMAGE } else { DAMAGE }, damage);
        }
        Event::Combat { cue: Cue::Killed { by: Some(seat), .. }, .. } => {
            figures.add(seat, KILLS, 1)
        }
        Event::Combat { cue: Cue::Leaked { leak, again: false }, .. } => {
            figures.add(leak.owner, LEAKS, 1);
        }
        _ => {}
    }
}
