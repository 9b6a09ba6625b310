//! Lines up two lists, so that an insertion does not make every later item differ.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Value;

/// How many items past a mismatch are searched for a place where the lists agree again.
const LOOKAHEAD: usize = 1 << 14;

/// What became of some of the left list's items.
pub(super) enum Edit {
    /// The item at this position on the left differs from the one at that position on the right.
    Changed(usize, usize),
    OnlyLeft(Range<usize>),
    OnlyRight(Range<usize>),
}

/// Few edits that turn `left` into `right`, in time nearly linear in their length.
pub(super) fn align(left: &[Value], right: &[Value]) -> Vec<Edit> {
    let tail = equal_run(left.iter().rev(), right.iter().rev());
    let (left, right) = (&left[..left.len() - tail], &right[..right.len() - tail]);
    let mut lists = Lists { left, right, edits: Vec::new() };
    let (mut l, mut r) = (0, 0);
    loop {
        let equal = equal_run(left[l..].iter(), right[r..].iter());
        (l, r) = (l + equal, r + equal);
        let Some((skip_left, skip_right)) = next_agreement(&left[l..], &right[r..]) else {
            lists.stretch(l..left.len(), r..right.len());
            break;
        };
        lists.stretch(l..l + skip_left, r..r + skip_right);
        (l, r) = (l + skip_left, r + skip_right);
    }

    // In a grid of repeated values, a changed cell can pass for a shift. Prefer the plain reading.
    let shifted = std::mem::take(&mut lists.edits);
    if left.len() != right.len() {
        return shifted;
    }
    lists.pair(0, 0, left.len());
    if lists.edits.len() <= shifted.len() { lists.edits } else { shifted }
}

fn equal_run<'a>(
    left: impl Iterator<Item = &'a Value>,
    right: impl Iterator<Item = &'a Value>,
) -> usize {
    left.zip(right).take_while(|(left, right)| left == right).count()
}

/// How many items to skip on each side to reach the nearest run that both lists have.
fn next_agreement(left: &[Value], right: &[Value]) -> Option<(usize, usize)> {
    // Equal records are seldom a coincidence; equal numbers often are.
    let run = if matches!(left.first()?, Value::Record(_)) { 1 } else { 4 };
    let (mut left_runs, mut right_runs) = (BTreeMap::new(), BTreeMap::new());
    for skip in 0..left.len().max(right.len()).min(LOOKAHEAD) {
        let (left_run, right_run) = (left.get(skip..skip + run), right.get(skip..skip + run));
        if left_run.is_some() && left_run == right_run {
            return Some((skip, skip));
        }
        if let Some(run) = left_run {
            if let Some(&earlier) = right_runs.get(run) {
                return Some((skip, earlier));
            }
            left_runs.entry(run).or_insert(skip);
        }
        if let Some(run) = right_run {
            if let Some(&earlier) = left_runs.get(run) {
                return Some((earlier, skip));
            }
            right_runs.entry(run).or_insert(skip);
        }
    }
    None
}

/// How many of their direct parts two values share.
fn likeness(left: &Value, right: &Value) -> isize {
    let shared = match (left, right) {
        (Value::Record(a), Value::Record(b)) => a.iter().zip(b).filter(|(a, b)| a == b).count(),
        (Value::List(a), Value::List(b)) => a.iter().zip(b).filter(|(a, b)| a == b).count(),
        _ => usize::from(left == right),
    };
    shared.cast_signed()
}

struct Lists<'a> {
    left: &'a [Value],
    right: &'a [Value],
    edits: Vec<Edit>,
}

impl Lists<'_> {
    /// Explains a stretch without agreement as changed items and at most one insertion, which is
    /// put where it leaves the pairs most alike.
    fn stretch(&mut self, left: Range<usize>, right: Range<usize>) {
        let pairs = left.len().min(right.len());
        let (left_late, right_late) = (left.end - pairs, right.end - pairs);
        let (mut before, mut best, mut gain) = (0, 0, 0);
        for n in 0..pairs {
            gain += likeness(&self.left[left.start + n], &self.right[right.start + n])
                - likeness(&self.left[left_late + n], &self.right[right_late + n]);
            if gain >= best {
                (before, best) = (n + 1, gain);
            }
        }
        self.pair(left.start, right.start, before);
        if left.len() > pairs {
            self.edits.push(Edit::OnlyLeft(left.start + before..left_late + before));
        } else if right.len() > pairs {
            self.edits.push(Edit::OnlyRight(right.start + before..right_late + before));
        }
        self.pair(left_late + before, right_late + before, pairs - before);
    }

    fn pair(&mut self, left: usize, right: usize, count: usize) {
        let pairs = (left..left + count).zip(right..);
        let changed = pairs.filter(|&(l, r)| self.left[l] != self.right[r]);
        self.edits.extend(changed.map(|(l, r)| Edit::Changed(l, r)));
    }
}
