//! Each function beside the crates that have it, on the same bits.
#![allow(clippy::duplicate_mod, reason = "one file for both widths")]

use std::hint::black_box;
use std::ops::Range;
use std::time::Duration;

use fixed::traits::Fixed;
use fixed::types::{I32F32, I36F92 as Exact};
use instep_sim::Rng;

use crate::race::{Side, Unit};

#[path = "."]
pub mod narrow {
    use fixed::types::I16F16 as Theirs;
    use instep_sim::{Fx, Vec3};
    const NAME: &str = "Fx";
    const GREATEST_EXPONENT: i32 = 10;

    pub mod cases;
}

#[path = "."]
pub mod wide {
    use fixed::types::I32F32 as Theirs;
    use instep_sim::{Fx64 as Fx, Fx64Vec3 as Vec3};
    const NAME: &str = "Fx64";
    const GREATEST_EXPONENT: i32 = 21;

    pub mod cases;
}

/// Too many for a branch predictor to learn, and few enough for the second-level cache.
const CALLS: u64 = 16_384;
const NANOSECONDS: Unit = Unit("ns", Duration::from_nanos(CALLS));

/// Seeded arguments, spread evenly over their ranges.
fn arguments<T: Fixed>([a, b]: [Range<i32>; 2]) -> Vec<(T, T)> {
    let mut rng = Rng::new(1);
    let mut draw = |Range { start, end }| {
        T::from_num(I32F32::from_bits(rng.range(i64::from(start) << 32..i64::from(end) << 32)))
    };
    (0..CALLS).map(|_| (draw(a.clone()), draw(b.clone()))).collect()
}

/// Calls `function` on one pair after another, as a game's code would.
fn side<'a, T: Fixed>(
    name: &'static str,
    (inputs, exact): (&'a [(T, T)], &[Exact]),
    function: impl Fn(T, T) -> T + 'a,
) -> Side<'a> {
    let errors = inputs.iter().zip(exact).map(|(&(a, b), &exact)| {
        let exact = exact.clamp(T::MIN.to_num(), T::MAX.to_num());
        (function(a, b).to_num::<Exact>() - exact).abs().to_num::<f64>() / T::DELTA.to_num::<f64>()
    });
    let error = errors.fold(0.0, f64::max);
    let work = move || inputs.iter().for_each(|&(a, b)| _ = black_box(function(a, b)));
    Side { name, error, work: Box::new(work) }
}

/// Tells a closure the type of its arguments.
fn typed<T>(function: impl Fn(T, T) -> T) -> impl Fn(T, T) -> T {
    function
}

/// Lets the compiler work on several pairs at once, if it can.
fn arrays<'a, T: Fixed>(
    name: &'static str,
    (a, b): (&'a [T], &'a [T]),
    function: impl Fn(T, T) -> T + 'a,
) -> Side<'a> {
    let mut results = a.to_vec();
    Side::exact(name, move || {
        results
            .iter_mut()
            .zip(a.iter().zip(b))
            .for_each(|(result, (a, b))| *result = function(*a, *b));
        black_box(&mut results);
    })
}
