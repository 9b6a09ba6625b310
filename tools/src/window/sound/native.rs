//! The sound device on Windows and macOS, through cpal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cpal::ErrorKind;
use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};

use super::mixer::Mixer;

/// Plays a mixer until it is dropped.
pub(super) struct Device {
    _stream: cpal::Stream,
    lost: Arc<AtomicBool>,
}

impl Device {
    /// `None` if there is no device, or it will not play.
    pub fn open(mixer: Mixer) -> Option<Self> {
        let device = cpal::default_host().default_output_device()?;
        let config: cpal::StreamConfig = device.default_output_config().ok()?.into();
        let (rate, channels) = (config.sample_rate, usize::from(config.channels).max(1));
        // Both systems mix in floats, whatever the hardware takes.
        let fill = move |samples: &mut [f32], _: &_| mixer.fill(samples, rate, channels);
        let lost = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&lost);
        let failed = move |error: cpal::Error| match error.kind() {
            ErrorKind::DeviceChanged | ErrorKind::Xrun | ErrorKind::RealtimeDenied => {}
            _ => flag.store(true, Ordering::Relaxed),
        };
        let stream = device.build_output_stream(config, fill, failed, None).ok()?;
        stream.play().ok()?;
        Some(Self { _stream: stream, lost })
    }

    /// Whether it has stopped for good.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }
}
