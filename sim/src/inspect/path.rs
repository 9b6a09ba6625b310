//! How a place inside a value is written: `fields[1].enemies[17].hp`.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use super::value::is_number;

/// One step from a value to a part of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Step<'a> {
    /// A field, an enum's variant or a map's key.
    Name(Cow<'a, str>),
    Item(usize),
    Items(Range<usize>),
}

impl Step<'_> {
    /// The path that `steps` make, outermost first.
    pub(crate) fn join<'s>(steps: impl IntoIterator<Item = &'s Self>) -> String
    where
        Self: 's,
    {
        let mut path = String::new();
        for step in steps {
            let dot = if path.is_empty() { "" } else { "." };
            let written = match step {
                Self::Item(index) => write!(path, "[{index}]"),
                Self::Items(range) => write!(path, "[{range:?}]"),
                Self::Name(name) if is_identifier(name) => write!(path, "{dot}{name}"),
                Self::Name(name) if is_literal(name) => write!(path, "[{name}]"),
                Self::Name(name) => write!(path, "[{name:?}]"),
            };
            written.expect("a string takes any text");
        }
        path
    }
}

pub(super) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric())
        && name.chars().all(|c| c == '_' || c.is_alphanumeric())
}

/// Whether `name` reads as a key that was not text, and is safe to print as it is.
pub(super) fn is_literal(name: &str) -> bool {
    is_number(name)
        || (name.starts_with(['[', '{']) && name.chars().all(|c| c == ' ' || c.is_ascii_graphic()))
}
