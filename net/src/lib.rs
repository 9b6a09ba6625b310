//! Peer-to-peer lockstep and rollback over QUIC for instep games.
