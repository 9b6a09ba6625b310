//! Players on the relay, with TLS and without.

use std::fs;

use futures_util::{SinkExt, StreamExt};
use iroh_relay::protos::relay::{ClientToRelayMsg, RelayToClientMsg, Status};

use super::super::limits::Refusal;
use super::*;

async fn send(from: &mut Client, to: u8, bytes: &[u8]) {
    let (dst_endpoint_id, datagrams) = (key(to).public(), bytes.into());
    from.send(ClientToRelayMsg::Datagrams { dst_endpoint_id, datagrams }).await.unwrap();
}

/// Players 1 and 2, once both are known to the relay.
async fn pair(server: &Running) -> [Client; 2] {
    let mut players = [server.player(1).await.unwrap(), server.player(2).await.unwrap()];
    for player in &mut players {
        player.send(ClientToRelayMsg::Ping([0; 8])).await.unwrap();
        assert_eq!(soon(player.next()).await.unwrap().unwrap(), RelayToClientMsg::Pong([0; 8]));
    }
    players
}

async fn assert_relays([one, two]: &mut [Client; 2]) {
    send(one, 2, b"packet").await;
    let (remote_endpoint_id, datagrams) = (key(1).public(), b"packet".into());
    let expected = RelayToClientMsg::Datagrams { remote_endpoint_id, datagrams };
    assert_eq!(soon(two.next()).await.unwrap().unwrap(), expected);
}

#[tokio::test]
async fn a_full_relay_says_so_and_its_players_go_on() {
    for refusal in [Refusal::Players, Refusal::PlayersPerAddress] {
        let server = start(&[refusal.limit(), "2", "--request-rate=100000"]).await;
        let open = server.get("/ping").await;
        assert_eq!((open.status, open.header("access-control-allow-origin")), (200, Some("*")));
        let mut players = pair(&server).await;

        let full = server.get("/ping").await;
        assert_eq!(full.text(), (503, refusal.reason()));
        assert_eq!(full.header("access-control-allow-origin"), Some("*"));
        assert!(format!("{:#}", server.player(3).await.unwrap_err()).contains("503"));
        assert_eq!(server.get("/").await.status, 200);
        assert_relays(&mut players).await;

        drop(players);
        server.until_free(&[]).await;
        server.player(3).await.unwrap();
    }
}

#[tokio::test]
async fn players_who_come_at_once_do_not_overfill_it() {
    let server = start(&["--max-players=2"]).await;
    let players = futures_util::future::join_all((1..9).map(|n| server.player(n))).await;
    assert_eq!(players.iter().flatten().count(), 2);
}

#[tokio::test]
async fn a_player_who_sends_too_much_is_slowed_down_and_nobody_else() {
    let server = start(&["--player-rate=1"]).await;
    let (mut players, mut loud) = (pair(&server).await, server.player(3).await.unwrap());
    send(&mut loud, 4, &[0; 20_000]).await;
    let told = soon(loud.next()).await.unwrap().unwrap();
    assert_eq!(told, RelayToClientMsg::Status(Status::RateLimited));
    assert_relays(&mut players).await;
}

#[tokio::test]
async fn stopping_disconnects_the_players_and_counts_their_packets() {
    let server = start(&[]).await;
    let mut players = pair(&server).await;
    assert_relays(&mut players).await;
    let totals = server.server.relay.stop().await;
    assert_eq!((totals.connections, totals.packets, totals.bytes), (2, 1, 6));
    assert!(!matches!(soon(players[0].next()).await, Some(Ok(_))));
}

#[tokio::test]
async fn tls_comes_from_files_and_a_wrong_one_is_named() {
    let dir = tempfile::tempdir().unwrap();
    let path = |name| dir.path().join(name).to_str().unwrap().to_owned();
    let [ours, other] =
        [(); 2].map(|()| rcgen::generate_simple_self_signed(["127.0.0.1".into()]).unwrap());
    fs::write(path("cert"), ours.cert.pem()).unwrap();
    fs::write(path("key"), ours.signing_key.serialize_pem()).unwrap();
    fs::write(path("other"), other.signing_key.serialize_pem()).unwrap();
    let with = async |cert, key, more: &[&str]| {
        let files = ["--tls-cert", &path(cert), "--tls-key", &path(key)];
        start_with(&[&files, more].concat(), Timeouts::default()).await
    };

    let mut server = with("cert", "key", &[]).await.unwrap();
    server.certificate = Some(ours.cert.der().clone());
    assert_relays(&mut pair(&server).await).await;
    assert_eq!(server.get("/ping").await.text(), (400, "use https:// here"));

    for (cert, key, more, expected) in [
        ("key", "key", &[][..], "key: it holds no PEM certificate"),
        ("cert", "cert", &[], "cert: it holds no PEM private key"),
        ("cert", "missing", &[], "missing: "),
        ("cert", "other", &[], "other with "),
        ("cert", "key", &["--web", &path("")], "key: anyone could download"),
    ] {
        let error = with(cert, key, more).await.err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
