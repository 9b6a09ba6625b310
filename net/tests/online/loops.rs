//! The game's own loop: it may do the stepping, and it never waits for a step.

use std::sync::{Barrier, mpsc};
use std::thread;

use instep_net::{Event, Hosting, Match, Network, Options, Raw, Session, Speed, Storage, Types};
use instep_sim::simulation::{Error, Step};
use instep_sim::{Frame, Game, Identity, RawFrame, Seat, Simulation, Start, Tick};
use tempfile::tempdir;

use crate::game::Sum;
use crate::support::*;

fn unstored<T: Types>(rollback: u32) -> Options<T> {
    let mut options =
        Options { network: Network::loopback(), storage: Storage::Nowhere, ..Options::default() };
    options.config.rollback = rollback;
    options
}

/// An emulator's memory: bytes that the kit knows nothing of, and that cannot leave their thread.
#[derive(Default)]
struct Console {
    memory: Vec<u8>,
    _not_send: std::marker::PhantomData<*const ()>,
}

impl Simulation for Console {
    fn identity(&self) -> Identity {
        Identity::new("console", 1)
    }

    fn step(&mut self, frame: &RawFrame, _: &mut Step<'_>) {
        self.memory.extend(frame.inputs.iter().map(|input| input.first().unwrap_or(&0)));
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend(&self.memory);
        Ok(())
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        bytes.clone_into(&mut self.memory);
        Ok(())
    }
}

#[test]
fn a_match_plays_an_opaque_state_in_the_callers_own_loop() {
    for rollback in [0, 8] {
        let (home, mut worlds) = (tempdir().unwrap(), [Console::default(), Console::default()]);
        let options = || Options { storage: Storage::In(home.path().into()), ..unstored(rollback) };
        let hosting = Hosting::<Raw>::new([], 2, 1);
        let hosting = Hosting { max_ticks: Some(Tick(120)), speed: Speed::Times(4.0), ..hosting };
        let host = Match::host(hosting, options(), &mut worlds[0]).unwrap();
        let guest = Match::join(host.ticket().unwrap(), options(), &mut worlds[1]).unwrap();
        let mut games = [host, guest];
        while games.iter().any(Match::is_open) {
            for (game, world) in games.iter_mut().zip(&mut worlds) {
                let (before, seat) = (game.tick(), game.seats().lowest().map_or(0, |it| it.0));
                game.hold(0, vec![1 << (seat * 4 + (before.0 / 10 % 4) as u8)]).unwrap();
                assert_eq!(game.advance(world), game.tick().since(before));
                assert_eq!(world.memory.len(), 2 * game.tick().0 as usize);
            }
            // A frame takes its time.
            thread::sleep(std::time::Duration::from_millis(2));
        }
        assert_eq!(worlds[0].memory, worlds[1].memory);
        assert!((0..8).all(|bit| worlds[0].memory.contains(&(1 << bit))), "{:?}", worlds[0].memory);

        for (game, world) in games.into_iter().zip(&mut worlds) {
            let summary = game.close(world);
            let (ending, replay) = (summary.ending.unwrap().unwrap(), summary.replay.unwrap());
            let replay = replay.unwrap().open().unwrap();
            let found = replay.verify_with(&mut Console::default()).unwrap();
            assert!(found.ok() && found.complete && found.hash == ending.chain, "{found}");
        }
    }
}

/// Counts its ticks, and stands still within the step of tick 10 until the test lets it go.
struct Gated;

static GATE: Barrier = Barrier::new(2);

impl Game for Gated {
    const NAME: &'static str = "gated";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    /// The last tick, and the last input.
    type State = (u32, u8);
    type Input = u8;
    type Event = ();

    fn start(_: &(), _: &Start) -> (u32, u8) {
        (0, 0)
    }

    fn step(_: &(), state: &mut (u32, u8), frame: &Frame<u8>, _: &mut Vec<()>) {
        *state = (frame.tick.0, frame.inputs[0]);
        if frame.tick == Tick(10) {
            GATE.wait();
            GATE.wait();
        }
    }

    fn outcome(_: &(), state: &(u32, u8)) -> Option<String> {
        (state.1 == 7).then(|| "pressed".into())
    }
}

#[test]
fn view_and_hold_return_while_a_step_is_blocked() {
    for rollback in [0, 8] {
        let mut session =
            Session::<Gated>::host(Hosting::new((), 1, 1), unstored(rollback)).unwrap();
        GATE.wait();
        let (returned, has_returned) = mpsc::channel();
        let seen = thread::scope(|scope| {
            scope.spawn(|| {
                session.hold(0, 7).unwrap();
                let _ = (session.stats(), session.players(), session.read(|peer| peer.tick()));
                returned.send(session.view(|view| (view.tick, view.state.0))).unwrap();
            });
            let seen = has_returned.recv_timeout(LONG);
            GATE.wait();
            seen
        });
        // On a busy machine the first ten ticks may be played before any is shown.
        let (tick, state) = seen.expect("the calls return").unwrap_or_default();
        assert!(tick < Tick(10) && state == tick.0, "half a step is shown");
        session.events().for_each(drop);
        assert_eq!(session.close().ending.unwrap().unwrap().outcome, "pressed");
    }
}

#[test]
fn a_view_has_the_state_that_was_shown_before() {
    let mut session = Session::<Sum>::solo(Hosting::new(u32::MAX, 1, 1), unstored(0)).unwrap();
    session.hold(0, 1).unwrap();
    // Each tick adds 1, so a state's sum tells its tick.
    let (mut last, mut neighbours) = (0, 0);
    while neighbours < 10 {
        expect(&session, |event| matches!(event, Event::Game { .. }).then_some(()));
        let (previous, state, fraction) =
            session.view(|view| (*view.previous, *view.state, view.fraction)).unwrap();
        assert!((0.0..=1.0).contains(&fraction) && state < 3600);
        if state > last && last > 0 {
            assert!((last..state).contains(&previous), "{previous} between {last} and {state}");
            neighbours += u32::from(state == last + 1);
        }
        last = state;
    }
}

#[test]
fn a_game_that_takes_no_events_learns_how_many_it_has_missed() {
    const EVENTS: u32 = 80_000;
    let (mut options, (alive, ended)) = (unstored::<Sum>(0), mpsc::channel::<()>());
    options.config.local =
        vec![Some(std::sync::Arc::new(|_: &u32, _: &u32, _: Seat, _: &mut _| 1)); 16];
    // The callback is dropped once the match has been played.
    options.config.on_tick = Some(Box::new(move |_, _, _| alive.send(()).unwrap()));
    let hosting = Hosting { speed: Speed::Max, ..Hosting::new(EVENTS, 16, 1) };
    let session = Session::solo(hosting, options).unwrap();
    while ended.recv_timeout(LONG).is_ok() {}

    let (mut told, mut missed) = (0, 0);
    for event in session.events() {
        match event {
            Event::Game { .. } => told += 1,
            Event::Missed(count) => missed += count,
            _ => {}
        }
    }
    assert!(told <= 65_536 && missed > 0, "{told} and {missed}");
    assert_eq!(session.view(|view| u64::from(*view.state)), Some(told + missed));
}
