//! Which fields the bytes of a value hold.

use serde::Serialize;

use super::encoder::{Mark, Output, Sink};
use super::{Codec, Error};
use crate::simulation::Field;

/// The fields of `value`'s encoding. Structs and tuples stand as their parts.
pub(crate) fn fields<T: Serialize>(value: &T) -> Result<Vec<Field>, Error> {
    let mut output = Output::new(Layout::default());
    output.encode(Codec::WITH_FLOATS, value)?;
    Ok(output.sink.fields)
}

#[derive(Default)]
struct Layout {
    fields: Vec<Field>,
    /// For each value under way, the width of its tag and where its parts begin in `fields`.
    open: Vec<(usize, usize)>,
    len: usize,
    /// How many bytes belong to a field or a tag.
    explained: usize,
}

impl Sink for Layout {
    type Purpose = ();

    fn put(&mut self, bytes: &[u8]) {
        self.len += bytes.len();
    }

    fn len(&self) -> usize {
        self.len
    }

    fn mark(&mut self, mark: Mark) {
        let field = match mark {
            Mark::Named(_) | Mark::Variant => return,
            Mark::Flag => Field::Buttons(1),
            Mark::Unsigned(width) => Field::Unsigned(width),
            Mark::Signed(width) => Field::Signed(width),
            Mark::Float(width) => Field::Float(width),
            Mark::Bytes(count) => Field::Choice { tag: 8, fields: vec![Field::Byte; count] },
            Mark::Open => {
                self.open.push((self.len - self.explained, self.fields.len()));
                return self.explained = self.len;
            }
            Mark::Close => {
                if let Some((tag @ 1.., first)) = self.open.pop() {
                    let fields = self.fields.split_off(first);
                    self.fields.push(Field::Choice { tag, fields });
                }
                return;
            }
        };
        self.explained = self.len + field.width();
        self.fields.push(field);
    }
}
