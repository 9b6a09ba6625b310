//! The private half of a peer's identity.

use std::fmt;

use ring::signature::{Ed25519KeyPair, KeyPair};

use super::Key;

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
        let pair = Ed25519KeyPair::from_seed_unchecked(&self.0).expect("any 32 bytes are a seed");
        Key(pair.public_key().as_ref().try_into().expect("an Ed25519 key has 32 bytes"))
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
