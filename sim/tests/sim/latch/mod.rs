//! Held controls between ticks: single cases here, and long seeded runs in `presses`.

mod allocations;
mod presses;

use std::marker::PhantomData;
use std::num::NonZeroU8;
use std::sync::Arc;

use instep_sim::simulation::{Field, InputRules, Latch, OpaqueInputs};
use instep_sim::{Data, Frame, Fx, Game, GameSimulation, Simulation, Start, fx};
use serde::{Deserialize, Serialize};

/// A game that is nothing but its input.
struct Of<I>(PhantomData<I>);

trait Input: Data + Clone + Default + PartialEq {}
impl<I: Data + Clone + Default + PartialEq> Input for I {}

impl<I: Input> Game for Of<I> {
    const NAME: &'static str = "input";
    const RULES_VERSION: u32 = 1;
    const FLOATS: bool = true;
    type Setup = ();
    type State = ();
    type Input = I;
    type Event = ();

    fn start(_: &(), _: &Start) {}
    fn step(_: &(), _: &mut (), _: &Frame<I>, _: &mut Vec<()>) {}
}

/// A latch for inputs of type `I`. Every `take` also checks that nothing is allocated.
struct Typed<I> {
    latch: Latch,
    rules: Arc<dyn InputRules>,
    input: PhantomData<I>,
}

impl<I: Input> Typed<I> {
    fn new() -> Self {
        Self::with(GameSimulation::<Of<I>>::new().input_rules())
    }

    fn with(rules: Arc<dyn InputRules>) -> Self {
        Self { latch: Latch::default(), rules, input: PhantomData }
    }

    fn set(&mut self, inputs: &[I]) -> &mut Self {
        for input in inputs {
            self.latch.set(&GameSimulation::<Of<I>>::encode(input).unwrap(), &*self.rules);
        }
        self
    }

    fn take(&mut self) -> I {
        let before = allocations::count();
        let bytes = self.latch.take();
        assert_eq!(allocations::count(), before, "`take` has allocated");
        GameSimulation::<Of<I>>::decode(bytes).unwrap()
    }

    fn ticks<const N: usize>(&mut self) -> [I; N] {
        std::array::from_fn(|_| self.take())
    }
}

