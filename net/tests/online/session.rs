use std::path::Path;

use instep_net::protocol::{DialError, Key, LeaveReason, Route, Secret};
use instep_net::transport::PrivateKey;
use instep_net::{Error, Event, Failure, Network, Options, Phase, Relay, Session, Storage, quic};
use instep_replay::{Destination, Report, Saved};
use instep_sim::{Seat, Tick};
use tempfile::tempdir;

use crate::game::{FATAL, Sum};
use crate::support::*;

#[test]
fn three_players_of_one_name_and_a_spectator_finish_with_one_hash() {
    let home = tempdir().unwrap();
    let host = Session::host(hosting(300, 3), bot(home.path())).unwrap();
    let spectator = Session::spectate(host.ticket().unwrap(), person(home.path())).unwrap();
    assert!(spectator.ticket().is_none());
    let (second, third) = (join(&host, bot(home.path())), join(&host, bot(home.path())));
    let chains = [host, second, third, spectator].map(chain);
    assert_eq!(chains, [chains[0]; 4]);
    assert_eq!((files(home.path().join("replays")), files(home.path().join("keys"))), (4, 0));
}

#[test]
fn a_solo_match_needs_no_socket_and_plays_each_command_once() {
    let home = tempdir().unwrap();
    let mut options = person(home.path());
    options.network.listen = Some("nowhere to listen".into());
    let mut session = Session::solo(hosting(1000, 2), options).unwrap();
    assert_eq!((started(&session), session.ticket().is_none()), (Some(Seat(0)), true));
    [3, 4].into_iter().for_each(|command| session.send(0, command).unwrap());
    expect(&session, |event| matches!(event, Event::Game { event: 4, .. }).then_some(()));
    assert_eq!(session.view(|view| (*view.state, session.phase())), Some((7, Phase::Playing)));
    session.hold(0, 200).unwrap();
    chain(session);
}

#[tokio::test]
async fn a_session_can_be_awaited() {
    let home = tempdir().unwrap();
    let host = Session::host(hosting(50, 2), bot(home.path())).unwrap();
    let guest = join(&host, bot(home.path()));
    let play = |session: Session<Sum>| async {
        while session.next_event().await.is_some() {}
        session.close_async().await.ending.unwrap().unwrap()
    };
    let (host, guest) = tokio::join!(tokio::spawn(play(host)), play(guest));
    assert_eq!(host.unwrap(), guest);
}

#[test]
fn dropping_says_goodbye_and_the_same_name_returns_by_another_players_ticket() {
    let (home, own) = (tempdir().unwrap(), tempdir().unwrap());
    let mut host = Session::host(hosting(1000, 3), person(home.path())).unwrap();
    let (guest, third) = (join(&host, person(own.path())), join(&host, person(home.path())));
    let seat = started(&guest).unwrap();
    let routes = guest.ticket().unwrap().address.clone();
    drop(guest);
    let left = expect(&host, |event| match event {
        Event::Left { seat, reason, .. } => Some((seat, reason)),
        _ => None,
    });
    assert_eq!(left, (seat, LeaveReason::Quit));
    let replay = std::fs::read_dir(own.path().join("replays")).unwrap().next().unwrap().unwrap();
    assert!(Saved::File(replay.path()).open().unwrap().verify::<Sum>().unwrap().ok());

    let guest = join(&third, person(own.path()));
    assert_eq!((started(&guest), guest.ticket().unwrap().address.key), (Some(seat), routes.key));
    host.hold(0, 20).unwrap();
    let chains = [host, guest, third].map(chain);
    assert_eq!(chains, [chains[0]; 3]);
}

#[test]
fn a_host_that_left_returns_by_its_own_ticket() {
    let home = tempdir().unwrap();
    let record = Some(Destination::new_file(home.path().join("mine.replay")));
    let same_options = || {
        let mut options = person(home.path());
        options.config.record.clone_from(&record);
        options
    };
    let host = Session::host(hosting(1000, 2), same_options()).unwrap();
    let (ticket, mut guest) = (host.ticket().unwrap().clone(), join(&host, person(home.path())));
    assert_eq!((started(&host), started(&guest)), (Some(Seat(0)), Some(Seat(1))));
    assert!(matches!(host.close().ending, Ok(None)));
    let host = Session::join(&ticket, same_options()).unwrap();
    assert_eq!(started(&host), Some(Seat(0)));
    assert!(Saved::File(home.path().join("mine.1.replay")).open().is_ok());
    guest.hold(0, 20).unwrap();
    assert_eq!(chain(host), chain(guest));
}

