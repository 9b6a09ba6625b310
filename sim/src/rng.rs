//! Seeded chance.

use std::ops::{Bound, RangeBounds};

use serde::{Deserialize, Serialize};

use crate::Fx;

/// A seeded generator that lives in a game's state: SplitMix64, eight bytes, not for secrets.
///
/// Every draw is unbiased and the same on every platform, and no release will change one.
/// No method panics.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rng(u64);

impl Rng {
    /// A generator whose output follows from `seed` alone.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A second generator, so that one system's draws do not shift another's.
    pub fn fork(&mut self) -> Self {
        Self(self.next_u64())
    }

    /// The next 64 bits.
    pub fn next_u64(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    /// A number from 0 up to, and without, `bound`. It is 0 if `bound` is.
    pub fn below(&mut self, bound: u32) -> u32 {
        self.range(0..bound)
    }

    /// A number in `range`, such as `1..=6` or `-3..3`. An empty range gives its start.
    ///
    /// The result depends on the bounds' values and not on their type.
    pub fn range<T: Integer>(&mut self, range: impl RangeBounds<T>) -> T {
        let first = match range.start_bound() {
            Bound::Included(&start) => start.into(),
            Bound::Excluded(&start) => start.into().saturating_add(1),
            Bound::Unbounded => T::MIN.into(),
        };
        let last = match range.end_bound() {
            Bound::Included(&end) => end.into(),
            Bound::Excluded(&end) => end.into().saturating_sub(1),
            Bound::Unbounded => T::MAX.into(),
        };
        let offset = self.up_to(u64::try_from(last.saturating_sub(first)).unwrap_or(0));
        T::try_from(first.saturating_add(offset.into())).unwrap_or(T::MAX)
    }

    /// A number from 0 up to, and without, 1.
    pub fn fraction(&mut self) -> Fx {
        Fx::from_bits(self.range(0..Fx::ONE.to_bits()))
    }

    /// True `times` in `out_of`.
    pub fn chance(&mut self, times: u32, out_of: u32) -> bool {
        self.below(out_of) < times
    }

    /// One of `items`, or `None` if there are none.
    pub fn choose<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.index_up_to(items.len().checked_sub(1)?))
    }

    /// Puts `items` in one of their orders.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.index_up_to(last));
        }
    }

    /// One of `items`, each as likely as its `weight`, or `None` if all weigh nothing.
    pub fn weighted<I>(&mut self, items: I, weight: impl Fn(&I::Item) -> u32) -> Option<I::Item>
    where
        I: IntoIterator<IntoIter: Clone>,
    {
        let mut items = items.into_iter();
        let total = items.clone().fold(0u64, |sum, item| sum.saturating_add(weight(&item).into()));
        let drawn = self.up_to(total.checked_sub(1)?);
        let mut passed = 0u64;
        items.find(|item| {
            passed = passed.saturating_add(weight(item).into());
            passed > drawn
        })
    }

    fn index_up_to(&mut self, last: usize) -> usize {
        usize::try_from(self.up_to(last as u64)).unwrap_or(last)
    }

    /// Lemire's method: the high half of a draw times the count, drawn again in the rare case
    /// that the low half falls among the values that would favour some results.
    fn up_to(&mut self, last: u64) -> u64 {
        let Some(count) = last.checked_add(1) else { return self.next_u64() };
        loop {
            let (low, high) = self.next_u64().carrying_mul(count, 0);
            if low >= count || Some(low) >= count.wrapping_neg().checked_rem(count) {
                return high;
            }
        }
    }
}

/// The integers that [`Rng::range`] draws: those of at most 64 bits on every platform.
pub trait Integer: Copy + Into<i128> + TryFrom<i128> {
    /// The least value.
    const MIN: Self;
    /// The greatest value.
    const MAX: Self;
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Integer for $integer {
            const MIN: Self = <$integer>::MIN;
            const MAX: Self = <$integer>::MAX;
        }
    )*};
}
integers!(u8 u16 u32 u64 i8 i16 i32 i64);
