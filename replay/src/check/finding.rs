//! What a comparison finds, and the catching of a game's panics.

use std::cell::Cell;
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use instep_sim::inspect::Difference;
use instep_sim::{Tick, simulation};
use serde::{Deserialize, Serialize};

use super::{Cause, Saturation};

/// The first thing that went wrong in a match.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The kind of cause.
    pub cause: Cause,
    /// The first tick whose state differs, or which could not be played.
    pub tick: Tick,
    /// The first few fields that differ; the plain run is on the left.
    pub fields: Vec<Difference>,
    /// How many fields differ in all.
    pub field_count: usize,
    /// What stopped the run, if something did: a panic's message, or an encoding error.
    pub message: Option<String>,
    /// The file, line and column of a panic, or of an operation that saturated.
    pub location: Option<String>,
}

impl Finding {
    const FIELDS_KEPT: usize = 20;

    pub(super) fn differs(cause: Cause, tick: Tick, mut fields: Vec<Difference>) -> Self {
        let field_count = fields.len();
        fields.truncate(Self::FIELDS_KEPT);
        Self { cause, tick, fields, field_count, message: None, location: None }
    }

    pub(super) fn stopped(
        cause: Cause,
        tick: Tick,
        message: String,
        location: Option<String>,
    ) -> Self {
        Self { message: Some(message), location, ..Self::differs(cause, tick, Vec::new()) }
    }

    /// The first operation among `found`, if there is one.
    pub(super) fn saturated(found: &[Saturation]) -> Option<Self> {
        let Saturation { place, tick, .. } = found.iter().find(|found| !found.is_field)?;
        let message = "a result does not fit, and becomes the least or the greatest number".into();
        Some(Self::stopped(Cause::Saturation, *tick, message, Some(place.clone())))
    }

    /// A panic that the plain run does not have is put down to what was done differently.
    pub(super) fn or_caused_by(self, cause: Cause) -> Self {
        if self.cause == Cause::Panic { Self { cause, ..self } } else { self }
    }

    /// Whether both seem to come from one fault.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.cause == other.cause && self.location == other.location
    }

    pub(super) fn describe(&self, field: &Difference) -> String {
        let (place, other_run) = (field.place(), self.cause.wording().other_run);
        format!("{place} is {:.60}, but {:.60} {other_run}", field.left, field.right)
    }
}

/// One line: the tick, and the first field with both values or else what stopped the run.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let other_run = self.cause.wording().other_run;
        write!(f, "tick {}", self.tick)?;
        match (&self.message, self.fields.first()) {
            (Some(message), _) if other_run.is_empty() => write!(f, ": {message}")?,
            (Some(message), _) => write!(f, ", {other_run}: {message}")?,
            (None, Some(field)) => write!(f, ": {}", self.describe(field))?,
            (None, None) => write!(f, ": the hash differs {other_run}, though no field shows it")?,
        }
        self.location.iter().try_for_each(|location| write!(f, " ({location})"))
    }
}

thread_local! {
    static IN_GAME: Cell<bool> = const { Cell::new(false) };
    static LOCATION: Cell<Option<String>> = const { Cell::new(None) };
}

/// Runs a game's code for `tick`, and turns its panic or refusal into a finding.
pub(super) fn attempt<T>(
    tick: Tick,
    work: impl FnOnce() -> Result<T, simulation::Error>,
) -> Result<T, Finding> {
    silence_caught_panics();
    let outer = IN_GAME.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IN_GAME.set(outer);
    match result {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(error)) => Err(Finding::stopped(Cause::Encoding, tick, error.to_string(), None)),
        Err(payload) => {
            let text = payload.downcast_ref::<&str>().copied();
            let text = text.or(payload.downcast_ref::<String>().map(String::as_str));
            let message = format!("panic: {}", text.unwrap_or("no message"));
            Err(Finding::stopped(Cause::Panic, tick, message, LOCATION.take()))
        }
    }
}

/// Shrinking repeats a panic hundreds of times. Other panics still reach the hook that was there.
fn silence_caught_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            // Where panics abort, nothing is caught, and the message is all that the user gets.
            if IN_GAME.get() && cfg!(panic = "unwind") {
                LOCATION.set(panic.location().map(ToString::to_string));
            } else {
                earlier(panic);
            }
        }));
    });
}
