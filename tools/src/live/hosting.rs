//! Offering a new match.

use std::hash::{BuildHasher, RandomState};

use instep_net::{Client, Hosting, Raw, Speed};
use instep_os::clock;

use crate::args::GameArgs;
use crate::{Error, RawTitle, Result};

/// Has the lobby that `client` hosts offer a new match on the setup that `game` describes.
pub(crate) fn change_match(
    title: &RawTitle,
    game: &GameArgs,
    seats: Option<u8>,
    client: &mut Client<Raw>,
) -> Result<()> {
    if client.is_resumed() {
        return Err(Error::new("a resumed match keeps its setup and its seats"));
    }
    let (setup, speed) = (game.setup(title)?, client.speed().unwrap_or(Speed::Times(1.0)));
    let (seats, _) = title.seats(&setup, seats)?;
    let max_ticks = client.max_ticks();
    Ok(client.change_match(Hosting {
        speed,
        max_ticks,
        ..Hosting::new(setup, seats, random_seed())
    })?)
}

/// Short enough to read out, and exact in any JSON reader.
pub(crate) fn random_seed() -> u64 {
    // In a browser the hasher's keys are the same at every start.
    RandomState::new().hash_one(clock::unix_time()) % 1_000_000_000
}
