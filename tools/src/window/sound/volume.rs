//! The window's one speaker, and the volume that the user has set.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use eframe::egui::{Context, Id, Slider, Ui};
use instep_net::Storage;
use instep_os::fs;

use super::{Sound, Speaker};

const FILE: &str = "volume.txt";
const USUAL_PERCENT: u8 = 60;

struct Audio {
    speaker: Speaker,
    percent: u8,
    file: Option<PathBuf>,
}

type Shared = Arc<Mutex<Audio>>;

/// Gives `context` sound, at the volume last set in `storage`. Without this call it is silent.
pub fn install(context: &Context, storage: &Storage) {
    let file = storage.path(FILE).ok().flatten();
    let kept = file.as_ref().and_then(|file| fs::read_to_string(file).ok());
    let percent =
        kept.and_then(|text| text.trim_matches(|c: char| !c.is_ascii_digit()).parse().ok());
    let audio =
        Audio { speaker: Speaker::new(), percent: percent.unwrap_or(USUAL_PERCENT).min(100), file };
    context.data_mut(|data| data.insert_temp::<Shared>(Id::NULL, Arc::new(Mutex::new(audio))));
}

fn with_audio(context: &Context, work: impl FnOnce(&mut Audio)) {
    if let Some(audio) = context.data(|data| data.get_temp::<Shared>(Id::NULL)) {
        work(&mut audio.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

pub fn play(context: &Context, sound: Sound) {
    with_audio(context, |audio| audio.play(sound));
}

/// The control for the volume.
pub fn slider(ui: &mut Ui) {
    with_audio(&ui.ctx().clone(), |audio| {
        let slider = ui.add(Slider::new(&mut audio.percent, 0..=100).suffix("%").text("Volume"));
        if slider.drag_stopped() || slider.changed() && !slider.dragged() {
            audio.play(Sound::Coin);
            // If it cannot be kept, the next window has the usual volume.
            let text = audio.percent.to_string();
            let _ =
                audio.file.as_ref().map(|file| instep_replay::replace_file(file, text.as_bytes()));
        }
    });
}

impl Audio {
    fn play(&self, sound: Sound) {
        self.speaker.play(sound, f32::from(self.percent) / 100.0);
    }
}
