//! A field with variants, such as an enum, an option or the input as a whole.

use std::collections::VecDeque;

use super::number::Number;
use super::{BACKLOG, Field};

/// The variants that were held, oldest first. Each is played for a tick at least.
#[derive(Clone, Default)]
pub(super) struct Choice(VecDeque<Variant>);

/// A stretch of time in which one variant was held.
#[derive(Clone)]
struct Variant {
    tag: Vec<u8>,
    controls: Vec<Control>,
    played: bool,
}

#[derive(Clone)]
enum Control {
    Number(Number),
    Choice(Choice),
}

impl Choice {
    /// The field is now `bytes`: a tag of `tag` bytes, and then `fields`.
    pub fn set(&mut self, tag: usize, fields: &[Field], bytes: &[u8]) {
        let (tag, content) = bytes.split_at(tag);
        if !self.0.back().is_some_and(|last| last.is(tag, fields)) {
            if self.0.len() > BACKLOG {
                self.0.clear();
            }
            let controls = fields.iter().map(Control::new).collect();
            self.0.push_back(Variant { tag: tag.to_vec(), controls, played: false });
        }
        if let Some(last) = self.0.back_mut() {
            last.set(fields, content);
        }
    }

    /// Appends the field's bytes for the next tick.
    pub fn take(&mut self, out: &mut Vec<u8>) {
        if self.0.len() > 1 && self.0[0].is_done() {
            self.0.pop_front();
        }
        if let Some(first) = self.0.front_mut() {
            first.played = true;
            out.extend_from_slice(&first.tag);
            first.controls.iter_mut().for_each(|control| match control {
                Control::Number(number) => number.take(out),
                Control::Choice(choice) => choice.take(out),
            });
        }
    }

    pub fn settle(&mut self) {
        self.0.drain(..self.0.len().saturating_sub(1));
        if let Some(last) = self.0.back_mut() {
            last.played = true;
            last.controls.iter_mut().for_each(|control| match control {
                Control::Number(number) => number.settle(),
                Control::Choice(choice) => choice.settle(),
            });
        }
    }

    /// Whether a press or a release waits for a tick.
    pub fn is_behind(&self) -> bool {
        self.0.len() > 1 || !self.0.iter().all(Variant::is_done)
    }

    /// The most bytes that [`take`](Self::take) can append.
    pub fn widest(&self) -> usize {
        let widest = |control: &Control| match control {
            Control::Number(number) => number.field().width(),
            Control::Choice(choice) => choice.widest(),
        };
        let widths =
            self.0.iter().map(|v| v.tag.len() + v.controls.iter().map(widest).sum::<usize>());
        widths.max().unwrap_or(0)
    }
}

impl Variant {
    fn is(&self, tag: &[u8], fields: &[Field]) -> bool {
        let fits = |(control, field): (&Control, &Field)| match control {
            Control::Number(number) => number.field() == field,
            Control::Choice(_) => matches!(field, Field::Choice { .. }),
        };
        self.tag == tag
            && self.controls.len() == fields.len()
            && self.controls.iter().zip(fields).all(fits)
    }

    fn set(&mut self, fields: &[Field], content: &[u8]) {
        let (mut start, mut below) = (0, None);
        for (index, field) in fields.iter().enumerate() {
            let (bytes, rest) = content[start..].split_at(field.width());
            start += bytes.len();
            let above = match self.controls.get(index + 1) {
                Some(Control::Number(next)) => Some(next.change_to(rest)),
                _ => None,
            };
            below = match (&mut self.controls[index], field) {
                (Control::Choice(choice), Field::Choice { tag, fields }) => {
                    choice.set(*tag, fields, bytes);
                    None
                }
                (Control::Number(number), _) => Some(number.set(bytes, [below, above])),
                (Control::Choice(_), _) => None,
            };
        }
    }

    fn is_done(&self) -> bool {
        let is_behind = |control: &Control| match control {
            Control::Number(number) => number.is_behind(),
            Control::Choice(choice) => choice.is_behind(),
        };
        self.played && !self.controls.iter().any(is_behind)
    }
}

impl Control {
    fn new(field: &Field) -> Self {
        match field {
            Field::Choice { .. } => Self::Choice(Choice::default()),
            number => Self::Number(Number::new(number.clone())),
        }
    }
}
