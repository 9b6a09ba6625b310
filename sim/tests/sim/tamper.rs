//! Changing one value on purpose, and the hash noticing every such change.

use std::collections::BTreeSet;
use std::num::NonZeroU64;

use instep_sim::Rng;
use instep_sim::encoding::{decode, encode, hash, tamper};
use instep_sim::inspect::{diff, to_value};
use serde::{Serialize, de::DeserializeOwned};

use crate::encoding::{Everything, everything};

fn changes<T: Serialize + DeserializeOwned>(mut value: T) -> Vec<String> {
    let before = to_value(&value);
    tamper(&mut value).unwrap();
    diff(&before, &to_value(&value)).iter().map(ToString::to_string).collect()
}

#[test]
fn a_generator_is_the_first_choice() {
    assert_eq!(changes((9u128, vec![Rng::new(256)], 3u64)), ["[1][0]: 256 against 255"]);
}

#[test]
fn without_one_the_change_is_the_least_harmful() {
    assert_eq!(changes((true, 0u64, 3u8, 70u32)), ["[3]: 70 against 69"]);
    assert_eq!(changes((true, 0i16)), ["[1]: 0 against 1"]);
    assert_eq!(changes(("text".to_owned(), true)), ["[1]: true against false"]);
}

#[test]
fn a_change_that_the_type_refuses_or_undoes_is_passed_over() {
    assert_eq!(changes((NonZeroU64::MIN, 5u8)), ["[1]: 5 against 4"]);
    assert_eq!(changes((BTreeSet::from([0u32, 1]), 5u8)), ["[1]: 5 against 4"]);
}

#[test]
fn nothing_to_change_is_an_error() {
    let error = tamper(&mut ((), String::from("text"))).unwrap_err();
    assert_eq!(error.to_string(), "the state holds no number, flag or variant that can be changed");
}

/// Each field is changed in turn.
#[test]
fn the_hash_misses_no_field() {
    let mut fields = BTreeSet::new();
    for seed in 0..8 {
        let state = everything(seed);
        let bytes = encode(&state).unwrap();
        for place in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[place] ^= 1;
            let Some(other) = decode::<Everything>(&changed).ok().filter(|other| *other != state)
            else {
                continue;
            };
            assert_ne!(hash(&other), hash(&state), "seed {seed}, byte {place}");
            let path = diff(&to_value(&state), &to_value(&other)).remove(0).path;
            fields.insert(path.split(['[', '.']).next().unwrap().to_owned());
        }
    }
    let all = "bytes flag huge id large letter maybe name orders small table";
    assert_eq!(Vec::from_iter(fields).join(" "), all);
}
