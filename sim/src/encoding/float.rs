//! Floats as bits. Processors differ in the sign and payload of the NaNs that they make, so the
//! encoding knows only one NaN of each width: positive, quiet and without a payload.

use serde::{Serialize, Serializer};

#[inline]
pub(super) fn bits32(value: f32) -> u32 {
    if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() }
}

#[inline]
pub(super) fn bits64(value: f64) -> u64 {
    if value.is_nan() { 0x7ff8_0000_0000_0000 } else { value.to_bits() }
}

/// The name of a unit struct that the encoder admits or refuses as it would a float.
pub(super) const STAND_IN: &str = "instep_sim::HasFloats";

/// Tells the encoder whether there are floats behind a cached hash. It takes no bytes.
pub(crate) struct HasFloats(pub bool);

impl Serialize for HasFloats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0 {
            serializer.serialize_unit_struct(STAND_IN)
        } else {
            serializer.serialize_unit()
        }
    }
}
