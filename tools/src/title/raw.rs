//! A game as the commands know it: worlds, a setup as bytes, and a bot.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use instep_net::{Hosting, Raw, Relay, Storage, Ticket};
use instep_sim::simulation::{Factory, RawBot, Terms};
use instep_sim::{Encoded, Simulation, Start, limits};

use super::listing::{GameOption, Listing, Options};
use super::offer::{Offer, Offers};
use crate::data::{DataFiles, Embedded};
use crate::error::InFile;
use crate::feed::Feed;
use crate::{Error, Program, Result};

/// Any [`Simulation`] with what the commands and the window need beyond it.
/// A [`Game`](instep_sim::Game) uses [`Title`](crate::Title) instead.
pub struct RawTitle {
    pub(crate) listing: Listing,
    pub(crate) factory: Factory,
    pub(crate) bot: Option<RawBot>,
    pub(crate) feed: Feed,
    pub(crate) rollback: u32,
    /// What players choose, in a word, and from what.
    pub(crate) choices: Option<(&'static str, Box<Offers>)>,
    #[cfg(feature = "window")]
    pub(crate) view: Option<fn() -> Box<dyn crate::window::raw_view::AnyView>>,
    build: Box<Build>,
    summary: Box<Summary>,
}

type Summary = dyn Fn(&[u8]) -> String + Send + Sync;

type Build = dyn Fn(&DataFiles, &Options) -> Result<Vec<u8>> + Send + Sync;

impl RawTitle {
    /// A game whose fresh worlds come from `new`. The commands play several at once, each on
    /// the thread that made it.
    pub fn new<S: Simulation>(new: impl Fn() -> S + Send + Sync + 'static) -> Self {
        Self::of(Arc::new(move || Box::new(new())))
    }

    pub(super) fn of(factory: Factory) -> Self {
        Self {
            listing: Listing::new(factory().identity().name),
            factory,
            bot: None,
            feed: Feed::EXPORTED,
            rollback: 0,
            choices: None,
            summary: Box::new(|_| String::new()),
            #[cfg(feature = "window")]
            view: None,
            build: Box::new(|_, _| Ok(Vec::new())),
        }
    }

    /// Builds the bytes that [`Simulation::start`] gets, from the data files and the user's
    /// options. Without this call there are none.
    pub fn setup(
        mut self,
        build: impl Fn(&DataFiles, &Options) -> Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        self.build = Box::new(build);
        self
    }

    /// As [`Title::about`](crate::Title::about).
    pub fn about(mut self, line: &'static str) -> Self {
        self.listing.about = line;
        self
    }

    /// As [`Title::players`](crate::Title::players).
    pub fn players(mut self, players: u8) -> Self {
        self.listing.players = players;
        self
    }

    /// As [`Title::data`](crate::Title::data).
    pub fn data(mut self, files: Embedded) -> Self {
        self.listing.embedded = files;
        self
    }

    /// As [`Title::option`](crate::Title::option).
    pub fn option(
        mut self,
        name: &'static str,
        help: &'static str,
        values: impl Fn(&DataFiles) -> Result<Vec<String>> + Send + Sync + 'static,
    ) -> Self {
        self.listing.options.push(GameOption { name, help, values: Box::new(values) });
        self
    }

    /// As [`Title::choices`](crate::Title::choices), with the setup as bytes.
    pub fn choices(
        mut self,
        what: &'static str,
        offers: impl Fn(&[u8]) -> Vec<Offer> + Send + Sync + 'static,
    ) -> Self {
        self.choices = Some((what, Box::new(offers)));
        self
    }

    /// As [`Title::summary`](crate::Title::summary), with the setup as bytes.
    pub fn summary(mut self, line: impl Fn(&[u8]) -> String + Send + Sync + 'static) -> Self {
        self.summary = Box::new(line);
        self
    }

    /// As [`Title::bot`](crate::Title::bot). [`raw_bot`](instep_sim::simulation::raw_bot) makes one.
    pub fn bot(mut self, bot: RawBot) -> Self {
        self.bot = Some(bot);
        self
    }

    /// As [`Title::rollback`](crate::Title::rollback).
    pub fn rollback(mut self, ticks: u32) -> Self {
        self.rollback = ticks;
        self
    }

    /// As [`Title::relay`](crate::Title::relay).
    pub fn relay(mut self, url: impl Into<String>) -> Self {
        self.listing.relay = Some(url.into());
        self
    }

    /// As [`Title::page`](crate::Title::page).
    pub fn page(mut self, url: impl Into<String>) -> Self {
        self.listing.page = Some(url.into());
        self
    }

