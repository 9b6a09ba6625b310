//! A binary arithmetic coder.

/// Writes or reads one bit at a time. One model drives both, so the two cannot drift apart.
pub trait Coder {
    /// Codes a bit that is 1 with a chance of `p` in 65,536. An encoder writes and returns `bit`;
    /// a decoder ignores it and returns what it reads.
    fn code(&mut self, p: u32, bit: bool) -> bool;
}

/// The numbers that the bits so far leave possible, both ends included.
struct Interval {
    low: u32,
    high: u32,
}

impl Interval {
    const ALL: Self = Self { low: 0, high: u32::MAX };

    /// The last number that stands for a 1.
    fn split(&self, p: u32) -> u32 {
        self.low + ((u64::from(self.high - self.low) * u64::from(p)) >> 16) as u32
    }

    /// Keeps the part for `bit`, and hands over each leading byte that is settled by it.
    fn narrow(&mut self, split: u32, bit: bool, mut settled: impl FnMut(u8)) {
        (self.low, self.high) = if bit { (self.low, split) } else { (split + 1, self.high) };
        while self.low >> 24 == self.high >> 24 {
            settled((self.low >> 24) as u8);
            self.low <<= 8;
            self.high = self.high << 8 | 0xff;
        }
    }
}

pub struct Encoder {
    interval: Interval,
    out: Vec<u8>,
}

impl Encoder {
    pub fn new() -> Self {
        Self { interval: Interval::ALL, out: Vec::new() }
    }

    /// One more byte is enough, since a decoder reads zeros past the end.
    pub fn finish(mut self) -> Vec<u8> {
        self.out.push((self.interval.high >> 24) as u8);
        self.out
    }
}

impl Coder for Encoder {
    fn code(&mut self, p: u32, bit: bool) -> bool {
        self.interval.narrow(self.interval.split(p), bit, |byte| self.out.push(byte));
        bit
    }
}

pub struct Decoder<'a> {
    interval: Interval,
    window: u32,
    rest: &'a [u8],
}

impl<'a> Decoder<'a> {
    pub fn new(data: &'a [u8]) -> Self {
        let mut decoder = Self { interval: Interval::ALL, window: 0, rest: data };
        (0..4).for_each(|_| shift_in(&mut decoder.window, &mut decoder.rest));
        decoder
    }
}

fn shift_in(window: &mut u32, rest: &mut &[u8]) {
    *window = *window << 8 | u32::from(rest.split_off_first().copied().unwrap_or(0));
}

impl Coder for Decoder<'_> {
    fn code(&mut self, p: u32, _: bool) -> bool {
        let split = self.interval.split(p);
        let bit = self.window <= split;
        self.interval.narrow(split, bit, |_| shift_in(&mut self.window, &mut self.rest));
        bit
    }
}
