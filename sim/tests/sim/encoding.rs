//! The canonical encoding: its bytes, and what it refuses.

use std::collections::BTreeMap;
use std::ffi::CString;

use instep_sim::encoding::{Guarded, Hasher, decode, decode_prefix, encode, encode_into, hash};
use instep_sim::{Digest, RandomBot, Rng, limits};
use proptest::prelude::*;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Order {
    Wait,
    Buy(u16),
    Move(i8, i8),
    Cast { spell: u8, target: Option<u32> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marker;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Id(u32);

/// Every shape that serde has, but floats.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Everything {
    flag: bool,
    small: (u8, i8, u16, i16),
    large: (u32, i32, u64, i64),
    huge: (u128, i128),
    letter: char,
    name: String,
    bytes: CString,
    nothing: ((), Marker),
    id: Id,
    maybe: [Option<Option<u8>>; 3],
    orders: Vec<Order>,
    table: BTreeMap<(u8, bool), i16>,
}

pub fn everything(seed: u64) -> Everything {
    RandomBot::value(&mut Rng::new(seed)).expect("most tries have no NUL in `bytes`")
}

fn refusal<T: DeserializeOwned>(bytes: &[u8]) -> String {
    decode::<T>(bytes).err().expect("the bytes are refused").to_string()
}

#[test]
fn bytes_are_those_of_the_format() {
    let value = Everything {
        flag: true,
        small: (1, -1, 0x0302, -2),
        large: (0x0403_0201, -3, 5, i64::MIN),
        huge: (6, -1),
        letter: 'é',
        name: "hi".into(),
        bytes: c"A".into(),
        nothing: ((), Marker),
        id: Id(7),
        maybe: [None, Some(None), Some(Some(8))],
        orders: vec![
            Order::Wait,
            Order::Buy(9),
            Order::Move(-1, 1),
            Order::Cast { spell: 10, target: Some(11) },
        ],
        table: [((12, false), 13)].into(),
    };
    let expected = "01  01 ff 0203 feff  01020304 fdffffff 0500000000000000 0000000000000080
        06000000000000000000000000000000 ffffffffffffffffffffffffffffffff
        c3a9  0200000000000000 6869  0100000000000000 41  07000000  00 0100 010108
        0400000000000000 00000000 01000000 0900 02000000 ff01 03000000 0a 01 0b000000
        0100000000000000 0c 00 0d00";
    let bytes = encode(&value).unwrap();
    let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(hex, expected.split_whitespace().collect::<String>());
    assert_eq!(decode(&bytes), Ok(value));
}

#[test]
fn the_hash_is_blake3_of_the_encoding_on_both_sides_of_every_block() {
    // The published hash of no bytes.
    assert!(hash(&()).unwrap().to_string().starts_with("af1349b9f5f9a1a6a0404dea36dcc949"));
    let mut hasher = Hasher::default();
    for len in (65_516..65_540).chain(66_540..66_564).chain([0, 1, 1024, 131_056, 300_000, 3]) {
        let value = ("x".repeat(len), 7u64);
        assert_eq!(hasher.hash(&value), Ok(Digest::of(&encode(&value).unwrap())), "{len}");
    }
    let structs: Vec<_> = (0..2000).map(everything).collect();
    assert_eq!(hash(&structs), Ok(Digest::of(&encode(&structs).unwrap())));
    let odd_sizes: Vec<(u8, u32, u16)> = (0..50_000).map(|n| (n as u8, n, n as u16)).collect();
    assert_eq!(hash(&odd_sizes), Ok(Digest::of(&encode(&odd_sizes).unwrap())));
}

proptest! {
    #[test]
    fn bincode_itself_gives_the_same_bytes(seed: u64) {
        let value = everything(seed);
        let theirs = bincode::serde::encode_to_vec(&value, bincode::config::legacy()).unwrap();
        prop_assert_eq!(&encode(&value).unwrap(), &theirs);
        prop_assert_eq!(decode(&theirs), Ok(value));
    }

    #[test]
    fn damaged_bytes_never_panic(seed: u64, place: prop::sample::Index, byte: u8) {
        let mut bytes = encode(&everything(seed)).unwrap();
        let place = place.index(bytes.len());
        prop_assert!(decode::<Everything>(&bytes[..place]).is_err());
        bytes[place] = byte;
        let _ = decode::<Everything>(&bytes);
    }
}

#[test]
fn a_float_is_refused_with_its_path() {
    #[derive(Serialize, Deserialize)]
    enum Motion {
        Still,
        Flying { speed: f32 },
    }
    #[derive(Serialize, Deserialize)]
    struct World {
        units: BTreeMap<u8, Vec<Motion>>,
    }
    let world = World { units: [(17, vec![Motion::Still, Motion::Flying { speed: 1.0 }])].into() };
    let mut out = vec![42];
    let error = encode_into(&world, &mut out).unwrap_err();
    assert_eq!(
        error.to_string(),
        "units[17][1].Flying.speed: a float, whose arithmetic differs between machines; \
         use `Fx` or an integer, or allow floats with `Game::FLOATS`"
    );
    assert_eq!((out, hash(&world)), (vec![42], Err(error)));
    assert!(refusal::<(u8, f64)>(&[0; 9]).starts_with("[1]: a float"));
}

#[test]
fn attributes_that_need_names_are_refused_by_name() {
    #[derive(Default, Serialize)]
    struct Skips {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        bag: Vec<u8>,
    }
    #[derive(Default, Serialize)]
    struct Flattens {
        #[serde(flatten)]
        inner: BTreeMap<String, u8>,
    }
    #[derive(Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Number(u8),
    }
    #[derive(Serialize, Deserialize)]
    struct Holder {
        kind: Untagged,
    }
    let skipped = hash(&Skips::default()).unwrap_err().to_string();
    assert!(skipped.starts_with("bag: `#[serde(skip_serializing_if)]`"), "{skipped}");
    assert!(hash(&Flattens::default()).unwrap_err().to_string().contains("#[serde(flatten)]"));
    let untagged = refusal::<Holder>(&encode(&Holder { kind: Untagged::Number(1) }).unwrap());
    assert!(untagged.starts_with("kind: ") && untagged.contains("untagged"), "{untagged}");
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Nest {
    End,
    Boxed(Box<Nest>),
    Listed { inner: Vec<Option<Nest>> },
}

#[test]
fn both_directions_stop_at_the_same_depth() {
    let boxed = |inner| Nest::Boxed(Box::new(inner));
    let listed = |inner| Nest::Listed { inner: vec![Some(inner)] };
    // A variant, a list and an option are three levels.
    for (wrap, deepest) in [(&boxed as &dyn Fn(Nest) -> Nest, 128), (&listed, 42)] {
        let allowed = (0..deepest).fold(Nest::End, |nest, _| wrap(nest));
        assert_eq!(decode(&encode(&allowed).unwrap()).as_ref(), Ok(&allowed));
        let refused = wrap(allowed);
        assert!(hash(&refused).unwrap_err().to_string().ends_with("limit of 128 levels"));
        let bytes = bincode::serde::encode_to_vec(&refused, bincode::config::legacy()).unwrap();
        assert!(refusal::<Nest>(&bytes).ends_with("limit of 128 levels"));
    }
    assert!(refusal::<Nest>(&[1, 0, 0, 0].repeat(1_000_000)).ends_with("limit of 128 levels"));
}

#[test]
fn a_claimed_length_is_refused_before_it_costs_anything() {
    for claim in [u64::MAX, 1 << 40, 200 << 20, 5000] {
        let bytes = claim.to_le_bytes();
        assert!(refusal::<Vec<()>>(&bytes).contains("more items"), "{claim}");
        assert!(refusal::<Vec<u64>>(&bytes).contains("more items"), "{claim}");
        assert!(refusal::<BTreeMap<(), ()>>(&bytes).contains("more items"), "{claim}");
    }
    assert_eq!(refusal::<String>(&(200u64 << 20).to_le_bytes()), "the bytes end too soon");
    assert!(refusal::<String>(&(1u64 << 40).to_le_bytes()).contains("256 MiB"));

    // Each inner list is plausible; together they are not.
    let nested = [1000u64].into_iter().chain([4000; 1000]).flat_map(u64::to_le_bytes);
    assert!(refusal::<Vec<Vec<()>>>(&nested.collect::<Vec<_>>()).contains("more items"));
    assert_eq!(decode(&encode(&vec![(); 100]).unwrap()), Ok(vec![(); 100]));
    assert!(encode(&vec![(); 5000]).is_err() && hash(&vec![(); usize::MAX]).is_err());
}

/// One byte, or four of JSON, that take 32 KiB of memory.
type Bulky = Option<[[[u8; 32]; 32]; 32]>;

#[test]
fn few_bytes_cannot_claim_much_memory() {
    let count = limits::STATE_BYTES / size_of::<Bulky>() + 1;
    let bytes = encode(&vec![None::<u8>; count]).unwrap();
    assert_eq!(refusal::<Vec<Bulky>>(&bytes), "larger than the limit of 256 MiB");
}

#[test]
fn a_state_past_the_limit_is_refused() {
    let mebibyte = "x".repeat(1 << 20);
    let error = hash(&vec![mebibyte.as_str(); 256]).unwrap_err();
    assert_eq!(error.to_string(), "larger than the limit of 256 MiB");
}

#[test]
fn the_guard_goes_round_other_formats() {
    let read = |json| serde_json::from_str::<Guarded<Vec<Order>>>(json).map(|orders| orders.0);
    let orders = read(r#"["Wait", {"Cast": {"spell": 1, "target": null}}]"#).unwrap();
    assert_eq!(orders, [Order::Wait, Order::Cast { spell: 1, target: None }]);
    let float = serde_json::from_str::<Guarded<Vec<f32>>>("[0.5]").err().unwrap();
    assert!(float.to_string().starts_with("a float"));
}

#[test]
fn a_prefix_leaves_the_rest() {
    assert_eq!(decode_prefix::<u16>(&[1, 0, 9]), Ok((1, &[9][..])));
    assert_eq!(refusal::<u8>(&[1, 0, 9]), "2 bytes are left over");
    assert_eq!(refusal::<(u8, bool)>(&[1, 2]), "[1]: 2 is not a bool");
}
