//! The words in which a data file's mistakes are reported.

use std::fmt::Display;
use std::ops::RangeInclusive;

use instep_sim::Fx;
use instep_sim::data::{DataError, same_name};

use crate::num::numbered;

/// Checks rules at one place in one file.
pub(crate) struct Check {
    file: &'static str,
    place: String,
}

impl Check {
    pub(crate) fn new(file: &'static str, place: impl Display) -> Self {
        Self { file, place: place.to_string() }
    }

    pub(crate) fn fail(&self, rule: impl Display) -> DataError {
        DataError::new(self.file, &self.place, rule)
    }

    pub(crate) fn that(&self, holds: bool, rule: impl Display) -> Result<(), DataError> {
        if holds { Ok(()) } else { Err(self.fail(rule)) }
    }

    pub(crate) fn within<T: PartialOrd + Display>(
        &self,
        what: &str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<(), DataError> {
        let (least, most) = (range.start(), range.end());
        let rule = format_args!("{what} must be from {least} to {most}, not {value}");
        self.that(range.contains(&value), rule)
    }

    /// A length in tiles.
    pub(crate) fn distance(&self, what: &str, tiles: Fx) -> Result<(), DataError> {
        self.within(what, tiles, Fx::ZERO..=Fx::from_int(30))
    }

    /// A time in game seconds. The most is what a 16-bit timer holds, in round figures.
    pub(crate) fn seconds(&self, what: &str, seconds: Fx) -> Result<(), DataError> {
        self.within(what, seconds, Fx::ZERO..=Fx::from_int(2000))
    }

    /// A name or a description, which is shown to every player.
    pub(crate) fn text(&self, text: &str) -> Result<(), DataError> {
        let plain = text.chars().count() <= 200 && !text.contains(char::is_control);
        let rule = "a name or description is one line of at most 200 characters, none a control";
        self.that(plain, format_args!("{rule} character, unlike `{text}`"))
    }

    /// The names of a list's entries, which the state numbers with a byte.
    pub(crate) fn names<'a>(
        &self,
        names: impl Iterator<Item = &'a String>,
    ) -> Result<(), DataError> {
        let mut names: Vec<_> = names.collect();
        self.within("the number of entries", names.len(), 1..=200)?;
        while let Some(name) = names.pop() {
            self.text(name)?;
            self.that(!name.is_empty(), "a name cannot be empty")?;
            let unique = !names.iter().any(|other| same_name(name, other));
            self.that(unique, format_args!("the name `{name}` is given twice"))?;
        }
        Ok(())
    }

    /// The position of the `kind` of thing called `name`.
    pub(crate) fn find<'a>(
        &self,
        kind: &str,
        name: &str,
        names: impl Iterator<Item = &'a String> + Clone,
    ) -> Result<u8, DataError> {
        let found = numbered(names.clone()).find(|(_, other)| same_name(name, other));
        found.map(|(position, _)| position).ok_or_else(|| {
            let known = names.map(String::as_str).collect::<Vec<_>>().join(", ");
            self.fail(format_args!("there is no {kind} `{name}`, only: {known}"))
        })
    }
}
