//! Checks that a process reports each of the game's events once, and takes back those that are void.

use instep_sim::Tick;
use instep_sim::simulation::Cue;

use crate::Certainty;

#[derive(Default)]
pub(in crate::lab) struct Cues {
    /// Reported and not settled yet, each with whether it must be.
    open: Vec<(Tick, Box<dyn Cue>, bool)>,
    /// In order of their ticks.
    confirmed: Vec<(Tick, Box<dyn Cue>)>,
    pub(super) predicted: usize,
}

impl Cues {
    pub(super) fn report(
        &mut self,
        tick: Tick,
        cue: &dyn Cue,
        certainty: Certainty,
    ) -> Result<(), String> {
        if certainty == Certainty::Predicted {
            self.open.push((tick, cue.boxed(), true));
            self.predicted += 1;
        } else if !certainty.is_new() {
            let equal =
                self.open.iter().enumerate().filter(|(_, (_, open, _))| cue.equals(&**open));
            let Some((index, _)) = equal.min_by_key(|(_, (_, _, owed))| !owed) else {
                return Err(format!("reported {cue:?} at {tick} as {certainty:?}, unannounced"));
            };
            self.open.remove(index);
        }
        if let Certainty::Confirmed { .. } = certainty {
            if let Some((later, _)) = self.confirmed.last().filter(|(last, _)| *last > tick) {
                return Err(format!(
                    "confirmed {cue:?} at {tick} after {later}, without going back"
                ));
            }
            self.confirmed.push((tick, cue.boxed()));
        }
        Ok(())
    }

    /// The ticks after `last` are void. `owed` says that their events must be settled again.
    pub(super) fn rewind(&mut self, last: Tick, owed: bool) {
        let void = self.confirmed.partition_point(|(tick, _)| *tick <= last);
        self.open.extend(self.confirmed.drain(void..).map(|(tick, cue)| (tick, cue, owed)));
    }

    /// For a process that has closed.
    pub(super) fn check_settled(&self) -> Result<(), String> {
        let open = self.open.iter().find(|(_, _, owed)| *owed);
        open.map_or(Ok(()), |(tick, cue, _)| Err(format!("never settled {cue:?} at {tick}")))
    }

    /// Holds the confirmed events to those of the ticks that the process has `played`, in order.
    /// A tick whose true events are not known has `None`.
    pub(super) fn audit<'a>(
        &self,
        played: impl Iterator<Item = (Tick, Option<&'a [Box<dyn Cue>]>)>,
    ) -> Result<(), String> {
        let mut rest = &self.confirmed[..];
        for (tick, truth) in played {
            if rest.first().is_some_and(|(first, _)| *first < tick) {
                break;
            }
            let (own, later) = rest.split_at(rest.iter().take_while(|(at, _)| *at == tick).count());
            let equal = |truth: &[Box<dyn Cue>]| {
                own.len() == truth.len()
                    && own.iter().zip(truth).all(|((_, own), truth)| (**own).equals(&**truth))
            };
            if let Some(truth) = truth.filter(|truth| !equal(truth)) {
                return Err(format!("confirmed {own:?}, but tick {tick} had {truth:?}"));
            }
            rest = later;
        }
        let unplayed =
            |(tick, cue): &(_, _)| Err(format!("confirmed {cue:?} of unplayed tick {tick}"));
        rest.first().map_or(Ok(()), unplayed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NEW: Certainty = Certainty::Confirmed { predicted: false };
    const AGAIN: Certainty = Certainty::Confirmed { predicted: true };

    /// The truth is that a bell rings at tick 2 of 3.
    fn check(reports: &[(u32, Certainty)]) -> Result<(), String> {
        let (mut cues, bell) = (Cues::default(), [Box::new("bell") as Box<dyn Cue>]);
        reports.iter().try_for_each(|&(tick, how)| cues.report(Tick(tick), &"bell", how))?;
        cues.check_settled()?;
        cues.audit((1..=3).map(|tick| (Tick(tick), Some(&bell[..usize::from(tick == 2)]))))
    }

    #[test]
    fn an_event_that_is_lost_doubled_or_left_open_fails() {
        assert_eq!(check(&[(2, NEW)]), Ok(()));
        assert_eq!(check(&[(1, Certainty::Predicted), (2, AGAIN)]), Ok(()));
        assert!(check(&[]).is_err());
        assert!(check(&[(2, AGAIN)]).is_err());
        assert!(check(&[(2, NEW), (2, NEW)]).is_err());
        assert!(check(&[(2, NEW), (4, NEW)]).is_err());
        assert!(check(&[(1, Certainty::Predicted), (2, NEW)]).is_err());
    }
}
