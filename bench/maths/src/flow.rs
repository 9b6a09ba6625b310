//! Flow fields beside `pathfinding`'s Dijkstra, whose distances they must have.

use std::time::Duration;

use instep_sim::Rng;
use instep_sim::grid::{Cell, FlowField, FlowField8, Grid, Rect};
use pathfinding::prelude::{dijkstra_all, dijkstra_reach};

use crate::race::{Side, Table, Unit};

const BOUNDS: Rect = Rect::sized(512, 512);
const GOAL: Cell = Cell::new(200, 300);
/// The rival's nodes are positions in a map with a barred border, which spares it all checks.
const WIDTH: i32 = 514;

type Costs = Grid<Option<u8>>;
type Terrain = fn(Cell, &mut Rng) -> Option<u8>;

const MAPS: [(&str, Terrain); 4] = [
    ("open", |_, _| Some(1)),
    ("a quarter walls", |_, rng| rng.chance(3, 4).then_some(1)),
    ("costs to 255", |_, rng| rng.chance(9, 10).then(|| rng.range(1..=255))),
    ("one winding corridor", |Cell { x, y }, _| {
        (y % 4 != 3 || x == if y % 8 == 3 { 0 } else { 511 }).then_some(3)
    }),
];

pub fn run(table: &mut Table) {
    for (name, terrain) in MAPS {
        let mut rng = Rng::new(1);
        let mut costs: Costs = Grid::from_fn(BOUNDS, |cell| terrain(cell, &mut rng));
        costs[GOAL] = Some(1);
        let eight = || FlowField8::new(BOUNDS, [GOAL], |cell| costs[cell]);
        case::<8, _>(table, &format!("FlowField8, {name}"), &costs, eight, FlowField8::distance);
        let four =
            || FlowField::weighted(BOUNDS, [GOAL], |from, _| Some(u32::from(costs[from]?) * 10));
        case::<4, _>(table, &format!("FlowField, {name}"), &costs, four, FlowField::distance);
    }
}

fn node(cell: Cell) -> i32 {
    (i32::from(cell.y) + 1) * WIDTH + i32::from(cell.x) + 1
}

fn case<const WAYS: usize, F>(
    table: &mut Table,
    case: &str,
    costs: &Costs,
    ours: impl Fn() -> F,
    distance: fn(&F, Cell) -> Option<u32>,
) {
    if !table.wants(case) {
        return;
    }
    let mut bordered = vec![0; (WIDTH * WIDTH) as usize];
    costs.iter().for_each(|(cell, cost)| bordered[node(cell) as usize] = cost.unwrap_or(0));
    let cost = |node: i32| u32::from(bordered[node as usize]);
    let neighbours = |&at: &i32| {
        let steps = [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, -1), (-1, 1)];
        steps.into_iter().take(WAYS).filter_map(move |(x, y)| {
            let (next, length) = (at + x + y * WIDTH, if x * y == 0 { 10 } else { 14 });
            let open = cost(next) > 0 && cost(at + x) > 0 && cost(at + y * WIDTH) > 0;
            open.then(|| (next, length * cost(next)))
        })
    };

    let (field, expected) = (ours(), dijkstra_all(&node(GOAL), neighbours));
    assert!(expected.len() > 100_000, "{case}: the goal is walled in");
    for cell in BOUNDS.cells() {
        let expected = expected.get(&node(cell)).map(|way| way.1).or((cell == GOAL).then_some(0));
        assert_eq!(distance(&field, cell), expected, "{case}: {cell}");
    }
    let sides = vec![
        Side::exact("instep", ours),
        Side::exact("dijkstra_all", || dijkstra_all(&node(GOAL), neighbours)),
        Side::exact("dijkstra_reach", || dijkstra_reach(&node(GOAL), neighbours).count()),
    ];
    table.race(case, Unit("ms", Duration::from_millis(1)), sides);
}
