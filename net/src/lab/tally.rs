//! A tiny game for testing the network, whose state depends on every detail of every frame.

use instep_sim::{Frame, Game, Rng, Seat, Start};
use serde::{Deserialize, Serialize};

/// Counts each seat's commands and folds all that happens into one number. It never ends by itself.
pub struct Tally;

/// The state of [`Tally`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TallyState {
    /// Changes with any input, join or leave, and never recovers from a difference.
    pub mix: u64,
    /// How many commands each seat has played.
    pub commands: Vec<u32>,
    /// Incompressible bytes, as many as the setup says, so that a snapshot takes time.
    pub ballast: Vec<u64>,
}

impl Tally {
    /// Gives a short command on about one call in four, and now and then one too big for a datagram.
    pub fn bot(_: &u32, _: &TallyState, _: Seat, rng: &mut Rng) -> Vec<u8> {
        let length = match rng.next_u64() % 1024 {
            0 => 1500,
            roll @ 1..256 => 4 + roll % 8,
            _ => 0,
        };
        (0..length).map(|_| rng.next_u64() as u8).collect()
    }
}

impl Game for Tally {
    const NAME: &'static str = "tally";
    const RULES_VERSION: u32 = 1;

    /// The bytes of ballast.
    type Setup = u32;
    type State = TallyState;
    /// Any bytes are a command.
    type Input = Vec<u8>;
    /// A seat played a command, and `mix` became this.
    type Event = (Seat, u64);

    fn start(ballast: &u32, start: &Start) -> TallyState {
        let mut rng = Rng::new(start.seed);
        let ballast = (0..ballast / 8).map(|_| rng.next_u64()).collect();
        TallyState { mix: start.seed, commands: vec![0; start.seats.into()], ballast }
    }

    fn step(
        _: &u32,
        state: &mut TallyState,
        frame: &Frame<Vec<u8>>,
        events: &mut Vec<(Seat, u64)>,
    ) {
        let fold = |mix: u64, value: u64| Rng::new(mix ^ value).next_u64();
        state.mix = fold(state.mix, u64::from(frame.joined.0) << 16 | u64::from(frame.left.0));
        for (seat, command) in frame.by_seat().filter(|(_, command)| !command.is_empty()) {
            let bytes = command.iter().chain([&seat.0]);
            state.mix = bytes.fold(state.mix, |mix, &byte| fold(mix, byte.into()));
            state.commands[seat.index()] = state.commands[seat.index()].wrapping_add(1);
            events.push((seat, state.mix));
        }
    }

    fn guess(_: &Vec<u8>) -> Vec<u8> {
        Vec::new()
    }
}
