//! A UDP socket for Wine and Proton, which lack socket options that quinn insists on.

use std::io::{self, IoSliceMut};
use std::net::{SocketAddr, UdpSocket};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, Runtime, TokioRuntime, UdpPoller};
use tokio::io::ReadBuf;

/// quinn's own socket where it works: that one also answers from the address that was called.
pub(super) fn wrap(socket: UdpSocket) -> io::Result<Arc<dyn AsyncUdpSocket>> {
    TokioRuntime.wrap_udp_socket(socket.try_clone()?).or_else(|_| {
        socket.set_nonblocking(true)?;
        Ok(Arc::new(Plain(tokio::net::UdpSocket::from_std(socket)?)))
    })
}

#[derive(Debug)]
struct Plain(tokio::net::UdpSocket);

impl AsyncUdpSocket for Plain {
    fn try_send(&self, transmit: &Transmit<'_>) -> io::Result<()> {
        // A packet that cannot be sent is a lost one, which QUIC copes with.
        _ = socket2::SockRef::from(&self.0)
            .send_to(transmit.contents, &transmit.destination.into());
        Ok(())
    }

    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(AlwaysWritable)
    }

    fn poll_recv(
        &self,
        cx: &mut Context<'_>,
        buffers: &mut [IoSliceMut<'_>],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        let mut buffer = ReadBuf::new(&mut buffers[0]);
        // An error concerns one packet, such as one too long, and must not end the endpoint.
        let Ok(addr) = ready!(self.0.poll_recv_from(cx, &mut buffer)) else {
            return Poll::Ready(Ok(0));
        };
        let len = buffer.filled().len();
        meta[0] = RecvMeta { addr, len, stride: len, ..RecvMeta::default() };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.0.local_addr()
    }
}

#[derive(Debug)]
pub(crate) struct AlwaysWritable;

impl UdpPoller for AlwaysWritable {
    fn poll_writable(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
