//! Measures how long scrubbing through a whole match of defense holds a frame.

use std::time::{Duration, Instant};

use instep_replay::{BotMatch, Destination, RecordOptions};
use instep_sim::{Rng, Start, Tick};
use instep_tools::Options;
use instep_tools::window::egui::{Context, Pos2, RawInput, Rect, vec2};
use instep_tools::window::{Viewer, theme};

/// Jumps to the end of a replay that has just been opened, then to 2,000 random ticks.
#[test]
#[ignore = "a measurement: cargo test --release --bin instep scrub -- --ignored --nocapture"]
fn scrub_frames() {
    let (title, folder) = (crate::defense::title(), tempfile::tempdir().unwrap());
    let (setup, path) = (title.setup(None, &Options::default()).unwrap(), folder.path().join("a"));
    let to = Destination::File { path: path.clone(), overwrite: false };
    let played = BotMatch::<instep_defense::Defense>::new(
        setup,
        Start { seed: 1, seats: 4 },
        instep_defense::bot,
    );
    let last = played.record(to, RecordOptions::default()).unwrap().open().unwrap().info().ticks;

    let context = Context::default();
    theme::install(&context);
    let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, vec2(1280.0, 720.0)));
    let (mut viewer, mut rng) = (Viewer::open(&title, &path).unwrap(), Rng::new(1));
    let mut frames: Vec<Duration> = Vec::new();
    for target in std::iter::once(last).chain((0..2000).map(|_| Tick(rng.below(last.0)))) {
        viewer.pause_at(target);
        while viewer.tick() != target {
            let began = Instant::now();
            let input = RawInput { screen_rect, ..RawInput::default() };
            let mut output = context.run_ui(input, |ui| _ = viewer.show(ui));
            output.textures_delta.clear();
            std::hint::black_box(context.tessellate(output.shapes, output.pixels_per_point));
            frames.push(began.elapsed());
        }
    }
    frames.sort();
    let [median, high, worst] = [50, 99, 100].map(|share| frames[(frames.len() - 1) * share / 100]);
    println!(
        "{last} ticks, {} frames: median {median:.2?}, 99th percentile {high:.2?}, worst {worst:.2?}",
        frames.len()
    );
}
