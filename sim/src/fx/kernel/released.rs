//! The series that define the last bit of `Fx`'s sine, cosine and arctangent.
//!
//! Stored replays depend on how these round, and a few of their results are not the nearest step.
//! They are slow, so they run only where the exact result lies too near to halfway between two
//! steps to tell what they would give: once in a thousand times.

use fixed::types::I32F32 as Wide;

/// How far from halfway a result is in doubt, in Q60: 32 units of 2^-32. The series are off by
/// less than 16 such units, and the fast algorithms by less than 2.
const DOUBT: i64 = 32 << 28;
/// 2^48 / 2π. Times an angle's bits it gives a phase: a share of a turn, in units of 2^-64.
const PHASE_PER_STEP: i64 = 44_798_133_900_177;
const QUARTER_TURN: i64 = 1 << 62;
/// The arctangent's series is used up to here, where it still converges quickly.
const TAN_OF_PI_OVER_8: Wide = Wide::lit("0.41421356");

/// Whether the series must decide how a `result` in Q60 is rounded.
#[inline]
pub fn decides<const F: u32>(result: i64) -> bool {
    const STEP: i64 = 1 << 44;
    F == 16 && (result + STEP / 2 + DOUBT) & (STEP - 1) < 2 * DOUBT
}

#[cold]
pub fn sin(angle: i64) -> i64 {
    sine(phase(angle))
}

#[cold]
pub fn cos(angle: i64) -> i64 {
    sine(phase(angle).wrapping_abs().wrapping_add(QUARTER_TURN))
}

#[cold]
pub fn atan2(y: i64, x: i64) -> i64 {
    let (rise, run) = (Wide::from_bits(y.abs() << 16), Wide::from_bits(x.abs() << 16));
    let slope = rise.min(run).checked_div(rise.max(run)).unwrap_or_default();
    let mut angle = arctangent(slope);
    if rise > run {
        angle = Wide::FRAC_PI_2.saturating_sub(angle);
    }
    if x < 0 {
        angle = Wide::PI.saturating_sub(angle);
    }
    super::signed(steps(angle), y)
}

/// Whole turns fall away as the product wraps.
fn phase(angle: i64) -> i64 {
    angle.wrapping_mul(PHASE_PER_STEP)
}

fn steps(size: Wide) -> i64 {
    super::round::<16>(size.to_bits() << 28)
}

fn sine(phase: i64) -> i64 {
    let from_zero = phase.unsigned_abs();
    let in_first_quadrant = from_zero.min((1u64 << 63).abs_diff(from_zero));
    let turns = Wide::from_bits((in_first_quadrant >> 30).cast_signed());
    let x = turns.saturating_mul(Wide::FRAC_PI_2);
    let square = x.saturating_mul(x);
    // x (1 - x²/(2·3) (1 - x²/(4·5) (...))), from the inside out.
    let series = [210, 156, 110, 72, 42, 20, 6].into_iter().fold(Wide::ONE, |inner, divisor| {
        Wide::ONE.saturating_sub(square.saturating_mul(inner).saturating_div_int(divisor))
    });
    super::signed(steps(x.saturating_mul(series)), phase)
}

/// For a slope from 0 to 1.
fn arctangent(slope: Wide) -> Wide {
    let (base, t) = if slope > TAN_OF_PI_OVER_8 {
        let turned =
            slope.saturating_sub(Wide::ONE).saturating_div(slope.saturating_add(Wide::ONE));
        (Wide::FRAC_PI_4, turned)
    } else {
        (Wide::ZERO, slope)
    };
    let square = t.saturating_mul(t);
    // t (1 - t² (1/3 - t² (1/5 - ...))), from the inside out.
    let odd_numbers = [23, 21, 19, 17, 15, 13, 11, 9, 7, 5, 3, 1];
    let series = odd_numbers.into_iter().fold(Wide::ZERO, |inner, odd| {
        Wide::ONE.saturating_div_int(odd).saturating_sub(square.saturating_mul(inner))
    });
    base.saturating_add(t.saturating_mul(series))
}
