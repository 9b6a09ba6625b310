//! The sounds that are playing, summed into one wave.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Sound;

const MOST_VOICES: usize = 12;
/// The seconds before a sound can start again. Closer together, two are just one that is louder.
pub(super) const GAP: f64 = 0.06;

struct Voice {
    sound: Sound,
    gain: f32,
    /// Seconds played.
    age: f64,
}

/// Its clones share their voices: one starts sounds, and the device's thread takes the samples.
#[derive(Clone, Default)]
pub(super) struct Mixer(Arc<Mutex<Vec<Voice>>>);

impl Mixer {
    /// Starts `sound`, unless it has just started. With every voice taken, the oldest gives way.
    pub fn start(&self, sound: Sound, volume: f32) {
        let mut voices = self.voices();
        if !is_audible(volume) || voices.iter().any(|it| it.sound == sound && it.age < GAP) {
            return;
        }
        if voices.len() == MOST_VOICES {
            voices.remove(0);
        }
        voices.push(Voice { sound, gain: gain(volume), age: 0.0 });
    }

    /// Writes the next samples, at `rate` a second, the same to each of the interleaved `channels`.
    pub fn fill(&self, samples: &mut [f32], rate: u32, channels: usize) {
        let (mut voices, step) = (self.voices(), 1.0 / f64::from(rate));
        for frame in samples.chunks_mut(channels) {
            let mut sum = 0.0;
            for voice in voices.iter_mut() {
                sum += voice.gain * voice.sound.at(voice.age as f32);
                voice.age += step;
            }
            // Keeps a loud sum within ±1 without the harshness of clipping.
            frame.fill(sum.tanh());
        }
        voices.retain(|voice| voice.age < GAP.max(voice.sound.seconds().into()));
    }

    fn voices(&self) -> MutexGuard<'_, Vec<Voice>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The square makes equal steps of volume sound about equal.
pub(super) fn gain(volume: f32) -> f32 {
    volume.min(1.0).powi(2)
}

/// False for NaN too.
pub(super) fn is_audible(volume: f32) -> bool {
    volume > 0.0
}
