//! The page's files. Nothing outside their folder, and nothing hidden in it, can be reached.

use std::io;
use std::path::{Path, PathBuf};

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::header::{self, HeaderValue};
use hyper::{Request, StatusCode, Uri};
use percent_encoding::percent_decode_str;
use tower_http::services::ServeFile;

use super::gzip::{self, Gzip};
use super::response::{self, Response};
use crate::error::InFile;
use crate::{Error, Result};

/// The page reads its relay's URL here, relative to itself.
const RELAY_FILE: &str = "/relay.txt";

pub(super) struct Folder {
    /// Links in it are followed anew for each request, so that a release can be swapped in.
    root: PathBuf,
    gzip: Gzip,
}

enum Entry {
    File(PathBuf),
    /// A folder with a page, named without the final slash that its relative links need.
    Folder,
}

impl Folder {
    pub fn open(root: &Path) -> Result<Self> {
        if !root.metadata().in_file(root)?.is_dir() {
            return Err(Error::in_file(root, "--web needs a folder"));
        }
        Ok(Self { root: root.into(), gzip: Gzip::default() })
    }

    /// Whether visitors can get `file`.
    pub fn publishes(&self, file: &Path) -> bool {
        public_file(&self.root, file).is_some()
    }

    pub async fn get(&self, request: Request<Incoming>) -> Response {
        let (root, path) = (self.root.clone(), request.uri().path().to_owned());
        // A slow disk must not hold up the relay, which shares this thread.
        match tokio::task::spawn_blocking(move || find(&root, &path)).await.ok().flatten() {
            Some(Entry::File(file)) => self.send(file, request).await.unwrap_or_else(|error| {
                let reason = format!("the file cannot be read: {}", error.kind());
                response::text(StatusCode::INTERNAL_SERVER_ERROR, &reason)
            }),
            Some(Entry::Folder) => add_slash(request.uri()),
            None if request.uri().path() == RELAY_FILE => response::text(StatusCode::OK, "/"),
            None => response::not_found(),
        }
    }

    async fn send(&self, file: PathBuf, request: Request<Incoming>) -> io::Result<Response> {
        let takes_gzip = gzip::is_accepted(request.headers());
        let mut response =
            ServeFile::new(&file).try_call(request).await?.map(BodyExt::boxed_unsync);
        // Browsers ask each time whether a file has changed, so they never mix two builds.
        response::set(&mut response, header::CACHE_CONTROL, "no-cache");
        response::set(&mut response, header::X_CONTENT_TYPE_OPTIONS, "nosniff");
        response::set(&mut response, header::VARY, "accept-encoding");
        if takes_gzip {
            self.gzip.apply(file, &mut response).await?;
        }
        Ok(response)
    }
}

/// What the path of a URL leads to.
fn find(root: &Path, path: &str) -> Option<Entry> {
    let mut found = root.to_owned();
    for name in percent_decode_str(path).decode_utf8().ok()?.split('/') {
        // On Windows, these two begin another path, a drive or a file's hidden stream.
        if name.starts_with('.') || name.contains(['\\', ':']) {
            return None;
        }
        found.push(name);
    }
    if !found.is_dir() {
        return public_file(root, &found).map(Entry::File);
    }
    let page = public_file(root, &found.join("index.html"))?;
    Some(if path.ends_with('/') { Entry::File(page) } else { Entry::Folder })
}

/// Where `file` is once all links are followed, if that is a plain, visible file under `root`.
fn public_file(root: &Path, file: &Path) -> Option<PathBuf> {
    let file = file.canonicalize().ok()?;
    let inside = file.strip_prefix(root.canonicalize().ok()?).ok()?;
    let hidden = inside.iter().any(|name| name.as_encoded_bytes().starts_with(b"."));
    (!hidden && file.is_file()).then_some(file)
}

/// The redirect is relative, so that it cannot lead to another host.
fn add_slash(uri: &Uri) -> Response {
    let name = uri.path().rsplit('/').next().unwrap_or_default();
    let query = uri.query().map(|query| format!("?{query}")).unwrap_or_default();
    let Ok(location) = HeaderValue::try_from(format!("./{name}/{query}")) else {
        return response::not_found();
    };
    let mut response = response::text(StatusCode::TEMPORARY_REDIRECT, "");
    response.headers_mut().insert(header::LOCATION, location);
    response
}
