//! ggrs.

use anyhow::Result;
use ggrs::{
    Config, DesyncDetection, GgrsError, GgrsRequest, Message, NonBlockingSocket, P2PSession,
    PlayerType, PredictRepeatLast, SessionBuilder,
};

use super::{Rival, Settings, Socket};
use crate::inputs::Input;
use crate::ours::{Trivial, fold};

impl<I: Input + Copy> Config for Trivial<I> {
    type Input = I;
    type InputPredictor = PredictRepeatLast;
    type State = u64;
    type Address = usize;
}

impl NonBlockingSocket<usize> for Socket<Message> {
    fn send_to(&mut self, message: &Message, to: &usize) {
        self.send(message, *to);
    }

    fn receive_all_messages(&mut self) -> Vec<(usize, Message)> {
        self.receive()
    }
}

pub struct Ggrs<I: Input + Copy> {
    session: P2PSession<Trivial<I>>,
    seat: usize,
    state: u64,
}

impl<I: Input + Copy> Rival<I> for Ggrs<I> {
    const NAME: &'static str = "ggrs";
    type Message = Message;

    fn start(
        seat: usize,
        seats: usize,
        settings: Settings,
        socket: Socket<Message>,
    ) -> Result<Self> {
        let mut builder = SessionBuilder::new()
            .with_num_players(seats)?
            .with_input_delay(settings.delay)
            .with_max_prediction_window(settings.prediction);
        if settings.checksums {
            builder = builder.with_desync_detection_mode(DesyncDetection::On { interval: 1 });
        }
        for other in 0..seats {
            let player = if other == seat { PlayerType::Local } else { PlayerType::Remote(other) };
            builder = builder.add_player(player, other)?;
        }
        Ok(Self { session: builder.start_p2p_session(socket)?, seat, state: 0 })
    }

    fn poll(&mut self) {
        self.session.poll_remote_clients();
    }

    fn frame(&mut self, input: I) -> Result<bool> {
        let before = self.session.current_frame();
        self.session.add_local_input(self.seat, input)?;
        let requests = match self.session.advance_frame() {
            Err(GgrsError::NotSynchronized) => return Ok(false),
            requests => requests?,
        };
        for request in requests {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(self.state), Some(self.state.into()));
                }
                GgrsRequest::LoadGameState { cell, .. } => self.state = cell.load().unwrap_or(0),
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.state = inputs.iter().map(|(input, _)| input).fold(self.state, fold);
                }
            }
        }
        self.session.events().for_each(drop);
        Ok(self.session.current_frame() > before)
    }

    fn size(message: &Message) -> usize {
        // Its socket uses bincode 1, whose bytes these are.
        let bytes = bincode::serde::encode_to_vec(message, bincode::config::legacy());
        bytes.expect("a message serializes").len()
    }
}
