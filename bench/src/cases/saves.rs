//! Writing and loading saves of young and old matches.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use instep_defense::Defense;
use instep_net::lab::Tally;
use instep_net::{Hosting, Owner, Save};
use instep_replay::{Destination, SavedMatch};
use instep_sim::simulation::Position;
use instep_sim::{Checkpoint, Frame, Game, GameSimulation, Rng, Seat, Simulation, Start, Tick};

use crate::meter::{Cost, median};
use crate::table::Row;
use crate::{Bench, defense};

const MINUTE: Tick = Tick(60 * 60);
const TEN_HOURS: Tick = Tick(600 * MINUTE.0);

pub fn run(bench: &mut Bench) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (start, file) = (Start { seed: bench.seed, seats: 4 }, folder.path().join("a.save"));
    for (size, bytes) in [("10 KB", 10_000), ("8 MB", 8_000_000)] {
        let [young, old] =
            [MINUTE, TEN_HOURS].map(|age| time(&bytes, start, &tally(bytes, start, age)?, &file));
        bench.table.add(old?.row(&format!("a state of {size}, after 10 hours"), young?))?;
    }
    let mut player = defense::hour(bench.seed, Destination::Memory)?.open()?.player::<Defense>()?;
    let [young, old] = [MINUTE, Tick::MAX].map(|age| {
        player.seek(player.nearest(age))?;
        time(&**player.setup(), start, player.checkpoint(), &file)
    });
    bench.table.add(old?.row("defense, after an hour", young?))
}

/// Four bots' match at the tick `age`. Only its last state is hashed.
fn tally(bytes: u32, start: Start, age: Tick) -> Result<Checkpoint<Tally>> {
    let (mut state, mut rng) = (Tally::start(&bytes, &start), Rng::new(start.seed));
    for tick in (1..=age.0).map(Tick) {
        let inputs = (0..start.seats).map(|seat| Tally::bot(&bytes, &state, Seat(seat), &mut rng));
        let frame = Frame::new(tick, inputs.collect());
        Tally::step(&bytes, &mut state, &frame, &mut Vec::new());
    }
    let at = Position::first(&start, instep_sim::encoding::hash(&state)?);
    Ok(Checkpoint::new(Position { tick: age, ..at }, state))
}

/// The medians, in milliseconds.
struct Times {
    copy: f64,
    write: f64,
    load: f64,
    file_bytes: u64,
}

impl Times {
    fn row(self, case: &str, young: Self) -> Row {
        (Row::new(case, self.load, "ms").against([("after a minute", young.load)]))
            .with("on_the_game's_thread", self.copy)
            .with("writing", self.write)
            .with("file_KB", self.file_bytes as f64 / 1e3)
    }
}

fn time<G: Game>(setup: &G::Setup, start: Start, at: &Checkpoint<G>, file: &Path) -> Result<Times> {
    let world = GameSimulation::<G>::new();
    let (naming, mut samples) = (world.naming().context("no names")?, [const { Vec::new() }; 3]);
    for _ in 0..21 {
        let (copy, checkpoint) = Cost::of(|| GameSimulation::encode_checkpoint(at));
        let saved = SavedMatch {
            setup: GameSimulation::<G>::encode(setup)?.into(),
            start,
            tick_rate: G::tick_rate(setup),
            owners: vec![Owner::Bot; start.seats.into()],
            checkpoint: checkpoint?,
        };
        let (write, written) = Cost::of(|| saved.write(&world.identity(), &*naming, file));
        let (load, hosting) =
            Cost::of(|| Hosting::<G>::from_save(&written.and_then(|()| Save::open(file))?));
        ensure!(hosting?.resume.map(|it| it.hash) == Some(at.hash), "another state was loaded");
        samples.iter_mut().zip([copy, write, load]).for_each(|(all, cost)| all.push(cost.millis()));
    }
    let [copy, write, load] = samples.map(median);
    Ok(Times { copy, write, load, file_bytes: std::fs::metadata(file)?.len() })
}
