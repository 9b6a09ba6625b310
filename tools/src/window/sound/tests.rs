//! The sounds and their mixing, without a device.

use super::Sound::{self, *};
use super::mixer::Mixer;

const RATE: u32 = 48_000;
const ALL: [Sound; 11] =
    [Click, Coin, Refusal, Hit, Spell, Begin, Victory, Defeat, Message, Ping, Alarm];

fn take(mixer: &Mixer, milliseconds: usize) -> Vec<f32> {
    let mut samples = vec![f32::NAN; milliseconds * 48];
    mixer.fill(&mut samples, RATE, 1);
    samples
}

/// A second and a half of `sounds`, started together.
fn wave(sounds: &[Sound], volume: f32) -> Vec<f32> {
    let mixer = Mixer::default();
    sounds.iter().for_each(|&sound| mixer.start(sound, volume));
    take(&mixer, 1500)
}

fn peak(samples: &[f32]) -> f32 {
    assert!(samples.iter().all(|it| it.is_finite()));
    samples.iter().fold(0.0, |most, it| it.abs().max(most))
}

#[test]
fn every_sound_is_audible_short_and_starts_and_ends_gently() {
    for sound in ALL {
        let wave = wave(&[sound], 1.0);
        assert!((0.1..0.6).contains(&peak(&wave)), "{sound:?}");
        let end = wave.iter().rposition(|&it| it != 0.0).unwrap();
        assert!((40 * 48..1400 * 48).contains(&end), "{sound:?}");
        assert!(peak(&wave[..4]) < 0.01 && peak(&wave[end - 48..]) < 0.001, "{sound:?}");
    }
}

#[test]
fn no_two_sounds_are_alike() {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let waves = ALL.map(|sound| (sound, wave(&[sound], 1.0)));
    for (number, (one, a)) in waves.iter().enumerate() {
        for (other, b) in &waves[..number] {
            let correlation = dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
            assert!(correlation.abs() < 0.5, "{one:?} and {other:?}: {correlation}");
        }
    }
}

#[test]
fn the_volume_runs_from_silence_to_full() {
    for volume in [0.0, -1.0, f32::NAN] {
        assert_eq!(peak(&wave(&ALL, volume)), 0.0);
    }
    assert!(peak(&wave(&[Coin], 0.5)) < 0.5 * peak(&wave(&[Coin], 1.0)));
    assert_eq!(wave(&[Coin], f32::INFINITY), wave(&[Coin], 1.0));
}

#[test]
fn quiet_sounds_add_up_and_loud_ones_stay_in_range() {
    let [coin, hit, both] = [&[Coin][..], &[Hit], &[Coin, Hit]].map(|it| wave(it, 0.2));
    assert!((0..both.len()).all(|at| (coin[at] + hit[at] - both[at]).abs() < 1e-4));
    assert!(peak(&wave(&ALL, 1.0)) <= 1.0);
}

#[test]
fn a_sound_starts_again_only_after_60_milliseconds() {
    let once = wave(&[Ping], 1.0);
    for (pause, again) in [(0, false), (55, false), (65, true)] {
        let mixer = Mixer::default();
        mixer.start(Ping, 1.0);
        let mut wave = take(&mixer, pause);
        mixer.start(Ping, 1.0);
        wave.extend(take(&mixer, 1500 - pause));
        assert_eq!(wave != once, again, "after {pause} ms");
    }
}

#[test]
fn the_thirteenth_voice_takes_the_place_of_the_oldest() {
    let after_victories = |first: bool| {
        let mixer = Mixer::default();
        mixer.start(Defeat, if first { 1.0 } else { 0.0 });
        for _ in 0..12 {
            take(&mixer, 65);
            mixer.start(Victory, 1.0);
        }
        take(&mixer, 100)
    };
    assert_eq!(after_victories(true), after_victories(false));
}

#[test]
fn a_sound_is_the_same_at_any_rate_and_on_every_channel() {
    let (mixer, mut stereo) = (Mixer::default(), vec![0.0; 24_000]);
    mixer.start(Begin, 1.0);
    stereo.chunks_mut(500).for_each(|block| mixer.fill(block, RATE / 2, 2));
    for (frame, mono) in stereo.chunks(2).zip(wave(&[Begin], 1.0).into_iter().step_by(2)) {
        assert!(frame[0] == frame[1] && (frame[0] - mono).abs() < 1e-3);
    }
}
