//! A game of the store, the spatial index and the flow fields, in which every order counts.

use instep_sim::grid::{Cell, FlowField, FlowField8, Grid, Rect};
use instep_sim::{Frame, Game, Id, Rng, SpatialIndex, Start, Store, fx};

const BOUNDS: Rect = Rect::sized(12, 12);
const TICKS: u32 = 200;

/// Units walk to a goal that moves, and remove their nearest neighbours.
pub struct Containers;

impl Game for Containers {
    const NAME: &'static str = "containers";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    /// The tick, chance, the units, and what the last queries found.
    type State = (u32, Rng, Store<Cell>, Vec<Id<Cell>>);
    /// A unit to remove, if there is such a one.
    type Input = Option<Id<Cell>>;
    type Event = ();

    fn start(_: &(), start: &Start) -> Self::State {
        (0, Rng::new(start.seed), Store::new(), Vec::new())
    }

    fn step(
        _: &(),
        (tick, rng, units, found): &mut Self::State,
        frame: &Frame<Self::Input>,
        _: &mut Vec<()>,
    ) {
        let [goal, a, b, c] = [(); 4].map(|()| Cell::new(rng.range(0..12), rng.range(0..12)));
        let costs = Grid::from_fn(BOUNDS, |_| rng.chance(4, 5).then(|| rng.range(1..4u8)));
        let eight = FlowField8::new(BOUNDS, [goal], |cell| costs[cell]);
        let four = FlowField::weighted(BOUNDS, [a], |cell, _| costs[cell].map(u32::from));
        for at in units.values_mut() {
            let next = if rng.chance(1, 2) { eight.next(*at) } else { four.next(*at) };
            *at = next.unwrap_or(*at);
        }

        let index = SpatialIndex::new(fx!(2), units.iter().map(|(id, at)| (at.center(), id)));
        let (near, inside) = (index.within(a.center(), 3), index.in_rect(b.center(), c.center()));
        *found = near.chain(inside).copied().collect();
        let nearest = [a, b].map(|at| index.nearest(at.center(), 9, |_| true).copied());
        for id in nearest.iter().chain(&frame.inputs).flatten() {
            units.remove(*id);
        }
        found.extend([a, b, c].map(|at| units.insert(at)));
        *tick += 1;
    }

    fn outcome(_: &(), state: &Self::State) -> Option<String> {
        (state.0 == TICKS).then(String::new)
    }
}
