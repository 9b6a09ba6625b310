use std::collections::BTreeMap;

use instep_sim::{Id, Rng, Store, encoding, inspect};

#[test]
fn a_store_that_is_restored_at_every_step_plays_like_a_map() {
    for seed in 0..20 {
        let mut rng = Rng::new(seed);
        let (mut store, mut restored) = (Store::new(), Store::new());
        let (mut map, mut given) = (BTreeMap::new(), Vec::<Id<u32>>::new());
        for item in 0..200u32 {
            match (rng.below(20), rng.choose(&given).copied()) {
                (0, _) => {
                    store.retain(|_, item| *item % 3 > 0);
                    restored.retain(|_, item| *item % 3 > 0);
                    map.retain(|_, item| *item % 3 > 0);
                }
                (1..12, Some(id)) => {
                    let removed = [store.remove(id), restored.remove(id)];
                    assert_eq!(removed, [map.remove(&id); 2], "seed {seed}");
                }
                _ => {
                    let lowest = (0..).find(|&n| map.keys().all(|id: &Id<u32>| id.index() != n));
                    let id = store.insert(item);
                    assert_eq!(
                        (restored.insert(item), Some(id.index())),
                        (id, lowest),
                        "seed {seed}"
                    );
                    assert!(!given.contains(&id), "seed {seed}");
                    given.push(id);
                    map.insert(id, item);
                }
            }
            restored = encoding::decode(&encoding::encode(&restored).unwrap()).unwrap();
            assert_eq!((&restored, restored.len(), store.len()), (&store, map.len(), map.len()));
            assert!(store.iter().eq(map.iter().map(|(id, item)| (*id, item))), "seed {seed}");
            assert!(given.iter().all(|id| store.get(*id) == map.get(id)), "seed {seed}");
        }
    }
}

#[test]
fn a_pair_is_two_different_items_that_are_both_there() {
    let mut store: Store<u8> = [1, 2, 3].into_iter().collect();
    let [a, b, gone] = store.ids().collect::<Vec<_>>()[..] else { panic!("three were given") };
    store.remove(gone);
    store.insert(4);
    assert_eq!(store.get_pair_mut(b, a), Some((&mut 2, &mut 1)));
    assert_eq!(store.get_pair_mut(a, a), None);
    assert_eq!(store.get_pair_mut(a, gone), None);
    assert_eq!(store.get_mut(gone), None);
}

#[test]
fn a_slot_is_retired_before_its_ids_would_repeat() {
    let json = r#"[{"generation": 4294967294, "item": null}]"#;
    let mut store: Store<u8> = serde_json::from_str(json).unwrap();
    let last = store.insert(1);
    store.remove(last);
    let mut restored: Store<u8> = encoding::decode(&encoding::encode(&store).unwrap()).unwrap();
    assert_eq!([last, store.insert(2), restored.insert(2)].map(Id::index), [0, 1, 1]);
}

#[test]
fn a_made_up_id_finds_nothing() {
    let mut store: Store<u8> = [1].into_iter().collect();
    store.retain(|_, _| false);
    for json in ["[0, 0]", "[0, 1]", "[4294967295, 0]"] {
        let id: Id<u8> = serde_json::from_str(json).unwrap();
        assert_eq!((store.remove(id), store.contains(id), store.len()), (None, false, 0));
    }
}

#[test]
fn bytes_and_diffs_show_the_slots() {
    let before: Store<u8> = [7, 8].into_iter().collect();
    let mut store = before.clone();
    let ids: Vec<_> = store.ids().collect();
    store[ids[1]] = 9;
    let differences = inspect::diff(&inspect::to_value(&before), &inspect::to_value(&store));
    assert_eq!(differences[0].to_string(), "[1].item: 8 against 9");
    store.remove(ids[0]);
    let bytes = [&[2, 0, 0, 0, 0, 0, 0, 0][..], &[1, 0, 0, 0, 0], &[0, 0, 0, 0, 1, 9]].concat();
    assert_eq!(encoding::encode(&store).unwrap(), bytes);
    assert_eq!(encoding::encode(&ids[1]).unwrap(), [1, 0, 0, 0, 0, 0, 0, 0]);
}
