//! Checks that each command a seated player gave was played once, in order.

use instep_sim::{Frame, Seat, Tick};

/// A command may be lost only if its player's stay, or the match, ended within this many played
/// ticks of its giving: it was still on its way then.
const UNDER_WAY_TICKS: u32 = 150;
/// One that fell into a pause is under way until that is agreed, which can take so many ticks.
const UNAGREED_TICKS: usize = 1024;

/// A command, and the last tick that its player had seen when it was given.
struct Given<I> {
    input: I,
    seen: Tick,
}

/// The commands given for one seat, by whichever process held it.
pub(super) struct Ledger<I> {
    given: Vec<Given<I>>,
    /// The ticks at which stays began. The frames hide one that follows another within a pause.
    pub starts: Vec<Tick>,
}

impl<I: Default + PartialEq> Ledger<I> {
    pub fn new() -> Self {
        Self { given: Vec::new(), starts: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.given.is_empty()
    }

    pub fn give(&mut self, input: I, seen: Tick) {
        self.given.push(Given { input, seen });
    }

    /// Compares with the true `frames`, and returns how many commands they hold for `seat`.
    /// What each stay in the seat played must be an unbroken run of what was given, later than the
    /// run of the stay before, and must hold all that was given well within the stay.
    pub fn audit(&self, seat: Seat, frames: &[Frame<I>]) -> Result<usize, String> {
        let nothing = I::default();
        let (mut next, mut total, mut empty) = (0, 0, false);
        let steps: Vec<_> = frames.iter().filter(|frame| !frame.paused).collect();
        let same_stay = |a: &&Frame<I>, b: &&Frame<I>| {
            let hidden = || self.starts.iter().any(|start| a.tick < *start && *start <= b.tick);
            !(b.joined | b.left).contains(seat) && (a.tick.next() == b.tick || !hidden())
        };
        for stay in steps.chunk_by(same_stay) {
            let (first, last) = (stay[0], stay[stay.len() - 1]);
            let played: Vec<_> =
                (stay.iter().map(|frame| (frame.tick, &frame.inputs[seat.index()])))
                    .filter(|(_, input)| **input != nothing)
                    .collect();
            let span = format!("seat {seat}, ticks {} to {}", first.tick, last.tick);
            empty = (empty || first.left.contains(seat)) && !first.joined.contains(seat);
            if empty {
                if let Some((tick, _)) = played.first() {
                    return Err(format!("{span}: an empty seat played a command at tick {tick}"));
                }
                continue;
            }
            let mut last_ticks = stay.len().saturating_sub(UNAGREED_TICKS).max(1)..stay.len();
            let pause = last_ticks.find(|&index| stay[index - 1].tick.next() != stay[index].tick);
            let settled = pause.unwrap_or(stay.len()).checked_sub(UNDER_WAY_TICKS as usize + 1);
            let due = first.tick..settled.map_or(first.tick, |index| stay[index].tick);
            next = self.match_run(next, &played, due).map_err(|why| format!("{span}: {why}"))?;
            total += played.len();
        }
        Ok(total)
    }

    /// Finds `played` among the commands from `from` on, and returns where it ends.
    fn match_run(
        &self,
        from: usize,
        played: &[(Tick, &I)],
        due: std::ops::Range<Tick>,
    ) -> Result<usize, String> {
        let is_due = |index: &usize| due.contains(&self.given[*index].seen);
        let mut owed = (from..self.given.len()).filter(is_due);
        let (first_owed, last_owed) = (owed.clone().next(), owed.next_back());
        let agreeing = |start: usize| {
            let pairs = self.given[start..].iter().zip(played);
            pairs
                .take_while(|(given, (tick, input))| given.input == **input && given.seen < *tick)
                .count()
        };
        let starts = from..=first_owed.unwrap_or(self.given.len());
        let fits = |&start: &usize| {
            agreeing(start) == played.len()
                && last_owed.is_none_or(|last| last < start + played.len())
        };
        if let Some(start) = starts.clone().find(fits) {
            return Ok(start + played.len());
        }
        let best = starts.max_by_key(|&start| agreeing(start)).unwrap_or(from);
        let lost = best + agreeing(best);
        Err(match (played.get(agreeing(best)), self.given.get(lost)) {
            (Some((tick, input)), _) if self.given[..lost].iter().any(|g| g.input == **input) => {
                format!("the command at tick {tick} was doubled, or played out of turn")
            }
            (_, Some(given)) => format!("the command given after tick {} was lost", given.seen),
            (_, None) => "a command was played that nobody gave".into(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Audits 1000 ticks in which commands 1, 2 and 3 were given after ticks 100, 490 and 700.
    fn audit(played: &[(u32, u8)], away: Option<(u32, u32)>) -> Result<usize, String> {
        let mut ledger = Ledger::new();
        for (input, seen) in [(1, 100), (2, 490), (3, 700)] {
            ledger.give(input, Tick(seen));
        }
        let mut frames: Vec<_> = (0..=1000).map(|tick| Frame::<u8>::idle(Tick(tick), 1)).collect();
        for &(tick, input) in played {
            frames[tick as usize].inputs[0] = input;
        }
        if let Some((left, joined)) = away {
            frames[left as usize].left = Seat(0).into();
            frames[joined as usize].joined = Seat(0).into();
        }
        ledger.audit(Seat(0), &frames[1..])
    }

    #[test]
    fn each_command_once_and_in_order_passes() {
        assert_eq!(audit(&[(105, 1), (495, 2), (705, 3)], None), Ok(3));
    }

    #[test]
    fn a_lost_doubled_or_swapped_command_fails() {
        let fails =
            |played, word| assert!(audit(played, None).is_err_and(|why| why.contains(word)));
        fails(&[(105, 1), (705, 3)], "lost");
        fails(&[(495, 2), (705, 3)], "lost");
        fails(&[(105, 1), (495, 2)], "lost");
        fails(&[(105, 1), (106, 1), (495, 2), (705, 3)], "doubled");
        fails(&[(105, 1), (704, 3), (705, 2)], "lost");
        fails(&[(105, 1), (495, 2), (705, 3), (706, 4)], "nobody gave");
    }

    #[test]
    fn only_a_command_under_way_when_its_player_left_may_be_lost() {
        assert_eq!(audit(&[(105, 1), (705, 3)], Some((500, 600))), Ok(2));
        assert!(audit(&[(705, 3)], Some((500, 600))).is_err());
        assert!(audit(&[(105, 1), (550, 2), (705, 3)], Some((500, 600))).is_err());
    }
}