    /// Draws and controls a match in the window. Without this call, the window shows the state's
    /// tree or its bytes.
    #[cfg(feature = "window")]
    pub fn view<V: crate::window::RawView + Default>(mut self) -> Self {
        self.view = Some(|| Box::new(V::default()));
        self
    }

    /// Runs the command line and the window for this one game. For several, see [`Program`].
    pub fn run(self) -> ExitCode {
        Program::of_one(&self).simulation(self).run()
    }

    pub(crate) fn name(&self) -> &str {
        &self.listing.name
    }

    /// The match that goes on from the save or the replay in `file`.
    pub(crate) fn resuming(&self, file: &Path, storage: &Storage) -> Result<Hosting<Raw>> {
        Hosting::from_file_with(file, &mut *self.world(), storage).in_file(file)
    }

    pub(crate) fn world(&self) -> Box<dyn Simulation> {
        (self.factory)()
    }

    /// The setup for `options`, from the data in `folder` or else from the built-in data.
    pub(crate) fn build(&self, folder: Option<&Path>, options: &Options) -> Result<Arc<[u8]>> {
        let files = self.listing.files(folder);
        Ok((self.build)(&files, &self.listing.resolve(&files, options)?)?.into())
    }

    /// The relay of a host that names none.
    pub(crate) fn usual_relay(&self) -> Result<Relay> {
        Ok(self.listing.relay.as_deref().map_or(Ok(Relay::Public), str::parse)?)
    }

    /// The link by which a browser follows `ticket`, if there is a page for it: the one that is
    /// `named`, the game's own, or that of a relay which the host chose, as `serve` has one.
    pub(crate) fn link(&self, ticket: &Ticket, named: Option<&str>) -> Option<String> {
        let is_own = |url: &str| {
            let own = self.listing.relay.as_deref();
            own.is_some_and(|own| own.trim_end_matches('/') == url.trim_end_matches('/'))
        };
        let served = match ticket.relay()? {
            Relay::Url(url) if !is_own(&url) => Some(url),
            _ => None,
        };
        named.or(self.listing.page.as_deref()).or(served.as_deref()).map(|page| ticket.link(page))
    }

    pub(crate) fn summarise(&self, setup: &[u8]) -> String {
        (self.summary)(setup)
    }

    pub(crate) fn offers(&self, setup: &[u8]) -> Vec<Offer> {
        self.choices.iter().flat_map(|(_, offers)| offers(setup)).collect()
    }

    /// The choice that `setup` offers as `name`, in any letter case.
    pub(crate) fn choice_named(&self, setup: &[u8], name: &str) -> Result<Encoded> {
        let Some((what, _)) = self.choices else {
            return Err(Error::new(format!("{} has nothing to choose", self.name())));
        };
        let offers = self.offers(setup);
        let found =
            offers.iter().find(|offer| offer.name.to_lowercase() == name.trim().to_lowercase());
        found.map(|offer| offer.choice.clone()).ok_or_else(|| {
            let names: Vec<_> = offers.iter().map(|offer| &*offer.name).collect();
            Error::new(format!("there is no {what} {name:?}; choose from {}", names.join(", ")))
        })
    }

    /// The game's bot, or one that plays at random.
    pub(crate) fn any_bot(&self) -> RawBot {
        self.bot.clone().unwrap_or_else(|| {
            let rules = self.world().input_rules();
            Arc::new(move |_, _, rng| rules.random(rng))
        })
    }

    /// The seats and the terms of a match on `setup`: as many seats as the user `asked` for, or
    /// else the most that the game takes, up to its usual number.
    pub(crate) fn seats(&self, setup: &[u8], asked: Option<u8>) -> Result<(u8, Terms)> {
        let mut seats = asked.unwrap_or(self.listing.players);
        loop {
            match self.terms(setup, seats) {
                Err(_) if asked.is_none() && seats > 1 => seats -= 1,
                terms => return Ok((seats, terms?)),
            }
        }
    }

    fn terms(&self, setup: &[u8], seats: u8) -> Result<Terms> {
        // A world need not expect a number that no match can have.
        let start = Start { seed: 0, seats: seats.clamp(1, limits::PLAYERS) };
        let terms = self.world().start(setup, &start)?;
        let most = terms.max_players.min(limits::PLAYERS);
        if !(1..=most).contains(&seats) {
            let name = self.name();
            return Err(Error::new(format!("{name} is for 1 to {most} players, not {seats}")));
        }
        Ok(terms)
    }
}
