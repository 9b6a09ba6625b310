//! ggrs.

use std::fmt::Debug;
use std::hash::Hash;

use anyhow::{Context, Result, bail};
use ggrs::{
    Config, DesyncDetection, GgrsError, GgrsEvent, GgrsRequest, Message, NonBlockingSocket,
    P2PSession, PlayerType, PredictRepeatLast, SessionBuilder,
};

use super::{Local, Rival, Settings, Socket, Types};
use crate::inputs::Input;
use crate::worlds::World;

/// Where a peer is: a seat's number on the virtual network, or a socket's address.
pub trait Address: Clone + Eq + Hash + Debug + 'static {}

impl<A: Clone + Eq + Hash + Debug + 'static> Address for A {}

impl<I: Input + Copy, W: World, A: Address> Config for Types<I, W, A> {
    type Input = I;
    type InputPredictor = PredictRepeatLast;
    type State = W;
    type Address = A;
}

impl NonBlockingSocket<usize> for Socket<Message> {
    fn send_to(&mut self, message: &Message, to: &usize) {
        self.send(message, *to);
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        self.receive()
    }
}

pub struct Ggrs<I: Input + Copy, W: World = u64, A: Address = usize> {
    session: P2PSession<Types<I, W, A>>,
    seat: usize,
    local: Local<W>,
}

impl<I: Input + Copy, W: World, A: Address> Ggrs<I, W, A> {
    /// The peer in `seat`, among the players at `addresses`.
    pub fn on(
        socket: impl NonBlockingSocket<A> + 'static,
        seat: usize,
        addresses: &[A],
        settings: Settings,
        world: W,
    ) -> Result<Self> {
        let mut builder = SessionBuilder::new()
            .with_num_players(addresses.len())?
            .with_input_delay(settings.delay)
            .with_max_prediction_window(settings.prediction)
            .with_sparse_saving_mode(settings.sparse);
        if settings.checksums {
            builder = builder.with_desync_detection_mode(DesyncDetection::On { interval: 1 });
        }
        for (other, address) in addresses.iter().cloned().enumerate() {
            let player =
                if other == seat { PlayerType::Local } else { PlayerType::Remote(address) };
            builder = builder.add_player(player, other)?;
        }
        Ok(Self { session: builder.start_p2p_session(socket)?, seat, local: Local::new(world) })
    }

    /// One turn of a game's loop. Says whether the game advanced, and fails on a desync.
    pub fn advance(&mut self, input: I) -> Result<bool> {
        let Self { session, seat, local } = self;
        if local.skips(session.max_prediction()) {
            session.poll_remote_clients();
            return Ok(false);
        }
        let before = session.current_frame();
        session.add_local_input(*seat, input)?;
        let requests = match session.advance_frame() {
            Err(GgrsError::NotSynchronized | GgrsError::PredictionThreshold) => return Ok(false),
            requests => requests?,
        };
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(local.world.clone()), Some(local.world.checksum()));
                }
                GgrsRequest::LoadGameState { cell, .. } => {
                    local.world.clone_from(&*cell.data().context("ggrs has lost a state")?);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    local.step(inputs.iter().map(|(input, _)| input.as_ref()));
                }
            }
        }
        for event in session.events() {
            match event {
                GgrsEvent::WaitRecommendation { skip_frames } => local.to_skip += skip_frames,
                GgrsEvent::DesyncDetected { frame, .. } => bail!("ggrs desynced at {frame}"),
                _ => {}
            }
        }
        Ok(session.current_frame() > before)
    }
}

impl<I: Input + Copy, W: World> Rival for Ggrs<I, W> {
    const NAME: &'static str = "ggrs";
    type Input = I;
    type World = W;
    type Message = Message;

    fn start(
        seat: usize,
        seats: usize,
        settings: Settings,
        world: W,
        socket: Socket<Message>,
    ) -> Result<Self> {
        Self::on(socket, seat, &Vec::from_iter(0..seats), settings, world)
    }

    fn poll(&mut self) {
        self.session.poll_remote_clients();
    }

    fn frame(&mut self, input: I) -> Result<bool> {
        self.advance(input)
    }

    fn local(&self) -> &Local<W> {
        &self.local
    }

    fn size(message: &Message) -> usize {
        // Its socket uses bincode 1, whose bytes these are.
        let bytes = bincode::serde::encode_to_vec(message, bincode::config::legacy());
        bytes.expect("a message serializes").len()
    }
}
