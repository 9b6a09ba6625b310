//! Where an ability can be aimed, and which cells it then affects.

use instep_sim::grid::{Cell, Dir, line_of_sight, shapes};

use crate::{Ability, Battle, Refusal, Shape};

impl Ability {
    /// Whether it can only be centred on its user.
    pub fn is_self_centred(&self) -> bool {
        self.range == 0 && self.shape.line().is_none()
    }

    /// What the occupant of `cell` is pushed away from: the shape's centre, or else the user.
    pub(crate) fn push_origin(&self, from: Cell, target: Cell, cell: Cell) -> Cell {
        if self.shape.line().is_some() || cell == target { from } else { target }
    }

    /// The direction that leads `cell` most directly away from that origin; a tie goes along x.
    pub(crate) fn push_dir(&self, from: Cell, target: Cell, cell: Cell) -> Dir {
        let away = cell - self.push_origin(from, target, cell);
        match (away.x.unsigned_abs() >= away.y.unsigned_abs(), away.x > 0, away.y > 0) {
            (true, true, _) => Dir::Right,
            (true, false, _) => Dir::Left,
            (false, _, true) => Dir::Up,
            (false, _, false) => Dir::Down,
        }
    }
}

impl Shape {
    /// A line's steps and length.
    fn line(self) -> Option<([Cell; 4], u8)> {
        match self {
            Self::CardinalLine(length) => Some((Cell::CARDINALS, length)),
            Self::DiagonalLine(length) => Some((Cell::DIAGONALS, length)),
            _ => None,
        }
    }

    /// The cells of the shape when used at `from` and aimed at `target`, on a grid without edges.
    pub fn cells(self, from: Cell, target: Cell) -> Vec<Cell> {
        match self {
            Self::Cell => vec![target],
            Self::Adjacent => target.adjacent().collect(),
            Self::Radius(size) => shapes::radius(target, size).collect(),
            Self::Square(size) => shapes::square(target, size).collect(),
            Self::CardinalLine(_) | Self::DiagonalLine(_) => {
                self.ray(from, target).into_iter().flatten().collect()
            }
        }
    }

    /// The line from `from` that holds `target`, if there is one.
    fn ray(self, from: Cell, target: Cell) -> Option<impl Iterator<Item = Cell>> {
        let ((steps, length), step) = (self.line()?, from.step_toward(target)?);
        let holds = steps.contains(&step) && from.chebyshev(target) <= u32::from(length);
        holds.then(|| shapes::ray(from, step, length))
    }
}

impl Battle {
    /// Whether no obstructed cell lies between the centres of `a` and `b`.
    pub fn in_sight(&self, a: Cell, b: Cell) -> bool {
        line_of_sight(a, b, |cell| self.obstructed(cell))
    }

    /// Why `ability` cannot be aimed from `from` at `target`. A line is aimed at any of its cells.
    pub fn check_aim(&self, ability: &Ability, from: Cell, target: Cell) -> Result<(), Refusal> {
        if !self.contains(target) {
            return Err(Refusal::OffGrid);
        }
        let in_range = match ability.shape.line() {
            Some(_) => ability.shape.ray(from, target).is_some(),
            None => from.manhattan(target) <= u32::from(ability.range),
        };
        if !in_range {
            Err(Refusal::OutOfRange)
        } else if ability.needs_sight && !self.in_sight(from, target) {
            Err(Refusal::OutOfSight)
        } else {
            Ok(())
        }
    }

    /// The cells that `ability` affects when aimed from `from` at `target`.
    pub fn area(&self, ability: &Ability, from: Cell, target: Cell) -> Vec<Cell> {
        let is_line = ability.shape.line().is_some();
        let mut cells = ability.shape.cells(from, target);
        cells.retain(|&cell| self.contains(cell));
        if is_line && ability.needs_sight {
            cells.retain(|&cell| self.in_sight(from, cell));
        } else if !is_line && ability.spares_centre {
            cells.retain(|&cell| cell != target);
        }
        cells
    }
}
