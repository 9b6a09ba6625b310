//! Sends any bytes to the host of a running match, from another member and from a spectator.

#![no_main]

use std::time::Duration;

use instep_net::lab::{Lab, Node, Outgoing, Profile, Tally, Wire};
use instep_net::protocol::Lane;
use instep_net::{Config, Hosting};

libfuzzer_sys::fuzz_target!(|messages: Vec<(u8, Vec<u8>)>| {
    let mut lab = Lab::<Tally>::new(Wire::Bare, 4, Profile::steady(2), 0);
    lab.allow_lies();
    lab.host(Node(0), Hosting::new(0, 3, 0), Config::default()).unwrap();
    lab.join(Node(1), Node(0), Config::default());
    lab.join(Node(2), Node(0), Config::default());
    lab.join(Node(3), Node(0), Config { local: Vec::new(), ..Config::default() });
    lab.run_until(Duration::from_secs(5), |lab| lab.tick(Node(3)).0 > 0).unwrap();
    for (how, body) in messages.into_iter().take(16) {
        // A message on a stream is its length, an envelope and a body.
        let length = body.len().saturating_sub(1) as u32;
        let framed = || [&length.to_le_bytes()[..], &body].concat();
        let (lane, bytes) = match how % 4 {
            0 => (None, body),
            1 => (Some(Lane::Control), framed()),
            2 => (Some(Lane::Bulk), framed()),
            _ => (Some(Lane::Control), body),
        };
        let from = Node(if how & 4 == 0 { 2 } else { 3 });
        lab.inject(from, Outgoing { to: Node(0), lane, bytes });
        lab.run_for(Duration::from_millis((how / 8 * 2).into())).unwrap();
    }
    lab.run_for(Duration::from_millis(500)).unwrap();
});
