//! What the window says and offers when a match goes wrong.

use std::net::UdpSocket;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use instep_net::{Event, Hosting, Session, Ticket};

use super::live::{copy_ticket, live, options};
use super::*;

/// Forwards one guest's packets to a host and back, unless it is cut.
struct Line {
    is_cut: Arc<AtomicBool>,
}

impl Line {
    /// A host that can be reached only over the line.
    fn to_host(seats: u8) -> (Self, Session<Tally>) {
        let bind = || UdpSocket::bind("127.0.0.1:0").unwrap();
        let (socket, behind) = (bind(), bind().local_addr().unwrap());
        let mut options = options("Ada");
        options.network.listen = Some(behind.to_string());
        options.network.advertise = vec![socket.local_addr().unwrap().to_string()];
        let host = Session::host(Hosting::new((), seats, 1), options).unwrap();
        let line = Self { is_cut: Arc::default() };
        let is_cut = Arc::downgrade(&line.is_cut);
        socket.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
        std::thread::spawn(move || {
            let (mut packet, mut guest) = ([0; 2048], None);
            while let Some(is_cut) = is_cut.upgrade() {
                let Ok((length, from)) = socket.recv_from(&mut packet) else { continue };
                guest = if from == behind { guest } else { Some(from) };
                let to = if from == behind { guest } else { Some(behind) };
                if let Some(to) = to.filter(|_| !is_cut.load(Relaxed)) {
                    let _ = socket.send_to(&packet[..length], to);
                }
            }
        });
        (line, host)
    }

    fn set_cut(&self, is_cut: bool) {
        self.is_cut.store(is_cut, Relaxed);
    }
}

#[test]
fn a_joiner_is_told_what_it_waits_for_and_gets_in_later() {
    let (line, host) = Line::to_host(2);
    line.set_cut(true);
    let mut guest = live(Session::join(host.ticket().unwrap(), options("Bo")).unwrap());
    see(&mut guest, "Nobody answers");
    line.set_cut(false);
    see(&mut guest, "Presses [0, 0]");
}

#[test]
fn both_sides_of_a_fork_are_told_and_either_joins_the_other() {
    std::thread::scope(|scope| {
        [0, 1].map(|joiner| scope.spawn(move || fork(joiner))).map(|it| it.join().unwrap())
    });
}

fn fork(joiner: usize) {
    let (line, host) = Line::to_host(2);
    // The guest gives a dead address, so that the line stays the only path.
    let (dead, mut hidden) = (UdpSocket::bind("127.0.0.1:0").unwrap(), options("Bo"));
    hidden.network.advertise = vec![dead.local_addr().unwrap().to_string()];
    let guest = Session::join(host.ticket().unwrap(), hidden).unwrap();
    let mut sides = [host, guest].map(live);
    sides.iter_mut().for_each(|side| see(side, "Presses [0, 0]"));
    line.set_cut(true);
    see(&mut sides[1], "The match stops in 5");
    click(&mut sides[1], "Go on alone");
    click(&mut sides[1], "Press");
    see(&mut sides[1], "Presses [0, 1]");
    line.set_cut(false);
    sides.iter_mut().for_each(|side| see(side, "The match has split"));
    if joiner == 1 {
        click(&mut sides[0], "Stay here");
    }
    click(&mut sides[joiner], "Join them");
    see(&mut sides[1 - joiner], "has joined");
    click(&mut sides[0], "Press");
    for side in &mut sides {
        see(side, ["Presses [1, 1]", "Presses [1, 0]"][joiner]);
        assert!(!shows(side, "The match has split"));
    }
}

#[test]
fn only_the_host_is_offered_a_kick_and_then_has_a_new_ticket() {
    let host = Session::host(Hosting::new((), 3, 1), options("Ada")).unwrap();
    let old = host.ticket().unwrap().clone();
    let [mut bo, mut cy] =
        ["Bo", "Cy"].map(|name| live(Session::join(&old, options(name)).unwrap()));
    let mut host = live(host);
    for window in [&mut bo, &mut host] {
        see(window, "Presses [0, 0, 0]");
        window.run_steps(2);
        window.get_by_label_contains("Cy").click();
        window.run_steps(2);
    }
    assert!(!shows(&mut bo, "Kick Cy"));
    click(&mut host, "Kick Cy");
    click(&mut host, "Yes, kick");
    see(&mut cy, "was kicked");
    see(&mut host, "There is a new ticket");
    let new: Ticket = copy_ticket(&mut host).parse().unwrap();
    see(&mut live(Session::join(&old, options("Di")).unwrap()), "no longer valid");
    see(&mut live(Session::join(&new, options("Di")).unwrap()), "Presses");
}

#[test]
fn lost_commands_and_events_are_announced() {
    let mut window = live(Session::solo(Hosting::new((), 1, 1), options("Ada")).unwrap());
    click(&mut window, "Pause");
    see(&mut window, "Paused");
    window.state_mut().0.hear(Event::Missed(7));
    see(&mut window, "7 of the game's events");
    window.state_mut().0.hear(Event::Unplayed { local: 0, command: true, maybe_played: false });
    see(&mut window, "A command was not played");
}
