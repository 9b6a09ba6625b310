//! A socket that says less than quinn would.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};

/// Sends no congestion marks, whose counts would add 4 to 6 bytes to every acknowledgement, and no
/// version negotiation, which is how quinn answers random packets. quinn has a setting for neither.
#[derive(Debug)]
pub(super) struct Terse(pub Arc<dyn AsyncUdpSocket>);

impl AsyncUdpSocket for Terse {
    fn try_send(&self, transmit: &Transmit<'_>) -> io::Result<()> {
        match transmit.contents {
            // A long header with version 0 (RFC 8999).
            [0x80..=0xff, 0, 0, 0, 0, ..] => Ok(()),
            _ => self.0.try_send(&Transmit { ecn: None, ..*transmit }),
        }
    }

    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        self.0.clone().create_io_poller()
    }

    fn poll_recv(
        &self,
        cx: &mut Context<'_>,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        self.0.poll_recv(cx, buffers, meta)
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }

    fn max_receive_segments(&self) -> usize {
        self.0.max_receive_segments()
    }
}
