use std::path::Path;
use std::sync::Arc;

use eframe::App;
use eframe::egui::OutputCommand;
use instep_net::{Hosting, Network, Options, Session, Storage};
use instep_sim::Tick;

use super::*;
use crate::Program;
use crate::args::GameArgs;
use crate::live::Wishes;
use crate::window::frame;
use crate::window::launch::Profile;
use crate::window::live::{GamePresenter, Live};
use crate::window::start::Start;

pub fn start<'a>(program: &'a Program, name: &str, home: &Path) -> Window<'a, Start<'a>> {
    let storage = Storage::In(home.join(name));
    let profile = Profile {
        name: name.into(),
        listen: Network::loopback().listen,
        ..Profile::recall(storage)
    };
    window(Start::new(program, &GameArgs::default(), profile).unwrap())
}

fn program() -> Program {
    Program::new("test", "1").game(title())
}

pub fn copy_ticket<S>(window: &mut Window<'_, S>) -> String {
    click(window, "Copy ticket");
    match &window.output().platform_output.commands[..] {
        [OutputCommand::CopyText(ticket)] => ticket.clone(),
        other => panic!("nothing was copied: {other:?}"),
    }
}

#[test]
fn a_match_with_a_bot_is_played_paused_finished_and_watched() {
    let (home, program) = (tempfile::tempdir().unwrap(), program());
    let mut window = start(&program, "Ada", home.path());
    click(&mut window, "Play with a bot");
    click(&mut window, "Pause");
    see(&mut window, "Paused");
    click(&mut window, "Press");
    see(&mut window, "1 pending");
    click(&mut window, "Resume");
    see(&mut window, "Presses [1, 0]");
    (1..10).for_each(|_| click(&mut window, "Press"));
    see(&mut window, "Ten presses");
    click(&mut window, "Watch the replay");
    see(&mut window, "Verified");
    click(&mut window, "Close");
    click(&mut window, "Play again");
    see(&mut window, "Presses [0, 0]");
    click(&mut window, "Leave");
    click(&mut window, "Leave the match");
    see(&mut window, ".replay");
}

#[test]
fn friends_meet_by_ticket_and_hear_who_left() {
    let (home, program) = (tempfile::tempdir().unwrap(), program());
    let [mut host, mut guest] = ["Ada", "Bo"].map(|name| start(&program, name, home.path()));
    click(&mut host, "Host for friends");
    let ticket = copy_ticket(&mut host);
    type_into(&mut guest, "Ticket", &ticket[..ticket.len() - 1]);
    click(&mut guest, "Join");
    see(&mut guest, "The ticket is cut short");
    type_into(&mut guest, "Ticket", "");
    guest.key_press(eframe::egui::Key::End);
    guest.get_by_label("Ticket").type_text(&ticket[ticket.len() - 1..]);
    click(&mut guest, "Join");
    click(&mut guest, "Ready");
    click(&mut host, "Ready");
    click(&mut guest, "Press");
    see(&mut host, "Presses [0, 1]");
    click(&mut host, "Network");
    see(&mut host, "Round trip");
    click(&mut guest, "Leave");
    click(&mut guest, "Leave the match");
    see(&mut host, "Bo quit.");
    see(&mut guest, "New match");
    assert_eq!(Profile::recall(Storage::In(home.path().join("Bo"))).name, "Bo");
}

pub fn options(name: &str) -> Options<Tally> {
    let options = Options::default().named(name);
    Options { network: Network::loopback(), storage: Storage::Nowhere, ..options }
}

pub fn live(session: Session<Tally>) -> Window<'static, Live<GamePresenter<Tally>>> {
    window(Live::new(GamePresenter::new(Arc::new(title())), session, Wishes::default(), None))
}

#[test]
fn the_lobby_kicks_and_adds_bots() {
    let session = Session::host(Hosting::new((), 3, 1), options("Ada")).unwrap();
    let mut guest = live(Session::join(session.ticket().unwrap(), options("Ada")).unwrap());
    let mut host = live(session);
    see(&mut guest, "Ada 2");
    assert!(guest.query_by_label("Kick").is_none());
    click(&mut host, "Kick");
    click(&mut host, "Yes, kick");
    see(&mut guest, "was kicked");
    click(&mut host, "Add bot");
    see(&mut host, "Bot 3");
    click(&mut host, "Start without the rest");
    see(&mut host, "Presses [0, 0, 0]");
}

#[test]
fn a_bot_does_not_come_between_the_host_and_its_guest() {
    let session = Session::host(Hosting::new((), 4, 1), options("Ada")).unwrap();
    let ticket = session.ticket().unwrap().clone();
    let mut host = live(session);
    let add_bot = |host: &mut Window<'_, _>, name| {
        see(host, "Add bot");
        host.get_all_by_label("Add bot").next().unwrap().click();
        see(host, name);
    };
    add_bot(&mut host, "Bot 4");
    click(&mut host, "Remove");
    add_bot(&mut host, "Bot 4");
    add_bot(&mut host, "Bot 3");
    let mut guest = live(Session::join(&ticket, options("Bo")).unwrap());
    click(&mut guest, "Press");
    see(&mut host, "Presses [0, 1, 0, 0]");
}

#[test]
fn a_desync_is_announced_and_its_report_opens() {
    let session = Session::host(Hosting::new((), 2, 1), options("Ada")).unwrap();
    let mut drill = options("Bo");
    drill.config.inject_desync = Some(Tick(5));
    let _guest = Session::join(session.ticket().unwrap(), drill).unwrap();
    let mut host = live(session);
    see(&mut host, "at tick 5, the game of Bo differed");
    click(&mut host, "Show the difference");
    see(&mut host, " against ");
}

#[test]
fn the_first_name_is_not_the_login_name() {
    let home = tempfile::tempdir().unwrap();
    assert_eq!(Profile::recall(Storage::In(home.path().into())).name, "player");
}

/// This is all that eframe calls after Cmd-Q on macOS.
#[test]
fn quitting_says_goodbye_and_finishes_the_replay_before_the_loop_returns() {
    let (home, program) = (tempfile::tempdir().unwrap(), program());
    let mut host = start(&program, "Ada", home.path());
    click(&mut host, "Host for friends");
    let mut guest =
        live(Session::join(&copy_ticket(&mut host).parse().unwrap(), options("Bo")).unwrap());
    click(&mut host, "Ready");
    click(&mut guest, "Press");
    see(&mut host, "Presses [0, 1]");
    let mut content = frame::Content::Open(Box::new(host.into_state().0));
    frame::Window(&mut content).on_exit(None);
    let mut replays = std::fs::read_dir(home.path().join("Ada/replays")).unwrap();
    let replay = instep_replay::Replay::open(replays.next().unwrap().unwrap().path()).unwrap();
    assert!(replay.info().finished);
    see(&mut guest, "Ada quit.");
}
