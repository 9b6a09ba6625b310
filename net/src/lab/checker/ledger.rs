//! Checks that each command was played once and in order, or handed back.

use std::ops::RangeInclusive;

use instep_sim::Tick;

/// The commands of one local player of one process.
pub(in crate::lab) struct Ledger {
    given: Vec<Vec<u8>>,
    /// Each with whether it may have been played all the same.
    handed_back: Vec<(Vec<u8>, bool)>,
    /// All its inputs are known to pass through here, even if there are none.
    tracked: bool,
    /// It has inputs that do not, from a bot or from held controls.
    pub untracked: bool,
}

/// What the checker knows of the end of a ledger's process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Closure {
    /// It closed, and so has handed back what was not played.
    Closed,
    /// It was killed, or has never learned of a revival.
    Lost,
    /// It played on the other side of a fork.
    Forked,
}

/// The commands of a ledger, and how many of the first the true history must hold.
/// `None` stands for any inputs at all.
pub(super) type Claim<'a> = Option<(&'a [Vec<u8>], RangeInclusive<usize>)>;

impl Ledger {
    pub(super) fn new(tracked: bool, untracked: bool) -> Self {
        Self { given: Vec::new(), handed_back: Vec::new(), tracked, untracked }
    }

    pub fn give(&mut self, command: Vec<u8>) {
        self.tracked = true;
        self.given.push(command);
    }

    pub(super) fn hand_back(&mut self, command: Vec<u8>, maybe_played: bool) {
        self.handed_back.push((command, maybe_played));
    }

    pub(super) fn handed_back(&self) -> usize {
        self.handed_back.len()
    }

    pub(super) fn claim(&self, closure: Closure) -> Result<Claim<'_>, String> {
        if self.untracked || !self.tracked {
            return Ok(None);
        }
        let (given, back) = (&self.given[..], &self.handed_back);
        let kept = given.len().saturating_sub(back.len());
        if !given[kept..].iter().eq(back.iter().map(|(command, _)| command)) {
            return Err(format!("handed back {} commands that are not its last", back.len()));
        }
        let doubtful = back.iter().take_while(|(_, maybe_played)| *maybe_played).count();
        Ok(Some((
            given,
            match closure {
                Closure::Closed => kept..=kept + doubtful,
                Closure::Lost => 0..=kept + doubtful,
                Closure::Forked => 0..=given.len(),
            },
        )))
    }
}

/// Checks that what one seat `played` is made of the `claims` of its holders, one after another.
pub(super) fn audit(claims: &[Claim], played: &[(Tick, &[u8])]) -> Result<(), String> {
    // Commands need not differ, so there can be several places where one holder's end.
    let mut ends = vec![0];
    let mut furthest = (0, None);
    for claim in claims {
        let Some((given, count)) = claim else {
            ends = (ends[0]..=played.len()).collect();
            continue;
        };
        let mut next = Vec::new();
        for &from in &ends {
            let pairs = given.iter().zip(&played[from..]);
            let alike = pairs.take_while(|(given, (_, played))| given == played).count();
            next.extend(from + count.start()..=from + alike.min(*count.end()));
            if from + alike >= furthest.0 {
                furthest = (from + alike, Some((*given, alike, count.clone())));
            }
        }
        next.sort_unstable();
        next.dedup();
        ends = next;
        if ends.is_empty() {
            break;
        }
    }
    if ends.contains(&played.len()) {
        return Ok(());
    }
    let (given, alike, count) = furthest.1.unwrap_or((&[], 0, 0..=0));
    Err(match played.get(furthest.0) {
        _ if alike > *count.end() => {
            let (tick, _) = played[furthest.0 - 1];
            format!("the command at tick {tick} was played, and handed back too")
        }
        Some((tick, command)) if played[..furthest.0].iter().any(|(_, it)| it == command) => {
            format!("the command at tick {tick} was doubled, or played out of turn")
        }
        next if alike < given.len() => {
            let after = played[..furthest.0].last().map(|(tick, _)| tick.0);
            let next = next.map(|(tick, _)| tick.0);
            format!(
                "command {alike} of {} was lost, between ticks {after:?} and {next:?}",
                given.len()
            )
        }
        Some((tick, _)) => format!("a command that nobody gave was played at tick {tick}"),
        None => "the commands of one of its holders were lost".into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One process gives commands 1, 2 and 3, and the next in its seat gives 4.
    fn check(closure: Closure, back: &[(u8, bool)], played: &[u8]) -> Result<(), String> {
        let [mut first, mut second] = [(); 2].map(|()| Ledger::new(true, false));
        (1..=3).for_each(|command| first.give(vec![command]));
        back.iter().for_each(|&(command, maybe)| first.hand_back(vec![command], maybe));
        second.give(vec![4]);
        let played: Vec<_> = (1..).map(Tick).zip(played.chunks(1)).collect();
        audit(&[first.claim(closure)?, second.claim(Closure::Closed)?], &played)
    }

    #[test]
    fn a_lost_doubled_or_swapped_command_fails() {
        assert_eq!(check(Closure::Closed, &[], &[1, 2, 3, 4]), Ok(()));
        for (played, word) in [
            (&[1, 3, 4][..], "lost"),
            (&[2, 3, 4], "lost"),
            (&[1, 2, 4], "lost"),
            (&[1, 2, 3], "lost"),
            (&[1, 1, 2, 3, 4], "doubled"),
            (&[1, 3, 2, 4], "lost"),
            (&[1, 2, 3, 4, 5], "nobody gave"),
        ] {
            let why = check(Closure::Closed, &[], played).unwrap_err();
            assert!(why.contains(word), "{played:?}: {why}");
        }
    }

    #[test]
    fn only_the_last_commands_of_a_killed_process_may_vanish() {
        assert_eq!(check(Closure::Lost, &[], &[1, 4]), Ok(()));
        assert!(check(Closure::Lost, &[], &[1, 3, 4]).is_err());
    }

    #[test]
    fn a_command_that_is_handed_back_is_not_played_unless_that_is_in_doubt() {
        let back = [(2, true), (3, false)];
        assert_eq!(check(Closure::Closed, &back, &[1, 4]), Ok(()));
        assert_eq!(check(Closure::Closed, &back, &[1, 2, 4]), Ok(()));
        assert!(check(Closure::Closed, &back, &[1, 2, 3, 4]).is_err());
        assert!(check(Closure::Closed, &[(2, false)], &[1, 3, 4]).is_err());
    }
}
