//! A [`Game`] as the commands and the window know it.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use instep_sim::inspect::to_value;
use instep_sim::{Bot, Game, GameSimulation};
use serde_json::{Value, json};

use super::{Offer, Options, RawTitle};
use crate::data::{DataFiles, Embedded};
use crate::feed::{Feed, Moment, WHOLE_STATE_EVERY};
use crate::{Error, Program, Result};

/// A game with all that the tools need beyond its rules. Only the setup is required.
pub struct Title<G: Game> {
    pub(crate) raw: RawTitle,
    build: Arc<Build<G>>,
    pub(crate) bot: Option<Arc<dyn Bot<G>>>,
    #[cfg(feature = "window")]
    pub(crate) view: Option<crate::window::ViewKind<G>>,
}

type Build<G> = dyn Fn(&DataFiles, &Options) -> Result<<G as Game>::Setup> + Send + Sync;

impl<G: Game<Setup: Default>> Default for Title<G> {
    fn default() -> Self {
        Self::new(|_, _| Ok(G::Setup::default()))
    }
}

impl<G: Game> Title<G> {
    /// A game whose setup is built from its data files and the user's options.
    pub fn new(
        setup: impl Fn(&DataFiles, &Options) -> Result<G::Setup> + Send + Sync + 'static,
    ) -> Self {
        let build: Arc<Build<G>> = Arc::new(move |files, options| {
            let setup = setup(files, options)?;
            G::check_setup(&setup).map_err(Error::new)?;
            Ok(setup)
        });
        let typed = Arc::clone(&build);
        let raw = RawTitle::of(GameSimulation::<G>::factory())
            .setup(move |files, options| Ok(GameSimulation::<G>::encode(&typed(files, options)?)?));
        Self {
            raw,
            build,
            bot: None,
            #[cfg(feature = "window")]
            view: None,
        }
        .watch(WHOLE_STATE_EVERY, |_, state, _| Ok(Some(json!({"state": to_value(state)}))))
    }

    /// Says in one line what the game is, for the help and the start screen.
    pub fn about(mut self, line: &'static str) -> Self {
        self.raw = self.raw.about(line);
        self
    }

    /// The seats of a match when the user names no number. Without this call there are two.
    pub fn players(mut self, players: u8) -> Self {
        self.raw = self.raw.players(players);
        self
    }

    /// Builds data files into the program, as `("map.json", include_str!("../data/map.json"))`.
    /// `--data DIR` replaces them all.
    pub fn data(mut self, files: Embedded) -> Self {
        self.raw = self.raw.data(files);
        self
    }

    /// Adds the option `--name`. `values` lists what may be chosen, given the data files:
    /// the window offers these, and the command line refuses others. An empty list allows any text.
    pub fn option(
        mut self,
        name: &'static str,
        help: &'static str,
        values: impl Fn(&DataFiles) -> Result<Vec<String>> + Send + Sync + 'static,
    ) -> Self {
        self.raw = self.raw.option(name, help, values);
        self
    }

    /// Lets each player choose one of the `offers`, in the lobby or with `--choose`. `what` names
    /// the choice, as "hero" does. The game reads it from [`Frame::choices`](instep_sim::Frame::choices).
    pub fn choices(
        mut self,
        what: &'static str,
        offers: impl Fn(&G::Setup) -> Vec<Offer> + Send + Sync + 'static,
    ) -> Self {
        self.raw = self.raw.choices(what, move |setup| {
            GameSimulation::<G>::decode(setup).map(|setup| offers(&setup)).unwrap_or_default()
        });
        self
    }

    /// Describes a setup in a line, so that a lobby's guests see what the host has chosen.
    pub fn summary(mut self, line: impl Fn(&G::Setup) -> String + Send + Sync + 'static) -> Self {
        self.raw = self.raw.summary(move |setup| {
            GameSimulation::<G>::decode(setup).map(|setup| line(&setup)).unwrap_or_default()
        });
        self
    }

    /// The bot for `demo`, `--bot`, `check` and `soak`. Without one, bots play at random.
    pub fn bot(mut self, bot: impl Bot<G>) -> Self {
        let bot: Arc<dyn Bot<G>> = Arc::new(bot);
        self.raw = self.raw.bot(GameSimulation::bot(Arc::clone(&bot)));
        self.bot = Some(bot);
        self
    }

    /// Has players predict up to so many ticks, as an action game wants, unless `--rollback` says
    /// otherwise. Without this call they play in plain lockstep.
    pub fn rollback(mut self, ticks: u32) -> Self {
        self.raw = self.raw.rollback(ticks);
        self
    }

    /// Names the game's own iroh relay, for matches across the internet. Without this call they use
    /// iroh's public relays, which are meant for development.
    pub fn relay(mut self, url: impl Into<String>) -> Self {
        self.raw = self.raw.relay(url);
        self
    }

    /// Names the web page on which the game is published, so that a host can send links to it.
    pub fn page(mut self, url: impl Into<String>) -> Self {
        self.raw = self.raw.page(url);
        self
    }

    /// The watch feed. Every `every_ticks`, `snapshot` returns a JSON object with a `deadline` and
    /// whatever else shows the field, or `None` while there is nothing to show. The kit adds `tick`,
    /// `field` and `now`. Without this call, the feed shows the whole state every 60 ticks.
    pub fn watch(
        mut self,
        every_ticks: u32,
        snapshot: impl Fn(&G::Setup, &G::State, &Moment) -> Result<Option<Value>>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.raw.feed = Feed::of_game::<G>(every_ticks, snapshot);
        self
    }

    /// Draws and controls the game in the window. Without this call, the window shows the state's
    /// tree.
    #[cfg(feature = "window")]
    pub fn view<V: crate::window::View<G> + Default>(mut self) -> Self {
        self.view = Some(crate::window::ViewKind::of::<V>());
        self
    }

    /// Runs the command line and the window for this one game. For several, see [`Program`].
    pub fn run(self) -> ExitCode {
        Program::of_one(&self.raw).game(self).run()
    }

    /// The setup for `options`, from the data in `folder` or else from the built-in data.
    pub fn setup(&self, folder: Option<&Path>, options: &Options) -> Result<G::Setup> {
        let files = self.raw.listing.files(folder);
        (self.build)(&files, &self.raw.listing.resolve(&files, options)?)
    }

    /// The game's bot, or one that plays at random.
    #[cfg(feature = "window")]
    pub(crate) fn any_bot(&self) -> Arc<dyn Bot<G>> {
        self.bot.clone().unwrap_or_else(|| Arc::new(instep_sim::RandomBot))
    }
}
