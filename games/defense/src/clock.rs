//! Deadlines and overtime. All of them are ticks on [`State::clock`], so a pause moves them on.

use crate::setup::Setup;
use crate::state::{Phase, State};

impl State {
    /// The reading of the clock at which this phase's countdown ends. Only a boss battle goes on
    /// past it. It is `None` once the match is over.
    pub fn deadline(&self, setup: &Setup) -> Option<u32> {
        let (config, round) = (setup.config(), setup.round(self.round));
        Some(match self.phase {
            Phase::Draft => {
                let mut offers = self.draft.iter().flat_map(|draft| &draft.offers);
                let first = offers.all(|offer| offer.taken_by.is_none());
                let rules = &config.draft;
                config.real_ticks(if first { rules.first_pick_time } else { rules.pick_time })
            }
            Phase::Prep => round.prep_ticks,
            Phase::Combat | Phase::Unite | Phase::Boss => round.combat_ticks,
            Phase::Settlement => config.real_ticks(config.settlement_time),
            Phase::Over(_) => return None,
        })
    }

    /// The real seconds that the countdown shows.
    pub fn countdown(&self, setup: &Setup) -> Option<u32> {
        Some(self.deadline(setup)?.saturating_sub(self.clock).div_ceil(setup.ticks_per_second()))
    }

    /// In a boss battle, the reading of the clock at which overtime begins. The first life point
    /// goes one second later.
    pub fn overtime_at(&self, setup: &Setup) -> Option<u32> {
        let config = setup.config();
        (self.phase == Phase::Boss).then(|| config.real_ticks(config.boss_overtime_after))
    }

    pub(crate) fn is_past_deadline(&self, setup: &Setup) -> bool {
        self.deadline(setup).is_some_and(|deadline| self.clock >= deadline)
    }

    /// The life points that overtime takes in this tick.
    pub(crate) fn overtime_due(&self, setup: &Setup) -> u8 {
        let over = self.overtime_at(setup).map_or(0, |start| self.clock.saturating_sub(start));
        let due = over > 0 && over.is_multiple_of(setup.ticks_per_second());
        if due { setup.config().boss_overtime_drain_per_sec } else { 0 }
    }
}
