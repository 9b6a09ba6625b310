//! Sine, cosine and arctangent: power series, summed with 32 fraction bits and rounded once.

use fixed::types::I32F32 as Wide;

use super::{Fx, SCALE};

/// 2^48 / 2π. Times an angle's bits it gives a phase: a share of a turn, in units of 2^-64.
const PHASE_PER_STEP: i64 = 44_798_133_900_177;
const QUARTER_TURN: i64 = 1 << 62;
/// The arctangent's series is used up to here, where it still converges quickly.
const TAN_OF_PI_OVER_8: Wide = Wide::lit("0.41421356");

impl Fx {
    /// The sine of this angle in radians.
    pub fn sin(self) -> Self {
        sine(self.phase())
    }

    /// The cosine of this angle in radians.
    pub fn cos(self) -> Self {
        sine(self.abs_phase().wrapping_add(QUARTER_TURN))
    }

    /// The angle from the x axis to the point (`x`, `self`), from -π to π. It is 0 at the origin.
    pub fn atan2(self, x: Self) -> Self {
        let (rise, run) = (Wide::from(self.0).abs(), Wide::from(x.0).abs());
        let slope = rise.min(run).checked_div(rise.max(run)).unwrap_or_default();
        let mut angle = arctangent(slope);
        if rise > run {
            angle = Wide::FRAC_PI_2.saturating_sub(angle);
        }
        if x < Self::ZERO {
            angle = Wide::PI.saturating_sub(angle);
        }
        if self < Self::ZERO { -narrow(angle) } else { narrow(angle) }
    }

    /// Whole turns fall away as the product wraps.
    fn phase(self) -> i64 {
        self.wide().wrapping_mul(PHASE_PER_STEP)
    }

    fn abs_phase(self) -> i64 {
        self.phase().wrapping_abs()
    }
}

fn narrow(number: Wide) -> Fx {
    Fx::from_quotient(number.to_bits(), SCALE)
}

fn sine(phase: i64) -> Fx {
    let from_zero = phase.unsigned_abs();
    let in_first_quadrant = from_zero.min((1u64 << 63).abs_diff(from_zero));
    let turns = Wide::from_bits((in_first_quadrant >> 30).cast_signed());
    let x = turns.saturating_mul(Wide::FRAC_PI_2);
    let square = x.saturating_mul(x);
    // x (1 - x²/(2·3) (1 - x²/(4·5) (...))), from the inside out.
    let series = [210, 156, 110, 72, 42, 20, 6].into_iter().fold(Wide::ONE, |inner, divisor| {
        Wide::ONE.saturating_sub(square.saturating_mul(inner).saturating_div_int(divisor))
    });
    let size = narrow(x.saturating_mul(series));
    if phase < 0 { -size } else { size }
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
