//! TLS from a certificate and a key in files.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use iroh_relay::server::reloading_resolver;
use iroh_relay::server::streams::MaybeTlsStream;
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::pem::{self, PemObject};
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::rustls::sign::CertifiedKey;

use crate::{Error, Result};

/// The files are read again so often, so that a renewed certificate needs no restart.
const RELOAD_INTERVAL: Duration = Duration::from_secs(3600);
/// The first byte of every TLS connection.
const HANDSHAKE_RECORD: u8 = 22;

pub(super) async fn acceptor(certificate: &Path, key: &Path) -> Result<TlsAcceptor> {
    let provider = iroh_relay::tls::default_provider();
    let unusable = |cause: String| {
        let (certificate, key) = (certificate.display(), key.display());
        Error::new(format_args!("cannot use the key {key} with {certificate}: {cause}"))
    };
    // iroh's loader names no file in its errors, and takes the key of another certificate.
    let first = read::<CertificateDer>(certificate, "certificate")?;
    CertifiedKey::from_der(vec![first], read::<PrivateKeyDer>(key, "private key")?, &provider)
        .map_err(|cause| unusable(cause.to_string()))?;
    let resolver = reloading_resolver(&provider, certificate.into(), key.into(), RELOAD_INTERVAL)
        .await
        .map_err(|cause| unusable(format!("{cause:#}")))?;
    let config = ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_cert_resolver(resolver);
    Ok(Arc::new(config).into())
}

fn read<T: PemObject>(path: &Path, what: &str) -> Result<T> {
    T::from_pem_file(path).map_err(|cause| match cause {
        pem::Error::NoItemsFound => Error::in_file(path, format_args!("it holds no PEM {what}")),
        cause => Error::in_file(path, cause),
    })
}

/// A caller that does not begin with TLS stays plain, so that it can be told to use HTTPS.
pub(super) async fn handshake(
    acceptor: Option<&TlsAcceptor>,
    socket: TcpStream,
) -> io::Result<MaybeTlsStream> {
    let mut first = [0];
    match acceptor {
        Some(acceptor) if socket.peek(&mut first).await? == 1 && first == [HANDSHAKE_RECORD] => {
            acceptor.accept(socket).await.map(MaybeTlsStream::Tls)
        }
        _ => Ok(MaybeTlsStream::Plain(socket)),
    }
}
