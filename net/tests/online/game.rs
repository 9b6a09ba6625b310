//! A game just big enough to be played.

use instep_sim::{Frame, Game, Start};

/// Adds up all inputs until the sum reaches the setup.
pub struct Sum;

/// The input that the game's author forgot.
pub const FATAL: u8 = 255;

impl Game for Sum {
    const NAME: &'static str = "Sum of Us";
    const RULES_VERSION: u32 = 1;
    type Setup = u32;
    type State = u32;
    type Input = u8;
    type Event = u8;

    fn start(_: &u32, _: &Start) -> u32 {
        0
    }

    fn step(_: &u32, sum: &mut u32, frame: &Frame<u8>, events: &mut Vec<u8>) {
        for &input in frame.inputs.iter().filter(|&&input| input != 0) {
            assert!(input != FATAL, "a planted panic");
            *sum = sum.wrapping_add(input.into());
            events.push(input);
        }
    }

    fn outcome(goal: &u32, sum: &u32) -> Option<String> {
        (sum >= goal).then(|| "done".into())
    }
}
