//! Whole-number arithmetic that cannot overflow.

use instep_sim::Fx;

/// Ticks in one game second.
pub const TICKS_PER_GAME_SECOND: u16 = 30;

/// `value * numerator / denominator`, rounded down. It is 0 if the denominator is.
#[inline]
pub(crate) fn share(value: u32, numerator: u32, denominator: u32) -> u32 {
    let product = u64::from(value).wrapping_mul(numerator.into());
    product.checked_div(denominator.into()).unwrap_or(0).try_into().unwrap_or(u32::MAX)
}

/// `percent` hundredths of `value`, rounded down.
#[inline]
pub(crate) fn percent(value: u32, percent: impl Into<u32>) -> u32 {
    share(value, percent.into(), 100)
}

/// `value` and `more` percent on top.
#[inline]
pub(crate) fn raised(value: u32, more: impl Into<u32>) -> u32 {
    percent(value, more.into().saturating_add(100))
}

/// The thousandths that a data file wrote. `Fx` holds 0.6 inexactly; this gives 600.
#[inline]
pub(crate) fn thousandths(decimal: Fx) -> u32 {
    decimal.scale(1000).try_into().unwrap_or(0)
}

/// Game seconds as ticks, rounded up.
#[inline]
pub(crate) fn ticks(seconds: Fx) -> u16 {
    let ticks = thousandths(seconds).saturating_mul(TICKS_PER_GAME_SECOND.into()).div_ceil(1000);
    ticks.try_into().unwrap_or(u16::MAX)
}

/// How many `items` there are, up to 255.
pub(crate) fn count(items: impl IntoIterator) -> u8 {
    items.into_iter().count().try_into().unwrap_or(u8::MAX)
}

/// `items` with their positions, which the state stores in a byte.
pub(crate) fn numbered<I: IntoIterator>(items: I) -> impl Iterator<Item = (u8, I::Item)> {
    (0..u8::MAX).zip(items)
}

/// The position in a list that a stored number stands for.
#[inline]
pub(crate) fn index(number: impl TryInto<usize>) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}