/// What the next ticks play, after `inputs` were all set within one.
fn played<I: Input, const N: usize>(inputs: &[I]) -> [I; N] {
    Typed::new().set(inputs).ticks()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
enum Action {
    #[default]
    Idle,
    Jump,
    Cast(u8),
    Steer {
        x: i16,
        fire: bool,
    },
}

#[test]
fn a_press_between_two_ticks_is_played_once() {
    assert_eq!(played(&[true, false]), [true, false, false]);
    assert_eq!(played(&[1u8, 0]), [1, 0, 0]);
    assert_eq!(played(&[1u128 << 127, 0]), [1 << 127, 0]);
    assert_eq!(played(&[-1i8, 0]), [-1, 0]);
    assert_eq!(played(&[-1.0f32, 0.0]), [-1.0, 0.0]);
    assert_eq!(played(&[Fx::ONE, Fx::ZERO]), [Fx::ONE, Fx::ZERO]);
    assert_eq!(played(&[Some('a'), None]), [Some('a'), None]);
    assert_eq!(played(&[Action::Jump, Action::Idle]), [Action::Jump, Action::Idle]);
    assert_eq!(played(&[vec![7u16], vec![]]), [vec![7], vec![]]);
    assert_eq!(Latch::default().take(), [0u8; 0]);
}

#[test]
fn two_presses_stay_two() {
    assert_eq!(played(&[1u8, 0, 1, 0]), [1, 0, 1, 0, 0]);
    assert_eq!(played(&[1i8, 0, 1, 0]), [1, 0, 1, 0, 0]);
    assert_eq!(played(&[1i8, 0, -1, 0]), [1, -1, 0]);
    assert_eq!(played(&[i8::MIN, i8::MAX, 0]), [i8::MIN, i8::MAX, 0]);
    let casts = [Action::Cast(1), Action::Cast(2), Action::Idle, Action::Cast(2), Action::Idle];
    assert_eq!(played(&casts), casts);

    let mut mask = Typed::<u8>::new();
    assert_eq!(mask.set(&[5]).ticks(), [5, 5]);
    assert_eq!(mask.set(&[4, 5]).ticks(), [4, 5, 5]);
}

#[test]
fn presses_of_different_buttons_are_all_played() {
    assert_eq!(played(&[1u8, 3, 2, 0]), [3, 0]);
    assert_eq!(played(&[1u8, 0, 2, 0, 4, 0]), [7, 0]);
    assert_eq!(played(&[1u8, 2, 0]), [1, 2, 0]);
    let flags = [(true, false), (false, true), (false, false)];
    assert_eq!(played(&flags), [(true, true), (false, false)]);
}

#[test]
fn a_stick_does_not_wait_behind_a_button() {
    let mut pad = Typed::<(bool, Fx)>::new();
    pad.set(&[(true, fx!(0.1)), (false, fx!(0.2)), (true, fx!(0.3)), (false, fx!(0.4))]);
    assert_eq!(pad.take(), (true, fx!(0.4)));
    assert_eq!(pad.set(&[(false, fx!(0.5))]).ticks(), [(false, fx!(0.5)), (true, fx!(0.5))]);

    let steer = |x, fire| Action::Steer { x, fire };
    let inputs = [steer(10, false), steer(20, true), steer(30, false)];
    assert_eq!(played(&inputs), [steer(30, true), steer(30, false)]);
}

#[test]
fn a_key_can_tap_a_field_that_a_stick_has_moved() {
    let mut axis = Typed::<i8>::new();
    assert_eq!(axis.set(&[10, 50, 90, 40, 0]).ticks(), [40, 0, 0]);
    assert_eq!(axis.set(&[127, 0]).ticks(), [127, 0]);

    let mut centred = Typed::<u8>::new();
    assert_eq!(centred.set(&[128]).ticks(), [128]);
    assert_eq!(centred.set(&[0, 128, 255, 128]).ticks(), [0, 255, 128]);
}

#[test]
fn opaque_bytes_are_never_torn_at_a_carry() {
    let mut position = Typed::<u16>::with(Arc::new(OpaqueInputs));
    assert_eq!(position.set(&[250, 253, 255]).ticks(), [255]);
    assert_eq!(position.set(&[256, 255, 256, 254]).ticks(), [254, 254, 254]);
}

#[test]
fn settling_keeps_only_what_is_held() {
    let mut pad = Typed::<(u8, i8, Option<bool>)>::new();
    pad.set(&[(1, 1, Some(true)), (0, 0, None), (2, 0, None)]).latch.settle();
    assert_eq!(pad.ticks(), [(2, 0, None); 2]);
    assert_eq!(pad.set(&[(3, 0, None), (2, 0, None)]).ticks(), [(3, 0, None), (2, 0, None)]);
}

#[test]
fn a_backlog_holds_eight_presses_and_no_more() {
    let presses = |count| [(true, 1i8, Some(())), (false, 0, None)].repeat(count);
    assert_eq!(played::<_, 16>(&presses(8))[..], presses(8));
    assert_eq!(played::<_, 17>(&presses(1000))[16], (false, 0, None));
}

#[test]
fn no_input_is_made_that_the_game_would_refuse() {
    #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
    struct Gear(NonZeroU8);
    impl Default for Gear {
        fn default() -> Self {
            Self(NonZeroU8::new(3).unwrap())
        }
    }
    // Bit by bit, both would be released in the third tick.
    let gears = [2, 3, 2, 3, 1, 3, 1, 3].map(|gear| Gear(NonZeroU8::new(gear).unwrap()));
    assert_eq!(played::<_, 6>(&gears)[5], Gear::default());
}

#[test]
fn a_simulation_can_name_its_fields() {
    struct Rules(Vec<Field>);
    impl InputRules for Rules {
        fn fields(&self, _: &[u8]) -> Vec<Field> {
            self.0.clone()
        }
    }
    let play = |fields| {
        let inputs = [[7u8, 1], [8, 0], [0, 2], [0, 0]];
        Typed::with(Arc::new(Rules(fields))).set(&inputs).ticks::<2>()
    };
    assert_eq!(play(vec![Field::Buttons(1), Field::Analog(1)]), [[15, 0], [0, 0]]);
    for wrong in [vec![Field::Signed(3)], vec![Field::Signed(0), Field::Signed(2)]] {
        assert_eq!(play(wrong), play(vec![Field::Byte; 2]));
    }
}

#[test]
fn a_game_can_merge_in_its_own_way() {
    struct Mouse;
    impl Game for Mouse {
        const NAME: &'static str = "mouse";
        const RULES_VERSION: u32 = 1;
        type Setup = ();
        type State = ();
        type Input = i32;
        type Event = ();

        fn start(_: &(), _: &Start) {}
        fn step(_: &(), _: &mut (), _: &Frame<i32>, _: &mut Vec<()>) {}
        fn merge(earlier: &i32, later: &i32) -> Option<i32> {
            Some(earlier + later)
        }
    }
    let mut moved = Typed::<i32>::with(GameSimulation::<Mouse>::new().input_rules());
    assert_eq!(moved.set(&[3, 3, -1, 0]).ticks(), [5, 0]);
    assert_eq!(moved.set(&[2]).ticks(), [2]);
    moved.set(&[4, 4, 0]).latch.settle();
    assert_eq!(moved.ticks(), [0]);
}
