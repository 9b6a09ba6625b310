//! Rollback with the same world, links, inputs, delay, window and hash function on all sides.

use anyhow::Result;
use instep_net::lab::Profile;
use instep_net::{Config, Delay, Types};

use crate::Bench;
use crate::inputs::{self, Inputs, Pad, RATE};
use crate::meter::{Cost, Timer};
use crate::ours::bare::Mesh;
use crate::rivals::{self, Fortress, Ggrs, Settings};
use crate::side::{Side, Work, take_turns};
use crate::table::Row;
use crate::worlds::Field;

/// Two minutes.
const SECONDS: usize = 120;
const TICKS: usize = SECONDS * RATE as usize;
/// A fixed delay needs little time to settle.
const WARM_UP: usize = 3 * RATE as usize;
const RTT120: (&str, Profile) = ("rtt120", Profile::steady(120));
const FAR: (&str, Profile) = ("far", Profile::FAR);
/// Each state's name and bytes, and for how many seconds its cost is measured.
const SIZES: [(&str, usize, usize); 3] =
    [("4 KB", 4 << 10, SECONDS), ("64 KB", 64 << 10, 60), ("1 MB", 1 << 20, 10)];

/// What all sides play.
struct Workload<'a> {
    inputs: &'a Inputs,
    network: &'a (&'a str, Profile),
    seed: u64,
}

pub fn run(Bench { table, traces, seed }: &mut Bench) -> Result<()> {
    let seed = *seed;
    let made_up = |kind: fn(_, _, _) -> Inputs| [2, 4, 8].map(|seats| kind(seats, TICKS, seed));
    let (calm, pad) = (made_up(Inputs::calm), made_up(Inputs::pad));
    let mut human = inputs::duels(traces, TICKS);
    human.retain(|inputs| inputs.size == Some(size_of::<Pad>()));
    let on = |inputs, network| Workload { inputs, network, seed };
    let mut add = |case: String, measure: &dyn Fn(String) -> Result<Row>| {
        if table.wants(&case) { table.add(measure(case)?) } else { Ok(()) }
    };

    for network in [&RTT120, &FAR] {
        for load in calm.iter().chain(&pad).chain(&human).map(|inputs| on(inputs, network)) {
            add(format!("steps: {}", load.name()), &|case| load.steps(case))?;
        }
    }
    let easiest = calm.iter().map(|inputs| on(inputs, &RTT120));
    for load in easiest.chain(pad.iter().map(|inputs| on(inputs, &FAR))) {
        for size in SIZES {
            let case = format!("cost: {}, {}", load.name(), size.0);
            add(case, &|case| load.cost(case, size, Settings::ROLLBACK))?;
        }
    }
    let (load, sparse) =
        (on(&pad[1], &FAR), Settings { sparse: true, checksums: false, ..Settings::ROLLBACK });
    for size in SIZES {
        let case = format!("cost against sparse saving: {}, {}", load.name(), size.0);
        add(case, &|case| load.cost(case, size, sparse))?;
    }
    let numbered = Inputs::numbered(2, WARM_UP + TICKS);
    add("own input to own screen: rtt120".into(), &|case| on(&numbered, &RTT120).response(case))
}

/// Our options for the rivals' `settings`.
pub fn config<T: Types>(Settings { delay, prediction, .. }: Settings) -> Config<T> {
    Config { delay: Delay::Fixed(delay as u32), rollback: prediction as u32, ..Config::default() }
}

type Sides<'a> =
    (Mesh<Field>, rivals::Match<'a, Ggrs<Pad, Field>>, rivals::Match<'a, Fortress<Pad, Field>>);

impl Workload<'_> {
    fn name(&self) -> String {
        format!("{}, {}", self.network.0, self.inputs.name())
    }

    fn start(&self, bytes: usize, settings: Settings) -> Result<Sides<'_>> {
        let (&Self { inputs, network: (_, profile), seed }, world) = (self, Field::new(bytes));
        Ok((
            Mesh::start(inputs, profile, seed, |_| (world.clone(), config(settings)))?,
            rivals::Match::start(inputs, profile, settings, &world, seed)?,
            rivals::Match::start(inputs, profile, settings, &world, seed)?,
        ))
    }

    /// Our work, and the rivals'.
    fn play(&self, bytes: usize, seconds: usize, settings: Settings) -> Result<(Work, Vec<Work>)> {
        let (ours, ggrs, fortress) = self.start(bytes, settings)?;
        let mut sides: [Box<dyn Side>; 3] = [Box::new(ours), Box::new(ggrs), Box::new(fortress)];
        let mut works = take_turns(&mut sides, Timer::Cpu, WARM_UP, seconds / 2, 2)?;
        Ok((works.remove(0), works))
    }

    fn steps(&self, case: String) -> Result<Row> {
        let (ours, rivals) = self.play(64, SECONDS, Settings::ROLLBACK)?;
        let speed = |work: &Work| {
            100.0 * work.ticks_a_second / f64::from(RATE * u32::from(self.inputs.seats()))
        };
        Ok(Row::new(case, ours.steps, "steps a tick")
            .against(rivals.iter().map(|work| (work.name, work.steps)))
            .with("our_percent_run", speed(&ours))
            .with("ggrs_percent_run", speed(&rivals[0]))
            .with("fortress_percent_run", speed(&rivals[1])))
    }

    fn cost(
        &self,
        case: String,
        (_, bytes, seconds): (&str, usize, usize),
        settings: Settings,
    ) -> Result<Row> {
        let (ours, rivals) = self.play(bytes, seconds, settings)?;
        let rivals = rivals.iter().map(|work| (work.name, work.mean_nanos / 1e3));
        Ok(Row::new(case, ours.mean_nanos / 1e3, "us").against(rivals))
    }

    /// The same input delay need not mean the same wait for a player, so that is measured too.
    fn response(&self, case: String) -> Result<Row> {
        let (ours, ggrs, fortress) = self.start(64, Settings::ROLLBACK)?;
        // We are given an input every frame, and a rival one for each tick that it plays.
        let ours = mean_lag(ours, |frame, _| frame, |side| side.world(0))?;
        let ggrs = mean_lag(ggrs, |_, side| side.tick(0) - 1, |side| side.world(0))?;
        let fortress = mean_lag(fortress, |_, side| side.tick(0) - 1, |side| side.world(0))?;
        Ok(Row::new(case, ours, "frames").against([("ggrs", ggrs), ("fortress", fortress)]))
    }
}

/// By how many frames the numbered input that the first world shows trails the one last `given`.
fn mean_lag<S: Side>(
    mut side: S,
    given: impl Fn(usize, &S) -> usize,
    world: impl Fn(&S) -> &Field,
) -> Result<f64> {
    side.warm_up(WARM_UP)?;
    let lag = |frame| {
        side.frame(&mut Cost::default())?;
        Ok(given(frame, &side) as f64 - world(&side).first_input() as f64)
    };
    Ok((WARM_UP..WARM_UP + TICKS).map(lag).sum::<Result<f64>>()? / TICKS as f64)
}
