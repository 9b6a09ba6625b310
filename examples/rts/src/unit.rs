//! What one unit does in a tick.

use instep_sim::grid::Cell;
use instep_sim::{Fx64, Fx64Vec2, Id, Rng, Seat, fx64};
use serde::{Deserialize, Serialize};

use crate::Armies;
use crate::terrain::{self, BASE_RADIUS, Paths, Terrain};

/// The units of an army keep about so far apart.
pub const SPACING: Fx64 = fx64!(80);
pub const HEALTH: u8 = 8;
pub const RANGE: Fx64 = fx64!(400);
/// On a plain, in a tick.
const SPEED: Fx64 = fx64!(30);
const RELOAD_TICKS: u8 = 15;
/// A unit makes room for at most so many others, which bounds the cost of a crowd.
const NEIGHBOURS: usize = 6;

#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub at: Fx64Vec2,
    pub army: Seat,
    pub health: u8,
    /// The ticks until it can shoot.
    pub reload: u8,
    pub is_selected: bool,
    pub march: Option<March>,
}

/// An order that is being carried out.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct March {
    pub goal: Cell,
    /// How many spacings from the goal a unit may stop, so that all its group has room.
    room: u8,
}

impl March {
    pub fn new(goal: Cell, group: usize) -> Self {
        Self { goal, room: (group.isqrt() / 2).try_into().unwrap_or(u8::MAX) }
    }
}

impl Unit {
    /// A new unit, somewhere in its army's base.
    pub fn recruit(army: Seat, rng: &mut Rng) -> Self {
        let [angle, share] = [(); 2].map(|()| Fx64::from(rng.fraction()));
        let offset = Fx64Vec2::from_angle(angle * Fx64::TAU) * share.sqrt() * BASE_RADIUS;
        let at = terrain::base(army) + offset;
        Self { at, army, health: HEALTH, reload: 0, is_selected: false, march: None }
    }

    /// Fights the nearest enemy in range, or else marches. Returns the unit that it shoots.
    pub(crate) fn act(
        &mut self,
        id: Id<Self>,
        armies: &Armies,
        terrain: &Terrain,
        paths: &Paths,
    ) -> Option<Id<Self>> {
        let enemies = (0..).map(Seat).zip(armies).filter(|(army, _)| *army != self.army);
        let nearest = enemies.filter_map(|(_, units)| units.nearest(self.at, RANGE, |_| true));
        let target = nearest.min_by_key(|(_, at)| at.distance_squared(self.at));

        let heading = if target.is_some() { Fx64Vec2::ZERO } else { self.heading(paths) };
        let near = armies[self.army.index()].within(self.at, SPACING);
        let others = near.filter(|(other, _)| *other != id).take(NEIGHBOURS);
        let pushes = others.map(|&(_, at)| (self.at - at).with_length(SPEED / 3));
        let step = pushes.fold(heading, |step, push| step + push);
        self.walk(step, terrain);

        self.reload = self.reload.saturating_sub(1);
        let (victim, _) = target.filter(|_| self.reload == 0)?;
        self.reload = RELOAD_TICKS;
        Some(*victim)
    }

    /// The step that its order asks for. The order ends once it has arrived, or finds no way.
    fn heading(&mut self, paths: &Paths) -> Fx64Vec2 {
        let direction = self.march.and_then(|March { goal, room }| {
            let has_arrived = self.at.within(terrain::center(goal), SPACING * i32::from(room));
            paths.direction(self.at, goal).filter(|_| !has_arrived)
        });
        self.march = self.march.filter(|_| direction.is_some());
        let Cell { x, y } = direction.unwrap_or(Cell::ZERO);
        Fx64Vec2::new(x.into(), y.into()).with_length(SPEED)
    }

    fn walk(&mut self, step: Fx64Vec2, terrain: &Terrain) {
        let to = self.at + step / Fx64::from(terrain.cost_at(self.at).unwrap_or(1));
        if terrain.cost_at(to).is_some() {
            self.at = to;
        }
    }
}
