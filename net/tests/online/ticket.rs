use instep_net::protocol::{Address, Key, Route, Secret};
use instep_net::{Relay, Ticket, TicketError};
use instep_sim::Game;
use proptest::prelude::*;

use crate::game::Sum;

fn ticket(routes: Vec<Route>) -> Ticket {
    Ticket::new::<Sum>(Address { key: Key([0xab; 32]), routes }, Secret([0xcd; 16]))
}

fn udp(address: &str) -> Route {
    Route::Udp(address.parse().unwrap())
}

#[test]
fn a_ticket_is_one_short_word_that_names_its_game() {
    let text = ticket(vec![udp("192.0.2.1:4000")]).to_string();
    // A format byte, the secret, the key, a count, one route and the checksum, 5 bits a letter.
    let letters = (8 * (1 + 16 + 32 + 1 + 7 + 4usize)).div_ceil(5);
    assert_eq!(text.strip_prefix("sum_of_us_").map(str::len), Some(letters));
    assert!(text.parse::<Ticket>().unwrap().is_for(Sum::NAME));
    assert!(!text.parse::<Ticket>().unwrap().is_for("sum"));
}

#[test]
fn a_ticket_survives_being_pasted() {
    let sent = ticket(vec![udp("[2001:db8::7]:9"), Route::Other("https://Relay.example/".into())]);
    let text = sent.to_string();
    let (front, back) = text.split_at(40);
    for pasted in [
        format!("  {text}\r\n"),
        format!("\u{feff}\"{text}\""),
        format!("“{}”.", text.to_uppercase()),
        format!("`{front}\r\n> {back}`"),
        format!("<{front}\u{200b}-\n{back}>"),
    ] {
        let got: Ticket = pasted.parse().unwrap();
        assert_eq!((&got.address, got.secret), (&sent.address, sent.secret), "{pasted}");
    }
}

#[test]
fn a_ticket_is_found_in_a_link_and_in_other_text() {
    let mut sent = ticket(vec![Route::Other("https://relay.example/#pass".into())]);
    for pass in [None, Some(Secret([9; 16]))] {
        sent.pass = pass;
        let link = sent.link("https://games.example/my_game/?a_b=1#old");
        assert_eq!(link, format!("https://games.example/my_game/?a_b=1#{sent}"));
        let (front, back) = link.split_at(90);
        for pasted in [
            link.clone(),
            format!("come_and play #1: {link} at 8 tonight #fun"),
            format!("[join us]({link})"),
            format!("> {front}\r\n> {back}\r\n> bring snacks"),
            format!("https://mail.example/?url={}&safe=1", link.replace('#', "%23")),
            format!("instep join {sent} --name dave"),
            format!("_{sent}_ {}", ticket(Vec::new())),
        ] {
            assert_eq!(pasted.parse::<Ticket>().unwrap().to_string(), sent.to_string(), "{pasted}");
        }
        assert_eq!(link[..link.len() - 3].parse::<Ticket>().unwrap_err(), TicketError::Damaged);
    }
    let page = "https://games.example/my_game/#top";
    assert_eq!(page.parse::<Ticket>().unwrap_err(), TicketError::NotATicket);
}

#[test]
fn a_ticket_names_its_relay() {
    let relay = |route: &str| ticket(vec![udp("192.0.2.1:1"), Route::Other(route.into())]).relay();
    assert_eq!(relay("example.org:4000"), None);
    assert_eq!(relay("http://10.0.0.1:80/#pass"), Some(Relay::Url("http://10.0.0.1:80/".into())));
    assert_eq!(relay("https://euc1-1.relay.n0.iroh.link./#pass"), Some(Relay::Public));
}

#[test]
fn a_cut_or_a_typo_anywhere_is_noticed() {
    let text = ticket(vec![udp("192.0.2.1:4000")]).to_string();
    for at in "sum_of_us_".len()..text.len() {
        let other = if &text[at..=at] == "0" { "1" } else { "0" };
        let typo = format!("{}{other}{}", &text[..at], &text[at + 1..]);
        assert_eq!(typo.parse::<Ticket>().unwrap_err(), TicketError::Damaged);
        assert_eq!(text[..at].parse::<Ticket>().unwrap_err(), TicketError::Damaged);
    }
    assert_eq!(text[1..].parse::<Ticket>().unwrap_err(), TicketError::Damaged);
    assert_eq!("192.0.2.1:4000".parse::<Ticket>().unwrap_err(), TicketError::NotATicket);
}

#[test]
fn debug_output_hides_what_a_ticket_holds() {
    let shown = format!("{:?}", ticket(vec![udp("192.0.2.1:4000")]));
    assert_eq!(shown, r#"Ticket { game: "sum_of_us", .. }"#);
}

proptest! {
    #[test]
    fn any_routes_come_back(
        sockets in prop::collection::vec(any::<(std::net::IpAddr, u16)>(), 0..6),
        name in ".{0,40}",
    ) {
        let routes = sockets.into_iter().map(|socket| Route::Udp(socket.into()));
        let sent = ticket(routes.chain([Route::Other(name)]).collect());
        prop_assert_eq!(sent.to_string().parse::<Ticket>().unwrap().address, sent.address);
    }

    #[test]
    fn other_text_is_refused(text in "(sum_)?[0-9a-v]{0,120}.{0,9}") {
        prop_assert!(text.parse::<Ticket>().is_err());
    }
}
