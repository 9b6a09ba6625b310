//! Times instep's maths beside other crates. `docs/maths.md` has the method and the results.

mod flow;
mod numbers;
mod race;
mod spatial;

use std::process::ExitCode;

use race::Table;

fn main() -> ExitCode {
    let (options, names): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|word| word.starts_with('-'));
    if options.iter().any(|option| option != "--json") || names.len() > 1 {
        eprintln!("usage: instep-bench-maths [--json] [PART OF A CASE'S NAME]");
        return ExitCode::from(2);
    }
    let mut table = Table::new(!options.is_empty(), names.concat());
    numbers::narrow::cases::run(&mut table);
    numbers::wide::cases::run(&mut table);
    flow::run(&mut table);
    spatial::run(&mut table);
    if table.is_empty() {
        eprintln!("no case has {:?} in its name", names.concat());
        return ExitCode::from(2);
    }
    ExitCode::SUCCESS
}
