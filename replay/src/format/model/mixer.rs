//! Predicts a bit from what followed its contexts before. All arithmetic is in integers,
//! and every constant is part of the format.

use super::coder::Coder;

/// The contexts of one bit.
pub const CONTEXTS: usize = 10;
/// How many kinds of bit have weights of their own.
pub const SETS: usize = 32;

/// How far a counter is trusted, by how often it was met. Each level has its own weight.
const TRUST: [u8; 32] = [
    0, 1, 2, 3, 4, 4, 5, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 6, 6, 6, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7,
];
/// Log-odds are in 256ths, and lie strictly within this.
const REACH: i32 = 3072;

/// 65,536 / (1 + e^-x) for x = -12, -11.5, ... 12, kept within 1..=65,535.
const LOGISTIC: [i32; 49] = [
    1, 1, 1, 2, 3, 5, 8, 13, 22, 36, 60, 98, 162, 267, 439, 720, 1179, 1921, 3108, 4971, 7812,
    11955, 17625, 24743, 32768, 40793, 47911, 53581, 57724, 60565, 62428, 63615, 64357, 64816,
    65097, 65269, 65374, 65438, 65476, 65500, 65514, 65523, 65528, 65531, 65533, 65534, 65535,
    65535, 65535,
];

/// Log-odds to a chance in 65,536.
const fn squash(x: i32) -> i32 {
    let (step, part) = ((x + REACH) as usize >> 7, (x + REACH) & 127);
    LOGISTIC[step] + (((LOGISTIC[step + 1] - LOGISTIC[step]) * part) >> 7)
}

/// The reverse of [`squash`], by the top 12 bits of a chance.
static STRETCH: [i16; 4096] = {
    let mut table = [0; 4096];
    let (mut index, mut x) = (0, 1 - REACH);
    while index < table.len() {
        while squash(x) < index as i32 * 16 + 8 {
            x += 1;
        }
        table[index] = x as i16;
        index += 1;
    }
    table
};

/// How far a counter moves, in 32,768ths, by how often it was met.
static RATE: [i32; 32] = {
    let mut table = [0; 32];
    let mut met = 0;
    while met < table.len() {
        table[met] = 65536 / (2 * met as i32 + 3);
        met += 1;
    }
    table
};

/// Folds `parts` into one context.
pub fn context<const N: usize>(parts: [u32; N]) -> u32 {
    parts.into_iter().fold(0, join)
}

pub fn join(hash: u32, part: u32) -> u32 {
    (hash.rotate_left(15) ^ part).wrapping_add(1).wrapping_mul(0x9e37_79b1)
}

/// What followed one context.
#[derive(Clone, Copy, Default)]
struct Counter {
    /// The chance of a 1, less a half.
    lean: i16,
    met: u8,
    /// More bits of the context, to tell it from others that land here.
    check: u8,
}

pub struct Mixer<C> {
    pub coder: C,
    counters: Vec<Counter>,
    shift: u32,
    /// By set, context and trust, in 65,536ths.
    weights: Vec<[[i32; 8]; CONTEXTS]>,
    /// How many bits each set has coded. It learns fast at first.
    uses: [u32; SETS],
}

impl<C: Coder> Mixer<C> {
    /// A mixer with counters enough for a block of this `weight`.
    pub fn new(coder: C, weight: usize) -> Self {
        let bits = (weight.max(1).ilog2() + 5).clamp(12, 20);
        let counters = vec![Counter::default(); 1 << bits];
        let weights = vec![[[11000; 8]; CONTEXTS]; SETS];
        Self { coder, counters, shift: 32 - bits, weights, uses: [0; SETS] }
    }

    /// Codes `bit` as the `node`th decision of its kind, and learns from it.
    pub fn code(&mut self, set: usize, contexts: &[u32; CONTEXTS], node: u32, bit: bool) -> bool {
        let (weights, counters) = (&mut self.weights[set], &mut self.counters[..]);
        let mut inputs = [(0, 0, 0); CONTEXTS];
        let mut sum = 0;
        let hashes: [u32; CONTEXTS] =
            std::array::from_fn(|n| join(contexts[n], node << 4 | n as u32));
        // Most of the time goes on cache misses. Asked for at once, they overlap.
        std::hint::black_box(
            hashes.iter().fold(0, |all, hash| all ^ counters[(hash >> self.shift) as usize].check),
        );
        for ((input, hash), weights) in inputs.iter_mut().zip(hashes).zip(&*weights) {
            let (slot, check) = ((hash >> self.shift) as usize, (hash >> 2) as u8);
            // A branch here would be a coin toss.
            let (found, fresh) = (counters[slot], Counter { check, ..Counter::default() });
            let counter = std::hint::select_unpredictable(found.check == check, found, fresh);
            counters[slot] = counter;
            let odds = i32::from(STRETCH[(i32::from(counter.lean) + 32768) as usize >> 4]);
            let trust = usize::from(TRUST[usize::from(counter.met & 31)] & 7);
            sum += i64::from(weights[trust]) * i64::from(odds);
            *input = (slot, trust, odds);
        }
        let p = squash((sum >> 16).clamp((1 - REACH).into(), (REACH - 1).into()) as i32);
        let bit = self.coder.code(p as u32, bit);

        let uses = &mut self.uses[set];
        *uses = (*uses + 1).min(1 << 20);
        let rate = 4 + 16384 / (*uses + 1024) as i32;
        let error = (((i32::from(bit) << 16) - p) * rate) >> 4;
        let goal = if bit { i16::MAX } else { i16::MIN };
        for (weights, (slot, trust, odds)) in weights.iter_mut().zip(inputs) {
            weights[trust] = weights[trust].saturating_add((odds * error + (1 << 13)) >> 14);
            let counter = &mut counters[slot];
            let way = i32::from(goal) - i32::from(counter.lean);
            let step = (way * RATE[usize::from(counter.met & 31)]) >> 15;
            counter.lean = (i32::from(counter.lean) + step) as i16;
            counter.met = (counter.met + 1).min(31);
        }
        bit
    }
}
