//! The determinism check against small games, most with one planted fault each.
//!
//! This is a program of its own because the check starts it again as its second process.

/// A game of a few lines: its types, and what one seat's input does.
macro_rules! game {
    ($game:ident $name:literal: $state_type:ty, $input_type:ty,
     |$state:ident, $input:pat_param| $step:expr) => {
        game!($game $name: (), $state_type, $input_type, |_, $state, $input| $step);
    };
    ($game:ident $name:literal: $setup_type:ty, $state_type:ty, $input_type:ty,
     |$setup:pat_param, $state:ident, $input:pat_param| $step:expr) => {
        struct $game;

        impl instep_sim::Game for $game {
            const NAME: &'static str = $name;
            const RULES_VERSION: u32 = 1;
            type Setup = $setup_type;
            type State = $state_type;
            type Input = $input_type;
            type Event = ();

            fn start(_: &Self::Setup, _: &instep_sim::Start) -> Self::State {
                Default::default()
            }

            fn step(
                $setup: &Self::Setup,
                $state: &mut Self::State,
                frame: &instep_sim::Frame<Self::Input>,
                _: &mut Vec<()>,
            ) {
                for $input in frame.inputs.iter().cloned() {
                    $step
                }
            }
        }
    };
}

/// Plain data, with the derives that a state needs.
macro_rules! data {
    ($($item:item)*) => {
        $(#[derive(Clone, Default, serde::Serialize, serde::Deserialize)] $item)*
    };
}

mod faults;
mod opaque;
mod usage;
