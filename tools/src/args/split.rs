//! `--seeds` and `--shard`: what work there is, and which part of it is this process's.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// `A..B` without its end, or the one seed `A`. Never empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Seeds(pub Range<u64>);

impl FromStr for Seeds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |part: &str| {
            part.trim().parse::<u64>().map_err(|_| "write A..B, such as 0..100, or one seed")
        };
        let range = match text.split_once("..") {
            Some((start, end)) => number(start)?..number(end)?,
            None => number(text).map(|seed| seed..seed.saturating_add(1))?,
        };
        if range.is_empty() {
            return Err("this range holds no seed, because a range excludes its end".into());
        }
        Ok(Self(range))
    }
}

impl fmt::Display for Seeds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.0)
    }
}

/// `I/N`: every `N`th item, so that `N` machines share the work. `I` runs from 1 to `N`, or from
/// 0 to `N - 1`: `0/N` is the same part as `N/N`, so either way of counting covers everything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    /// Which part, from 0.
    pub index: usize,
    pub count: usize,
}

impl Shard {
    /// This shard's part of `items`.
    pub fn pick<I: IntoIterator>(self, items: I) -> impl Iterator<Item = I::Item> + use<I> {
        items.into_iter().skip(self.index).step_by(self.count)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = |part: &str| part.trim().parse::<usize>().ok();
        match text.split_once('/').and_then(|(part, count)| number(part).zip(number(count))) {
            Some((part, count @ 1..)) if part <= count => {
                Ok(Self { index: part.checked_sub(1).unwrap_or(count - 1), count })
            }
            _ => Err("write I/N with I from 1 to N, such as 2/4".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeds_exclude_their_end_and_are_never_empty() {
        assert_eq!("3..6".parse(), Ok(Seeds(3..6)));
        assert_eq!("7".parse(), Ok(Seeds(7..8)));
        for bad in ["5..5", "6..5", "..5", "1..=2", "-1..2", ""] {
            assert!(bad.parse::<Seeds>().is_err(), "{bad}");
        }
    }

    #[test]
    fn shards_cover_everything_once_counted_from_zero_or_one() {
        for parts in [["1/3", "2/3", "3/3"], ["0/3", "1/3", "2/3"]] {
            let pick = |part: &str| part.parse::<Shard>().unwrap().pick(0..10);
            let mut all: Vec<_> = parts.into_iter().flat_map(pick).collect();
            all.sort();
            assert_eq!(all, Vec::from_iter(0..10));
        }
        for bad in ["4/3", "0/0", "1", "a/b"] {
            assert!(bad.parse::<Shard>().is_err(), "{bad}");
        }
    }
}
