//! What most tests of sessions begin and end with.

use std::path::Path;
use std::time::Duration;

use instep_net::{Event, Hosting, Network, Options, Phase, Session, Speed, Storage, Summary};
use instep_sim::{Digest, Rng, Seat};

use crate::game::Sum;

/// No wait comes near this unless something is broken.
pub const LONG: Duration = Duration::from_secs(60);

pub fn person(home: &Path) -> Options<Sum> {
    Options {
        network: Network::loopback(),
        storage: Storage::In(home.into()),
        ..Options::default()
    }
}

pub fn bot(home: &Path) -> Options<Sum> {
    person(home).played_by(|_: &u32, _: &u32, _: Seat, rng: &mut Rng| rng.next_u64() as u8 % 8)
}

pub fn hosting(goal: u32, seats: u8) -> Hosting<Sum> {
    Hosting { speed: Speed::Times(4.0), ..Hosting::new(goal, seats, 1) }
}

pub fn join(host: &Session<Sum>, options: Options<Sum>) -> Session<Sum> {
    Session::join(&host.ticket().unwrap().to_string().parse().unwrap(), options).unwrap()
}

#[track_caller]
pub fn expect<T>(session: &Session<Sum>, mut pick: impl FnMut(Event<Sum>) -> Option<T>) -> T {
    let mut seen = Vec::new();
    while let Some(event) = session.wait_event(LONG) {
        seen.extend((!matches!(event, Event::Game { .. })).then(|| format!("{event:?}")));
        if let Some(found) = pick(event) {
            return found;
        }
    }
    panic!("the event did not come; there were {seen:?}")
}

#[track_caller]
pub fn started(session: &Session<Sum>) -> Option<Seat> {
    expect(session, |event| match event {
        Event::Started { seats, .. } => Some(seats.lowest()),
        _ => None,
    })
}

pub fn end(session: Session<Sum>) -> Summary {
    while session.wait_event(LONG).is_some() {}
    assert!(!session.is_open() && session.phase() == Phase::Closed);
    session.close()
}

/// Plays to the end, and checks that the replay leads there too.
pub fn chain(session: Session<Sum>) -> Digest {
    let summary = end(session);
    let chain = summary.ending.unwrap().unwrap().chain;
    let verified = summary.replay.unwrap().unwrap().open().unwrap().verify::<Sum>().unwrap();
    assert!(verified.ok() && verified.complete && verified.hash == chain, "{verified}");
    chain
}

pub fn files(folder: impl AsRef<Path>) -> usize {
    std::fs::read_dir(folder).map_or(0, Iterator::count)
}

/// How many keys there are in `home`, not counting the notes beside each.
pub fn keys(home: &Path) -> usize {
    let paths = std::fs::read_dir(home.join("keys")).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "key")).count()
}
