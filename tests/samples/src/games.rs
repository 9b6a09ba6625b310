//! A game in two versions, and a game with the commonest desync.

use instep_sim::{Frame, Game, Start};
use serde::{Deserialize, Serialize};

/// Version `V` earns `V` gold a tick.
pub struct Gold<const V: u32>;

impl<const V: u32> Game for Gold<V> {
    const NAME: &'static str = "gold";
    const RULES_VERSION: u32 = V;
    const STATE_VERSION: u32 = V;
    type Setup = ();
    type State = u32;
    type Input = ();
    type Event = ();

    fn start(_: &(), _: &Start) -> u32 {
        0
    }

    fn step(_: &(), gold: &mut u32, _: &Frame<()>, _: &mut Vec<()>) {
        *gold += V;
    }
}

/// A snapshot lacks its speed.
pub struct Runner;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Track {
    distance: u64,
    #[serde(skip)]
    speed: u64,
}

impl Game for Runner {
    const NAME: &'static str = "runner";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = Track;
    type Input = ();
    type Event = ();

    fn start(_: &(), _: &Start) -> Track {
        Track::default()
    }

    fn step(_: &(), track: &mut Track, _: &Frame<()>, _: &mut Vec<()>) {
        track.speed += 1;
        track.distance += track.speed;
    }
}
