//! Timing side by side, and the rows that tell of it.

use std::time::{Duration, Instant};

const ROUNDS: usize = 15;
/// Errors up to here, in steps, count as equal: both sides round to the nearest step, or nearly.
const EQUAL_ACCURACY: f64 = 0.51;

/// One crate's way to do a case's work.
pub struct Side<'a> {
    pub name: &'static str,
    /// The greatest error on the timed inputs, in steps.
    pub error: f64,
    pub work: Box<dyn FnMut() + 'a>,
}

impl<'a> Side<'a> {
    pub fn exact<T>(name: &'static str, mut work: impl FnMut() -> T + 'a) -> Self {
        Self { name, error: 0.0, work: Box::new(move || drop(std::hint::black_box(work()))) }
    }
}

/// What a time is divided by, and what the quotient is called.
#[derive(Clone, Copy)]
pub struct Unit(pub &'static str, pub Duration);

pub struct Table {
    json: bool,
    only: String,
    rows: usize,
}

impl Table {
    pub fn new(json: bool, only: String) -> Self {
        Self { json, only, rows: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    pub fn wants(&self, case: &str) -> bool {
        case.contains(&self.only)
    }

    /// Prints the least time of the first side, which is ours, and of the fastest rival that is as
    /// accurate. The sides take turns, so that a busy machine slows them alike.
    pub fn race(&mut self, case: &str, Unit(unit, per): Unit, mut sides: Vec<Side>) {
        let mut times = vec![f64::INFINITY; sides.len()];
        for _ in 0..ROUNDS {
            for (side, least) in sides.iter_mut().zip(&mut times) {
                *least = least.min(time(&mut side.work).div_duration_f64(per));
            }
        }
        let (ours, error) = (times[0], sides[0].error);
        let mut rivals: Vec<_> = sides.iter().zip(times).skip(1).collect();
        rivals.sort_by(|a, b| a.1.total_cmp(&b.1));
        let equal = rivals.iter().position(|(side, _)| side.error <= EQUAL_ACCURACY);
        let (Side { name, .. }, rival) = rivals.remove(equal.expect("a rival is as accurate"));

        let others = rivals.iter().map(|(Side { name, error, .. }, time)| match self.json {
            true => format!(r#"{{"name":"{name}","time":{time:.2},"error":{error:.3}}}"#),
            false if *error <= EQUAL_ACCURACY => format!("{name} {time:.1}"),
            false => format!("{name} {time:.1}, off by {error:.1}"),
        });
        let others = others.collect::<Vec<_>>().join(if self.json { "," } else { "; " });
        if self.json {
            print!(r#"{{"case":"{case}","ours":{ours:.2},"rival":{rival:.2},"unit":"{unit}","#);
            println!(r#""against":"{name}","error":{error:.3},"others":[{others}]}}"#);
        } else {
            if self.is_empty() {
                println!(
                    "| Case | Ours | Rival | Unit | Ratio | Also |\n|---|--:|--:|---|--:|---|"
                );
            }
            let ratio = ours / rival;
            println!(
                "| {case} | {ours:.2} | {rival:.2} ({name}) | {unit} | {ratio:.2} | {others} |"
            );
        }
        self.rows += 1;
    }
}

/// How long `work` takes, less the time for which the system kept it waiting for a core.
fn time(work: impl FnOnce()) -> Duration {
    let (outer, waited_before) = (Instant::now(), waited());
    let inner = Instant::now();
    work();
    let whole = inner.elapsed();
    let waited = waited().saturating_sub(waited_before);
    // Reading the waits takes time too, so each of the two is an upper bound.
    whole.min(outer.elapsed().saturating_sub(waited))
}

/// Linux counts this for each thread. Elsewhere it is 0.
fn waited() -> Duration {
    let counts = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    Duration::from_nanos(counts.split(' ').nth(1).and_then(|n| n.parse().ok()).unwrap_or(0))
}
