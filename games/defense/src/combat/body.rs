//! The range tests.

use instep_sim::grid::{Cell, Rect, shapes};
use instep_sim::{Fx, Vec2, fx};

use crate::content::{EnemyDef, HitArea};
use crate::setup::TileSet;

/// The radius of a unit's collider.
const COLLIDER_RADIUS: Fx = fx!(0.25);

impl HitArea {
    fn center(self, position: Vec2) -> Vec2 {
        position + Vec2::new(Fx::ZERO, self.up)
    }

    fn size(self) -> Vec2 {
        Vec2::new(self.columns, self.rows)
    }
}

impl EnemyDef {
    /// The tiles by which an enemy at `position` is inside a range grid: the one that contains it,
    /// or all that a huge enemy's rectangle overlaps.
    pub fn tiles(&self, position: Vec2) -> Rect {
        let own = Cell::containing(position);
        let overlapped = |area: HitArea| shapes::covered(area.center(position), area.size());
        self.hit_area.map_or(Rect::new(own, own), overlapped)
    }

    #[inline]
    pub(super) fn tile_set(&self, position: Vec2) -> TileSet {
        match self.hit_area {
            None => Cell::containing(position).into(),
            Some(_) => self.tiles(position).into(),
        }
    }

    /// Whether an aura or a burst around `center` reaches an enemy at `position`, or a huge one's
    /// rectangle. Splash is different: it compares positions alone.
    pub fn is_within(&self, position: Vec2, center: Vec2, radius: Fx) -> bool {
        let nearest = self.hit_area.map_or(position, |area| {
            let (middle, half) = (area.center(position), area.size() * Fx::HALF);
            let (low, high) = (middle - half, middle + half);
            Vec2::new(center.x.max(low.x).min(high.x), center.y.max(low.y).min(high.y))
        });
        center.within(nearest, radius)
    }

    /// Whether a ranged enemy at `position` can shoot a unit at `unit`: its range circle must
    /// touch the unit's collider.
    #[inline]
    pub fn reaches(&self, position: Vec2, unit: Vec2) -> bool {
        self.is_ranged() && position.within(unit, self.range_radius + COLLIDER_RADIUS)
    }

    #[inline]
    pub(super) fn is_ranged(&self) -> bool {
        self.range_radius > Fx::ZERO
    }
}
