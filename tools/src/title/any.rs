//! A game whose type has been forgotten.

#[cfg(not(target_family = "wasm"))]
use instep_replay::check::{Check, RawCheck};
use instep_sim::Game;

use crate::{Launch, RawTitle, Title};
#[cfg(not(target_family = "wasm"))]
use crate::{Result, args::GameArgs};

/// A [`Title`] of any game, or a [`RawTitle`].
pub(crate) trait AnyTitle: Launch + Send + Sync {
    fn raw(&self) -> &RawTitle;

    /// A check on the setup that `game` describes, with the game's bot.
    #[cfg(not(target_family = "wasm"))]
    fn check(&self, game: &GameArgs) -> Result<RawCheck>;
}

impl AnyTitle for RawTitle {
    fn raw(&self) -> &RawTitle {
        self
    }

    #[cfg(not(target_family = "wasm"))]
    fn check(&self, game: &GameArgs) -> Result<RawCheck> {
        let check = RawCheck::of(self.factory.clone(), game.setup(self)?);
        Ok(self.bot.clone().into_iter().fold(check, RawCheck::raw_bot))
    }
}

impl<G: Game> AnyTitle for Title<G> {
    fn raw(&self) -> &RawTitle {
        &self.raw
    }

    /// Only the typed check sees what a setup loses on its way through bytes.
    #[cfg(not(target_family = "wasm"))]
    fn check(&self, game: &GameArgs) -> Result<RawCheck> {
        let mut check = Check::<G>::new(game.typed_setup(self)?);
        if let Some(bot) = self.bot.clone() {
            check = check.bot(
                move |setup: &G::Setup, state: &G::State, seat, rng: &mut instep_sim::Rng| {
                    bot.input(setup, state, seat, rng)
                },
            );
        }
        Ok(check.into_raw())
    }
}
