//! Tickets, the QUIC transport and sessions, on loopback.

mod game;
mod middlebox;
mod session;
mod ticket;
mod transport;
