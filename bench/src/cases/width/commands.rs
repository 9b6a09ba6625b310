//! The `instep` program's commands.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use instep_replay::Destination;

use crate::meter::median;
use crate::table::Row;
use crate::usage::{Whose, usage};
use crate::{Bench, defense};

/// A case, its arguments, and what it is compared with: a name and other arguments.
/// `hour` and `match` are replays, and `100` and `1000` are folders of them.
const SIZES: [(&str, &str, &str, &str); 9] = [
    ("verify 1,000 replays", "replay verify 1000", "100", "replay verify 100"),
    ("info, an hour", "replay info hour", "a match", "replay info match"),
    ("verify, an hour", "replay verify hour", "a match", "replay verify match"),
    ("dump, an hour", "replay dump hour", "a match", "replay dump match"),
    ("diff, an hour", "replay diff hour hour", "a match", "replay diff match match"),
    ("export, an hour", "replay export hour", "a match", "replay export match"),
    ("watch, an hour", "replay watch hour", "a match", "replay watch match"),
    (
        "check, 40 seeds",
        "check --game tactics --seeds 0..40",
        "4",
        "check --game tactics --seeds 0..4",
    ),
    (
        "soak, 40 seeds",
        "soak --game tactics --seeds 0..40",
        "4",
        "soak --game tactics --seeds 0..4",
    ),
];

pub fn run(Bench { table, seed, .. }: &mut Bench) -> Result<()> {
    let name = |case: &str| format!("instep {case}");
    let wanted: Vec<_> = SIZES.into_iter().filter(|(case, ..)| table.wants(&name(case))).collect();
    if wanted.is_empty() {
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    prepare(folder, *seed)?;
    for (case, large, than, small) in &wanted {
        let pair = |_| Ok((time(folder, large)?, time(folder, small)?));
        let (large, small): (Vec<_>, Vec<_>) = (0..3).map(pair).collect::<Result<_>>()?;
        table.add(Row::new(name(case), median(large), "ms").against([(*than, median(small))]))?;
    }
    Ok(())
}

fn prepare(folder: &Path, seed: u64) -> Result<()> {
    defense::standard(seed, Destination::new_file(folder.join("match")))?;
    defense::hour(seed, Destination::new_file(folder.join("hour")))?;
    time(folder, "demo --game tactics --record run")?;
    for count in [100, 1000] {
        let many = folder.join(count.to_string());
        fs::create_dir(&many)?;
        for n in 0..count {
            fs::copy(folder.join("run"), many.join(format!("{n}.replay")))?;
        }
    }
    Ok(())
}

/// The milliseconds of CPU time that `instep` takes over `arguments`.
fn time(folder: &Path, arguments: &str) -> Result<f64> {
    let program = env::current_exe()?.with_file_name(format!("instep{}", env::consts::EXE_SUFFIX));
    let mut command = Command::new(&program);
    command.args(arguments.split(' ')).current_dir(folder).stdout(Stdio::null());
    command.env("INSTEP_HOME", folder);
    let before = usage(Whose::Children)?.cpu;
    let output = command.output().with_context(|| {
        format!("cannot run {}: build it first, with `cargo build --release`", program.display())
    })?;
    ensure!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    Ok((usage(Whose::Children)?.cpu - before).as_secs_f64() * 1e3)
}
