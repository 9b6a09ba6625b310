//! Tables, which the compiler works out with 120 fraction bits. Together they take 19 KiB.

pub use fixed::types::I8F120 as Precise;

/// An array whose every `$entry` is worked out from its position `$n`, in rising order.
macro_rules! table {
    ([$blank:expr; $len:expr], |$n:ident| $entry:expr) => {{
        let (mut table, mut $n) = ([$blank; $len], 0);
        while $n < $len {
            table[$n] = $entry;
            $n += 1;
        }
        table
    }};
}

/// sin(2π n/512), in Q62.
pub static SINES: [i64; 512] = {
    let quarter = {
        // sin(a + d) = 2 cos d sin a - sin(a - d)
        let d = over(Precise::TAU, 512);
        let twice_cosine = taylor(d, 0, 2, -1).wrapping_mul_int(2);
        let (mut sine, mut next) = (Precise::ZERO, taylor(d, 1, 2, -1));
        table!([0; 129], |n| {
            let entry = ((sine.to_bits() + (1 << 57)) >> 58) as i64;
            (sine, next) = (next, twice_cosine.wrapping_mul(next).wrapping_sub(sine));
            entry
        })
    };
    table!([0; 512], |n| quarter[128 - (n % 256).abs_diff(128)] * if n < 256 { 1 } else { -1 })
};

/// 2^(n/256), in Q120.
pub static POWERS_OF_2: [i128; 256] = {
    let (factor, mut power) = (taylor(over(Precise::LN_2, 256), 0, 1, 1), Precise::ONE);
    table!([0; 256], |n| {
        let entry = power.to_bits();
        power = power.wrapping_mul(factor);
        entry
    })
};

/// Near to 1 / (1 + n/256), in Q24.
pub static RECIPROCALS: [u32; 257] = table!([0; 257], |n| ((1 << 32) / (256 + n as u64)) as u32);

/// -ln of each of the [`RECIPROCALS`], in Q120. The last is ln 2.
pub static LOGARITHMS: [i128; 257] = {
    let (mut sum, mut a) = (0, RECIPROCALS[0] as i128);
    table!([0; 257], |n| {
        // ln(a/b) = 2 artanh((a - b) / (a + b))
        let b = RECIPROCALS[n] as i128;
        sum += 2 * inverse_tangent(a - b, a + b, 1);
        a = b;
        sum
    })
};

/// The Taylor series of the arctangent around n/128, in Q60.
pub static ARCTANGENTS: [[i64; 5]; 129] = {
    let mut angle = 0;
    table!([[0; 5]; 129], |n| {
        let t = n as i128;
        let mut series = [(angle >> 60) as i64; 5];
        // The derivative g has (1 + x²) g = 1, so each of its terms follows from the two before.
        let (mut before, mut term, mut power) = (0, (1 << 74) / (128 * 128 + t * t), 1);
        while power < series.len() {
            series[power] = (term / power as i128) as i64;
            (before, term) = (term, -(256 * t * term + 128 * 128 * before) / (128 * 128 + t * t));
            power += 1;
        }
        // atan a - atan b = atan((a - b) / (1 + a b))
        angle += inverse_tangent(128, 128 * 128 + t * (t + 1), -1);
        series
    })
};

/// 1 / (2 √x) in the middle of n/512 and (n + 1)/512, in Q16. Only n from 128 on is used.
pub static INVERSE_ROOTS: [u16; 512] =
    table!([0; 512], |n| ((1 << 40) / (2 * n as u64 + 1)).isqrt() as u16);

const fn over(number: Precise, divisor: i128) -> Precise {
    Precise::from_bits(number.to_bits() / divisor)
}

/// The sum of x^n / n! for every `stride`th n from `first` on, each term times a further `sign`.
const fn taylor(x: Precise, first: i128, stride: i128, sign: i128) -> Precise {
    let (mut sum, mut term, mut n) = (0, Precise::ONE, 0);
    while term.to_bits() != 0 {
        if n % stride == first {
            sum += term.to_bits() * sign.pow((n / stride) as u32);
        }
        n += 1;
        term = over(term.wrapping_mul(x), n);
    }
    Precise::from_bits(sum)
}

/// x + `sign` x³/3 + x⁵/5 + … in Q120, for a small x = `top / bottom`: artanh or atan.
const fn inverse_tangent(top: i128, bottom: i128, sign: i128) -> i128 {
    let (mut sum, mut power, mut n) = (0, (1 << 120) / bottom * top, 1);
    while power != 0 {
        sum += power / n;
        power = power / bottom * top / bottom * top * sign;
        n += 2;
    }
    sum
}
