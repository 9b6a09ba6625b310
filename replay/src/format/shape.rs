//! The chunk that names the fields of a replay's inputs.

use instep_sim::Tick;
use instep_sim::encoding::{self, Shape};
use instep_sim::simulation::InputRules;
use serde::{Deserialize, Serialize};

use super::block::Block;
use super::chunk::{Chunk, Head, Kind};
use super::pack::{self, Effort, Packed};
use crate::Error;

const WHAT: &str = "the shape of the inputs";
const MOST_BYTES: usize = 4 << 20;

/// The shape of a replay's inputs.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct InputShape {
    shape: Shape,
    /// The inputs that each added to it. They tell a later build whether its type is still the same.
    examples: Vec<Vec<u8>>,
}

impl InputShape {
    pub fn learn(&mut self, rules: &dyn InputRules, block: &Block) {
        for (_, input) in block.tracks[1..].iter().flat_map(|track| track.runs(block.ticks.end)) {
            if rules.learn_shape(input, &mut self.shape) {
                self.examples.push(input.into());
            }
        }
    }

    /// The shape, unless `rules` read the inputs just as they were written.
    pub fn if_changed(&self, rules: &dyn InputRules) -> Option<&Shape> {
        let mut ours = Shape::default();
        let is_same = self.examples.iter().all(|input| rules.learn_shape(input, &mut ours));
        (!is_same || ours != self.shape).then_some(&self.shape)
    }

    /// The whole chunk, unless the inputs have no shape or one past the limits.
    pub fn write(&self) -> Option<Vec<u8>> {
        let plain = encoding::encode(self).ok().filter(|plain| plain.len() <= MOST_BYTES)?;
        let Packed { codec, bytes } = Packed::new(plain, Effort::Best);
        let head = Head { codec, ..Head::new(Kind::INPUT_SHAPE, Tick::ZERO) };
        (!self.examples.is_empty()).then(|| head.with_body(&bytes))
    }

    pub fn read(chunk: &Chunk) -> Result<Self, Error> {
        let plain = pack::unpack(chunk.head.codec, &chunk.body, WHAT, MOST_BYTES)?;
        encoding::decode(&plain).map_err(|error| Error::damaged(format_args!("{WHAT}: {error}")))
    }
}
