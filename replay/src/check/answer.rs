//! The other process's side: reads a question, plays it, and answers.

use std::io::{self, BufWriter, Write};
use std::thread;

use instep_sim::simulation::Factory;
use instep_sim::{Digest, Game, Start, Tick};

use super::budget::Slice;
use super::finding::attempt;
use super::portable::{self, PortableScript};
use super::process::{Answer, Conditions, Edition, MARKER, Visit, misunderstood, read, write};
use super::script::Script;
use super::subject::Subject;
use super::trial::follow;
use super::{Players, saturation};

/// That of a main thread on Linux.
const STACK_BYTES: usize = 8 << 20;
/// The first of the earlier matches is so long.
const RANDOM_TICKS: u32 = 16;

/// Reads a check's question from standard input, plays it, and answers on standard output.
///
/// A program that is given to [`Check::against`](super::Check::against) calls this.
pub fn answer<G: Game>() -> io::Result<()> {
    answer_with(instep_sim::GameSimulation::<G>::factory())
}

/// The same for any [`Simulation`](instep_sim::Simulation).
pub fn answer_with(factory: Factory) -> io::Result<()> {
    let answer = consider(&Subject::new(factory), io::stdin().lock());
    let answer = answer.unwrap_or_else(Answer::Refused);
    let mut out = BufWriter::new(io::stdout().lock());
    out.write_all(MARKER)?;
    write(&answer, &mut out)?;
    out.flush()
}

fn consider(subject: &Subject, mut question: impl io::Read) -> Result<Answer, String> {
    let (asked, own): (Edition, _) = (read(&mut question)?, Edition::of(&subject.identity));
    if asked != own {
        return Err(format!(
            "it has {} with state version {}, whose hashes cannot be compared with those of {} \
             with state version {}",
            own.game, own.state_version, asked.game, asked.state_version
        ));
    }
    let (script, hashes): (PortableScript, Vec<Digest>) = read(&mut question)?;
    let mut world = (subject.factory)();
    let script = portable::unpack(&*world, script).map_err(misunderstood)?;
    // Only this build sends them, and it has started the match itself.
    if let Ok(conditions) = read(&mut question) {
        // A new thread has not yet drawn the seed of its hash maps.
        return thread::scope(|scope| {
            let play = || play_under(conditions, subject, &script, &hashes);
            let player = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, play);
            player.map_err(|why| why.to_string())?.join().map_err(|_| "it panicked".into())
        });
    }
    // A refusal ends the check. A panic is a finding, and the run below makes it.
    if let Ok(Err(why)) = attempt(Tick::ZERO, || Ok(world.start(&script.setup, &script.start))) {
        return Err(why.to_string());
    }
    Ok(match hashes.is_empty() {
        true => chain(subject, &script),
        false => Answer::Followed(follow(&subject.factory, &script, &hashes, |_, _| Ok(()))),
    })
}

fn chain(subject: &Subject, script: &Script) -> Answer {
    let run = subject.begin(script).and_then(|run| run.play(&script.frames));
    Answer::Chain(run.ok().map(|run| run.at.chain))
}

fn play_under(how: Conditions, subject: &Subject, script: &Script, hashes: &[Digest]) -> Answer {
    how.machine.enter();
    if let Some(ticks) = how.earlier_matches {
        play_other_matches(subject, script, ticks);
        // The match itself must meet the machine as it was.
        how.machine.enter();
    }
    if hashes.is_empty() {
        return chain(subject, script);
    }
    saturation::reach(script.first_tick());
    saturation::watch();
    let mut fields = Vec::new();
    let departure = follow(&subject.factory, script, hashes, |run, next| {
        saturation::reach(run.tick().next());
        if (next.is_none() || run.tick() == script.first_tick())
            && let Ok(Some(state)) = run.describe()
        {
            fields.extend(saturation::fields(&state, run.tick()));
        }
        Ok(())
    });
    Answer::Visited(Visit { departure, saturations: [saturation::operations(), fields].concat() })
}

/// Fills whatever statics the game has: by a match with other seats, another seed and random
/// inputs, and then by the script's first `ticks` on that seed. How they go does not matter.
fn play_other_matches(subject: &Subject, script: &Script, ticks: usize) {
    let Script { setup, start: Start { seed, seats }, frames, .. } = script;
    let start = Start { seed: !seed, seats: if *seats > 1 { seats - 1 } else { 2 } };
    let _ = Players::Random.play(subject, setup, start, None, RANDOM_TICKS, Slice(None));
    let mut alike = script.with_frames(frames.iter().take(ticks).cloned().collect(), &subject.idle);
    alike.start.seed = !seed;
    chain(subject, &alike);
}
