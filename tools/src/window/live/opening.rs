//! A session that is being opened. With a relay that takes seconds, so it has a thread.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};

use eframe::egui::{Context, Ui};
use instep_net::{Error, Session};
use instep_os::task::Background;
use instep_sim::Game;

use super::{GamePresenter, Live};
use crate::Title;
use crate::console::Output;
use crate::live::Wishes;
use crate::live::news;
use crate::window::chrome;
use crate::window::frame::{Flow, Screen};

pub enum Opening<G: Game> {
    Waiting(Arc<Title<G>>, Wishes, Option<Output>, Receiver<Result<Session<G>, Error>>),
    Failed(Error),
    Open(Box<Live<GamePresenter<G>>>),
}

impl<G: Game> Opening<G> {
    pub fn new(
        title: Arc<Title<G>>,
        wishes: Wishes,
        out: Option<Output>,
        open: impl FnOnce() -> Result<Session<G>, Error> + Send + 'static,
    ) -> Self {
        let (done, opened) = mpsc::channel();
        match Background::spawn("opening", || async move { drop(done.send(open())) }) {
            Ok(_) => Self::Waiting(title, wishes, out, opened),
            Err(cause) => Self::Failed(Error::Start(cause)),
        }
    }
}

impl<G: Game> Screen for Opening<G> {
    fn poll(&mut self, context: &Context) {
        if let Self::Waiting(title, wishes, out, opened) = self
            && let Ok(opened) = opened.try_recv()
        {
            let live = |session: Session<G>| {
                if let Some((ticket, out)) = session.ticket().zip(out.as_ref()) {
                    news::tell_ticket(G::NAME, ticket, "This player's ticket", out);
                }
                let game = GamePresenter::new(Arc::clone(title));
                Live::new(game, session, std::mem::take(wishes), out.take())
            };
            *self = opened.map(live).map(Box::new).map_or_else(Self::Failed, Self::Open);
        }
        if let Self::Open(live) = self {
            live.poll(context);
        }
    }

    fn may_close(&mut self) -> bool {
        let Self::Open(live) = self else { return true };
        live.may_close()
    }

    fn show(&mut self, ui: &mut Ui) -> Flow {
        match self {
            Self::Waiting(..) => Flow::leave_if(chrome::busy(ui, "Connecting…", None)),
            Self::Failed(error) => Flow::leave_if(chrome::failure(ui, "Could not begin", error)),
            Self::Open(live) => live.show(ui),
        }
    }
}
