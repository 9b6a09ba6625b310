//! Answers in plain text, and the body that shows whether a visitor is still reading.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::body::{Body, Bytes, Frame, SizeHint};
use hyper::header::{self, HeaderName, HeaderValue};
use tokio::sync::Notify;

use super::limits::{Place, Refusal};

/// A body is sent in pieces of at most so many bytes.
pub(super) const PIECE: usize = 64 * 1024;

pub(super) type AnyBody = UnsyncBoxBody<Bytes, io::Error>;
pub(super) type Response = hyper::Response<AnyBody>;

pub(super) fn body(bytes: impl Into<Bytes>) -> AnyBody {
    Full::new(bytes.into()).map_err(|never| match never {}).boxed_unsync()
}

pub(super) fn set(response: &mut Response, name: HeaderName, value: &'static str) {
    response.headers_mut().insert(name, HeaderValue::from_static(value));
}

/// One line, which a page from any other server may read too.
pub(super) fn text(status: StatusCode, line: &str) -> Response {
    let mut response = Response::new(body(line.to_owned()));
    *response.status_mut() = status;
    set(&mut response, header::CONTENT_TYPE, "text/plain; charset=utf-8");
    set(&mut response, header::ACCESS_CONTROL_ALLOW_ORIGIN, "*");
    set(&mut response, header::CACHE_CONTROL, "no-store");
    response
}

pub(super) fn not_found() -> Response {
    text(StatusCode::NOT_FOUND, "there is no such file")
}

pub(super) fn refused(refusal: Refusal) -> Response {
    let status = match refusal {
        Refusal::RequestRate => StatusCode::TOO_MANY_REQUESTS,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    let mut response = text(status, refusal.reason());
    set(&mut response, header::RETRY_AFTER, "10");
    set(&mut response, header::CONNECTION, "close");
    response
}

/// A body that reports each piece that is taken from it, and holds a place until it is sent.
pub(super) struct Watched {
    body: AnyBody,
    /// What is left of the last frame of `body`.
    rest: Bytes,
    progress: Arc<Notify>,
    _place: Option<Arc<Place>>,
}

impl Watched {
    pub fn new(body: AnyBody, progress: Arc<Notify>, place: Option<Arc<Place>>) -> Self {
        Self { body, rest: Bytes::new(), progress, _place: place }
    }
}

impl Body for Watched {
    type Data = Bytes;
    type Error = io::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<io::Result<Frame<Bytes>>>> {
        while self.rest.is_empty() {
            match ready!(Pin::new(&mut self.body).poll_frame(cx)?) {
                Some(frame) => self.rest = frame.into_data().unwrap_or_default(),
                None => return Poll::Ready(None),
            }
        }
        self.progress.notify_one();
        let length = self.rest.len().min(PIECE);
        Poll::Ready(Some(Ok(Frame::data(self.rest.split_to(length)))))
    }

    fn size_hint(&self) -> SizeHint {
        let exact = self.body.size_hint().exact();
        exact.map(|bytes| SizeHint::with_exact(bytes + self.rest.len() as u64)).unwrap_or_default()
    }
}
