//! Where two setups, states or inputs differ: by field, or else by byte offset.

use instep_sim::inspect::{self, Difference, Value};
use instep_sim::simulation::Part;
use instep_sim::{Digest, Simulation};

/// So many differing bytes are listed one by one.
const LISTED_BYTES: usize = 256;

/// The places where `left` and `right` differ; empty only if they are the same bytes.
pub fn differences(
    world: &dyn Simulation,
    part: Part,
    left: &[u8],
    right: &[u8],
) -> Vec<Difference> {
    if left == right {
        return Vec::new();
    }
    let trees = world.describe(part, left).zip(world.describe(part, right));
    let fields = trees.map(|(left, right)| inspect::diff(&left, &right));
    fields.filter(|fields| !fields.is_empty()).unwrap_or_else(|| by_offset(left, right))
}

/// The same for bytes whose fields are not known.
pub fn by_offset(left: &[u8], right: &[u8]) -> Vec<Difference> {
    let at = |path, value: &dyn Fn(&[u8]) -> Value| Difference {
        path,
        left: value(left),
        right: value(right),
    };
    let mut offsets = (0..left.len().min(right.len())).filter(|&n| left[n] != right[n]);
    let listed = offsets.by_ref().take(LISTED_BYTES);
    let mut found: Vec<_> =
        listed.map(|n| at(format!("byte {n}"), &|side| Value::Int(side[n].into()))).collect();
    if let Some(n) = offsets.next() {
        let hash = |side: &[u8]| Value::Text(format!("{:.8}", Digest::of(&side[n..])).into());
        found.push(at(format!("the hash of the bytes from {n} on"), &hash));
    }
    if left.len() != right.len() {
        found.push(at("the length in bytes".into(), &|side| Value::Int(side.len() as i64)));
    }
    found
}
