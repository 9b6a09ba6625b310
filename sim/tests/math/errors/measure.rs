//! The values to try, and the measuring.

use std::fmt::Debug;

use instep_sim::Rng;

use super::super::Exact;
use super::{Bits, Fx};

const FRACTION_BITS: u32 = Bits::BITS / 2;

pub fn exact(number: Fx) -> Exact {
    Exact::from_bits(i128::from(number.to_bits()) << (Exact::FRAC_NBITS - FRACTION_BITS))
}

/// The number at or below `value`, within the range.
pub fn below(value: Exact) -> Fx {
    let value = value.clamp(exact(Fx::MIN), exact(Fx::MAX));
    Fx::from_bits((value.to_bits() >> (Exact::FRAC_NBITS - FRACTION_BITS)) as Bits)
}

/// A number of any magnitude.
pub fn any(rng: &mut Rng) -> Fx {
    Fx::from_bits(rng.range::<Bits>(..) >> rng.below(Bits::BITS))
}

/// A number from -`size` to `size`, evenly.
pub fn up_to(rng: &mut Rng, size: i32) -> Fx {
    let size = Fx::from_int(size).to_bits();
    Fx::from_bits(rng.range(-size..=size))
}

pub fn seeded<T>(mut make: impl FnMut(&mut Rng) -> T) -> impl Iterator<Item = T> {
    let samples = std::env::var("SAMPLES").map_or(1_500, |count| count.parse().unwrap());
    let mut rng = Rng::new(1);
    (0..samples).map(move |_| make(&mut rng))
}

/// The ends of the range and the landmarks, with their neighbours and mirror images.
fn edges() -> impl Iterator<Item = Fx> + Clone {
    let marks = [Fx::ZERO, Fx::HALF, Fx::ONE, Fx::ONE * 2, Fx::PI / 2, Fx::PI, Fx::MAX];
    let around = |mark: Fx| [-1, 0, 1].map(|steps| mark.to_bits().wrapping_add(steps));
    marks.into_iter().flat_map(around).flat_map(|n| [n, n.saturating_neg()]).map(Fx::from_bits)
}

/// The edges, every power of two and its neighbours, and seeded numbers of all magnitudes.
pub fn singles() -> impl Iterator<Item = Fx> {
    let powers = (0..Bits::BITS - 1).flat_map(|n| [-1, 0, 1].map(|steps| (1 << n) + steps));
    edges().chain(powers.map(Fx::from_bits)).chain(seeded(any))
}

/// Every pair of edges, and seeded pairs of all magnitudes.
pub fn pairs() -> impl Iterator<Item = (Fx, Fx)> {
    let edges = edges().flat_map(|a| edges().map(move |b| (a, b)));
    edges.chain(seeded(|rng| (any(rng), any(rng))))
}

/// Lists of edges alone, and seeded lists of all magnitudes.
pub fn lists<const N: usize>() -> impl Iterator<Item = [Fx; N]> {
    let edges: Vec<Fx> = edges().collect();
    let ends = (0..1 << N).map(|n| std::array::from_fn(|at| [Fx::MIN, Fx::MAX][n >> at & 1]));
    ends.chain(seeded(move |rng| match rng.below(4) {
        0 => [(); N].map(|()| *rng.choose(&edges).unwrap()),
        1 => [(); N].map(|()| up_to(rng, 100)),
        _ => [(); N].map(|()| any(rng)),
    }))
}

/// Requires every result within `steps` of the exact one, or of the limit that it passes.
#[track_caller]
pub fn measure<I: Copy + Debug, const N: usize>(
    name: &str,
    steps: f64,
    inputs: impl Iterator<Item = I>,
    ours: impl Fn(I) -> [Fx; N],
    reference: impl Fn(I) -> [Exact; N],
) {
    let (mut greatest, mut count) = (0.0f64, 0);
    for input in inputs {
        for (ours, value) in ours(input).into_iter().zip(reference(input)) {
            let off = exact(ours) - value.clamp(exact(Fx::MIN), exact(Fx::MAX));
            let error = off.abs().to_num::<f64>() * 2f64.powi(FRACTION_BITS as i32);
            assert!(error <= steps, "{name}{input:?} gave {ours}, {error} steps from {value}");
            greatest = greatest.max(error);
        }
        count += 1;
    }
    assert!(count > 0, "{name} was given no input");
    println!("{name}, {} bits: {greatest:.4} steps on {count} inputs", Bits::BITS);
}
