//! fortress-rollback.

use anyhow::Result;
use fortress_rollback::network::codec;
use fortress_rollback::{
    Config, DesyncDetection, FortressRequest, Message, NonBlockingSocket, P2PSession, PlayerHandle,
    Replay, ReplayMetadata, SessionBuilder, SessionState,
};

use super::{Rival, Settings, Socket};
use crate::inputs::{Input, Inputs};
use crate::ours::{Trivial, fold};

impl<I: Input + Copy> Config for Trivial<I> {
    type Input = I;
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

pub struct Fortress<I: Input + Copy> {
    session: P2PSession<Trivial<I>>,
    seat: PlayerHandle,
    state: u64,
}

impl<I: Input + Copy> Rival<I> for Fortress<I> {
    const NAME: &'static str = "fortress";
    type Message = Message;

    fn start(
        seat: usize,
        seats: usize,
        settings: Settings,
        socket: Socket<Message>,
    ) -> Result<Self> {
        let mut builder = SessionBuilder::new()
            .with_num_players(seats)?
            .with_input_delay(settings.delay)?
            .with_max_prediction_window(settings.prediction)
            .with_desync_detection_mode(match settings.checksums {
                true => DesyncDetection::On { interval: 1 },
                false => DesyncDetection::Off,
            })
            .add_local_player(seat)?;
        for other in (0..seats).filter(|other| *other != seat) {
            builder = builder.add_remote_player(other, other)?;
        }
        let session = builder.start_p2p_session(socket)?;
        Ok(Self { session, seat: PlayerHandle::new(seat), state: 0 })
    }

    fn poll(&mut self) {
        self.session.poll_remote_clients();
    }

    fn frame(&mut self, input: I) -> Result<bool> {
        if self.session.current_state() != SessionState::Running {
            self.poll();
            return Ok(false);
        }
        let before = self.session.current_frame();
        self.session.add_local_input(self.seat, input)?;
        for request in self.session.advance_frame()? {
            match request {
                FortressRequest::AdvanceFrame { inputs } => {
                    self.state = inputs.iter().map(|(input, _)| input).fold(self.state, fold);
                }
                FortressRequest::LoadGameState { cell, frame } => {
                    self.state = cell.load_or_err(frame)?;
                }
                FortressRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(self.state), Some(self.state.into()));
                }
            }
        }
        self.session.events().for_each(drop);
        Ok(self.session.current_frame() > before)
    }

    fn size(message: &Message) -> usize {
        codec::encode(message).expect("a message serializes").len()
    }
}

/// The size of its replay of `inputs`, with a checksum a tick or with none.
pub fn replay_bytes<I: Input + Copy>(inputs: &Inputs, checksums: bool) -> Result<usize> {
    let (num_players, total_frames) = (inputs.seats().into(), inputs.ticks());
    let frame = |tick| (0..num_players).map(|seat| inputs.get::<I>(seat, tick)).collect();
    let frames: Vec<Vec<I>> = (0..total_frames).map(frame).collect();
    let states = frames.iter().scan(0, |state, frame| {
        *state = frame.iter().fold(*state, fold);
        Some(checksums.then_some(u128::from(*state)))
    });
    let library_version = "0.13.0".into();
    let metadata = ReplayMetadata { library_version, num_players, total_frames, skipped_frames: 0 };
    Ok(Replay { num_players, checksums: states.collect(), frames, metadata }.to_bytes()?.len())
}
