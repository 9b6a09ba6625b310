//! TLS 1.3 with raw Ed25519 keys (RFC 7250): no certificates, and both ends always prove a key.

use std::sync::Arc;

use quinn::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use quinn::rustls::crypto::{CryptoProvider, ring, verify_tls13_signature_with_raw_key};
use quinn::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use quinn::rustls::server::AlwaysResolvesServerRawPublicKeys;
use quinn::rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use quinn::rustls::sign::{CertifiedKey, SigningKey};
use quinn::rustls::version::TLS13;
use quinn::rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName,
    Error, PeerIncompatible, ServerConfig, SignatureScheme,
};
use quinn::{ConnectionError, TransportErrorCode};

use crate::transport::links::ALPN;
use crate::transport::{Key, PrivateKey};

const SUITABLE: &str = "ring has all that TLS 1.3 and QUIC need";

/// The DER that comes before an Ed25519 seed in PKCS #8 (RFC 8410).
const PRIVATE_DER: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
/// The DER that comes before an Ed25519 public key in a SubjectPublicKeyInfo (RFC 8410).
const PUBLIC_DER: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

fn signer(key: &PrivateKey) -> Arc<dyn SigningKey> {
    let der = [PRIVATE_DER, &key.0].concat();
    ring::sign::any_eddsa_type(&der.into()).expect("any 32 bytes are a seed")
}

/// The key in a SubjectPublicKeyInfo, unless it is of another kind.
fn parse_public(der: &[u8]) -> Option<Key> {
    der.strip_prefix(PUBLIC_DER)?.try_into().ok().map(Key)
}

pub(super) struct Credentials {
    own: Arc<CertifiedKey>,
    provider: Arc<CryptoProvider>,
}

impl Credentials {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds everywhere")]
    pub fn new(key: &PrivateKey) -> Self {
        let signer = signer(key);
        let public = signer.public_key().map(|der| der.to_vec().into());
        let own = Arc::new(CertifiedKey::new(public.into_iter().collect(), signer));
        Self { own, provider: Arc::new(ring::default_provider()) }
    }

    /// Accepts any caller that proves a key. What that key may do is the protocol's decision.
    pub fn server(&self) -> QuicServerConfig {
        let mut config = ServerConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&[&TLS13])
            .expect(SUITABLE)
            .with_client_cert_verifier(Arc::new(AnyKey(self.provider.clone())))
            .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(self.own.clone())));
        config.alpn_protocols = vec![ALPN.into()];
        config.send_tls13_tickets = 0;
        config.try_into().expect(SUITABLE)
    }

    pub fn client(&self, expected: Key) -> QuicClientConfig {
        let own = AlwaysResolvesClientRawPublicKeys::new(self.own.clone());
        let mut config = ClientConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&[&TLS13])
            .expect(SUITABLE)
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(OneKey(self.provider.clone(), expected)))
            .with_client_cert_resolver(Arc::new(own));
        config.alpn_protocols = vec![ALPN.into()];
        config.enable_sni = false;
        config.resumption = Resumption::disabled();
        config.try_into().expect(SUITABLE)
    }
}

pub(super) fn proved_key(connection: &quinn::Connection) -> Option<Key> {
    let presented = connection.peer_identity()?.downcast::<Vec<CertificateDer>>().ok()?;
    parse_public(presented.first()?)
}

/// Whether a dial failed because [`OneKey`] refused.
pub(super) fn is_wrong_key(error: &ConnectionError) -> bool {
    let refused = TransportErrorCode::crypto(AlertDescription::AccessDenied.into());
    matches!(error, ConnectionError::TransportError(error) if error.code == refused)
}

/// The half that rustls's two verifier traits share: the holder of a key must sign with it.
macro_rules! demand_signature {
    () => {
        fn verify_tls13_signature(
            &self,
            message: &[u8],
            key: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            let schemes = &self.0.signature_verification_algorithms;
            verify_tls13_signature_with_raw_key(message, &key.as_ref().into(), signature, schemes)
        }

        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(PeerIncompatible::Tls12NotOffered.into())
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

#[derive(Debug)]
struct OneKey(Arc<CryptoProvider>, Key);

impl ServerCertVerifier for OneKey {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if parse_public(presented) == Some(self.1) {
            Ok(ServerCertVerified::assertion())
        } else {
            Err(CertificateError::ApplicationVerificationFailure.into())
        }
    }

    demand_signature!();
}

#[derive(Debug)]
struct AnyKey(Arc<CryptoProvider>);

impl ClientCertVerifier for AnyKey {
    fn verify_client_cert(
        &self,
        presented: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        parse_public(presented).ok_or(CertificateError::BadEncoding)?;
        Ok(ClientCertVerified::assertion())
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    demand_signature!();
}
