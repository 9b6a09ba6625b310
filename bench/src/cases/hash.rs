//! Hashing a state and keeping a checkpoint of it.

use std::hint::black_box;
use std::ops::IndexMut;

use anyhow::Result;
use instep_sim::encoding::Hasher;
use instep_sim::{Paged, Rng};
use serde::{Deserialize, Serialize};

use crate::Bench;
use crate::meter::race;
use crate::table::Row;

/// 32 bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entity {
    place: (i32, i32),
    speed: (i32, i32),
    health: i32,
    target: i32,
    kind: i32,
    timer: i32,
}

pub fn entities(count: usize, seed: u64) -> Vec<Entity> {
    let mut rng = Rng::new(seed);
    let entity = |_| {
        let [x, y, dx, dy, health, target, kind, timer] = [(); 8].map(|()| rng.next_u64() as i32);
        Entity { place: (x, y), speed: (dx, dy), health, target, kind, timer }
    };
    (0..count).map(entity).collect()
}

pub fn run(bench: &mut Bench) -> Result<()> {
    for (size, bytes) in
        [("4 KB", 4 << 10), ("64 KB", 64 << 10), ("1 MB", 1 << 20), ("8 MB", 8 << 20)]
    {
        let case = format!("plain, {size}");
        if bench.table.wants(&case) {
            let rows = plain(&case, &entities(bytes / size_of::<Entity>(), bench.seed));
            rows.into_iter().try_for_each(|row| bench.table.add(row))?;
        }
    }
    for (case, runs, length) in [
        ("paged, 1% change in 10 runs", 10, 100),
        ("paged, 1% change, scattered", 1000, 1),
        ("paged, all change", 1, ENTITIES),
    ] {
        if bench.table.wants(case) {
            let state = entities(ENTITIES, bench.seed);
            let mut paged = ticker(Paged::<Entity>::from(state.clone()), runs, length, bench.seed);
            let [paged, plain] = race([&mut paged, &mut ticker(state, runs, length, bench.seed)]);
            bench.table.add(Row::new(case, paged, "us").against([("our own, in a Vec", plain)]))?;
        }
    }
    Ok(())
}

/// The yardstick's buffer is its checkpoint; ours is a clone. It is measured twice: into a `Vec`,
/// and into a slice known to fit, where the compiler makes little more than a copy of it.
fn plain(case: &str, state: &Vec<Entity>) -> [Row; 2] {
    let (mut hasher, mut other_hasher) = (Hasher::default(), Hasher::default());
    let (mut checkpoint, config) = (state.clone(), bincode::config::legacy());
    let (mut vec, mut slice) = (Vec::new(), vec![0; 8 + size_of_val(&state[..])]);
    let [both, hash, into_vec, into_slice] = race([
        &mut || {
            black_box(hasher.hash(black_box(state))).expect("it has no float");
            checkpoint = black_box(state.clone());
        },
        &mut || _ = black_box(other_hasher.hash(black_box(state))),
        &mut || {
            vec.clear();
            let written = bincode::serde::encode_into_std_write(black_box(state), &mut vec, config);
            black_box(blake3::hash(&vec[..written.expect("a Vec grows")]));
        },
        &mut || {
            let written = bincode::serde::encode_into_slice(black_box(state), &mut slice, config);
            black_box(blake3::hash(&slice[..written.expect("the slice fits")]));
        },
    ]);
    [
        Row::new(case, both, "us")
            .against([("bincode into a Vec", into_vec)])
            .with("hash_alone", hash),
        Row::new(format!("{case}, known size"), both, "us")
            .against([("bincode into a slice", into_slice)]),
    ]
}

const ENTITIES: usize = 100_000;

/// A tick: it changes `runs` of `length` entities, hashes the state and keeps a checkpoint.
fn ticker<S>(mut state: S, runs: usize, length: usize, seed: u64) -> impl FnMut()
where
    S: Clone + Serialize + IndexMut<usize, Output = Entity>,
    for<'a> &'a mut S: IntoIterator<Item = &'a mut Entity>,
{
    let (mut rng, mut hasher, mut checkpoint) = (Rng::new(seed), Hasher::default(), None);
    let change = |entity: &mut Entity| entity.timer = entity.timer.wrapping_add(1);
    move || {
        for _ in 0..runs {
            let first = rng.below((ENTITIES - length + 1) as u32) as usize;
            match length {
                ENTITIES => (&mut state).into_iter().for_each(change),
                _ => (first..first + length).for_each(|index| change(&mut state[index])),
            }
        }
        black_box(hasher.hash(&state)).expect("it has no float");
        black_box(checkpoint.replace(state.clone()));
    }
}
