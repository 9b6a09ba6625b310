//! A state as bytes: compact for peers, or with the names of its fields for files.

use std::sync::Arc;

use instep_sim::encoding;
use instep_sim::simulation::Error;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::layout::Convert;
use super::{Edits, FIRST_ID, Format, ID_LIMIT, Kind, Layout, RESOURCE, State};

/// What both kinds of bytes hold. They differ in how this and each value in it is encoded.
#[derive(Serialize, Deserialize)]
struct Document {
    next_id: u32,
    entities: Vec<u32>,
    columns: Vec<Section>,
}

#[derive(Serialize, Deserialize)]
struct Section {
    name: String,
    values: Vec<(u32, ByteBuf)>,
}

impl State {
    pub(super) fn write(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        let mut document = self.to_document(|_| |_, bytes| Ok(bytes.to_vec()))?;
        document.columns.retain(|section| !section.values.is_empty());
        Ok(encoding::encode_into(&document, out)?)
    }

    /// Reads exported bytes, which may come from anyone.
    pub fn read(layout: &Arc<Layout>, bytes: &[u8]) -> Result<Self, Error> {
        Self::from_document(layout, &encoding::decode(bytes)?, |format, bytes, out| {
            (format.validate)(layout.codec, bytes).map(|()| out.extend(bytes))
        })
    }

    /// The state as CBOR, unless that would lose something, as it does with `Some(None)`.
    pub fn to_named(&self) -> Option<Vec<u8>> {
        let cbor = encoding::to_cbor(&self.to_document(|format| format.to_named).ok()?)?;
        self.parse_named(&cbor).is_ok_and(|again| again.holds_the_same(self)).then_some(cbor)
    }

    /// Reads CBOR that another version of the game may have written. Types that are registered no
    /// longer are dropped, and resources that are new get the values that they have in `self`.
    pub fn parse_named(&self, cbor: &[u8]) -> Result<Self, Error> {
        let mut document: Document = encoding::from_cbor(cbor)?;
        document.columns.retain(|section| self.layout.find(&section.name).is_ok());
        let mut state = Self::from_document(&self.layout, &document, |format, cbor, out| {
            (format.parse_named)(self.layout.codec, cbor).map(|bytes| out.extend(bytes))
        })?;
        for ((format, ours), theirs) in self.named_columns().zip(&mut state.columns) {
            let is_new = document.columns.iter().all(|section| section.name != format.name);
            if is_new && format.kind == Kind::Resource {
                theirs.clone_from(ours);
            }
        }
        Ok(state)
    }

    fn to_document(&self, convert: fn(&Format) -> Convert) -> Result<Document, Error> {
        let sections = self.named_columns().map(|(format, column)| {
            let value = |(id, bytes)| Ok((id, convert(format)(self.layout.codec, bytes)?.into()));
            let values = column.iter().map(value).collect::<Result<_, Error>>()?;
            Ok(Section { name: format.name.clone(), values })
        });
        Ok(Document {
            next_id: self.next_id,
            entities: self.entities.iter().map(|(id, _)| id).collect(),
            columns: sections.collect::<Result<_, Error>>()?,
        })
    }

    fn from_document(
        layout: &Arc<Layout>,
        Document { next_id, entities, columns }: &Document,
        convert: impl Fn(&Format, &[u8], &mut Vec<u8>) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        if *next_id > ID_LIMIT {
            return Err(format!("next_id is {next_id}, but ids end at {ID_LIMIT}").into());
        }
        let bounded = [&(FIRST_ID - 1)].into_iter().chain(entities).chain([next_id]);
        if !bounded.is_sorted_by(|a, b| a < b) {
            return Err(format!("the entities' ids do not rise from {FIRST_ID} to the next").into());
        }
        let mut state = Self { next_id: *next_id, ..Self::empty(layout.clone()) };
        let mut edits = Edits::default();
        entities.iter().for_each(|&id| edits.set(id, |_| ()));
        state.entities.apply(&mut edits);
        for Section { name, values } in columns {
            let index = layout.find(name);
            let index = index.map_err(|_| format!("it has {name:?}, which is not registered"))?;
            if !values.is_sorted_by(|a, b| a.0 < b.0) || !state.columns[index].is_empty() {
                return Err(format!("the values of {name} are out of order").into());
            }
            let format = &layout.formats[index];
            for (id, bytes) in values {
                let is_resource = format.kind == Kind::Resource;
                if !if is_resource { *id == RESOURCE } else { state.has_entity(*id) } {
                    return Err(format.blame(*id, "there is no such entity"));
                }
                let converted = edits.set(*id, |out| convert(format, bytes, out));
                converted.map_err(|why| format.blame(*id, why))?;
            }
            state.columns[index].apply(&mut edits);
        }
        Ok(state)
    }
}
