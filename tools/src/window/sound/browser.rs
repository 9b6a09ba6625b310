//! Plays sounds through Web Audio, which mixes them off the page's thread.

use wasm_bindgen::prelude::wasm_bindgen;

use super::Sound;
use super::mixer::{self, Mixer};

const RATE: u32 = 44_100;

#[wasm_bindgen(module = "/src/window/sound/browser.js")]
extern "C" {
    fn knows(sound: u8) -> bool;
    fn learn(sound: u8, samples: &[f32], rate: u32);
    fn play(sound: u8, gain: f32, gap: f64);
}

/// Plays [`Sound`]s, once the player has clicked or typed: a browser is silent until then.
pub(crate) struct Speaker;

impl Speaker {
    pub fn new() -> Self {
        Self
    }

    /// Adds `sound` to those that are playing, at a `volume` from 0 to 1.
    pub fn play(&self, sound: Sound, volume: f32) {
        if !mixer::is_audible(volume) {
            return;
        }
        if !knows(sound as u8) {
            let mut samples = vec![0.0; (sound.seconds() * RATE as f32) as usize + 1];
            let mixer = Mixer::default();
            mixer.start(sound, 1.0);
            mixer.fill(&mut samples, RATE, 1);
            learn(sound as u8, &samples, RATE);
        }
        play(sound as u8, mixer::gain(volume), mixer::GAP);
    }
}
