//! Saving, hashing and rolling back, side by side with bevy_ggrs. Build with `--release`.
//! With `--json` it prints one object a case, and else a table.

mod game;
mod sides;

use std::process::ExitCode;

use cpu_time::ThreadTime;
use game::{Case, GameTime};
use sides::{DEPTH, Ggrs, Instep, Side};

/// The sides take turns for so many rounds, after one to warm up.
const ROUNDS: u32 = 15;

/// The microseconds of processor time that `work` takes, apart from the game's own system.
fn cost<T>(side: &mut dyn Side, work: impl FnOnce(&mut dyn Side) -> T) -> (f64, T) {
    side.world().insert_resource(GameTime::default());
    let began = ThreadTime::now();
    let result = work(side);
    let spent = began.elapsed().saturating_sub(side.world().resource::<GameTime>().0);
    (spent.as_secs_f64() * 1e6, result)
}

/// Plays on from `tick`, and then rolls those frames back and plays them again.
/// Gives the cost of one frame and of the rollback.
fn round(side: &mut dyn Side, tick: u32) -> [f64; 2] {
    let play = |side: &mut dyn Side| Vec::from_iter((1..=DEPTH).map(|n| side.frame(tick + n)));
    let (frames, hashes) = cost(side, play);
    let (rollback, again) = cost(side, |side| {
        side.load(tick);
        play(side)
    });
    assert_eq!(hashes, again, "a rollback leads to the same states");
    assert_ne!(hashes[0], hashes[1], "the hash follows the state");
    [frames / f64::from(DEPTH), rollback]
}

/// The median costs of each side.
fn measure(case: Case) -> [[f64; 2]; 2] {
    let mut sides: [&mut dyn Side; 2] = [&mut Instep::new(case), &mut Ggrs::new(case)];
    for side in &mut sides {
        if case.shuffled {
            game::shuffle(side.world());
        }
        side.frame(1);
    }
    let rounds = (0..=ROUNDS).map(|n| sides.each_mut().map(|side| round(*side, 1 + n * DEPTH)));
    let rounds = Vec::from_iter(rounds).split_off(1);
    let [ours, theirs] = sides.map(|side| game::survey(side.world()).into_iter().map(|it| it.1));
    assert!(ours.eq(theirs), "both sides have played the same game");
    [0, 1].map(|side| [0, 1].map(|what| median(rounds.iter().map(|it| it[side][what]).collect())))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn report(case: Case, json: bool) {
    let [ours, theirs] = measure(case);
    let share = if case.stride == 1 { "all" } else { "a tenth" };
    let order = if case.shuffled { ", shuffled" } else { "" };
    for (index, what) in ["save and hash", "rollback of 8"].into_iter().enumerate() {
        let name = format!("{what}, {} entities, {share} change{order}", case.entities);
        let (ours, rival) = (ours[index], theirs[index]);
        if json {
            let figures = format!(r#""ours":{ours:.1},"rival":{rival:.1},"unit":"µs""#);
            println!(r#"{{"case":"{name}",{figures},"against":"bevy_ggrs"}}"#);
        } else {
            println!("| {name} | {ours:.0} | {rival:.0} | {:.2} |", ours / rival);
        }
    }
}

fn main() -> ExitCode {
    let json = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => false,
        [flag] if flag == "--json" => true,
        _ => {
            eprintln!("usage: instep-bevy-bench [--json]");
            return ExitCode::from(2);
        }
    };
    if !json {
        println!("| Case | instep, µs | bevy_ggrs, µs | Ratio |\n|---|--:|--:|--:|");
    }
    for shuffled in [false, true] {
        for stride in [10, 1] {
            for entities in [1_000, 10_000, 100_000] {
                report(Case { entities, stride, shuffled }, json);
            }
        }
    }
    ExitCode::SUCCESS
}
