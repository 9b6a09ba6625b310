//! Plays sounds from a thread of its own, so that no device can hold up the window.

use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::Sound;
use super::device::Device;
use super::mixer::{self, Mixer};

/// The most sounds that wait for the thread.
const QUEUE: usize = 256;
/// A sound that has waited so long no longer belongs to what is on the screen.
const STALE: Duration = Duration::from_secs(1);
/// The silence after which the device is closed, so that it can sleep.
const LINGER: Duration = Duration::from_secs(60);
/// The least time between two attempts to open the device.
const RETRY: Duration = Duration::from_secs(5);

struct Request {
    sound: Sound,
    volume: f32,
    made: Instant,
}

/// Plays [`Sound`]s on the system's default device. Without a device it is silent.
#[derive(Default)]
pub(crate) struct Speaker {
    requests: OnceLock<SyncSender<Request>>,
}

impl Speaker {
    /// Opens nothing yet: the first audible sound does.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds `sound` to those that are playing, at a `volume` from 0 to 1. It never blocks.
    pub fn play(&self, sound: Sound, volume: f32) {
        if !mixer::is_audible(volume) {
            return;
        }
        let requests = self.requests.get_or_init(|| {
            let (sender, receiver) = mpsc::sync_channel(QUEUE);
            thread::Builder::new().name("speaker".into()).spawn(move || serve(&receiver)).ok();
            sender
        });
        requests.try_send(Request { sound, volume, made: Instant::now() }).ok();
    }
}

/// Runs until the speaker is dropped.
fn serve(requests: &Receiver<Request>) {
    let mut output: Option<(Device, Mixer)> = None;
    let mut tried: Option<Instant> = None;
    loop {
        let request = match requests.recv_timeout(LINGER) {
            Ok(request) => request,
            Err(RecvTimeoutError::Timeout) => {
                output = None;
                continue;
            }
            Err(RecvTimeoutError::Disconnected) => return,
        };
        output.take_if(|(device, _)| device.is_lost());
        if output.is_none() && tried.is_none_or(|at| at.elapsed() >= RETRY) {
            let mixer = Mixer::default();
            output = Device::open(mixer.clone()).map(|device| (device, mixer));
            tried = Some(Instant::now());
        }
        if let Some((_, mixer)) = &output
            && request.made.elapsed() < STALE
        {
            mixer.start(request.sound, request.volume);
        }
    }
}
