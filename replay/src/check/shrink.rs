//! Cuts a failing script down to what the failure needs.

use std::ops::Range;
use std::time::{Duration, Instant};

use ciborium::Value;
use instep_sim::simulation::Part;
use instep_sim::{RawFrame, Seats, Simulation, encoding};

use super::finding::Finding;
use super::portable;
use super::script::Script;
use super::subject::Subject;

/// The smallest script found within `patience` on which `test` still finds something like `finding`.
pub(super) fn shrink(
    subject: &Subject,
    script: Script,
    finding: Finding,
    patience: Duration,
    test: impl Fn(&Script) -> Option<Finding>,
) -> (Script, Finding) {
    let mut best =
        Shrinker { subject, script, finding, test, end: Instant::now() + patience, improved: true };
    while std::mem::take(&mut best.improved) {
        best.by_stretches(|frames, stretch| frames.drain(stretch).len() > 0);
        best.by_stretches(|frames, stretch| calm(&mut frames[stretch]));
        for seat in 0..usize::from(best.script.start.seats) {
            best.by_stretches(|frames, stretch| silence(&mut frames[stretch], seat, &subject.idle));
        }
        best.simplify_inputs();
    }
    (best.script, best.finding)
}

struct Shrinker<'a, T> {
    subject: &'a Subject,
    script: Script,
    finding: Finding,
    test: T,
    end: Instant,
    improved: bool,
}

impl<T: Fn(&Script) -> Option<Finding>> Shrinker<'_, T> {
    fn has_time(&self) -> bool {
        Instant::now() < self.end
    }

    /// Keeps `frames` if they still fail.
    fn offer(&mut self, frames: Vec<RawFrame>) -> bool {
        let mut script = self.script.with_frames(frames, &self.subject.idle);
        let Some(finding) = (self.test)(&script).filter(|found| found.is_like(&self.finding))
        else {
            return false;
        };
        script.frames.truncate(script.frames_to(finding.tick).len());
        (self.script, self.finding, self.improved) = (script, finding, true);
        true
    }

    /// Tries `edit` on all frames, then on halves, quarters and so on. It says if it did anything.
    fn by_stretches(&mut self, edit: impl Fn(&mut Vec<RawFrame>, Range<usize>) -> bool) {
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
        let world = (self.subject.factory)();
        for at in (0..self.script.frames.len()).rev() {
            for seat in 0..usize::from(self.script.start.seats) {
                while self.has_time() && self.simplify_input(&*world, at, seat) {}
            }
        }
    }

    fn simplify_input(&mut self, world: &dyn Simulation, at: usize, seat: usize) -> bool {
        let subject = self.subject;
        let input = self.script.frames.get(at).map(|frame| frame.inputs[seat].clone());
        let Some(input) = input.filter(|input| *input != subject.idle) else { return false };
        let tree_of = |bytes: &[u8]| portable::tree(&subject.named(world, Part::Input, bytes)?);
        let candidates: Box<dyn Iterator<Item = Vec<u8>>> = match tree_of(&input) {
            // A type may put back what was taken out; only a real step down ends for certain.
            Some(tree) => Box::new(simpler_trees(world, tree.clone()).filter(move |other| {
                tree_of(other).is_some_and(|other| weight(&other) < weight(&tree))
            })),
            None => Box::new(simpler_bytes(&input).filter(|other| subject.rules.accepts(other))),
        };
        for candidate in candidates {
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
fn calm(frames: &mut [RawFrame]) -> bool {
    let eventful = |frame: &RawFrame| frame.paused || !(frame.joined | frame.left).is_empty();
    let changed = frames.iter().any(eventful);
    for frame in frames {
        (frame.paused, frame.joined, frame.left) = (false, Seats::NONE, Seats::NONE);
    }
    changed
}

/// `seat` does nothing in `frames`. Says whether that is a change.
fn silence(frames: &mut [RawFrame], seat: usize, idle: &[u8]) -> bool {
    let inputs = frames.iter_mut().map(|frame| &mut frame.inputs[seat]);
    inputs.filter(|input| *input != idle).map(|input| idle.clone_into(input)).count() > 0
}

/// `input` with one byte set to zero, for each that is not.
fn simpler_bytes(input: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let set = (0..input.len()).filter(|&at| input[at] != 0);
    set.map(|at| [&input[..at], &[0], &input[at + 1..]].concat())
}

/// The input in `tree` after each simplification that `world` can read.
fn simpler_trees(world: &dyn Simulation, tree: Value) -> impl Iterator<Item = Vec<u8>> {
    let trees = (0..).map_while(move |mut skip| {
        let mut tree = tree.clone();
        simplify(&mut tree, &mut skip).then_some(tree)
    });
    trees.filter_map(|tree| world.parse_named(Part::Input, &encoding::to_cbor(&tree)?).ok())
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
