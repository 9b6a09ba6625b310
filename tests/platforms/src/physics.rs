//! Prints the hash of every tick of some matches of examples/physics, as `hashes` does for the
//! other games. That crate builds it, so that the workspace does not need rapier.

mod play;

use play::{Result, play};

fn main() -> Result<()> {
    print!("{}", report()?);
    Ok(())
}

fn report() -> Result<String> {
    let mut lines = String::new();
    play::<physics::Shove>((), physics::bot, &mut lines)?;
    Ok(lines)
}
