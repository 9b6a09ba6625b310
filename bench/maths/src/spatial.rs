//! The spatial index beside `rstar`: a tick that builds it, and asks once for each of 10,000 units.

use std::time::Duration;

use instep_sim::{Fx64Vec2, Rng, SpatialIndex};
use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::race::{Side, Table, Unit};

const RADIUS: i32 = 30;

pub fn run(table: &mut Table) {
    for (name, size) in [("spread over 50,000", 50_000), ("crowded into 1,500", 1_500)] {
        let case = format!("SpatialIndex, {name}");
        if !table.wants(&case) {
            continue;
        }
        let mut rng = Rng::new(1);
        let units: Vec<_> = (0..10_000).map(|_| [rng.range(0..size), rng.range(0..size)]).collect();
        let ours = || {
            let points = units.iter().map(|at| Fx64Vec2::from_array(at.map(Into::into)));
            let index = SpatialIndex::new(2 * RADIUS, points.clone().zip(0u64..));
            points.map(|at| index.within(at, RADIUS).sum::<u64>()).sum::<u64>()
        };
        let rstar = || {
            let points = units.iter().map(|at| at.map(i64::from));
            let items = points.clone().zip(0u64..).map(|(at, id)| GeomWithData::new(at, id));
            let tree = RTree::bulk_load(items.collect());
            let near = |at| tree.locate_within_distance(at, RADIUS.pow(2).into());
            points.map(|at| near(at).map(|item| item.data).sum::<u64>()).sum::<u64>()
        };
        assert_eq!(ours(), rstar(), "{case}");
        let sides = vec![Side::exact("instep", ours), Side::exact("rstar", rstar)];
        table.race(&case, Unit("ms", Duration::from_millis(1)), sides);
    }
}
