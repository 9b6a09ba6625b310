//! Each player's figures, for the result of a match.

use instep_sim::Seat;

/// A table with a row for each seat. Its columns stand in the order in which they were first named.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    columns: Vec<(&'static str, Vec<i64>)>,
}

impl Figures {
    /// Adds `amount` to the figure of `seat` in `column`.
    pub fn add(&mut self, seat: Seat, column: &'static str, amount: impl Into<i64>) {
        let known = self.columns.iter().position(|(name, _)| *name == column);
        let index = known.unwrap_or_else(|| {
            self.columns.push((column, Vec::new()));
            self.columns.len() - 1
        });
        let figures = &mut self.columns[index].1;
        figures.resize(figures.len().max(seat.index() + 1), 0);
        figures[seat.index()] = figures[seat.index()].saturating_add(amount.into());
    }

    /// The figure of `seat` in `column`: 0 if nothing was added.
    pub fn get(&self, seat: Seat, column: &str) -> i64 {
        let figures = self.columns.iter().find(|(name, _)| *name == column);
        figures.and_then(|(_, figures)| figures.get(seat.index())).copied().unwrap_or(0)
    }

    /// The columns' names.
    pub fn columns(&self) -> impl Iterator<Item = &'static str> {
        self.columns.iter().map(|(name, _)| *name)
    }
}
