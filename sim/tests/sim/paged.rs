//! The paged list, against a `Vec`.

use std::cell::Cell;

use instep_sim::encoding::{decode, encode, hash};
use instep_sim::inspect::to_value;
use instep_sim::{Digest, Paged, RandomBot, Rng};
use proptest::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

#[derive(Debug, Deserialize)]
enum Change {
    Push(u8),
    Pop,
    Set(u8, u8),
    Insert(u8, u8),
    Remove(u8),
    SwapRemove(u8),
    Swap(u8, u8),
    Resize(u8),
    Extend(Vec<u8>),
    Retain(u8),
    BumpRange(u8, u8),
    BumpAll,
    Sort,
}

type Small = Paged<u8, 4>;

fn apply(change: Change, paged: &mut Small, plain: &mut Vec<u8>) {
    let len = plain.len();
    let at = |index: u8| usize::from(index) % len;
    let bump = |item: &mut u8| *item = item.wrapping_add(1);
    macro_rules! both {
        ($($call:tt)*) => { assert_eq!(paged.$($call)*, plain.$($call)*) };
    }
    match change {
        Change::Push(item) => both!(push(item)),
        Change::Pop => both!(pop()),
        Change::Insert(index, item) => both!(insert(usize::from(index) % (len + 1), item)),
        Change::Resize(len) => both!(resize(usize::from(len) % 40, 7)),
        Change::Extend(items) => both!(extend(items.clone())),
        Change::Retain(unwanted) => both!(retain(|&item| item != unwanted)),
        Change::BumpAll => both!(iter_mut().for_each(bump)),
        Change::Sort => both!(sort_by(|a, b| (a / 2).cmp(&(b / 2)))),
        _ if len == 0 => {}
        Change::Set(index, item) => (paged[at(index)], plain[at(index)]) = (item, item),
        Change::Remove(index) => both!(remove(at(index))),
        Change::SwapRemove(index) => both!(swap_remove(at(index))),
        Change::Swap(a, b) => both!(swap(at(a), at(b))),
        Change::BumpRange(a, b) => {
            let range = at(a).min(at(b))..at(a).max(at(b));
            assert!(paged.range(range.clone()).eq(&plain[range.clone()]));
            paged.range_mut(range.clone()).for_each(bump);
            plain[range].iter_mut().for_each(bump);
        }
    }
}

proptest! {
    #[test]
    fn it_acts_like_a_vec_and_its_hash_follows_its_items(seed: u64) {
        let mut rng = Rng::new(seed);
        let (mut paged, mut plain) = (Small::new(), Vec::new());
        for _ in 0..60 {
            let (checkpoint, old_items, old_hash) = (paged.clone(), plain.clone(), hash(&paged));
            apply(RandomBot::value(&mut rng).unwrap(), &mut paged, &mut plain);

            prop_assert_eq!((&paged.to_vec(), paged.len()), (&plain, plain.len()));
            prop_assert_eq!(encode(&paged), encode(&plain));
            prop_assert_eq!(to_value(&paged), to_value(&plain));
            let restored: Small = decode(&encode(&plain).unwrap()).unwrap();
            prop_assert_eq!(hash(&paged), hash(&restored));
            prop_assert_eq!(hash(&paged) == old_hash, plain == old_items);
            prop_assert_eq!(paged == checkpoint, plain == old_items);
            prop_assert_eq!((hash(&checkpoint), checkpoint.to_vec()), (old_hash, old_items));
        }
    }
}

#[test]
fn its_hash_is_of_its_length_and_its_padded_pages() {
    let items: Vec<u128> = (0..300).collect();
    let bytes = |items: &[u128]| items.iter().flat_map(|item| item.to_le_bytes()).collect();
    let (mut full, short): (Vec<u8>, Vec<u8>) = (bytes(&items[..200]), bytes(&items[200..]));
    full.resize(4096, 0);
    let (len, pages) = (300u64.to_le_bytes(), 2u64.to_le_bytes());
    let expected = [&len[..], &pages, &Digest::of(&full).0, &Digest::of(&short).0].concat();
    assert_eq!(hash(&Paged::<u128, 200>::from(items)), Ok(Digest::of(&expected)));

    let mut long: Vec<u8> = bytes(&[7; 4100]);
    long.resize(80 << 10, 0);
    let expected = [&4100u64.to_le_bytes()[..], &1u64.to_le_bytes(), &Digest::of(&long).0].concat();
    assert_eq!(hash(&Paged::<u128, 4100>::from(vec![7; 4100])), Ok(Digest::of(&expected)));
}

thread_local!(static VISITS: Cell<(u32, u32)> = const { Cell::new((0, 0)) });

/// Counts how often it is copied and serialized.
struct Counted;

impl Clone for Counted {
    fn clone(&self) -> Self {
        VISITS.with(|visits| visits.update(|(copies, walks)| (copies + 1, walks)));
        Self
    }
}

impl Serialize for Counted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        VISITS.with(|visits| visits.update(|(copies, walks)| (copies, walks + 1)));
        serializer.serialize_u8(0)
    }
}

#[test]
fn a_checkpoint_and_a_hash_visit_only_the_page_touched() {
    let mut list: Paged<Counted, 100> = (0..100_000).map(|_| Counted).collect();
    hash(&list).unwrap();
    assert_eq!(VISITS.take(), (0, 100_000));
    let checkpoint = list.clone();
    list[55_555] = Counted;
    hash(&(&list, &checkpoint)).unwrap();
    assert_eq!(VISITS.take(), (100, 100));
}

#[test]
fn pages_nest_and_an_error_inside_has_its_path() {
    let mut nested: Paged<Small, 2> = (0..5).map(|n| (0..n * 3).collect()).collect();
    let before = hash(&nested);
    nested[4][9] = 0;
    assert_ne!(hash(&nested), before);
    assert_eq!(hash(&nested), hash(&decode::<Paged<Small, 2>>(&encode(&nested).unwrap()).unwrap()));

    let floats: Paged<Option<f32>, 4> = (0..10).map(|n| (n == 6).then_some(0.0)).collect();
    assert_eq!(hash(&floats).unwrap_err().path(), "[6]");
}
