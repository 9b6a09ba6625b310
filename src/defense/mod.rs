//! The defense game, as the command line and the window know it.

mod feed;
#[cfg(feature = "window")]
mod view;

use instep_defense::{Content, Defense, Files, MAX_PLAYERS, Setup};
use instep_tools::{DataFiles, Embedded, Options, Result, Title};

const DATA: Embedded = &[
    ("config.json", include_str!("../../data/config.json")),
    ("stages.json", include_str!("../../data/stages.json")),
    ("units.json", include_str!("../../data/units.json")),
    ("enemies.json", include_str!("../../data/enemies.json")),
    ("waves.json", include_str!("../../data/waves.json")),
];

/// The `--stage` that leaves the choice to the seed.
const ANY_STAGE: &str = "random";

/// The game with its data, options, bot and watch feed.
pub fn title() -> Title<Defense> {
    let title = Title::new(setup)
        .about("A co-op tower defense for one to four players")
        .players(MAX_PLAYERS)
        .data(DATA)
        .option("mode", "Play the rounds of this mode", |files| Ok(read(files)?.mode_names()))
        .option("stage", "Play on this stage", |files| {
            Ok([vec![ANY_STAGE.to_owned()], read(files)?.stage_names()].concat())
        })
        .summary(summary)
        .bot(instep_defense::bot)
        .watch(feed::EVERY_TICKS, feed::snapshot);
    #[cfg(feature = "window")]
    let title = title.view::<view::DefenseView>();
    title
}

fn summary(setup: &Setup) -> String {
    let mode = &setup.config().default_mode;
    match &setup.content().stage_names()[..] {
        [stage] => format!("The {mode} mode, on {stage}"),
        _ => format!("The {mode} mode, on a random stage"),
    }
}

fn read(files: &DataFiles) -> Result<Content> {
    Ok(Content::read(Files {
        config: &files.text("config.json")?,
        stages: &files.text("stages.json")?,
        units: &files.text("units.json")?,
        enemies: &files.text("enemies.json")?,
        waves: &files.text("waves.json")?,
    })?)
}

fn setup(files: &DataFiles, options: &Options) -> Result<Setup> {
    let stage = options.get("stage").filter(|&stage| stage != ANY_STAGE);
    Ok(Setup::new(read(files)?, options.get("mode"), stage)?)
}
