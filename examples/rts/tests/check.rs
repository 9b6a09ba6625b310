//! The determinism check on the game, and on the game with each of seven faults that big games have.
//!
//! The armies are small and the matches short. With `FULL_SIZE=1`, it is the default check on the
//! real game.

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use instep_replay::check::{Cause, Check, Summary};
use instep_sim::grid::Cell;
use instep_sim::{Bot, Frame, Fx, Fx64, Fx64Vec2, Game, Rng, Seat, Start, Tick, Vec2};
use rts::unit::Unit;
use rts::{Command, Rts, Setup, terrain};
use serde::{Deserialize, Serialize};

fn check<G: Game<Setup = Setup>>(bot: impl Bot<G>) -> Summary {
    let check = match std::env::var_os("FULL_SIZE") {
        Some(_) => Check::new(Setup::new(rts::UNITS)),
        None => Check::new(Setup::new(60)).seeds([0]).max_ticks(100),
    };
    let summary = check.bot(bot).run().unwrap();
    println!("{summary}\nin {:.0?}", summary.time);
    summary
}

#[test]
fn the_game_is_deterministic() {
    let summary = check::<Rts>(rts::bot);
    assert!(summary.passed() && summary.saturations().is_empty());
}

/// One more rule, which runs after the game's own.
trait Fault: 'static {
    fn step(state: &mut State, tick: Tick);
}

#[derive(Clone, Serialize, Deserialize)]
struct State {
    game: rts::State,
    /// A point that the rule works out.
    beacon: Fx64Vec2,
    #[serde(skip)]
    scouted: BTreeSet<Cell>,
    #[serde(skip)]
    middle: Option<Fx64Vec2>,
}

impl State {
    fn marching(&self) -> Vec<&Unit> {
        self.game.units.values().filter(|unit| unit.march.is_some()).collect()
    }
}

fn middle_of(units: &[&Unit]) -> Fx64Vec2 {
    units.iter().fold(Fx64Vec2::ZERO, |sum, unit| sum + unit.at)
        / Fx64::from(units.len().max(1) as i32)
}

struct With<F>(PhantomData<F>);

impl<F: Fault> Game for With<F> {
    const NAME: &'static str = "rts";
    const RULES_VERSION: u32 = 1;
    type Setup = Setup;
    type State = State;
    type Input = Option<Command>;
    type Event = ();

    fn start(setup: &Setup, start: &Start) -> State {
        let game = Rts::start(setup, start);
        State { game, beacon: Fx64Vec2::ZERO, scouted: BTreeSet::new(), middle: None }
    }

    fn step(setup: &Setup, state: &mut State, frame: &Frame<Self::Input>, events: &mut Vec<()>) {
        Rts::step(setup, &mut state.game, frame, events);
        F::step(state, frame.tick);
    }

    fn max_players(setup: &Setup) -> u8 {
        Rts::max_players(setup)
    }
}

/// A test that plants a rule, and expects the check to name this cause and no other.
macro_rules! planted {
    ($test:ident is $cause:ident: |$state:ident, $tick:pat_param| $step:block) => {
        mod $test {
            use super::*;

            #[test]
            #[ignore = "slow: `.ci/run slow` runs it"]
            fn slow_it_is_named() {
                struct Planted;
                impl Fault for Planted {
                    fn step($state: &mut State, $tick: Tick) $step
                }
                let bot = |setup: &Setup, state: &State, seat: Seat, rng: &mut Rng| {
                    rts::bot(setup, &state.game, seat, rng)
                };
                let failures = check::<With<Planted>>(bot).failures;
                let named = failures.iter().map(|failure| (failure.finding().cause, failure.is_shown));
                assert_eq!(Vec::from_iter(named), [(Cause::$cause, true)]);
                let place = failures[0].finding().location.as_ref();
                assert_eq!(place.is_some_and(|at| at.contains(file!())), Cause::$cause == Cause::Saturation);
            }
        }
    };
}

planted!(a_budget_counted_on_cache_misses is Snapshot: |state, _| {
    let mut budget = 2;
    for unit in state.game.units.values_mut().filter(|unit| unit.march.is_some()) {
        let cell = terrain::cell_at(unit.at);
        if budget > 0 && state.scouted.insert(cell) {
            budget -= 1;
        }
        unit.reload += u8::from(!state.scouted.contains(&cell));
    }
});

planted!(a_stale_cache is Snapshot: |state, tick| {
    if tick.0.is_multiple_of(50) || state.middle.is_none() {
        state.middle = Some(middle_of(&state.marching()));
    }
    state.beacon = state.middle.unwrap();
});

planted!(a_merge_in_thread_order is Threads: |state, _| {
    let (units, middles) = (state.marching(), Mutex::new(Vec::new()));
    thread::scope(|scope| {
        for part in units.chunks(units.len().div_ceil(4).max(1)) {
            scope.spawn(|| {
                let middle = middle_of(part);
                middles.lock().unwrap().push(middle);
            });
        }
    });
    state.beacon = middles.into_inner().unwrap().pop().unwrap_or_default();
});

planted!(a_once_lock_filled_by_the_first_match is Static: |state, _| {
    static CAMP: OnceLock<Fx64Vec2> = OnceLock::new();
    state.beacon = *CAMP.get_or_init(|| middle_of(&Vec::from_iter(state.game.units.values())));
});

// The machine that runs the check is fast enough never to reach this limit.
planted!(a_budget_on_the_wall_clock is Clock: |state, _| {
    let began = Instant::now();
    let in_time = state.marching().into_iter().take_while(|_| began.elapsed() < Duration::from_millis(20));
    state.beacon = middle_of(&Vec::from_iter(in_time));
});

planted!(work_split_by_the_number_of_cores is Cores: |state, _| {
    let (units, cores) = (state.marching(), thread::available_parallelism().unwrap().get());
    let middles: Vec<_> = units.chunks(units.len().div_ceil(cores).max(1)).map(middle_of).collect();
    let sum = middles.iter().fold(Fx64Vec2::ZERO, |sum, middle| sum + *middle);
    state.beacon = sum / Fx64::from(middles.len().max(1) as i32);
});

planted!(a_saturated_coordinate is Saturation: |state, _| {
    for unit in state.game.units.values_mut().filter(|unit| unit.march.is_some()) {
        let on_the_map: Vec2 = (unit.at * Fx64::HALF).narrow();
        unit.at.x = (on_the_map.x * Fx::from_int(2)).into();
    }
});
