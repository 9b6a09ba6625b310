//! Presents a [`Game`] from a copy of its state, so that drawing never holds the match up.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Receiver;

use eframe::egui::Ui;
use instep_net::{Event, Peer, Session, Summary};
use instep_replay::{Report, Saved};
use instep_sim::{Game, Seat, Tick};

use super::mirror::Mirror;
use super::presenter::{Cues, Presenter, Standing};
use super::result::count_figures;
use crate::window::desync::Desync;
use crate::window::frame::Screen;
use crate::window::stage::Stage;
use crate::window::{Figures, Order, Scene, Viewer};
use crate::{RawTitle, Result, Title};

/// A state that lies more ticks than this after the last one drawn is shown as a jump.
pub(super) const MOST_SMOOTH_TICKS: u32 = 30;

pub struct GamePresenter<G: Game> {
    title: Arc<Title<G>>,
    stage: Stage<G>,
    picture: Option<Picture<G>>,
    cues: Cues<G::Event>,
    pending: Vec<G::Input>,
}

/// The match, once it has begun.
struct Picture<G: Game> {
    setup: Arc<G::Setup>,
    state: G::State,
    standing: Standing,
    previous: G::State,
    /// The ticks of `previous` and of `state`.
    ticks: [Tick; 2],
    /// Under rollback, a state can change while its tick does not.
    confirmed: Tick,
    fraction: f32,
}

impl<G: Game> GamePresenter<G> {
    pub fn new(title: Arc<Title<G>>) -> Self {
        let stage = Stage::new(&title);
        Self { title, stage, picture: None, cues: Cues::NONE, pending: Vec::new() }
    }

    fn copy(&mut self, peer: &Peer<G>) -> Option<()> {
        self.pending = peer.pending(0).cloned().collect();
        let (setup, state, confirmed) = (peer.setup()?, peer.state()?, peer.confirmed()?);
        let (tick, may_pause) = (peer.tick(), G::may_pause(setup, state));
        let standing = Standing { paused: confirmed.paused, may_pause, seated: confirmed.seated };
        if self.picture.take_if(|old| !Arc::ptr_eq(&old.setup, setup)).is_some() {
            // Another match has begun, and the view knows only the last.
            self.stage = Stage::new(&self.title);
        }
        let smooth =
            |old: &Picture<G>| (old.ticks[1]..=old.ticks[1] + MOST_SMOOTH_TICKS).contains(&tick);
        self.cues.jumped |= self.picture.as_ref().is_some_and(|old| !smooth(old));
        self.picture.take_if(|_| self.cues.jumped);
        let picture = self.picture.get_or_insert_with(|| Picture {
            setup: Arc::clone(setup),
            state: state.clone(),
            standing,
            previous: state.clone(),
            ticks: [tick; 2],
            confirmed: confirmed.tick,
            fraction: 1.0,
        });
        if tick != picture.ticks[1] {
            std::mem::swap(&mut picture.previous, &mut picture.state);
            picture.state.clone_from(state);
            picture.ticks = [picture.ticks[1], tick];
        } else if confirmed.tick != picture.confirmed {
            picture.state.clone_from(state);
        }
        (picture.confirmed, picture.standing) = (confirmed.tick, standing);
        Some(())
    }
}

impl<G: Game> Presenter for GamePresenter<G> {
    type Types = G;
    type Session = Session<G>;

    fn title(&self) -> &RawTitle {
        &self.title.raw
    }

    fn idle_input(&self) -> G::Input {
        G::Input::default()
    }

    fn follow(&mut self, session: &mut Session<G>) -> Vec<Event<G>> {
        let events = std::iter::from_fn(|| session.poll_event()).collect();
        session.read(|peer| self.copy(peer));
        if let Some(picture) = &mut self.picture {
            // A tick may have been played since the copy was made.
            let now = session.view(|view| (view.tick, view.fraction));
            picture.fraction = now.filter(|now| now.0 == picture.ticks[1]).map_or(1.0, |now| now.1);
        }
        events
    }

    fn is_open(session: &Session<G>) -> bool {
        session.is_open()
    }

    fn close(&mut self, session: Session<G>) -> Summary {
        session.close()
    }

    fn standing(&self) -> Option<Standing> {
        self.picture.as_ref().map(|picture| picture.standing)
    }

    fn cues(&mut self) -> &mut Cues<G::Event> {
        &mut self.cues
    }

    fn show(
        &mut self,
        ui: &mut Ui,
        _: Option<&mut Session<G>>,
        mirror: &Mirror,
    ) -> Vec<Order<G::Input>> {
        let Some(picture) = &self.picture else { return Vec::new() };
        // Frames and ticks are out of step, so `previous` may be several ticks old.
        let span = picture.ticks[1].since(picture.ticks[0]).max(1) as f32;
        let mut scene = Scene {
            previous: &picture.previous,
            fraction: (span - 1.0 + picture.fraction) / span,
            events: &self.cues.events,
            jumped: self.cues.jumped,
            paused: picture.standing.paused,
            seat: mirror.seat,
            seated: picture.standing.seated,
            names: &mirror.names,
            pending: &self.pending,
            signals: &self.cues.signals,
            ..Scene::still(&*picture.setup, &picture.state, picture.ticks[1])
        };
        self.stage.show(ui, &mut scene);
        scene.orders
    }

    fn help(&self) -> &str {
        self.stage.help()
    }

    fn inspector_toggle(&mut self, ui: &mut Ui) {
        self.stage.inspector_toggle(ui);
    }

    const OPENS_FILES: bool = true;

    fn report_screen(&self, report: &Report<G>) -> Option<Box<dyn Screen>> {
        Some(Box::new(Desync::new(&self.title, report.clone())))
    }

    fn count_figures(&self, replay: &Saved) -> Option<Receiver<Figures>> {
        Some(count_figures::<G>(replay.clone(), self.title.view.as_ref()?.count))
    }

    fn is_urgent(&self, seat: Seat) -> bool {
        let running = self.picture.as_ref().filter(|picture| !picture.standing.paused);
        running
            .zip(self.title.view.as_ref())
            .is_some_and(|(at, view)| (view.is_urgent)(&at.setup, &at.state, seat))
    }

    fn replay_screen(&self, path: &Path, names: Vec<String>) -> Option<Result<Box<dyn Screen>>> {
        Some(Viewer::open_named(&self.title, path, |_| names).map(|viewer| Box::new(viewer) as _))
    }
}
