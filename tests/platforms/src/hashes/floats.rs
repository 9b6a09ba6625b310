//! Two games of float arithmetic: what docs/floats.md calls safe, and one thing that it does not.

use instep_sim::{Frame, Game, Rng, Start};

const TICKS: u32 = 400;

/// Adds every safe operation on some pairs of `$float` to `$floats` and `$integers`.
macro_rules! operate {
    ($float:ident, $tick:expr, $rng:expr, $floats:expr, $integers:expr) => {
        let tiny = $float::from_bits(1);
        let sizes = [0.0, tiny, $float::MIN_POSITIVE, 0.5, 1.0, 2.5, 4e9, $float::MAX];
        let sizes = sizes.into_iter().chain([$float::INFINITY, $float::NAN]);
        let edges: Vec<$float> = sizes.flat_map(|size| [size, -size]).collect();
        let edge = |n: u32| edges[n as usize % edges.len()];
        let mut triples = vec![[edge($tick), edge($tick / 20), edge($rng.below(20))]];
        for _ in 0..32 {
            triples.push([(); 3].map(|()| $float::from_bits($rng.next_u64() as _)));
            triples.push([(); 3].map(|()| $rng.next_u64() as i32 as $float / 1e6));
        }
        for [a, b, c] in triples {
            $floats.extend([a + b, a - b, a * b, a / b, a % b, a * b + c, a.mul_add(b, c)]);
            $floats.extend([a.sqrt(), a.floor(), a.ceil(), a.round(), a.trunc(), a.abs()]);
            $floats.extend([
                a.clamp(-1.0, 1.0),
                a as f32 as $float,
                a.to_string().parse().unwrap(),
            ]);
            $floats.extend([$rng.next_u64() as $float, $rng.next_u64() as i64 as $float]);
            $integers.extend([a as i64, a as u64 as i64, (a as i32).into(), (a as u8).into()]);
            $integers.extend([a < b, a == b, a.is_nan(), a.is_finite()].map(i64::from));
        }
    };
}

/// Puts every pair of edges, one a tick, and random numbers through every safe operation.
pub struct Floats;

impl Game for Floats {
    const NAME: &'static str = "floats";
    const RULES_VERSION: u32 = 1;
    const FLOATS: bool = true;
    type Setup = ();
    type State = (u32, Rng, Vec<f32>, Vec<f64>, Vec<i64>);
    type Input = ();
    type Event = ();

    fn start(_: &(), start: &Start) -> Self::State {
        (0, Rng::new(start.seed), Vec::new(), Vec::new(), Vec::new())
    }

    fn step(_: &(), state: &mut Self::State, _: &Frame<()>, _: &mut Vec<()>) {
        let (tick, rng, singles, doubles, integers) = state;
        (*singles, *doubles, *integers) = Default::default();
        operate!(f32, *tick, rng, singles, integers);
        operate!(f64, *tick, rng, doubles, integers);
        *tick += 1;
    }

    fn outcome(_: &(), state: &Self::State) -> Option<String> {
        (state.0 == TICKS).then(String::new)
    }
}

/// Takes sines, which come from the C library on Linux and from Rust's own on wasm32.
pub struct PlantedSine;

impl Game for PlantedSine {
    const NAME: &'static str = "planted-sine";
    const RULES_VERSION: u32 = 1;
    const FLOATS: bool = true;
    type Setup = ();
    type State = (u32, f64);
    type Input = ();
    type Event = ();

    fn start(_: &(), _: &Start) -> Self::State {
        (0, 0.0)
    }

    fn step(_: &(), (tick, sine): &mut Self::State, _: &Frame<()>, _: &mut Vec<()>) {
        *tick += 1;
        *sine = f64::from(*tick).sin();
    }

    fn outcome(_: &(), (tick, _): &Self::State) -> Option<String> {
        (*tick == TICKS).then(String::new)
    }
}