#[test]
fn a_wrong_secret_or_key_gets_nothing_and_the_match_goes_on() {
    let home = tempdir().unwrap();
    let host = Session::host(hosting(50, 2), bot(home.path())).unwrap();
    let [mut wrong_secret, mut wrong_key] = [(); 2].map(|()| host.ticket().unwrap().clone());
    wrong_secret.secret = Secret([0; 16]);
    wrong_key.address.key = PrivateKey::generate().public();
    let wrong = [(wrong_secret, Failure::WrongSecret), (wrong_key, DialError::WrongKey.into())];
    for (ticket, expected) in wrong {
        let stranger = Session::join(&ticket, bot(home.path())).unwrap();
        expect(&stranger, |event| matches!(event, Event::Failed(_)).then_some(()));
        assert!(stranger.read(|peer| peer.setup().is_none()));
        let error = stranger.close().ending.unwrap_err();
        assert!(error.is_connection() && matches!(error, Error::Failed(got) if got == expected));
        assert!(host.poll_event().is_none() && host.players().len() == 1);
    }
    assert_eq!((files(home.path().join("replays")), keys(home.path())), (0, 1));
    let guest = join(&host, bot(home.path()));
    assert_eq!(chain(host), chain(guest));
}

#[test]
fn a_desync_report_is_saved_by_default() {
    let home = tempdir().unwrap();
    let host = Session::host(hosting(u32::MAX, 2), bot(home.path())).unwrap();
    let mut odd = bot(home.path());
    odd.config.inject_desync = Some(Tick(20));
    let guest = join(&host, odd);
    for session in [&host, &guest] {
        let path = expect(session, |event| match event {
            Event::Desync { saved, .. } => Some(saved.unwrap().unwrap()),
            _ => None,
        });
        assert!(path.starts_with(home.path().join("reports")));
        assert_eq!(Report::<Sum>::open(path).unwrap().tick, Tick(20));
    }
    assert_eq!(host.close().desyncs, 1);
}

#[test]
fn a_panic_in_the_game_surfaces_and_the_replay_is_kept() {
    let home = tempdir().unwrap();
    let mut session = Session::host(hosting(1000, 1), person(home.path())).unwrap();
    started(&session);
    session.send(0, FATAL).unwrap();
    expect(&session, |event| matches!(event, Event::Failed(_)).then_some(()));
    let summary = end(session);
    assert!(matches!(summary.ending, Err(Error::Panicked(why)) if why == "a planted panic"));
    assert!(summary.replay.unwrap().unwrap().open().is_ok());
}

#[test]
fn a_game_can_bring_its_own_transport() {
    let own = || Options::<Sum> {
        storage: Storage::Nowhere,
        network: Network::custom(|key| {
            let socket = std::net::UdpSocket::bind("127.0.0.1:0")?;
            let routes = vec![Route::Udp(socket.local_addr()?)];
            quic::on_socket(socket, routes, key)
        }),
        ..bot(Path::new(""))
    };
    let host = Session::host(hosting(50, 2), own()).unwrap();
    let guest = join(&host, own());
    let [host, guest] = [host, guest].map(end);
    assert_eq!(host.ending.unwrap().unwrap(), guest.ending.unwrap().unwrap());
    assert!(matches!(host.replay, Ok(None)));
}

#[test]
fn mistakes_are_refused_before_the_match() {
    let home = tempdir().unwrap();
    let precious = home.path().join("precious");
    std::fs::write(&precious, "keep me").unwrap();
    let taken = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let refusal = |change: &dyn Fn(&mut Options<Sum>)| {
        let mut options = person(home.path());
        change(&mut options);
        let error = Session::host(hosting(9, 2), options).err().unwrap();
        assert!(!error.is_connection());
        error.to_string()
    };
    let record = |path: &Path| refusal(&|it| it.config.record = Some(Destination::new_file(path)));
    assert!(record(&precious).contains("exists already"));
    assert!(record(&precious.join("below")).contains("cannot write to"));
    assert!(record(home.path()).contains("not a regular file"));
    assert!(refusal(&|it| it.report_dir = Some(precious.clone())).contains("cannot write to"));
    assert!(refusal(&|it| it.storage = Storage::In(precious.clone())).contains("cannot write to"));
    for listen in [&taken.local_addr().unwrap().to_string(), "70000", "127.0.0.1", ""] {
        assert!(refusal(&|it| it.network.listen = Some(listen.into())).contains("cannot listen"));
    }
    assert!(refusal(&|it| it.network.advertise = vec!["home".into()]).contains("HOST:PORT"));
    assert_eq!(std::fs::read_to_string(&precious).unwrap(), "keep me");
    assert_eq!((files(home.path().join("replays")), files(home.path().join("keys"))), (0, 0));
}

#[test]
fn what_is_advertised_goes_into_the_ticket() {
    let home = tempdir().unwrap();
    let mut options = person(home.path());
    options.network.advertise = vec!["Home.example:4000".into()];
    let host = Session::host(hosting(9, 2), options).unwrap();
    assert_eq!(host.ticket().unwrap().address.routes, [Route::Other("home.example:4000".into())]);
}

#[test]
fn a_build_without_relays_says_what_to_do() {
    assert_eq!(" Public ".parse::<Relay>().unwrap(), Relay::Public);
    assert!("relay.example".parse::<Relay>().is_err());
    if !Relay::SUPPORTED {
        let routes = vec![Route::Other("https://relay.example/".into())];
        let address = instep_net::protocol::Address { key: Key([1; 32]), routes };
        let ticket = instep_net::Ticket::new::<Sum>(address, Secret([2; 16]));
        let error = Session::join(&ticket, person(tempdir().unwrap().path())).err().unwrap();
        assert!(error.to_string().contains("--features iroh"));
    }
}
