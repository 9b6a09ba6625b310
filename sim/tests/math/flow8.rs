use instep_sim::grid::{Cell, FlowField8, Grid, Rect};
use instep_sim::{Rng, encoding};

#[test]
fn fields_agree_with_plain_relaxation() {
    let bounds = Rect::new(Cell::new(-2, 9), Cell::new(6, 14));
    for seed in 0..100 {
        let mut rng = Rng::new(seed);
        let dearest = *rng.choose(&[1, 3, 255]).unwrap();
        let costs = Grid::from_fn(bounds, |_| rng.chance(3, 4).then(|| rng.range(0..=dearest)));
        let goals = [(); 2].map(|()| Cell::new(rng.range(-3..8), rng.range(9..15)));
        let field = FlowField8::new(bounds, goals, |cell| costs[cell]);

        let open = |cell| costs.get(cell).copied().flatten();
        let cheapest = |best: &Grid<Option<u32>>, from: Cell| {
            let ways = from.adjacent().filter_map(|to| {
                let beside = open(Cell::new(from.x, to.y)).and(open(Cell::new(to.x, from.y)));
                let length = if from.manhattan(to) == 1 { 10 } else { beside.map(|_| 14)? };
                Some(((*best.get(to)?)? + length * u32::from(open(from)?.max(1)), to))
            });
            ways.min_by_key(|way| way.0).filter(|_| !goals.contains(&from))
        };
        let (mut best, mut before) = (Grid::filled(bounds, None), None);
        while before.replace(best.clone()).as_ref() != Some(&best) {
            best = Grid::from_fn(bounds, |cell| {
                cheapest(&best, cell).map(|way| way.0).or(goals.contains(&cell).then_some(0))
            });
        }
        for (cell, &distance) in best.iter() {
            assert_eq!(field.distance(cell), distance, "seed {seed}, {cell}");
            assert_eq!(
                field.next(cell),
                cheapest(&best, cell).map(|way| way.1),
                "seed {seed}, {cell}"
            );
            let arrives = field.path(cell).last().map(|end| goals.contains(&end));
            assert_eq!(arrives, distance.map(|_| true), "seed {seed}, {cell}");
        }
        assert_eq!(encoding::decode(&encoding::encode(&field).unwrap()), Ok(field));
    }
}

#[test]
fn bounds_may_be_empty_or_touch_the_last_cell() {
    let empty = FlowField8::new(Rect::sized(0, 5), [Cell::ZERO], |_| Some(1));
    assert_eq!((empty.distance(Cell::ZERO), empty.path(Cell::ZERO).count()), (None, 0));
    let corner = Cell::new(i16::MIN, i16::MAX);
    let inward = corner + Cell::new(2, -1);
    let field = FlowField8::new(Rect::spanning(corner, inward), [corner], |_| Some(2));
    assert_eq!(field.distance(inward), Some(2 * (10 + 14)));
}
