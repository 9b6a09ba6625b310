//! Two games that are only arithmetic: the kit's own at its edges, and one with a planted fault.

use instep_sim::{Frame, Fx, Game, Paged, Rng, Start, Vec2};

use crate::maths;

/// The smallest and largest values, zero to divide by, half a turn, and their neighbours.
const EDGES: [Fx; 12] = [
    Fx::MIN,
    Fx::from_bits(i32::MIN + 1),
    Fx::from_bits(-Fx::PI.to_bits()),
    Fx::from_int(-1),
    Fx::from_bits(-1),
    Fx::ZERO,
    Fx::EPSILON,
    Fx::HALF,
    Fx::ONE,
    Fx::PI,
    Fx::TAU,
    Fx::MAX,
];
const TICKS: u32 = 300;

/// Puts every pair of edges, one a tick, and the players' random pairs through every operation.
pub struct Arithmetic;

impl Game for Arithmetic {
    const NAME: &'static str = "arithmetic";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = (u32, Rng, Paged<i32, 64>, Vec<i64>);
    type Input = (Fx, Fx);
    type Event = ();

    fn start(_: &(), start: &Start) -> Self::State {
        (0, Rng::new(start.seed), Paged::new(), Vec::new())
    }

    fn step(
        _: &(),
        (tick, rng, results, both_widths): &mut Self::State,
        frame: &Frame<(Fx, Fx)>,
        _: &mut Vec<()>,
    ) {
        let edge = |n: u32| EDGES[n as usize % EDGES.len()];
        results.clear();
        for &(a, b) in frame.inputs.iter().chain([&(edge(*tick), edge(*tick / 12))]) {
            let (v, w) = (Vec2::new(a, b), Vec2::new(b, -a));
            let vectors =
                [v + w, v * b, v.normalized(), v.rotated(b), v.toward(w, a), v.lerp(w, b)];
            let mut numbers = vec![a + b, a - b, a * b, a / b, a % b, -a, a.abs(), a.fract()];
            numbers.extend([a.sqrt(), a.sin(), a.cos(), a.atan2(b), a.lerp(b, a), rng.fraction()]);
            numbers.extend([v.length(), v.distance(w), v.dot(w), v.cross(w), v.angle()]);
            numbers.extend(vectors.iter().flat_map(|vector| [vector.x, vector.y]));
            numbers.extend([Fx::ratio(a.to_bits(), b.to_bits()), Fx::from_int(a.to_bits())]);
            numbers.extend(rng.choose(&EDGES));
            rng.shuffle(&mut numbers);
            results.extend(numbers.into_iter().map(Fx::to_bits));
            results.extend([a.floor(), a.ceil(), a.round(), a.scale(b.to_bits())]);
            results.push(rng.range(a.to_bits()..=b.to_bits()));
        }
        *both_widths = [maths::narrow(*tick, rng), maths::wide(*tick, rng)].concat();
        *tick += 1;
    }

    fn outcome(_: &(), state: &Self::State) -> Option<String> {
        (state.0 == TICKS).then(String::new)
    }
}

/// Rolls a die through a `usize`, which has 32 bits on wasm32 and 64 elsewhere.
pub struct PlantedCast;

impl Game for PlantedCast {
    const NAME: &'static str = "planted-cast";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = (Rng, Vec<u8>);
    type Input = ();
    type Event = ();

    fn start(_: &(), start: &Start) -> Self::State {
        (Rng::new(start.seed), Vec::new())
    }

    fn step(_: &(), (rng, rolls): &mut Self::State, _: &Frame<()>, _: &mut Vec<()>) {
        rolls.push([1, 2, 3, 4, 5, 6][rng.next_u64() as usize % 6]);
    }

    fn outcome(_: &(), (_, rolls): &Self::State) -> Option<String> {
        (rolls.len() == 20).then(String::new)
    }
}
