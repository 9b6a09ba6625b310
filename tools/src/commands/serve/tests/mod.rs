//! A real server on loopback, with plain sockets and the relay's own client as its visitors.
//! That client is no iroh endpoint: it dials only the address that it is given.

mod files;
mod limits;
mod relay;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use clap::Parser;
use iroh_base::SecretKey;
use iroh_dns::dns::DnsResolver;
use iroh_relay::client::{Client, ClientBuilder, ConnectError};
use iroh_relay::tls::{CaTlsConfig, default_provider};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use tokio_rustls::rustls::pki_types::CertificateDer;

use super::ServeArgs;
use super::server::{Server, Timeouts};
use crate::Result;

/// Only a test that fails waits so long. It is shorter than the server's own timeouts.
const PATIENCE: Duration = Duration::from_secs(8);

async fn soon<T>(future: impl Future<Output = T>) -> T {
    timeout(PATIENCE, future).await.expect("nothing happened")
}

struct Running {
    server: Arc<Server>,
    address: SocketAddr,
    /// The certificate to trust, if it speaks TLS.
    certificate: Option<CertificateDer<'static>>,
}

struct Answer {
    status: u16,
    head: String,
    body: Vec<u8>,
}

impl Answer {
    fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    fn text(&self) -> (u16, &str) {
        (self.status, str::from_utf8(&self.body).unwrap())
    }
}

async fn start(options: &[&str]) -> Running {
    start_with(options, Timeouts::default()).await.unwrap()
}

async fn start_with(options: &[&str], timeouts: Timeouts) -> Result<Running> {
    #[derive(Parser)]
    struct Cli {
        #[command(flatten)]
        args: ServeArgs,
    }
    let args = Cli::try_parse_from([&["serve", "--listen=127.0.0.1:0"], options].concat())?.args;
    let (server, listener) =
        (Server::new(&args, timeouts).await?, TcpListener::bind(&args.listen).await?);
    let running =
        Running { server: server.clone(), address: listener.local_addr()?, certificate: None };
    tokio::spawn(async move { server.accept(listener).await });
    Ok(running)
}

impl Running {
    /// Opens a socket and writes `text` to it.
    async fn send(&self, text: &str) -> TcpStream {
        let mut socket = TcpStream::connect(self.address).await.unwrap();
        socket.write_all(text.as_bytes()).await.unwrap();
        socket
    }

    async fn get(&self, path: &str) -> Answer {
        self.request(&format!("GET {path}"), &[]).await
    }

    async fn request(&self, what: &str, headers: &[&str]) -> Answer {
        let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
        let request = format!("{what} HTTP/1.1\r\nconnection: close\r\n{headers}\r\n");
        let mut bytes = Vec::new();
        soon(self.send(&request).await.read_to_end(&mut bytes)).await.unwrap();
        let end = bytes.windows(4).position(|it| it == b"\r\n\r\n").expect("no answer");
        let head = String::from_utf8(bytes[..end].into()).unwrap();
        Answer { status: head[9..12].parse().unwrap(), head, body: bytes.split_off(end + 4) }
    }

    /// Asks until there is room again. The server needs a request rate that allows for that.
    async fn until_free(&self, headers: &[&str]) {
        soon(async { while self.request("GET /ping", headers).await.status != 200 {} }).await;
    }

    async fn player(&self, number: u8) -> Result<Client, ConnectError> {
        let scheme = if self.certificate.is_some() { "https" } else { "http" };
        let url: iroh_base::RelayUrl = format!("{scheme}://{}/", self.address).parse().unwrap();
        let tls = CaTlsConfig::embedded().with_extra_roots(self.certificate.clone());
        let client =
            ClientBuilder::new(url, key(number), DnsResolver::builder().disable_fallback().build())
                .tls_client_config(tls.client_config(default_provider()).unwrap());
        soon(client.connect()).await
    }
}

fn key(number: u8) -> SecretKey {
    SecretKey::from_bytes(&[number; 32])
}
