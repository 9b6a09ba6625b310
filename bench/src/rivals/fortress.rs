//! fortress-rollback.

use anyhow::{Context, Result, bail};
use fortress_rollback::network::codec;
use fortress_rollback::{
    Config, DesyncDetection, FortressEvent, FortressRequest, Message, NonBlockingSocket,
    P2PSession, PlayerHandle, Replay, ReplayMetadata, SaveMode, SessionBuilder, SessionState,
};

use super::{Local, Rival, Settings, Socket, Types};
use crate::inputs::{Input, Inputs};
use crate::worlds::World;

impl<I: Input + Copy, W: World> Config for Types<I, W, usize> {
    type Input = I;
    type State = W;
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

pub struct Fortress<I: Input + Copy, W: World = u64> {
    session: P2PSession<Types<I, W, usize>>,
    seat: PlayerHandle,
    local: Local<W>,
}

impl<I: Input + Copy, W: World> Rival for Fortress<I, W> {
    const NAME: &'static str = "fortress";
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
        let mut builder = SessionBuilder::new()
            .with_num_players(seats)?
            .with_input_delay(settings.delay)?
            .with_max_prediction_window(settings.prediction)
            .with_save_mode(if settings.sparse { SaveMode::Sparse } else { SaveMode::EveryFrame })
            .with_desync_detection_mode(match settings.checksums {
                true => DesyncDetection::On { interval: 1 },
                false => DesyncDetection::Off,
            })
            .add_local_player(seat)?;
        for other in (0..seats).filter(|other| *other != seat) {
            builder = builder.add_remote_player(other, other)?;
        }
        let session = builder.start_p2p_session(socket)?;
        Ok(Self { session, seat: PlayerHandle::new(seat), local: Local::new(world) })
    }

    fn poll(&mut self) {
        self.session.poll_remote_clients();
    }

    fn frame(&mut self, input: I) -> Result<bool> {
        let Self { session, seat, local } = self;
        if session.current_state() != SessionState::Running || local.skips(session.max_prediction())
        {
            session.poll_remote_clients();
            return Ok(false);
        }
        let before = session.current_frame();
        session.add_local_input(*seat, input)?;
        for request in session.advance_frame()? {
            match request {
                FortressRequest::AdvanceFrame { inputs } => {
                    local.step(inputs.iter().map(|(input, _)| input.as_ref()));
                }
                FortressRequest::LoadGameState { cell, .. } => {
                    local.world.clone_from(&*cell.data().context("fortress has lost a state")?);
                }
                FortressRequest::SaveGameState { cell, frame } => {
                    cell.save(frame, Some(local.world.clone()), Some(local.world.checksum()));
                }
            }
        }
        for event in session.events() {
            match event {
                FortressEvent::WaitRecommendation { skip_frames } => local.to_skip += skip_frames,
                FortressEvent::DesyncDetected { frame, .. } => {
                    bail!("fortress desynced at {frame}")
                }
                _ => {}
            }
        }
        Ok(session.current_frame() > before)
    }

    fn local(&self) -> &Local<W> {
        &self.local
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
    let states = frames.iter().scan(0_u64, |state, frame| {
        state.advance(frame.iter().map(I::as_ref));
        Some(checksums.then_some(state.checksum()))
    });
    let library_version = "0.13.0".into();
    let metadata = ReplayMetadata { library_version, num_players, total_frames, skipped_frames: 0 };
    Ok(Replay { num_players, checksums: states.collect(), frames, metadata }.to_bytes()?.len())
}
