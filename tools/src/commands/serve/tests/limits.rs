//! Visitors that take too much, or hold a place without using it.

use super::super::limits::Refusal;
use super::*;

const NO_RATE: &str = "--request-rate=100000";
const PROXY: &str = "--proxy=127.0.0.1";
const SHORT: Duration = Duration::from_millis(200);
const UPGRADE: &str = "GET /relay HTTP/1.1\r\nconnection: upgrade\r\nupgrade: websocket\r\n\
    sec-websocket-version: 13\r\nsec-websocket-key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\
    sec-websocket-protocol: iroh-relay-v2\r\n\r\n";

/// A folder with a file that no socket's buffers can hold.
fn large_file() -> (tempfile::TempDir, String) {
    let dir = tempfile::tempdir().unwrap();
    std::fs::File::create(dir.path().join("large")).unwrap().set_len(64 << 20).unwrap();
    let option = format!("--web={}", dir.path().display());
    (dir, option)
}

async fn status_line(socket: &mut TcpStream) -> String {
    let mut line = [0; 12];
    soon(socket.read_exact(&mut line)).await.unwrap();
    String::from_utf8_lossy(&line).into()
}

#[tokio::test]
async fn a_connection_too_many_is_told_why_until_another_closes() {
    for refusal in [Refusal::Connections, Refusal::ConnectionsPerAddress] {
        let server = start(&[refusal.limit(), "2", NO_RATE]).await;
        let (first, _second) = (server.send("").await, server.send("GET /").await);
        assert_eq!(server.get("/ping").await.text(), (503, refusal.reason()));
        assert_eq!(server.server.refusals.take(), [(refusal, 1)].into());
        drop(first);
        server.until_free(&[]).await;
    }
}

#[tokio::test]
async fn an_idle_or_slow_connection_is_closed() {
    let server = start_with(&[], Timeouts { request: SHORT, ..Timeouts::default() }).await.unwrap();
    let mut sockets = Vec::new();
    for text in ["", "GET /ping HTTP/1.1\r\nhost", "GET /ping HTTP/1.1\r\n\r\n", UPGRADE] {
        sockets.push(server.send(text).await);
    }
    for mut socket in sockets {
        soon(socket.read_to_end(&mut Vec::new())).await.unwrap();
    }
}

#[tokio::test]
async fn a_socket_that_has_yet_to_prove_its_key_counts_as_a_connection() {
    let server = start(&["--max-connections=1"]).await;
    let mut socket = server.send(UPGRADE).await;
    assert_eq!(status_line(&mut socket).await, "HTTP/1.1 101");
    assert_eq!(server.get("/ping").await.text(), (503, Refusal::Connections.reason()));
}

#[tokio::test]
async fn a_download_that_is_not_read_loses_its_place() {
    let ((_dir, web), timeouts) =
        (large_file(), Timeouts { reading: SHORT, ..Timeouts::default() });
    let server = start_with(&[&web, "--max-connections=1", NO_RATE], timeouts).await.unwrap();
    let mut socket = server.send("GET /large HTTP/1.1\r\n\r\n").await;
    assert_eq!(status_line(&mut socket).await, "HTTP/1.1 200");
    server.until_free(&[]).await;
}

#[tokio::test]
async fn too_many_requests_are_refused_whatever_a_stranger_claims_to_forward() {
    let server = start(&["--request-rate=1"]).await;
    let mut served = 0;
    let refused = loop {
        let claim = format!("x-forwarded-for: 192.0.2.{served}");
        match server.request("GET /ping", &[&claim]).await {
            answer if answer.status == 200 && served < 30 => served += 1,
            answer => break answer,
        }
    };
    assert!(served >= 20);
    assert_eq!(refused.text(), (429, Refusal::RequestRate.reason()));
}

#[tokio::test]
async fn behind_a_proxy_each_visitor_has_a_share_of_its_own() {
    let (_dir, web) = large_file();
    let server = start(&[&web, PROXY, "--max-connections-per-address=1", NO_RATE]).await;
    let mut socket = server.send("GET /large HTTP/1.1\r\nx-forwarded-for: 192.0.2.1\r\n\r\n").await;
    assert_eq!(status_line(&mut socket).await, "HTTP/1.1 200");
    for (forwarded, status) in [
        ("192.0.2.1", 503),
        ("192.0.2.2", 200),
        ("192.0.2.2, 192.0.2.1:80", 503),
        ("192.0.2.1, 127.0.0.1", 503),
        ("é\r\nx-forwarded-for: 192.0.2.1", 503),
    ] {
        let header = format!("x-forwarded-for: {forwarded}");
        assert_eq!(server.request("GET /ping", &[&header]).await.status, status, "{forwarded}");
    }
    drop(socket);
    server.until_free(&["x-forwarded-for: 192.0.2.1"]).await;
}
