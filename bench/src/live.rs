//! What the cases in real time share: a steady loop, and a loopback path with a delay.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use instep_net::protocol::Route;
use instep_net::{Config, Network, Options, Storage, Ticket, Types};

/// A path that has carried nothing for so long is closed.
const IDLE: Duration = Duration::from_secs(5);

/// An endless loop of so many frames a second. As under vsync, a frame that is missed is left out.
/// Each item is the frame's number.
pub fn frames(rate: u32) -> impl Iterator<Item = usize> {
    let (began, period) = (Instant::now(), Duration::from_secs(1) / rate);
    std::iter::repeat_with(move || {
        let frame = began.elapsed().div_duration_f64(period) as u32 + 1;
        thread::sleep((period * frame).saturating_sub(began.elapsed()));
        frame as usize
    })
}

/// Options for a peer that listens on loopback and writes no file.
pub fn options<T: Types>(config: Config<T>) -> Options<T> {
    Options {
        config,
        network: Network::loopback(),
        storage: Storage::Nowhere,
        ..Options::default()
    }
}

/// A ticket with which one guest reaches the host of `ticket` in `round_trip`.
pub fn distant(ticket: Option<&Ticket>, round_trip: Duration) -> Result<Ticket> {
    let mut ticket = ticket.context("the host has no ticket")?.clone();
    let [Route::Udp(host)] = ticket.address.routes[..] else { bail!("the host has not one route") };
    let inward = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    inward.set_read_timeout(Some(IDLE))?;
    ticket.address.routes = vec![Route::Udp(inward.local_addr()?)];
    let (outward, (queue, flights)) = (inward.try_clone()?, mpsc::channel());
    thread::spawn(move || {
        let (mut guest, mut packet) = (None, [0; 2048]);
        while let Ok((length, from)) = inward.recv_from(&mut packet) {
            let to: Option<SocketAddr> = if from == host { guest } else { Some(host) };
            guest = guest.or(Some(from).filter(|from| *from != host));
            let _ = queue.send((Instant::now() + round_trip / 2, to, packet[..length].to_vec()));
        }
    });
    thread::spawn(move || {
        for (due, to, packet) in flights {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            let _ = to.map(|to| outward.send_to(&packet, to));
        }
    });
    Ok(ticket)
}
