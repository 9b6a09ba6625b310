//! Cuts a failing script down to what the failure needs.

use std::ops::Range;
use std::time::{Duration, Instant};

use ciborium::Value;
use instep_sim::{Frame, Game, Seats};

use super::finding::Finding;
use super::script::Script;

/// After this long, the best script so far will do.
const PATIENCE: Duration = Duration::from_secs(20);

/// The smallest script found on which `test` still finds something like `finding`.
pub(super) fn shrink<G: Game>(
    script: Script<G>,
    finding: Finding,
    test: impl Fn(&Script<G>) -> Option<Finding>,
) -> (Script<G>, Finding) {
    let mut best = Shrinker { script, finding, test, began: Instant::now(), improved: true };
    while std::mem::take(&mut best.improved) {
        best.by_stretches(|frames, stretch| frames.drain(stretch).len() > 0);
        best.by_stretches(|frames, stretch| calm(&mut frames[stretch]));
        for seat in 0..usize::from(best.script.start.seats) {
            best.by_stretches(|frames, stretch| silence(&mut frames[stretch], seat));
        }
        best.simplify_inputs();
    }
    (best.script, best.finding)
}

struct Shrinker<G: Game, T> {
    script: Script<G>,
    finding: Finding,
    test: T,
    began: Instant,
    improved: bool,
}

impl<G: Game, T: Fn(&Script<G>) -> Option<Finding>> Shrinker<G, T> {
    fn has_time(&self) -> bool {
        self.began.elapsed() < PATIENCE
    }

    /// Keeps `frames` if they still fail.
    fn offer(&mut self, frames: Vec<Frame<G::Input>>) -> bool {
        let mut script = self.script.with_frames(frames);
        let Some(finding) = (self.test)(&script).filter(|found| found.is_like(&self.finding))
        else {
            return false;
        };
        script.frames.truncate(script.frames_to(finding.tick).len());
        (self.script, self.finding, self.improved) = (script, finding, true);
        true
    }

    /// Tries `edit` on all frames, then on halves, quarters and so on. It says if it did anything.
    fn by_stretches(&mut self, edit: impl Fn(&mut Vec<Frame<G::Input>>, Range<usize>) -> bool) {
        let mut width = self.script.frames.len();
        while width > 0 {
            // From the end, so that a removal moves none of the stretches yet to be tried.
            let (mut end, mut misses) = (self.script.frames.len(), 0);
            // A fault that needs a long match would take all the time there is on single frames.
            while end > 0 && misses < 32 && self.has_time() {
                let start = end.saturating_sub(width);
                let mut frames = self.script.frames.clone();
                if edit(&mut frames, start..end) {
                    misses = if self.offer(frames) { 0 } else { misses + 1 };
                }
                end = start.min(self.script.frames.len());
            }
            width = if width == 1 { 0 } else { width.div_ceil(2) };
        }
    }

    /// Takes commands out of the inputs that are left, and sets their numbers to zero.
    fn simplify_inputs(&mut self) {
        for at in (0..self.script.frames.len()).rev() {
            for seat in 0..usize::from(self.script.start.seats) {
                while self.has_time() && self.simplify_input(at, seat) {}
            }
        }
    }

    fn simplify_input(&mut self, at: usize, seat: usize) -> bool {
        let input = self.script.frames.get(at).map(|frame| frame.inputs[seat].clone());
        let Some(input) = input.filter(|input| *input != G::Input::default()) else { return false };
        let Ok(tree) = Value::serialized(&input) else { return false };
        let candidates = (0..).map_while(|mut skip| {
            let mut tree = tree.clone();
            simplify(&mut tree, &mut skip).then(|| tree.deserialized::<G::Input>().ok())
        });
        // A type may put back what was taken out; only a real step down ends for certain.
        let is_simpler = |other: &G::Input| {
            Value::serialized(other).is_ok_and(|other| weight(&other) < weight(&tree))
        };
        for candidate in candidates.flatten().filter(is_simpler) {
            let mut frames = self.script.frames.clone();
            frames[at].inputs[seat] = candidate;
            if !self.has_time() || self.offer(frames) {
                return true;
            }
        }
        false
    }
}

/// Nobody pauses, joins or leaves in `frames`. Says whether that is a change.
fn calm<I>(frames: &mut [Frame<I>]) -> bool {
    let eventful = |frame: &Frame<I>| frame.paused || !(frame.joined | frame.left).is_empty();
    let changed = frames.iter().any(eventful);
    for frame in frames {
        (frame.paused, frame.joined, frame.left) = (false, Seats::NONE, Seats::NONE);
    }
    changed
}

/// `seat` does nothing in `frames`. Says whether that is a change.
fn silence<I: Default + PartialEq>(frames: &mut [Frame<I>], seat: usize) -> bool {
    let taken = frames.iter_mut().map(|frame| std::mem::take(&mut frame.inputs[seat]));
    taken.filter(|input| *input != I::default()).count() > 0
}

/// Makes the one simplification of `tree` that comes after `skip` others, if there is one.
fn simplify(tree: &mut Value, skip: &mut usize) -> bool {
    fn is_due(skip: &mut usize) -> bool {
        skip.checked_sub(1).map(|left| *skip = left).is_none()
    }
    match tree {
        Value::Array(items) => match (0..items.len()).find(|_| is_due(skip)) {
            Some(index) => drop(items.remove(index)),
            None => return items.iter_mut().any(|item| simplify(item, skip)),
        },
        Value::Map(entries) => return entries.iter_mut().any(|(_, value)| simplify(value, skip)),
        Value::Integer(number) if i128::from(*number) != 0 && is_due(skip) => *number = 0.into(),
        Value::Bool(flag) if *flag && is_due(skip) => *flag = false,
        _ => return false,
    }
    true
}

/// Falls with every simplification.
fn weight(tree: &Value) -> usize {
    match tree {
        Value::Array(items) => items.iter().map(|item| 1 + weight(item)).sum(),
        Value::Map(entries) => entries.iter().map(|(_, value)| weight(value)).sum(),
        Value::Integer(number) => usize::from(i128::from(*number) != 0),
        Value::Bool(flag) => usize::from(*flag),
        _ => 0,
    }
}
