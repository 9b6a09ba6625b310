//! What the encoding refuses, and where.

use std::fmt;

use bincode::error::DecodeError;

use super::EMPTY_ITEMS;
use crate::inspect::Step;
use crate::limits;

/// Why a value could not be encoded or decoded, and in which of its fields.
// Boxed, so that a `Result` on the hashing path fits in a register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Located>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Located {
    fault: Fault,
    /// Innermost first: each level adds its step as the error passes, so success pays nothing.
    trail: Vec<Step<'static>>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum Fault {
    #[error(
        "a float, whose arithmetic differs between machines; use `Fx` or an integer, \
         or allow floats with `Game::FLOATS`"
    )]
    Float,
    #[error("nested deeper than the limit of {} levels", limits::NESTING)]
    TooDeep,
    #[error("larger than the limit of {} MiB", limits::STATE_BYTES >> 20)]
    TooLarge,
    #[error(
        "lists claim more items than their bytes can hold (at most {EMPTY_ITEMS} may be empty)"
    )]
    TooManyItems,
    #[error("`#[serde(skip_serializing_if)]` left it out, but the encoding needs every field")]
    Skipped,
    #[error("a list or map of unknown length, as `#[serde(flatten)]` makes; use a plain field")]
    UnknownLength,
    #[error(
        "its type needs names, which the encoding lacks; remove `#[serde(untagged)]`, \
         `#[serde(tag)]` or `#[serde(flatten)]`"
    )]
    NeedsNames,
    #[error("the bytes end too soon")]
    Cut,
    #[error("{0} bytes are left over")]
    LeftOver(usize),
    #[error("the state holds no number, flag or variant that can be changed")]
    NothingToChange,
    #[error("{0}")]
    Other(String),
}

impl Error {
    /// The field at fault, such as `units[3].speed`; empty for the value as a whole.
    pub fn path(&self) -> String {
        Step::join(self.0.trail.iter().rev())
    }

    pub(super) fn is_float(&self) -> bool {
        self.0.fault == Fault::Float
    }

    #[cold]
    pub(super) fn within(mut self, step: Step<'static>) -> Self {
        self.0.trail.push(step);
        self
    }
}

impl From<Fault> for Error {
    #[cold]
    fn from(fault: Fault) -> Self {
        Self(Box::new(Located { fault, trail: Vec::new() }))
    }
}

impl From<DecodeError> for Fault {
    fn from(error: DecodeError) -> Self {
        match error {
            DecodeError::UnexpectedEnd { .. } => Self::Cut,
            DecodeError::LimitExceeded | DecodeError::OutsideUsizeRange(_) => Self::TooLarge,
            DecodeError::Serde(_) => Self::NeedsNames,
            DecodeError::OtherString(message) => Self::Other(message),
            DecodeError::InvalidBooleanValue(byte) => Self::Other(format!("{byte} is not a bool")),
            DecodeError::UnexpectedVariant { found, .. } => {
                Self::Other(format!("{found} is neither `None` nor `Some`"))
            }
            DecodeError::Utf8 { .. } | DecodeError::InvalidCharEncoding(_) => {
                Self::Other("text that is not UTF-8".into())
            }
            other => Self::Other(other.to_string()),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 100;
        match self.path() {
            path if path.is_empty() => {}
            path if path.chars().count() > SHOWN => write!(f, "{path:.SHOWN$}…: ")?,
            path => write!(f, "{path}: ")?,
        }
        self.0.fault.fmt(f)
    }
}

impl std::error::Error for Error {}

impl serde::ser::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Fault::Other(message.to_string()).into()
    }
}
