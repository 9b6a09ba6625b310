//! What is served from the page's folder, and what is not.

use std::fs;
use std::io::Read;

use flate2::read::GzDecoder;
use tempfile::TempDir;

use super::*;

/// A server for `web/`, beside which there is a secret.
async fn site() -> (TempDir, Running) {
    let dir = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("secret.txt", "secret"),
        ("web2/secret.txt", "secret"),
        ("web/.env", "secret"),
        ("web/.git/config", "secret"),
        ("web/bare/file", ""),
        ("web/index.html", "front"),
        ("web/old game/index.html", "old"),
        ("web/game.js", ""),
        ("web/shot.png", "picture"),
        ("web/game.wasm", &"wasm".repeat(50_000)),
    ] {
        let file = dir.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let server = start(&["--web", dir.path().join("web").to_str().unwrap()]).await;
    (dir, server)
}

#[tokio::test]
async fn pages_and_files_come_with_their_types() {
    let (_dir, server) = site().await;
    assert_eq!(server.get("/?x=1").await.text(), (200, "front"));
    assert_eq!(server.get("/old%20game/").await.text(), (200, "old"));
    assert_eq!(server.get("//old%20game?x").await.header("location"), Some("./old%20game/?x"));
    for (path, kind) in
        [("/", "text/html"), ("/game.js", "text/javascript"), ("/game.wasm", "application/wasm")]
    {
        assert_eq!(server.get(path).await.header("content-type"), Some(kind));
    }
    let part = ["range: bytes=1-2", "accept-encoding: gzip"];
    assert_eq!(server.request("GET /", &part).await.text(), (206, "ro"));
    assert_eq!(server.get("/bare/").await.status, 404);
    assert_eq!(server.request("PUT /index.html", &[]).await.status, 405);
}

#[tokio::test]
async fn the_page_is_told_of_this_relay_unless_its_folder_names_another() {
    let (dir, server) = site().await;
    assert_eq!(server.get("/relay.txt").await.text(), (200, "/"));
    fs::write(dir.path().join("web/relay.txt"), "https://relay.example/").unwrap();
    assert_eq!(server.get("/relay.txt").await.text(), (200, "https://relay.example/"));
    assert_eq!(start(&[]).await.get("/relay.txt").await.status, 404);
}

#[tokio::test]
async fn no_path_leads_out_of_the_folder_or_to_a_hidden_file() {
    let (dir, server) = site().await;
    let absolute = dir.path().join("secret.txt").to_str().unwrap().replace(' ', "%20");
    let paths = "/../secret.txt /bare/../../secret.txt /%2e%2e/secret.txt /%2E%2E%2Fsecret.txt \
        /%252e%252e/secret.txt /..%5csecret.txt /bare%5c..%5c..%5csecret.txt /%c0%ae%c0%ae/secret.txt \
        /../web2/secret.txt /../web/index.html /.env /%2eenv /.git/config /bare/../.env \
        /index.html%00 /index.html::$DATA";
    for path in paths.split(' ').chain([&*format!("/{absolute}")]) {
        assert_eq!(server.get(path).await.text(), (404, "there is no such file"), "{path}");
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_link_is_followed_only_to_a_visible_file_in_the_folder() {
    let (dir, server) = site().await;
    for (link, target, path, status) in [
        ("out.txt", "../secret.txt", "/out.txt", 404),
        ("beside", "../web2", "/beside/secret.txt", 404),
        ("bare/index.html", "../../secret.txt", "/bare/", 404),
        ("env.txt", ".env", "/env.txt", 404),
        ("loop", "loop", "/loop", 404),
        ("latest", "old game", "/latest/", 200),
    ] {
        std::os::unix::fs::symlink(target, dir.path().join("web").join(link)).unwrap();
        assert_eq!(server.get(path).await.status, status, "{path}");
    }
    let _socket = std::os::unix::net::UnixListener::bind(dir.path().join("web/socket")).unwrap();
    assert_eq!(server.get("/socket").await.status, 404);
}

#[tokio::test]
async fn gzip_goes_to_those_who_take_it_and_follows_the_file() {
    let (dir, server) = site().await;
    let takes = "accept-encoding: br, gzip;q=0.5";
    let unpack = |answer: &Answer| {
        let mut text = String::new();
        GzDecoder::new(&answer.body[..]).read_to_string(&mut text).unwrap();
        text
    };
    let first = server.request("GET /game.wasm", &[takes]).await;
    assert_eq!(first.header("content-encoding"), Some("gzip"));
    assert!(first.body.len() < 1000 && unpack(&first) == "wasm".repeat(50_000));
    let head = server.request("HEAD /game.wasm", &[takes]).await;
    assert_eq!(
        (head.header("content-length"), head.body.len()),
        (first.header("content-length"), 0)
    );

    let known = format!("if-none-match: {}", first.header("etag").unwrap());
    assert_eq!(server.request("GET /game.wasm", &[takes, &known]).await.text(), (304, ""));
    fs::write(dir.path().join("web/game.wasm"), "new").unwrap();
    assert_eq!(unpack(&server.request("GET /game.wasm", &[takes, &known]).await), "new");

    assert_eq!(server.get("/game.wasm").await.text(), (200, "new"));
    let declines = ["accept-encoding: gzip;q=0"];
    assert_eq!(server.request("GET /game.wasm", &declines).await.text(), (200, "new"));
    assert_eq!(server.request("GET /shot.png", &[takes]).await.text(), (200, "picture"));
}
