//! `serve`: iroh's relay and the game's page, on one port.
//!
//! A socket goes through [`server`], which applies the [`limits`] and hands each request to the
//! [`relay`] or to the page's [`folder`]. Players encrypt from end to end, so the relay forwards
//! packets that it cannot read.

mod folder;
mod gzip;
mod limits;
mod relay;
mod response;
mod server;
#[cfg(test)]
mod tests;
mod tls;

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use serde_json::json;
use tokio::net::TcpListener;
use tokio::time::{Instant, sleep};

use self::limits::Limits;
use self::server::{Server, Timeouts};
use crate::console::Output;
use crate::error::Status;
use crate::{Error, Result, interrupt};

/// Refusals are summed up at most so often, so that a flood cannot fill the log.
const REPORT_INTERVAL: Duration = Duration::from_secs(10);

#[derive(Args)]
pub(crate) struct ServeArgs {
    /// HOST:PORT, or a port for every IPv4 address of this machine
    #[arg(long, value_name = "ADDR")]
    listen: String,
    /// Serve the game's page from this folder
    #[arg(long, value_name = "DIR")]
    web: Option<PathBuf>,
    /// Speak HTTPS, with the certificate chain in this PEM file
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in a PEM file
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// A reverse proxy's address, whose X-Forwarded-For names the visitor; may be repeated
    #[arg(long, value_name = "IP")]
    proxy: Vec<IpAddr>,
    #[command(flatten)]
    limits: Limits,
}

pub(crate) fn run(args: &ServeArgs, out: &Output) -> Result<Status> {
    args.limits.reserve_files()?;
    interrupt::catch();
    // One thread: forwarding a packet costs less than waking another thread for it.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(serve(args, out));
    // A file may still be being compressed, for nobody.
    runtime.shutdown_background();
    result
}

async fn serve(args: &ServeArgs, out: &Output) -> Result<Status> {
    let server = Server::new(args, Timeouts::default()).await?;
    let listener = listen(&args.listen)
        .await
        .map_err(|cause| Error::new(format_args!("cannot listen on {}: {cause}", args.listen)))?;
    let scheme = if args.tls_cert.is_some() { "https" } else { "http" };
    let url = format!("{scheme}://{}/", reachable(listener.local_addr()?));
    let what = if args.web.is_some() { "the page and a relay" } else { "a relay" };
    out.event("serving", json!({"url": url}), format_args!("Serving {what} at {url}"));

    tokio::select! {
        never = server.accept(listener) => match never {},
        () = until_interrupted(&server, out) => {}
    }
    report_refusals(&server, out);
    let totals = server.relay.stop().await;
    let text = format_args!(
        "Stopped. Players connected {} times, and {} bytes were relayed.",
        totals.connections, totals.bytes
    );
    out.event("stopped", &totals, text);
    Ok(Status::Success)
}

async fn listen(address: &str) -> io::Result<TcpListener> {
    match address.parse::<u16>() {
        Ok(port) => TcpListener::bind((Ipv4Addr::UNSPECIFIED, port)).await,
        Err(_) => TcpListener::bind(address).await.map_err(|error| match error.kind() {
            io::ErrorKind::InvalidInput => io::Error::other("give HOST:PORT, or a port alone"),
            _ => error,
        }),
    }
}

/// No browser opens "every address", so this gives the one that others on the LAN can dial.
fn reachable(local: SocketAddr) -> SocketAddr {
    if !local.ip().is_unspecified() {
        return local;
    }
    let interfaces = if_addrs::get_if_addrs().unwrap_or_default().into_iter();
    let usable = interfaces.filter(|it| it.ip().is_ipv4() == local.is_ipv4());
    let best =
        usable.min_by_key(|it| (it.is_link_local(), it.is_loopback(), !it.is_oper_up(), it.index));
    SocketAddr::new(best.map_or(local.ip(), |it| it.ip()), local.port())
}

async fn until_interrupted(server: &Server, out: &Output) {
    let mut next_report = Instant::now();
    while !interrupt::asked() {
        sleep(Duration::from_millis(100)).await;
        if Instant::now() >= next_report && report_refusals(server, out) {
            next_report = Instant::now() + REPORT_INTERVAL;
        }
    }
}

/// Prints the refusals since the last call, and says whether there were any.
fn report_refusals(server: &Server, out: &Output) -> bool {
    let refusals = server.refusals.take();
    for (refusal, count) in &refusals {
        let (limit, reason) = (refusal.limit(), refusal.reason());
        let fields = json!({"count": count, "limit": limit, "reason": reason});
        out.event("turned_away", fields, format_args!("Turned away {count} ({limit}): {reason}"));
    }
    !refusals.is_empty()
}
