//! How to play.

/// How many lines of [`HELP`] the card has room for.
pub const BASICS: usize = 4;

pub const HELP: &str = "\
Keep the enemies from the blue crystal. Each one that gets there is a leak, and costs a life.
Buy units in the shop, drag them onto the board, and choose which way they face.
Melee units block the road. Ranged units shoot from high ground, and hit flyers.
Point at anything to read about it. Alt+click or middle-click a tile to ping it for everyone.
Three copies of a unit merge into an elite. A higher shop level offers more and stronger units, \
and the next level gets cheaper each round.
Unite: if some leak and others do not, up to two players without leaks fight the leaked enemies \
again on another map. Only those that get through twice cost life.
Final Assault follows the last round. Lives are pooled, and every board hurts one boss, so turn \
your units toward it. Beat it before its endless escort and overtime take the team's life.
Only someone who plays alone or with bots can pause.";
