//! Tickets, the QUIC transport and sessions, on loopback.

mod evening;
mod game;
mod loops;
mod middlebox;
mod returning;
mod session;
mod support;
mod ticket;
mod transport;
