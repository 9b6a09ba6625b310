//! Notes where fixed-point arithmetic saturates, in a process that plays nothing else.

use std::collections::BTreeSet;
use std::fmt;
use std::panic::Location;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use instep_sim::inspect::{Value, to_value};
use instep_sim::{Fx, Fx64, Tick};
use serde::{Deserialize, Serialize};

/// A place where a fixed-point result did not fit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Saturation {
    /// The file, line and column of the operation, or else the field that holds the result.
    pub place: String,
    /// The place is a field. The operation is not known, and the game may have meant that value.
    pub is_field: bool,
    /// The first tick at which it was seen.
    pub tick: Tick,
}

impl fmt::Display for Saturation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { place, tick, .. } = self;
        match self.is_field {
            true => write!(f, "{place} holds the least or the greatest number at tick {tick}"),
            false => write!(f, "arithmetic saturates at {place}, first at tick {tick}"),
        }
    }
}

static TICK: AtomicU32 = AtomicU32::new(0);
static FOUND: Mutex<Vec<(&Location<'_>, Tick)>> = Mutex::new(Vec::new());

/// Begins to note them, on every thread.
pub(super) fn watch() {
    instep_sim::saturation::set_hook(Some(|place| {
        let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
        if !found.iter().any(|(known, _)| *known == place) {
            found.push((place, Tick(TICK.load(Relaxed))));
        }
    }));
}

/// Says which tick is played next.
pub(super) fn reach(tick: Tick) {
    TICK.store(tick.0, Relaxed);
}

/// The operations so far, in the order in which each first saturated.
pub(super) fn operations() -> Vec<Saturation> {
    let found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    let of = |(place, tick): &(&Location<'_>, Tick)| Saturation {
        place: place.to_string(),
        is_field: false,
        tick: *tick,
    };
    found.iter().map(of).collect()
}

/// The fields of `state` that sit at a limit. This finds what a `const fn` cannot report.
pub(super) fn fields(state: &Value, tick: Tick) -> impl Iterator<Item = Saturation> {
    let limits =
        [to_value(&Fx::MIN), to_value(&Fx::MAX), to_value(&Fx64::MIN), to_value(&Fx64::MAX)];
    let mut places = BTreeSet::new();
    find(state, &limits, &mut String::new(), &mut places);
    places.into_iter().map(move |place| Saturation { place, is_field: true, tick })
}

/// The items of a list count as one place, such as `units[].at.x`.
fn find(value: &Value, limits: &[Value], path: &mut String, places: &mut BTreeSet<String>) {
    let mut descend = |step: &[&str], part| {
        let length = path.len();
        path.extend(step.iter().copied());
        find(part, limits, path, places);
        path.truncate(length);
    };
    match value {
        Value::List(items) => items.iter().for_each(|item| descend(&["[]"], item)),
        Value::Record(fields) => {
            for (name, field) in fields {
                let is_name = name.starts_with(char::is_alphabetic)
                    && name.chars().all(|letter| letter == '_' || letter.is_alphanumeric());
                descend(&if is_name { [".", name] } else { ["[", "]"] }, field);
            }
        }
        _ if limits.contains(value) => _ = places.insert(path.trim_start_matches('.').into()),
        _ => {}
    }
}
