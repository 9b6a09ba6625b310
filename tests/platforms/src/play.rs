//! What the programs that print hashes have in common. Each has a `report` of its own.

use std::error::Error;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use instep_sim::{Bot, Frame, Game, GameSimulation, Pilot, RandomBot, Rng, Runner, Seats, Start};

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The ticks for which a guest plays along.
const GUEST: Range<u32> = 60..1200;

/// The report as a C string, for `run.mjs`: WebAssembly has no standard output either.
#[cfg(target_arch = "wasm32")]
#[allow(unsafe_code, reason = "the name must survive for Node to call it")]
#[unsafe(no_mangle)]
extern "C" fn hashes() -> *const std::ffi::c_char {
    let report = crate::report().unwrap_or_else(|error| error.to_string());
    std::ffi::CString::new(report).unwrap_or_default().into_raw()
}

/// Plays four whole matches, from the most players down. Every other one has random inputs too.
/// It fails unless a guest who joins late and rolls back has the same hashes.
pub fn play<G: Game>(setup: G::Setup, bot: impl Bot<G>, lines: &mut String) -> Result<()> {
    let (setup, bot) = (Arc::new(setup), Arc::new(bot));
    for fewer in 0..4 {
        let seats = G::max_players(&setup).saturating_sub(fewer).max(1);
        let (seed, mut rng) = (fewer.into(), Rng::new(fewer.into()));
        let mut runner = Runner::<G>::new(setup.clone(), &Start { seed, seats })?;
        let pilots = Seats::first(seats).iter().map(|seat| Pilot::new(bot.clone(), seat, seed));
        let mut pilots: Vec<Pilot<G>> = pilots.collect();
        let mut guest = None;
        loop {
            let (seen, due) = (runner.tick(), runner.tick().next());
            writeln!(lines, "{} {seed} {seen} {}", G::NAME, runner.checkpoint().hash)?;
            if runner.outcome().is_some() || seen.0 == 200_000 {
                break;
            }
            let inputs = pilots.iter_mut().map(|pilot| match seed % 2 == 1 && rng.chance(1, 64) {
                true => RandomBot::value(&mut rng).unwrap_or_default(),
                false => pilot.input(&setup, runner.state(), seen, due),
            });
            let frame = Frame::new(due, inputs.collect());
            if seen.0 == GUEST.start {
                guest = Some(join(&runner)?);
            }
            runner.step(&frame, &mut Vec::new())?;
            if let Some(guest) = guest.as_mut().filter(|_| GUEST.contains(&seen.0)) {
                follow(guest, &frame)?;
                if guest.checkpoint().hash != runner.checkpoint().hash {
                    return Err(format!("{} {seed} {due}: the guest differs", G::NAME).into());
                }
            }
        }
    }
    Ok(())
}

/// A late joiner, who has only the bytes of the host's state.
fn join<G: Game>(host: &Runner<G>) -> Result<Runner<G>> {
    let sent = GameSimulation::encode_checkpoint(host.checkpoint())?;
    let at = GameSimulation::decode_checkpoint(&**host.setup(), &sent)?;
    Ok(Runner::resume(host.setup().clone(), at))
}

/// Plays `frame`. Now and then it first predicts four ticks of idle inputs, and rolls them back.
fn follow<G: Game>(guest: &mut Runner<G>, frame: &Frame<G::Input>) -> Result<()> {
    if frame.tick.0.is_multiple_of(16) {
        let saved = guest.checkpoint().clone();
        for _ in 0..4 {
            let guess = vec![G::Input::default(); frame.inputs.len()];
            guest.step(&Frame::new(guest.tick().next(), guess), &mut Vec::new())?;
        }
        guest.restore(saved);
    }
    Ok(guest.step(frame, &mut Vec::new())?)
}
