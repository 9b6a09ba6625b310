//! Times one frame of the same tiny game through the C interface and through Rust: hold an input,
//! advance, take the events, and read the status. With `--json`, `ours` is C and `rival` is Rust.
//!
//! Both matches run in this process and take turns, so they meet the same noise.

use std::hint::black_box;
use std::sync::Arc;
use std::time::{Duration, Instant};

// The C side calls into it.
use instep as _;
use instep_net::{Hosting, Match, Options, Storage};
use instep_sim::simulation::{Error, InputRules, Terms};
use instep_sim::{Identity, RawFrame, Simulation, Start, Step, TickRate};

unsafe extern "C" {
    safe fn c_open(tick_rate: u32);
    safe fn c_frame(pad: u8) -> u32;
    safe fn c_close();
}

struct Sum {
    state: [u8; 64],
    tick_rate: u32,
}

struct OneByte;

impl InputRules for OneByte {
    fn idle(&self) -> Vec<u8> {
        vec![0]
    }

    fn accepts(&self, input: &[u8]) -> bool {
        input.len() == 1
    }
}

impl Simulation for Sum {
    fn identity(&self) -> Identity {
        Identity::new("sum", 0)
    }

    fn start(&mut self, _: &[u8], _: &Start) -> Result<Terms, Error> {
        Ok(Terms { tick_rate: TickRate::per_second(self.tick_rate), ..Terms::default() })
    }

    fn step(&mut self, frame: &RawFrame, _: &mut Step<'_>) {
        let sum = &mut self.state[frame.tick.0 as usize % 64];
        *sum = sum.wrapping_add(frame.inputs[0][0]);
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend_from_slice(&self.state);
        Ok(())
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.state = bytes.try_into().map_err(Error::new)?;
        Ok(())
    }

    fn input_rules(&self) -> Arc<dyn InputRules> {
        Arc::new(OneByte)
    }
}

struct Case {
    name: &'static str,
    frame_rate: u32,
    ticks_a_frame: u32,
    /// Sleeping between frames lets the caches go cold, as drawing would.
    sleeps: bool,
}

const CASES: [Case; 3] = [
    Case { name: "1 tick, warm caches", frame_rate: 1000, ticks_a_frame: 1, sleeps: false },
    Case { name: "1 tick, 60 frames a second", frame_rate: 60, ticks_a_frame: 1, sleeps: true },
    Case { name: "8 ticks, 60 frames a second", frame_rate: 60, ticks_a_frame: 8, sleeps: true },
];
const SECONDS: u32 = 20;

/// The median microseconds of the frames that played the case's ticks, through C and through Rust.
fn measure(case: &Case) -> [f64; 2] {
    let mut world = Sum { state: [0; 64], tick_rate: case.frame_rate * case.ticks_a_frame };
    let options = Options { storage: Storage::Nowhere, ..Options::default() };
    let mut online: Match =
        Match::solo(Hosting::new([], 1, 0), options, &mut world).expect("a solo match opens");
    c_open(world.tick_rate);
    let mut rust_frame = |pad| {
        online.hold(0, vec![pad]).expect("the match is open");
        online.advance(&mut world);
        assert!(online.is_open());
        while black_box(online.poll_event()).is_some() {}
        // All that `instep_status` asks.
        black_box((online.confirmed().is_some(), online.is_host(), online.phase()));
        black_box((online.fraction(), online.seat_count(), online.seats()));
        online.tick().0
    };

    let (began, turn) = (Instant::now(), Duration::from_secs(1) / (2 * case.frame_rate));
    let (mut times, mut ticks) = ([Vec::new(), Vec::new()], [0, 0]);
    for number in 0..2 * case.frame_rate * SECONDS {
        let due = began + turn * number;
        while let Some(left) = due.checked_duration_since(Instant::now()) {
            if case.sleeps {
                std::thread::sleep(left);
            }
        }
        let (side, pad, start) = (number as usize % 2, (number / 16 % 2) as u8, Instant::now());
        let tick = if side == 0 { c_frame(pad) } else { rust_frame(pad) };
        let time = start.elapsed();
        if tick - std::mem::replace(&mut ticks[side], tick) == case.ticks_a_frame {
            times[side].push(time);
        }
    }
    c_close();
    times.map(|mut times| {
        assert!(
            times.len() >= 100,
            "the machine is too busy to keep {} frames a second",
            case.frame_rate
        );
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1e6
    })
}

fn main() {
    let as_json = std::env::args().any(|argument| argument == "--json");
    for case in &CASES {
        let ([c, rust], name) = (measure(case), case.name);
        if as_json {
            println!(r#"{{"case":"{name}","ours":{c:.2},"rival":{rust:.2},"unit":"µs"}}"#);
        } else {
            println!("{name}: C {c:.2} µs, Rust {rust:.2} µs, {:+.2} µs", c - rust);
        }
    }
}
