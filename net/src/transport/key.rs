//! The private half of a peer's identity.

use std::fmt;
use std::sync::Arc;

use quinn::rustls::crypto::ring::sign::any_eddsa_type;
use quinn::rustls::sign::SigningKey;

use super::Key;

/// The DER that comes before an Ed25519 seed in PKCS #8 (RFC 8410).
const PRIVATE_DER: &[u8] = b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
/// The DER that comes before an Ed25519 public key in a SubjectPublicKeyInfo (RFC 8410).
const PUBLIC_DER: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

/// The seed of an Ed25519 key pair. Whoever has it can take its owner's seat.
#[derive(Clone)]
pub struct PrivateKey(pub [u8; 32]);

impl PrivateKey {
    /// A key that nobody has had before.
    pub fn generate() -> Self {
        Self(random())
    }

    /// The half that the others see.
    pub fn public(&self) -> Key {
        let public = self.signer().public_key().and_then(|der| Self::parse_public(&der));
        public.expect("an Ed25519 signer knows its public key")
    }

    pub(crate) fn signer(&self) -> Arc<dyn SigningKey> {
        any_eddsa_type(&[PRIVATE_DER, &self.0].concat().into()).expect("any 32 bytes are a seed")
    }

    /// The key in a SubjectPublicKeyInfo, unless it is of another kind.
    pub(crate) fn parse_public(der: &[u8]) -> Option<Key> {
        der.strip_prefix(PUBLIC_DER)?.try_into().ok().map(Key)
    }
}

impl fmt::Debug for PrivateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("PrivateKey(..)")
    }
}

/// Bytes that nobody can guess.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random bytes");
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_public_key_is_that_of_rfc_8032() {
        let bytes = |hex| *blake3::Hash::from_hex(hex).unwrap().as_bytes();
        let seed = bytes("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60");
        let public = bytes("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a");
        assert_eq!(PrivateKey(seed).public(), Key(public));
    }
}
