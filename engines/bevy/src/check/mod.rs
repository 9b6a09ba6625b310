//! The kit's determinism check on an app, with the causes that are particular to Bevy.

mod diagnosis;
mod rebuilt;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use bevy_app::App;
pub use diagnosis::Diagnosis;
use instep_net::Types;
use instep_replay::check::{Error, RawCheck, Summary};
use instep_sim::simulation::raw_bot;
use rebuilt::Rebuilt;

use crate::rules::Stateless;
use crate::{BevySimulation, Bot, Rules, Typed};

/// Adds a game to an app.
type AddGame = Arc<dyn Fn(&mut App) + Send + Sync>;

/// The [determinism check](instep_replay::check) of a game, to set up and then
/// [`assert`](Self::assert) in a test.
///
/// Besides all that the kit's check does, it respawns every entity at every tick, so that queries
/// come in another order and unregistered components are lost. It then finds out which of those a
/// failure comes from.
#[must_use = "a check does nothing until it is run"]
pub struct Check<G: Rules> {
    game: AddGame,
    /// Or why the setup cannot be encoded.
    check: Result<RawCheck, Error>,
    rules: PhantomData<G>,
}

impl<G: Rules> Check<G> {
    /// A check with random inputs of the app that `game` builds, as for [`BevySimulation::new`].
    pub fn new(game: impl Fn(&mut App) + Send + Sync + 'static, setup: &G::Setup) -> Self {
        let game: AddGame = Arc::new(game);
        let add = game.clone();
        let setup = Stateless::<G>::encode(setup).map_err(|why| Error::Setup(why.to_string()));
        let check = setup.map(|setup| {
            RawCheck::of(
                Arc::new(move || Box::new(Rebuilt(BevySimulation::<G>::new(&*add)))),
                setup,
            )
        });
        Self { game, check, rules: PhantomData }
    }

    /// Adds matches played by `bot`, which gets further into a game than random inputs do.
    pub fn bot(self, bot: Bot<G>) -> Self {
        let bot = Typed::<G>::raw_bot(bot);
        let bot = raw_bot(move |game: &Rebuilt<G>, seat, rng| bot(&game.0, seat, rng));
        self.with(|check| check.raw_bot(bot))
    }

    /// Plays these seeds instead of the default ones.
    pub fn seeds(self, seeds: impl IntoIterator<Item = u64>) -> Self {
        self.with(|check| check.seeds(seeds))
    }

    /// Stops each match here, if it has not ended.
    pub fn max_ticks(self, max_ticks: u32) -> Self {
        self.with(|check| check.max_ticks(max_ticks))
    }

    /// Sets the other options of the kit's check, such as a replay to play or a build to compare with.
    pub fn with(self, change: impl FnOnce(RawCheck) -> RawCheck) -> Self {
        Self { check: self.check.map(change), ..self }
    }

    /// Runs the check on all cores.
    pub fn run(self) -> Result<Report, Error> {
        let summary = self.check?.run()?;
        let diagnose = |failure| diagnosis::diagnose::<G>(&self.game, failure);
        Ok(Report { diagnoses: summary.failures.iter().map(diagnose).collect(), summary })
    }

    /// Runs the check, and panics with its message unless it passes.
    #[track_caller]
    pub fn assert(self) {
        match self.run() {
            Ok(report) => assert!(report.summary.passed(), "\n{report}\n"),
            Err(error) => panic!("{error}"),
        }
    }
}

/// The result of a [`Check`]. It prints as the failures and a closing line.
#[derive(Clone, Debug)]
pub struct Report {
    /// What the kit's check has found.
    pub summary: Summary,
    /// For each of its failures, the cause in Bevy's terms, if it has one.
    pub diagnoses: Vec<Option<Diagnosis>>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (failure, diagnosis) in self.summary.failures.iter().zip(&self.diagnoses) {
            for line in failure.to_string().lines() {
                match (diagnosis, line.split_whitespace().next()) {
                    (Some(diagnosis), Some("cause:")) => writeln!(f, "  cause:  {diagnosis}")?,
                    (Some(diagnosis), Some("cure:")) => {
                        writeln!(f, "  cure:   {}", diagnosis.cure())?;
                    }
                    _ => writeln!(f, "{line}")?,
                }
            }
            writeln!(f)?;
        }
        f.write_str(&self.summary.closing(false))
    }
}
