//! A match's state as encoded values, which are the same on every peer. It knows nothing of Bevy.

mod bytes;
mod column;
mod layout;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use column::{Column, Edits};
use instep_sim::Digest;
use instep_sim::inspect::{self, Value};
use instep_sim::simulation::{Error, Snapshot};
pub use layout::{Format, Kind, Layout};

/// The id under which a resource stands in its column.
pub const RESOURCE: u32 = 0;
/// The first entity's id. A reference to `Entity::PLACEHOLDER` is encoded as 1.
pub const FIRST_ID: u32 = 2;
/// Every id is below this, and `next_id` does not pass it.
pub const ID_LIMIT: u32 = u32::MAX - 1;

/// The state at one tick. A clone shares every page with it.
#[derive(Clone)]
pub struct State {
    pub layout: Arc<Layout>,
    /// The id that the next new entity gets.
    pub next_id: u32,
    /// Which entities exist. The values are empty.
    pub entities: Column,
    /// One for each format of the layout.
    pub columns: Vec<Column>,
}

impl State {
    pub fn empty(layout: Arc<Layout>) -> Self {
        let columns = vec![Column::default(); layout.formats.len()];
        Self { layout, next_id: FIRST_ID, entities: Column::default(), columns }
    }

    pub fn named_columns(&self) -> impl Iterator<Item = (&Format, &Column)> {
        self.layout.formats.iter().zip(&self.columns)
    }

    pub fn has_entity(&self, id: u32) -> bool {
        self.entities.get(id).is_some()
    }

    /// Whether both have the same entities and values.
    pub fn holds_the_same(&self, other: &Self) -> bool {
        self.entities == other.entities && self.columns == other.columns
    }

    /// The same resources without any entity.
    #[cfg(feature = "check")]
    pub fn without_entities(&self) -> Self {
        let mut state = Self { next_id: self.next_id, ..Self::empty(self.layout.clone()) };
        for ((format, ours), theirs) in self.named_columns().zip(&mut state.columns) {
            if format.kind == Kind::Resource {
                theirs.clone_from(ours);
            }
        }
        state
    }

    /// The same with one value changed, for a desync drill. It prefers a resource, since that is
    /// where a game keeps its chance.
    pub fn tampered(&self) -> Option<Self> {
        let of_kind = |kind| self.named_columns().enumerate().filter(move |it| it.1.0.kind == kind);
        of_kind(Kind::Resource).chain(of_kind(Kind::Component)).find_map(|(index, named)| {
            let (id, bytes) = named.1.iter().next()?;
            let changed = (named.0.tamper)(self.layout.codec, bytes).ok()?;
            let (mut state, mut edits) = (self.clone(), Edits::default());
            edits.set(id, |out| out.extend(changed));
            state.columns[index].apply(&mut edits);
            Some(state)
        })
    }

    /// A tree whose paths read `entities[17].Hull.strength` and `resources.Score`.
    pub fn describe(&self) -> Option<Value> {
        let mut resources = Vec::new();
        let mut entities: BTreeMap<_, _> = self.entities.iter().map(|it| (it.0, vec![])).collect();
        for (format, column) in self.named_columns() {
            for (id, bytes) in column.iter() {
                let value = (format.describe)(self.layout.codec, bytes)?;
                let owner = entities.get_mut(&id).unwrap_or(&mut resources);
                owner.push((format.name.clone().into(), value));
            }
        }
        let entities = entities.into_iter();
        let entities = entities.map(|(id, all)| (id.to_string().into(), Value::Record(all.into())));
        let parts = [
            ("entities".into(), Value::Record(entities.collect())),
            ("resources".into(), Value::Record(resources.into())),
            ("next_id".into(), Value::Int(self.next_id.into())),
        ];
        Some(Value::Record(parts.into()))
    }

    /// The first place where `other` differs, with both values.
    pub fn first_difference(&self, other: &Self) -> Option<inspect::Difference> {
        inspect::diff(&self.describe()?, &other.describe()?).into_iter().next()
    }
}

impl Snapshot for State {
    fn hash(&self) -> Result<Digest, Error> {
        let mut parts = Vec::with_capacity(32 * (self.columns.len() + 1));
        parts.extend(self.next_id.to_le_bytes());
        parts.extend(self.entities.hash().to_le_bytes());
        // Empty columns are left out, so that registering a new type keeps old replays' hashes.
        for (format, column) in self.named_columns().filter(|(_, column)| !column.is_empty()) {
            parts.extend(format.name.bytes().chain([0]).chain(column.hash().to_le_bytes()));
        }
        Ok(Digest::of(&parts))
    }

    fn export(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        self.write(out)
    }
}
