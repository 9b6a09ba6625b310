//! Held controls between two ticks.
#![allow(clippy::arithmetic_side_effects, reason = "only widths and clamped scores are computed")]

mod axis;
mod choice;
mod mask;
mod number;

use self::choice::Choice;
use super::{Field, InputRules};

/// How many changes of one control may wait for a tick: eight presses with their releases.
/// A control that changes faster than ticks pass would otherwise lag without end.
const BACKLOG: usize = 16;

/// One player's held controls, from the game loop that sets them to the tick that takes them.
///
/// Each [`Field`] is kept on its own. A button, a d-pad or an enum plays its changes in order, one
/// a tick, so that no press is lost and two presses stay two. A stick or a position plays its
/// latest value. [`InputRules::merge`] replaces this rule with the game's own.
///
/// ```
/// use instep_sim::simulation::{Latch, OpaqueInputs};
///
/// let mut latch = Latch::default();
/// latch.set(&[1], &OpaqueInputs);
/// latch.set(&[0], &OpaqueInputs);
/// assert_eq!(latch.take(), [1]);
/// assert_eq!(latch.take(), [0]);
/// ```
#[derive(Default)]
pub struct Latch {
    /// The input that was set last.
    held: Vec<u8>,
    /// The whole input, field by field. `None` until the first is set.
    controls: Option<Choice>,
    since_tick: Since,
    /// The input for a tick. It has room for any that `controls` can give.
    next: Vec<u8>,
    /// The fields of `held`.
    fields: Vec<Field>,
    /// How many ticks in a row have played `held`. After two, nothing changes until it does.
    quiet_ticks: u8,
}

/// What has been set since the last tick.
#[derive(Clone, Copy, Default, PartialEq)]
enum Since {
    #[default]
    Nothing,
    /// Inputs that the game's own rule has not merged.
    Inputs,
    /// Inputs that the game's own rule has merged into `next`.
    Merged,
}

impl Latch {
    /// The controls are now `input`. Called from the game's loop, at any rate.
    pub fn set(&mut self, input: &[u8], rules: &dyn InputRules) {
        let merged = match self.since_tick {
            Since::Nothing => None,
            Since::Inputs => rules.merge(&self.held, input),
            Since::Merged => rules.merge(&self.next, input),
        };
        if self.controls.is_none() || self.held != input {
            let has_variants = self.fields.iter().any(|it| matches!(it, Field::Choice { .. }));
            if has_variants || self.held.len() != input.len() {
                self.fields = fields(input, rules);
            }
            input.clone_into(&mut self.held);
            self.record(rules);
        }
        self.since_tick = Since::Inputs;
        if let Some(merged) = merged {
            self.settle();
            merged.clone_into(&mut self.next);
            (self.since_tick, self.quiet_ticks) = (Since::Merged, 0);
        }
    }

    /// The input for the next tick; no bytes until one has been set. It runs no game code, and
    /// does not allocate.
    pub fn take(&mut self) -> &[u8] {
        if std::mem::take(&mut self.since_tick) != Since::Merged
            && self.quiet_ticks < 2
            && let Some(controls) = &mut self.controls
        {
            self.next.clear();
            controls.take(&mut self.next);
            let is_quiet =
                self.next == self.held && (self.quiet_ticks == 0 || !controls.is_behind());
            self.quiet_ticks = if is_quiet { self.quiet_ticks.saturating_add(1) } else { 0 };
        }
        &self.next
    }

    /// Forgets the presses that wait, and keeps only what is held now.
    pub fn settle(&mut self) {
        self.since_tick = Since::Nothing;
        if let Some(controls) = &mut self.controls {
            controls.settle();
        }
    }

    /// Passes a new `held` on to the fields.
    fn record(&mut self, rules: &dyn InputRules) {
        let controls = self.controls.get_or_insert_with(|| {
            let (idle, mut controls) = (rules.idle(), Choice::default());
            controls.set(0, &fields(&idle, rules), &idle);
            controls.settle();
            controls
        });
        controls.set(0, &self.fields, &self.held);
        self.quiet_ticks = 0;

        // Fields from different moments may make an input that the game refuses, and whose sender
        // it removes. A tick cannot ask the game, so all that waits is tried out here.
        let mut trial = controls.is_behind().then(|| controls.clone());
        while let Some(trial) = trial.as_mut().filter(|trial| trial.is_behind()) {
            self.next.clear();
            trial.take(&mut self.next);
            if self.next != self.held && !rules.accepts(&self.next) {
                controls.settle();
                break;
            }
        }
        self.next.clear();
        self.next.reserve(controls.widest());
    }
}

/// The fields that `rules` give for `input` if they fit it, and otherwise its bytes.
fn fields(input: &[u8], rules: &dyn InputRules) -> Vec<Field> {
    fn is_valid(field: &Field) -> bool {
        match field {
            Field::Choice { fields, .. } => fields.iter().all(is_valid),
            number => (1..=size_of::<u128>()).contains(&number.width()),
        }
    }
    let fields = rules.fields(input);
    let width = fields.iter().map(Field::width).fold(0, usize::saturating_add);
    if width == input.len() && fields.iter().all(is_valid) {
        fields
    } else {
        vec![Field::Byte; input.len()]
    }
}
