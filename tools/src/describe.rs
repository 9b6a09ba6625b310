//! Setups, states and inputs as trees: by field if the simulation names them, or else as hex.

use instep_sim::Simulation;
use instep_sim::inspect::Value;
use instep_sim::simulation::Part;

use crate::Result;

pub(crate) fn bytes(world: &dyn Simulation, part: Part, bytes: &[u8]) -> Value {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    let hex = || bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(digit).collect();
    world.describe(part, bytes).unwrap_or_else(|| Value::Text(hex()))
}

pub(crate) fn state(world: &mut dyn Simulation) -> Result<Value> {
    let mut state = Vec::new();
    world.export(&mut state)?;
    Ok(bytes(world, Part::State, &state))
}
