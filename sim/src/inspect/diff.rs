//! The differences between two trees.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::align::{Edit, align};
use super::{Step, Value};

/// One place where two values differ.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// Where, such as `fields[1].enemies[17].hp`; empty for the values as a whole. Positions are
    /// those of the left list, but for items that only the right one has.
    pub path: String,
    /// What the left value has there.
    #[serde(default, skip_serializing_if = "Value::is_absent")]
    pub left: Value,
    /// What the right value has there.
    #[serde(default, skip_serializing_if = "Value::is_absent")]
    pub right: Value,
}

impl Difference {
    /// The path, or "the state" if it is empty.
    pub fn place(&self) -> &str {
        if self.path.is_empty() { "the state" } else { &self.path }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {:.80} against {:.80}", self.place(), self.left, self.right)
    }
}

/// Every place where `left` and `right` differ, in order; empty only if they are equal.
///
/// A run of items inserted into a list is one difference. A map whose entries come in another
/// order is one too, with the keys of each side as its values.
pub fn diff(left: &Value, right: &Value) -> Vec<Difference> {
    let mut walk = Walk { steps: Vec::new(), found: Vec::new() };
    walk.values(left, right);
    walk.found
}

type Fields = [(Cow<'static, str>, Value)];

struct Walk<'a> {
    steps: Vec<Step<'a>>,
    found: Vec<Difference>,
}

impl<'a> Walk<'a> {
    fn values(&mut self, left: &'a Value, right: &'a Value) {
        match (left, right) {
            (Value::List(left), Value::List(right)) => self.lists(left, right),
            (Value::Record(a), Value::Record(b)) if !are_other_variants(a, b) => self.records(a, b),
            _ if left == right => {}
            _ => self.report(None, left.clone(), right.clone()),
        }
    }

    fn descend(&mut self, step: Step<'a>, left: &'a Value, right: &'a Value) {
        self.steps.push(step);
        self.values(left, right);
        self.steps.pop();
    }

    fn report(&mut self, last: Option<Step<'a>>, left: Value, right: Value) {
        let path = Step::join(self.steps.iter().chain(&last));
        self.found.push(Difference { path, left, right });
    }

    fn lists(&mut self, left: &'a [Value], right: &'a [Value]) {
        let run = |list: &[Value], range: Range<usize>| match &list[range.clone()] {
            [item] => (Some(Step::Item(range.start)), item.clone()),
            items => (Some(Step::Items(range)), Value::List(items.into())),
        };
        for edit in align(left, right) {
            match edit {
                Edit::Changed(l, r) => self.descend(Step::Item(l), &left[l], &right[r]),
                Edit::OnlyLeft(range) => {
                    let (step, items) = run(left, range);
                    self.report(step, items, Value::Absent);
                }
                Edit::OnlyRight(range) => {
                    let (step, items) = run(right, range);
                    self.report(step, Value::Absent, items);
                }
            }
        }
    }

    fn records(&mut self, left: &'a Fields, right: &'a Fields) {
        let name = |name: &'a str| Step::Name(name.into());
        let in_step = left.iter().zip(right).take_while(|(a, b)| a.0 == b.0).count();
        for ((key, a), (_, b)) in left.iter().zip(right).take(in_step) {
            self.descend(name(key), a, b);
        }

        let (left, right) = (&left[in_step..], &right[in_step..]);
        let mut unmatched: BTreeMap<&str, usize> =
            right.iter().enumerate().map(|(position, (key, _))| (&**key, position)).collect();
        let mut matched = Vec::new();
        for (key, value) in left {
            let position = unmatched.remove(&**key);
            matched.extend(position);
            self.descend(name(key), value, position.map_or(&Value::Absent, |at| &right[at].1));
        }
        let in_order = matched.is_sorted();
        matched.sort_unstable();
        for (position, (key, value)) in right.iter().enumerate() {
            if matched.binary_search(&position).is_err() {
                self.descend(name(key), &Value::Absent, value);
            }
        }
        if !in_order {
            let keys = |fields: &Fields| {
                let keys = Value::List(fields.iter().map(|(key, _)| Value::text(key)).collect());
                Value::Record([("order".into(), keys)].into())
            };
            self.report(None, keys(left), keys(right));
        }
    }
}

/// Two variants of an enum are best shown whole.
fn are_other_variants(left: &Fields, right: &Fields) -> bool {
    matches!((left, right), ([(a, _)], [(b, _)]) if a != b)
}
