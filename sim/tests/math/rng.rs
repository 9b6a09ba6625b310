use instep_sim::Rng;

fn draws<T, const N: usize>(mut draw: impl FnMut(&mut Rng) -> T) -> [T; N] {
    let mut rng = Rng::new(42);
    std::array::from_fn(|_| draw(&mut rng))
}

/// The values come from `rng_vectors.py`. A change here breaks every replay.
#[test]
fn draws_match_the_golden_vectors() {
    assert_eq!(
        draws(Rng::next_u64),
        [13679457532755275413, 2949826092126892291, 5139283748462763858]
    );
    assert_eq!(draws(|rng| rng.below(1000)), [741, 159, 278, 344, 38, 868, 218, 800]);
    assert_eq!(draws(|rng| rng.range(-3..=3)), [2, -2, -2, -1, -3, 3, -2, 2]);
    assert_eq!(draws(|rng| rng.fraction().to_bits()), [48599, 10479, 18258, 22556]);
    assert_eq!(draws(|rng| rng.chance(1, 3)), [false, true, true, false, true, false, true, false]);
    let letters = ['a', 'b', 'c', 'd', 'e'];
    assert_eq!(
        draws(|rng| *rng.choose(&letters).unwrap()),
        ['d', 'a', 'b', 'b', 'a', 'e', 'b', 'e']
    );
    let weights = [('a', 1), ('b', 3), ('c', 0), ('d', 6)];
    assert_eq!(
        draws(|rng| rng.weighted(weights, |item| item.1).unwrap().0),
        ['d', 'b', 'b', 'b', 'a', 'd', 'b', 'd']
    );
    let mut items: Vec<u8> = (0..10).collect();
    Rng::new(42).shuffle(&mut items);
    assert_eq!([items], [[8, 3, 6, 5, 4, 0, 9, 2, 1, 7]]);
}

#[test]
fn a_count_that_rejects_half_of_all_draws_matches_too() {
    assert_eq!(
        draws(|rng| rng.range(0..=1u64 << 63)),
        [1474913046063446145, 8007990562831494531, 2014432356388812462, 7384525663493887954]
    );
}

#[test]
fn a_range_gives_the_same_numbers_in_every_type() {
    let narrow: [i64; 50] = draws(|rng| rng.range(3..200u8).into());
    assert_eq!(narrow, draws(|rng| rng.range(3..=199i64)));
    assert_eq!(draws::<u64, 3>(|rng| rng.range(..)), draws(Rng::next_u64));
}

#[test]
fn nothing_to_draw_from_is_no_panic() {
    let mut rng = Rng::new(1);
    assert_eq!((rng.below(0), rng.range(5..5), rng.range(i64::MIN..i64::MIN)), (0, 5, i64::MIN));
    assert_eq!(rng.choose::<u8>(&[]), None);
    assert_eq!(rng.weighted([1, 2], |_| 0), None);
    assert!(!rng.chance(0, 0));
    rng.shuffle::<u8>(&mut []);
}

#[test]
fn every_order_is_equally_likely() {
    let mut rng = Rng::new(7);
    let mut counts = std::collections::BTreeMap::new();
    for _ in 0..24_000 {
        let mut items = [0, 1, 2, 3];
        rng.shuffle(&mut items);
        *counts.entry(items).or_insert(0.0) += 1.0;
    }
    let chi_squared: f64 = counts.values().map(|n: &f64| (n - 1000.0).powi(2) / 1000.0).sum();
    assert_eq!(counts.len(), 24);
    // The 99.9th percentile at 23 degrees of freedom.
    assert!(chi_squared < 49.7, "{chi_squared}");
}
