use instep_sim::{Fx64, Fx64Vec2, Rng, SpatialIndex, encoding};

/// On a small lattice many points coincide, tie, or lie exactly on an edge. The coarsest lattice
/// spans all numbers.
fn lattice(rng: &mut Rng, shift: u32) -> Fx64 {
    Fx64::from_bits(rng.range(-8..8) << shift)
}

#[test]
fn queries_agree_with_a_search_of_all_items_in_the_documented_order() {
    for seed in 0..200 {
        let rng = &mut Rng::new(seed);
        let shift = *rng.choose(&[0, 32, 60]).unwrap();
        let point = |rng: &mut Rng| Fx64Vec2::new(lattice(rng, shift), lattice(rng, shift));
        let mut items: Vec<_> = (0..rng.below(120)).map(|item| (point(rng), item)).collect();
        let row_height = lattice(rng, shift);
        let built = SpatialIndex::new(row_height, items.clone());
        let index: SpatialIndex<u32> =
            encoding::decode(&encoding::encode(&built).unwrap()).unwrap();
        assert_eq!(index, built, "seed {seed}");

        let rounded = (0..63).map(|n| 1 << n).rfind(|&n| n <= row_height.to_bits()).unwrap_or(1);
        items.sort_by_key(|&(at, item)| (at.y.to_bits().div_euclid(rounded), at.x, at.y, item));
        for _ in 0..10 {
            let (center, corner, radius) = (point(rng), point(rng), lattice(rng, shift));
            let whole = |n: Fx64| n.to_bits() >> shift;
            let square = |at: Fx64Vec2| {
                (whole(at.x) - whole(center.x)).pow(2) + (whole(at.y) - whole(center.y)).pow(2)
            };
            let near = |at| whole(radius) >= 0 && square(at) <= whole(radius).pow(2);
            let circle = items.iter().filter(|(at, _)| near(*at));
            assert!(index.within(center, radius).eq(circle.clone().map(|it| &it.1)), "seed {seed}");

            let odd = circle.filter(|(_, item)| item % 2 == 1);
            let nearest = odd.map(|&(at, item)| (square(at), at.x, at.y, item)).min();
            let found = index.nearest(center, radius, |item| item % 2 == 1);
            assert_eq!(found.copied(), nearest.map(|it| it.3), "seed {seed}");

            let between = |n: Fx64, a: Fx64, b: Fx64| a.min(b) <= n && n <= a.max(b);
            let rect = items.iter().filter(|(at, _)| {
                between(at.x, center.x, corner.x) && between(at.y, center.y, corner.y)
            });
            assert!(index.in_rect(center, corner).eq(rect.map(|it| &it.1)), "seed {seed}");
        }
    }
}

#[test]
fn an_index_that_is_read_in_any_order_is_sorted() {
    let json = r#"{"row_height": -3, "entries": [[[5, 9], "b"], [[0, 0], "a"]]}"#;
    let index: SpatialIndex<char> = serde_json::from_str(json).unwrap();
    assert!(index.within(Fx64Vec2::ZERO, 99).eq(&['a', 'b']));
}
