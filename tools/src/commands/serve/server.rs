//! From a socket to an answer: limits, TLS, timeouts and routes.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{HeaderMap, Method, Request, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use iroh_relay::http::{RELAY_PROBE_RELATIVE_PATH, RELAY_RELATIVE_PATH};
use iroh_relay::server::streams::MaybeTlsStream;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::folder::Folder;
use super::limits::{OVERFLOW, Place, Places, Rate, Refusal, Refusals, Visitor};
use super::relay::Relay;
use super::response::{self, PIECE, Response, Watched};
use super::{ServeArgs, tls};
use crate::{Error, Result};

/// How long a visitor may hold a place without using it.
#[derive(Clone, Copy)]
pub(super) struct Timeouts {
    /// For a handshake, for the head of a request, and between two requests.
    pub request: Duration,
    /// For reading one piece of an answer.
    pub reading: Duration,
}

impl Default for Timeouts {
    fn default() -> Self {
        Self { request: Duration::from_secs(10), reading: Duration::from_secs(30) }
    }
}

pub(super) struct Server {
    pub relay: Relay,
    pub refusals: Arc<Refusals>,
    folder: Option<Folder>,
    tls: Option<TlsAcceptor>,
    proxies: Vec<IpAddr>,
    timeouts: Timeouts,
    connections: Places,
    /// A proxy's socket serves many visitors, so there each request takes a place.
    proxied: Places,
    /// For the sockets that are being told of a refusal.
    overflow: Places,
    /// New sockets, since a TLS handshake costs time even if no request follows.
    arrivals: Rate,
    requests: Rate,
}

/// A socket that has not joined the relay.
struct Connection {
    peer: IpAddr,
    from_proxy: bool,
    place: Arc<Place>,
    /// Why it is only to be refused.
    refusal: Option<Refusal>,
    progress: Arc<Notify>,
}

impl Server {
    pub async fn new(args: &ServeArgs, timeouts: Timeouts) -> Result<Arc<Self>> {
        let folder = args.web.as_deref().map(Folder::open).transpose()?;
        let tls = match args.tls_cert.as_deref().zip(args.tls_key.as_deref()) {
            Some((_, key)) if folder.as_ref().is_some_and(|it| it.publishes(key)) => {
                return Err(Error::in_file(key, "anyone could download this key from --web"));
            }
            Some((certificate, key)) => Some(tls::acceptor(certificate, key).await?),
            None => None,
        };
        let (limits, refusals) = (args.limits, Arc::<Refusals>::default());
        let places = |total, share| {
            Places::new((total, Refusal::Connections), (share, Refusal::ConnectionsPerAddress))
        };
        Ok(Arc::new(Self {
            relay: Relay::new(&limits, refusals.clone())?,
            refusals,
            folder,
            tls,
            proxies: args.proxy.iter().map(IpAddr::to_canonical).collect(),
            timeouts,
            connections: places(limits.max_connections, limits.max_connections_per_address),
            proxied: places(limits.max_connections, limits.max_connections_per_address),
            overflow: places(OVERFLOW, OVERFLOW / 16),
            // Above the rate of requests, so that a visitor is told of that limit first.
            arrivals: Rate::new(2 * limits.request_rate),
            requests: Rate::new(limits.request_rate),
        }))
    }

    pub async fn accept(self: &Arc<Self>, listener: TcpListener) -> Infallible {
        loop {
            match listener.accept().await {
                Ok((socket, peer)) => match self.admit(peer.ip().to_canonical()) {
                    Ok(connection) => drop(tokio::spawn(self.clone().serve(socket, connection))),
                    Err(refusal) => self.refusals.count(refusal),
                },
                // The caller has gone, or the system is short of something for now.
                Err(_) => sleep(Duration::from_millis(10)).await,
            }
        }
    }

    /// Fails if the socket is not even worth an answer.
    fn admit(&self, peer: IpAddr) -> Result<Connection, Refusal> {
        let from_proxy = self.proxies.contains(&peer);
        let visitor = (!from_proxy).then(|| peer.into());
        if let Some(visitor) = visitor {
            self.arrivals.spend(visitor, Instant::now())?;
        }
        let (place, refusal) = match self.connections.take(visitor) {
            Ok(place) => (place, None),
            Err(refusal) => (self.overflow.take(visitor).or(Err(refusal))?, Some(refusal)),
        };
        Ok(Connection { peer, from_proxy, place: place.into(), refusal, progress: Arc::default() })
    }

