//! What a game adds to the window.

use eframe::egui::{self, Pos2, Ui};
use instep_net::Owner;
use instep_sim::{Encoded, Game, Seat, Seats, Tick, Vec2};
use serde::Serialize;

use super::{Figures, Sound};

/// How a game is drawn and controlled, in a match and in a replay alike.
///
/// The view's own fields hold what only this screen knows: a selection, a drag, fading effects.
/// The shell adds the lobby, pausing, news of the network, the outcome and the timeline.
pub trait View<G: Game>: 'static {
    /// Draws one frame into all of `ui`, and sends what the player does through `scene`.
    ///
    /// `ui` is at least [`theme::STAGE`](super::theme::STAGE) in size: the shell zooms to fit.
    fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, G>);

    /// The part of the match that `state` is in, such as "Round 3". A replay's timeline has a mark
    /// wherever this changes.
    fn chapter(_setup: &G::Setup, _state: &G::State) -> Option<String>
    where
        Self: Sized,
    {
        None
    }

    /// Adds what `event` means for the players' figures, which the result of a match shows.
    /// It is called for every event in the match's replay, with the state after the event's tick.
    fn count(_setup: &G::Setup, _state: &G::State, _event: &G::Event, _figures: &mut Figures)
    where
        Self: Sized,
    {
    }

    /// Whether the player in `seat` must act within seconds, as when a timer is running out.
    /// The shell then calls the player back, also while the window is minimised.
    fn is_urgent(_setup: &G::Setup, _state: &G::State, _seat: Seat) -> bool
    where
        Self: Sized,
    {
        false
    }

    /// How to play, in a few short lines. The lobby and the Help button show it.
    fn help(&self) -> &str {
        ""
    }
}

impl<G: Game> View<G> for Box<dyn View<G>> {
    fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, G>) {
        (**self).show(ui, scene);
    }

    fn help(&self) -> &str {
        (**self).help()
    }
}

/// A match as one screen sees it in one frame.
pub struct Scene<'a, G: Game> {
    /// The match's setup.
    pub setup: &'a G::Setup,
    /// The newest state.
    pub state: &'a G::State,
    /// The state a tick earlier, or a few if frames are slower than ticks. At first, `state`.
    pub previous: &'a G::State,
    /// How far to draw things on their way from `previous` to `state`, from 0 to 1.
    pub fraction: f32,
    /// The tick of `state`.
    pub tick: Tick,
    /// What has happened since the last frame was drawn.
    pub events: &'a [G::Event],
    /// Whether `state` does not follow from the last one drawn, as after a seek: drop effects.
    pub jumped: bool,
    /// Whether the match is paused.
    pub paused: bool,
    /// The seat that this screen plays. `None` for a spectator and in a replay.
    pub seat: Option<Seat>,
    /// The seats that have a player.
    pub seated: Seats,
    /// A name for each seat.
    pub names: &'a [String],
    /// Commands that were sent and are not in `state` yet, oldest first. Draw them at once.
    pub pending: &'a [G::Input],
    /// The [signals](Self::signal) since the last frame was drawn, this screen's own included.
    pub signals: &'a [(Seat, Encoded)],
    pub(super) orders: Vec<Order<G::Input>>,
}

/// What a view has asked for.
pub(super) enum Order<I> {
    /// See [`Scene::send`].
    Send(I),
    /// See [`Scene::hold`].
    Hold(I),
    /// See [`Scene::pause`].
    Pause(bool),
    /// See [`Scene::signal`].
    Signal(Encoded),
    /// See [`Scene::play`].
    Play(Sound),
}

impl<'a, G: Game> Scene<'a, G> {
    /// `state` at rest, as a spectator sees it.
    pub(super) fn still(setup: &'a G::Setup, state: &'a G::State, tick: Tick) -> Self {
        Self {
            setup,
            state,
            previous: state,
            fraction: 1.0,
            tick,
            events: &[],
            jumped: false,
            paused: false,
            seat: None,
            seated: Seats::NONE,
            names: &[],
            pending: &[],
            signals: &[],
            orders: Vec::new(),
        }
    }

    /// Sends a command, which is played exactly once. Without a seat it does nothing.
    pub fn send(&mut self, command: G::Input) {
        self.order(Order::Send(command));
    }

    /// Sets the controls that are played on every tick from now on.
    pub fn hold(&mut self, controls: G::Input) {
        self.order(Order::Hold(controls));
    }

    /// Asks to pause or to go on. The shell has a button for this too.
    pub fn pause(&mut self, paused: bool) {
        self.order(Order::Pause(paused));
    }

    /// Sends everyone a small value that is no part of the match, such as a ping on the map.
    pub fn signal(&mut self, value: &impl Serialize) {
        Encoded::of(value).into_iter().for_each(|signal| self.order(Order::Signal(signal)));
    }

    /// Plays a sound, at the volume that the player has set.
    pub fn play(&mut self, sound: Sound) {
        self.orders.push(Order::Play(sound));
    }

    /// The name of the player in `seat`.
    pub fn name(&self, seat: Seat) -> String {
        self.names.get(seat.index()).cloned().unwrap_or_else(|| seat_name(seat))
    }

    /// Where to draw what was at `before` in the previous state and is at `now`, in game units.
    pub fn between(&self, before: Vec2, now: Vec2) -> Pos2 {
        let point = |at: Vec2| egui::pos2(at.x.to_f32(), at.y.to_f32());
        point(before).lerp(point(now), self.fraction)
    }

    fn order(&mut self, order: Order<G::Input>) {
        if self.seat.is_some() {
            self.orders.push(order);
        }
    }
}

/// What a seat is called when its player's name is not known.
pub(super) fn seat_name(seat: Seat) -> String {
    format!("Player {}", seat.index() + 1)
}

/// A name for each seat of `owners`. Namesakes are told apart by their seats.
pub(super) fn names_of(owners: &[Owner]) -> Vec<String> {
    let name = |(seat, owner): (Seat, &Owner)| {
        let number = seat.index() + 1;
        let called =
            |name| owners.iter().filter_map(Owner::person).filter(|it| it.name == name).count();
        match owner {
            Owner::Nobody => seat_name(seat),
            Owner::Bot => format!("Bot {number}"),
            Owner::Person(it) if called(&*it.name) == 1 => format!("{:.20}", it.name),
            Owner::Person(it) => format!("{:.17} {number}", it.name),
        }
    };
    (0..).map(Seat).zip(owners).map(name).collect()
}

/// [`View::chapter`] of some view.
pub(crate) type Chapter<G> = fn(&<G as Game>::Setup, &<G as Game>::State) -> Option<String>;

/// [`View::count`] of some view.
pub(crate) type Count<G> =
    fn(&<G as Game>::Setup, &<G as Game>::State, &<G as Game>::Event, &mut Figures);

/// A [`View`] type, as a value.
pub(crate) struct ViewKind<G: Game> {
    pub new: fn() -> Box<dyn View<G>>,
    pub chapter: Chapter<G>,
    pub count: Count<G>,
    pub is_urgent: fn(&G::Setup, &G::State, Seat) -> bool,
}

impl<G: Game> ViewKind<G> {
    pub fn of<V: View<G> + Default>() -> Self {
        Self {
            new: || Box::new(V::default()),
            chapter: V::chapter,
            count: V::count,
            is_urgent: V::is_urgent,
        }
    }
}
