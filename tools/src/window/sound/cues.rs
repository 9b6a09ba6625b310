//! What each sound is made of: a few struck notes.

use std::f32::consts::TAU;

use super::Sound;

/// Seconds for a note to swell. A sudden start would be heard as a crack.
const ATTACK: f32 = 0.004;

/// The strengths of a note's first three harmonics, which add up to 1.
type Timbre = [f32; 3];

const SOFT: Timbre = [0.9, 0.1, 0.0];
const BELL: Timbre = [0.7, 0.2, 0.1];
const REED: Timbre = [0.55, 0.15, 0.3];

// Pitches, in hertz.
const C4: f32 = 261.63;
const E_FLAT4: f32 = 311.13;
const G4: f32 = 392.0;
const C5: f32 = 523.25;
const D5: f32 = 587.33;
const E5: f32 = 659.26;
const G5: f32 = 783.99;
const A5: f32 = 880.0;
const C6: f32 = 1046.5;
const E6: f32 = 1318.51;
const G6: f32 = 1567.98;

/// A tone that swells at once and dies away.
struct Note {
    /// Seconds into the sound.
    start: f32,
    seconds: f32,
    /// The pitch at its start and at its end.
    hertz: [f32; 2],
    level: f32,
    timbre: Timbre,
}

const fn note(start: f32, seconds: f32, hertz: f32, level: f32, timbre: Timbre) -> Note {
    glide(start, seconds, [hertz, hertz], level, timbre)
}

const fn glide(start: f32, seconds: f32, hertz: [f32; 2], level: f32, timbre: Timbre) -> Note {
    Note { start, seconds, hertz, level, timbre }
}

const CLICK: &[Note] = &[glide(0.0, 0.06, [900.0, 600.0], 0.25, SOFT)];
const COIN: &[Note] = &[note(0.0, 0.1, C6, 0.22, BELL), note(0.06, 0.26, G6, 0.22, BELL)];
const REFUSAL: &[Note] = &[note(0.0, 0.11, 220.0, 0.3, REED), note(0.1, 0.18, 174.61, 0.3, REED)];
const HIT: &[Note] =
    &[glide(0.0, 0.14, [240.0, 60.0], 0.4, BELL), glide(0.0, 0.04, [1100.0, 250.0], 0.15, REED)];
const SPELL: &[Note] =
    &[glide(0.0, 0.3, [G4, G6], 0.2, SOFT), glide(0.05, 0.3, [D5, 2.0 * C6], 0.12, SOFT)];
const BEGIN: &[Note] = &[note(0.0, 0.25, G4, 0.28, BELL), note(0.12, 0.4, C5, 0.28, BELL)];
const VICTORY: &[Note] = &[
    note(0.0, 0.25, C5, 0.25, BELL),
    note(0.13, 0.25, E5, 0.25, BELL),
    note(0.26, 0.25, G5, 0.25, BELL),
    note(0.39, 0.8, C6, 0.25, BELL),
    note(0.39, 0.8, E5, 0.14, SOFT),
];
const DEFEAT: &[Note] = &[
    note(0.0, 0.35, G4, 0.28, BELL),
    note(0.24, 0.35, E_FLAT4, 0.28, BELL),
    note(0.48, 0.8, C4, 0.28, BELL),
    note(0.48, 0.8, C4 / 2.0, 0.16, SOFT),
];
const MESSAGE: &[Note] = &[note(0.0, 0.12, A5, 0.2, SOFT), note(0.08, 0.16, D5, 0.2, SOFT)];
const PING: &[Note] = &[note(0.0, 0.3, E6, 0.24, SOFT), note(0.17, 0.28, E6, 0.08, SOFT)];
const ALARM: &[Note] = &[
    note(0.0, 0.14, A5, 0.34, REED),
    note(0.16, 0.14, A5, 0.34, REED),
    note(0.32, 0.3, A5, 0.34, REED),
];

impl Note {
    fn at(&self, time: f32) -> f32 {
        let age = time - self.start;
        if !(0.0..self.seconds).contains(&age) {
            return 0.0;
        }
        let (share, [from, to]) = (age / self.seconds, self.hertz);
        // The phase is the integral of the pitch.
        let phase = TAU * age * (from + (to - from) * share / 2.0);
        let harmonics = self.timbre.iter().zip([1.0, 2.0, 3.0]);
        let wave: f32 = harmonics.map(|(strength, times)| strength * (phase * times).sin()).sum();
        wave * self.level * (age / ATTACK).min(1.0) * (1.0 - share).powi(2)
    }
}

impl Sound {
    fn notes(self) -> &'static [Note] {
        match self {
            Self::Click => CLICK,
            Self::Coin => COIN,
            Self::Refusal => REFUSAL,
            Self::Hit => HIT,
            Self::Spell => SPELL,
            Self::Begin => BEGIN,
            Self::Victory => VICTORY,
            Self::Defeat => DEFEAT,
            Self::Message => MESSAGE,
            Self::Ping => PING,
            Self::Alarm => ALARM,
        }
    }

    /// How long it lasts.
    pub(super) fn seconds(self) -> f32 {
        self.notes().iter().map(|note| note.start + note.seconds).fold(0.0, f32::max)
    }

    /// Its wave, `time` seconds after its start.
    pub(super) fn at(self, time: f32) -> f32 {
        self.notes().iter().map(|note| note.at(time)).sum()
    }
}
