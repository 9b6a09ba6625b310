//! Rematches and saves, through sessions.

use instep_net::{Event, Hosting, Options, Owner, Phase, Save, Session, Storage};
use instep_replay::Saved;
use instep_sim::{Digest, Seat};

use crate::game::Sum;
use crate::support::*;

fn staying(mut options: Options<Sum>, name: &str, rematches: u32) -> Options<Sum> {
    options.config.rematches = rematches;
    options.named(name)
}

/// Plays one match until it is back in the lobby. Its replay must lead to its end.
fn one_match(session: &Session<Sum>) -> (Digest, Saved) {
    let chain = expect(session, |event| match event {
        Event::Finished(ending) => Some(ending.chain),
        _ => None,
    });
    let replay = expect(session, |event| match event {
        Event::BackInLobby { replay } => replay,
        _ => None,
    });
    let verified = replay.open().unwrap().verify::<Sum>().unwrap();
    assert!(verified.ok() && verified.complete && verified.hash == chain, "{verified}");
    (chain, replay)
}

#[test]
fn the_party_plays_on_after_its_first_host_has_gone_and_takes_a_newcomer() {
    let home = tempfile::tempdir().unwrap();
    let player = |name, rematches| staying(bot(home.path()), name, rematches);
    let host = Session::host(hosting(300, 3), player("ann", 1)).unwrap();
    let bob = join(&host, player("bob", 3));
    let mut waits = player("cy", 3);
    waits.config.wait_for_ready = true;
    let mut cy = join(&host, waits);
    let ticket = cy.ticket().unwrap().clone();
    let get_ready = |cy: &mut Session<Sum>, players| {
        while cy.players().len() < players || !cy.set_ready(true) {
            cy.wait_event(LONG / 6000);
        }
    };

    get_ready(&mut cy, 3);
    let first = [&host, &bob, &cy].map(one_match);
    assert!(first.iter().all(|(chain, _)| *chain == first[0].0));
    get_ready(&mut cy, 3);
    let second = [&bob, &cy].map(one_match);
    assert_eq!([chain(host), second[1].0], [second[0].0; 2]);
    assert!(second[0].0 != first[0].0 && second[0].1 != first[1].1);

    let dan = Session::join(&ticket, player("dan", 0)).unwrap();
    get_ready(&mut cy, 3);
    assert_eq!(started(&dan), Some(Seat(0)));
    assert_eq!([one_match(&bob).0, one_match(&cy).0], [chain(dan); 2]);
    assert_eq!((cy.matches_played(), files(home.path().join("replays"))), (3, 9));
    let left = cy.close();
    assert!(
        left.ending.unwrap().is_some() && left.replay.unwrap().is_some() && left.save.is_none()
    );
    drop(bob);
    assert_eq!(files(home.path().join("saves")), 0);
}

#[test]
fn a_save_that_the_game_asks_for_goes_on_with_its_world_and_its_bots() {
    let home = tempfile::tempdir().unwrap();
    let options = |with_bot: bool| {
        let mut options = person(home.path()).named("ann");
        let bot = bot(home.path()).config.local.remove(0);
        options.config.local.extend(with_bot.then(|| bot.clone()));
        options.config.spare_bot = bot;
        options
    };
    let mut session = Session::solo(hosting(u32::MAX, 2), options(true)).unwrap();
    expect(&session, |event| matches!(event, Event::Game { .. }).then_some(()));
    session.pause(true);
    expect(&session, |event| matches!(event, Event::Paused(true)).then_some(()));
    let (sum, slot) = (session.view(|view| *view.state).unwrap(), home.path().join("slots/1.save"));
    session.save(Some(slot.clone()));
    expect(&session, |event| matches!(event, Event::Saved(Ok(file)) if file == slot).then_some(()));
    session.save(Some(slot.join("below a file")));
    expect(&session, |event| matches!(event, Event::Saved(Err(_))).then_some(()));
    let on_leaving = session.close().save.unwrap().unwrap();
    assert_eq!(
        Some(on_leaving.parent().unwrap().into()),
        Storage::In(home.path().into()).saves().unwrap()
    );

    let hosting = Hosting::<Sum>::from_save(&Save::open(&slot).unwrap()).unwrap();
    assert_eq!((hosting.resume.as_ref().unwrap().state, &hosting.owners[1]), (sum, &Owner::Bot));
    let session = Session::solo(hosting, options(false)).unwrap();
    expect(&session, |event| matches!(event, Event::Game { .. }).then_some(()));
    assert_eq!((session.phase(), session.seats().len()), (Phase::Playing, 2));
}

#[test]
fn a_ticket_for_watching_takes_no_seat() {
    let home = tempfile::tempdir().unwrap();
    let mut host = Session::host(hosting(300, 2), bot(home.path())).unwrap();
    let ticket = host.ticket().unwrap().for_watching().to_string().parse().unwrap();
    let watcher = Session::<Sum>::join(&ticket, bot(home.path())).unwrap();
    while watcher.phase() != Phase::Lobby {
        watcher.wait_event(LONG / 6000);
    }
    assert!(watcher.ticket().is_none() && host.players().len() == 1);
    host.start();
    assert_eq!(started(&watcher), None);
    assert_eq!(chain(watcher), chain(host));
}
