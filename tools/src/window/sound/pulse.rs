//! The sound device on Linux and the BSDs: a PulseAudio or PipeWire server, reached by its socket.
//! That needs no system library, to build or to run.

use std::io::{BufReader, Read};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{self, Command, CommandReply, ProtocolError};

use super::mixer::Mixer;

const RATE: u32 = 48_000;
const SAMPLE_BYTES: u32 = 4;
/// What the server is asked to keep ahead of the listener: 50 ms.
const LATENCY_BYTES: u32 = RATE / 20 * SAMPLE_BYTES;
/// How long the server may take over each step of the greeting.
const PATIENCE: Duration = Duration::from_secs(3);

/// Plays a mixer until it is dropped.
pub(super) struct Device {
    socket: UnixStream,
    feeder: JoinHandle<Result<(), ProtocolError>>,
}

impl Device {
    /// `None` if there is no server, or it will not play.
    pub fn open(mixer: Mixer) -> Option<Self> {
        let socket = UnixStream::connect(pulseaudio::socket_path_from_env()?).ok()?;
        let reader = BufReader::new(socket.try_clone().ok()?);
        let mut server = Server { socket: reader, version: protocol::MAX_VERSION };
        socket.set_read_timeout(Some(PATIENCE)).ok()?;
        let stream = server.greet().and_then(|()| server.create_stream()).ok()?;
        socket.set_read_timeout(None).ok()?;
        let feed = move || server.feed(&stream, &mixer);
        Some(Self { socket, feeder: thread::Builder::new().name("sound".into()).spawn(feed).ok()? })
    }

    /// Whether it has stopped for good.
    pub fn is_lost(&self) -> bool {
        self.feeder.is_finished()
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // This ends the feeder too.
        self.socket.shutdown(Shutdown::Both).ok();
    }
}

struct Server {
    socket: BufReader<UnixStream>,
    version: u16,
}

impl Server {
    fn ask<R: CommandReply>(&mut self, command: &Command) -> Result<R, ProtocolError> {
        protocol::write_command_message(self.socket.get_mut(), 0, command, self.version)?;
        Ok(protocol::read_reply_message(&mut self.socket, self.version)?.1)
    }

    fn greet(&mut self) -> Result<(), ProtocolError> {
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let reply: protocol::AuthReply = self.ask(&Command::Auth(protocol::AuthParams {
            version: self.version,
            supports_shm: false,
            supports_memfd: false,
            // PipeWire has no cookie, but insists on the length of one.
            cookie: cookie.unwrap_or_else(|| vec![0; 256]),
        }))?;
        self.version = self.version.min(reply.version);
        let mut props = protocol::Props::new();
        props.set(protocol::Prop::ApplicationName, c"instep");
        self.ask::<protocol::SetClientNameReply>(&Command::SetClientName(props)).map(drop)
    }

    fn create_stream(&mut self) -> Result<protocol::CreatePlaybackStreamReply, ProtocolError> {
        let format = protocol::SampleFormat::Float32Le;
        let mut props = protocol::Props::new();
        props.set(protocol::Prop::MediaName, c"Game sounds");
        self.ask(&Command::CreatePlaybackStream(protocol::PlaybackStreamParams {
            sample_spec: protocol::SampleSpec { format, channels: 1, sample_rate: RATE },
            channel_map: protocol::ChannelMap::mono(),
            buffer_attr: BufferAttr { target_length: LATENCY_BYTES, ..Default::default() },
            flags: StreamFlags { adjust_latency: true, ..Default::default() },
            props,
            ..Default::default()
        }))
    }

    /// Sends samples as the server asks for them.
    fn feed(
        mut self,
        stream: &protocol::CreatePlaybackStreamReply,
        mixer: &Mixer,
    ) -> Result<(), ProtocolError> {
        let mut wanted = stream.requested_bytes;
        loop {
            while wanted >= SAMPLE_BYTES {
                let count = wanted.min(LATENCY_BYTES) / SAMPLE_BYTES;
                let mut samples = vec![0.0; count as usize];
                mixer.fill(&mut samples, RATE, 1);
                let bytes: Vec<u8> = samples.into_iter().flat_map(f32::to_le_bytes).collect();
                protocol::write_memblock(self.socket.get_mut(), stream.channel, &bytes, 0)?;
                wanted -= count * SAMPLE_BYTES;
            }
            match self.next_command()? {
                Some(Command::Request(request)) => wanted = wanted.saturating_add(request.length),
                Some(Command::PlaybackStreamKilled(_)) => return Ok(()),
                _ => {}
            }
        }
    }

    /// Reads a whole message, so that one that the library does not know can be passed over.
    fn next_command(&mut self) -> Result<Option<Command>, ProtocolError> {
        let length = protocol::read_descriptor(&mut self.socket)?.length;
        let mut message = Vec::new();
        self.socket.by_ref().take(length.into()).read_to_end(&mut message)?;
        let command = Command::read_tag_prefixed(&mut message.as_slice(), self.version);
        Ok(command.ok().map(|(_, command)| command))
    }
}
