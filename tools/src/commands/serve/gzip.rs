//! Compresses each file once. Doing so for every visitor would cost far more than the relay.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use flate2::Compression;
use flate2::read::GzEncoder;
use hyper::body::Bytes;
use hyper::header::{self, HeaderValue};
use hyper::{HeaderMap, StatusCode};

use super::limits::lock;
use super::response::{self, Response};

/// The files that are kept compressed hold at most so many bytes. Any others are sent as they are.
const CAPACITY: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct Gzip(Arc<Mutex<HashMap<PathBuf, Compressed>>>);

struct Compressed {
    /// The file's tag and length when it was read.
    version: (HeaderValue, u64),
    bytes: Bytes,
}

impl Gzip {
    /// Compresses `response`, if it holds all of `file` and that is of a type which shrinks.
    pub async fn apply(&self, file: PathBuf, response: &mut Response) -> io::Result<()> {
        let Some(version) = compressible(response) else { return Ok(()) };
        // The tag is weak, since the bytes are no longer the file's.
        let tag = HeaderValue::from_bytes(&[b"W/", version.0.as_bytes()].concat());
        let cache = self.0.clone();
        let compress = move || compress(&mut lock(&cache), file, version);
        let Some(bytes) = tokio::task::spawn_blocking(compress).await?? else { return Ok(()) };
        let headers = response.headers_mut();
        headers.insert(header::ETAG, tag.map_err(io::Error::other)?);
        headers.insert(header::CONTENT_LENGTH, bytes.len().into());
        headers.remove(header::ACCEPT_RANGES);
        response::set(response, header::CONTENT_ENCODING, "gzip");
        *response.body_mut() = response::body(bytes);
        Ok(())
    }
}

pub(super) fn is_accepted(request: &HeaderMap) -> bool {
    let lines = request.get_all(header::ACCEPT_ENCODING).iter().filter_map(|it| it.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|coding| {
        let (name, weight) = coding.split_once(';').unwrap_or((coding, ""));
        let weight = weight.split_once('=').and_then(|(_, it)| it.trim().parse::<f32>().ok());
        name.trim().eq_ignore_ascii_case("gzip") && weight != Some(0.0)
    })
}

/// The version of the file in `response`, if it is worth compressing.
fn compressible(response: &Response) -> Option<(HeaderValue, u64)> {
    let text = |name| response.headers().get(name)?.to_str().ok();
    let kind = text(header::CONTENT_TYPE)?;
    let shrinks = kind.starts_with("text/")
        || ["wasm", "javascript", "json", "xml", "ttf"].iter().any(|end| kind.ends_with(end));
    let tag = response.headers().get(header::ETAG)?.clone();
    let length = text(header::CONTENT_LENGTH)?.parse().ok()?;
    (shrinks && response.status() == StatusCode::OK).then_some((tag, length))
}

fn compress(
    cache: &mut HashMap<PathBuf, Compressed>,
    file: PathBuf,
    version: (HeaderValue, u64),
) -> io::Result<Option<Bytes>> {
    if let Some(known) = cache.get(&file).filter(|known| known.version == version) {
        return Ok(Some(known.bytes.clone()));
    }
    cache.retain(|other, _| *other != file && other.exists());
    if cache.values().map(|it| it.version.1).sum::<u64>() + version.1 > CAPACITY {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    GzEncoder::new(File::open(&file)?, Compression::default()).read_to_end(&mut bytes)?;
    let bytes = Bytes::from(bytes.into_boxed_slice());
    cache.insert(file, Compressed { version, bytes: bytes.clone() });
    Ok(Some(bytes))
}
