//! Random inputs from a type alone.

use std::collections::BTreeSet;
use std::num::NonZeroU8;

use instep_sim::encoding::encode;
use instep_sim::{Fx, RandomBot, Rng, limits};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::encoding::Order;

fn draws<T: DeserializeOwned>(count: usize) -> Vec<T> {
    let mut rng = Rng::new(1);
    (0..count).map(|_| RandomBot::value(&mut rng).expect("a value")).collect()
}

#[test]
fn numbers_are_mostly_small_and_reach_every_edge() {
    let numbers = draws::<i32>(2000);
    assert!(numbers.iter().filter(|n| (0..32).contains(*n)).count() > 1400);
    for edge in [i32::MIN, -1, 0, i32::MAX] {
        assert!(numbers.contains(&edge), "{edge}");
    }
    assert!(draws::<Fx>(2000).contains(&Fx::MAX));
    assert_eq!(draws::<(NonZeroU8, NonZeroU8)>(200).len(), 200);
}

#[test]
fn every_variant_comes_up_and_a_seed_repeats() {
    let orders = draws::<Vec<Order>>(50);
    let tags: BTreeSet<u8> = orders.iter().flatten().map(|one| encode(one).unwrap()[0]).collect();
    assert_eq!(tags, [0, 1, 2, 3].into());
    assert_eq!(orders, draws::<Vec<Order>>(50));
}

#[test]
fn a_recursive_input_stays_within_the_limits() {
    #[derive(Serialize, Deserialize)]
    enum Tree {
        Leaf,
        Fork(Box<[Tree; 3]>),
        Bush(Vec<Tree>),
    }
    assert!(
        draws::<Tree>(300).iter().all(|tree| encode(tree).unwrap().len() < limits::INPUT_BYTES)
    );

    #[derive(Deserialize)]
    enum Impossible {}
    assert!(RandomBot::value::<Impossible>(&mut Rng::new(1)).is_none());
}