    /// Returns when the socket is closed, or belongs to the relay.
    async fn serve(self: Arc<Self>, socket: TcpStream, connection: Connection) {
        let _ = socket.set_nodelay(true);
        let handshake = tls::handshake(self.tls.as_ref(), socket);
        let Ok(Ok(stream)) = timeout(self.timeouts.request, handshake).await else { return };
        let lacks_tls = self.tls.is_some() && matches!(stream, MaybeTlsStream::Plain(_));
        let service = service_fn(async |request| {
            let (response, place) = match lacks_tls {
                true => (response::text(StatusCode::BAD_REQUEST, "use https:// here"), None),
                false => self.answer(request, &connection).await.unwrap_or_else(|refusal| {
                    self.refusals.count(refusal);
                    (response::refused(refusal), None)
                }),
            };
            let progress = connection.progress.clone();
            progress.notify_one();
            Ok::<_, Infallible>(response.map(|body| Watched::new(body, progress, place)))
        });
        let http = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(self.timeouts.request)
            .keep_alive(!lacks_tls)
            .max_buf_size(PIECE)
            .serve_connection(TokioIo::new(stream), service)
            .with_upgrades();
        let stalled = async {
            while timeout(self.timeouts.reading, connection.progress.notified()).await.is_ok() {}
        };
        tokio::select! {
            _ = http => {}
            () = stalled => {}
        }
    }

    /// The answer, and any place to be held until it has been sent.
    async fn answer(
        &self,
        mut request: Request<Incoming>,
        connection: &Connection,
    ) -> Result<(Response, Option<Arc<Place>>), Refusal> {
        if let Some(refusal) = connection.refusal {
            return Err(refusal);
        }
        let forwarded = connection.from_proxy.then(|| self.forwarded_for(request.headers()));
        let visitor = forwarded.flatten().unwrap_or(connection.peer).into();
        self.requests.spend(visitor, Instant::now())?;
        let place = connection.from_proxy.then(|| self.proxied.take(Some(visitor)));
        let place = place.transpose()?.map(Arc::new);
        // The relay's handshake outlives the connection's task, and must still be counted.
        request.extensions_mut().insert((connection.place.clone(), place.clone()));
        Ok((self.route(request, visitor).await?, place))
    }

    /// Each proxy appends its caller. What stands before the first stranger may be made up.
    fn forwarded_for(&self, headers: &HeaderMap) -> Option<IpAddr> {
        let lines = headers.get_all("x-forwarded-for").iter();
        let entries = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
        let address = |entry: &[u8]| {
            let text = str::from_utf8(entry).ok()?.trim();
            text.parse().or(text.parse().map(|it: SocketAddr| it.ip())).ok()
        };
        entries.rev().map_while(address).find(|it| !self.proxies.contains(&it.to_canonical()))
    }

    async fn route(
        &self,
        request: Request<Incoming>,
        visitor: Visitor,
    ) -> Result<Response, Refusal> {
        if !matches!(*request.method(), Method::GET | Method::HEAD) {
            let mut response = response::text(StatusCode::METHOD_NOT_ALLOWED, "use GET or HEAD");
            response::set(&mut response, header::ALLOW, "GET, HEAD");
            return Ok(response);
        }
        let path = request.uri().path();
        Ok(match (path.strip_prefix('/').unwrap_or(path), &self.folder) {
            (RELAY_PROBE_RELATIVE_PATH, _) => {
                self.relay.has_room(visitor)?;
                response::text(StatusCode::OK, "")
            }
            (RELAY_RELATIVE_PATH, _) => {
                self.relay.has_room(visitor)?;
                self.relay.upgrade(request, visitor, self.timeouts.request).await
            }
            (_, Some(folder)) => folder.get(request).await,
            ("", None) => response::text(StatusCode::OK, "This is a relay. It serves no page."),
            (_, None) => response::not_found(),
        })
    }
}
