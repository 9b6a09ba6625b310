//! A router on loopback between one caller and one host.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio::net::UdpSocket;
use tokio::sync::Notify;

#[derive(Default)]
pub struct Middlebox {
    /// Makes the host see the caller at another port, as a home router may at any time.
    pub change_port: Notify,
    /// What the caller has sent.
    pub packets: AtomicUsize,
    pub bytes: AtomicUsize,
}

impl Middlebox {
    /// The box, and the address that leads through it to `host`.
    pub async fn before(host: SocketAddr) -> (Arc<Self>, SocketAddr) {
        let bind = || async { UdpSocket::bind("127.0.0.1:0").await.unwrap() };
        let (inside, mut outside) = (bind().await, bind().await);
        let (address, handle) = (inside.local_addr().unwrap(), Arc::new(Self::default()));
        let this = handle.clone();
        tokio::spawn(async move {
            let (mut caller, mut up, mut down) = (None, [0; 2000], [0; 2000]);
            loop {
                tokio::select! {
                    biased;
                    () = this.change_port.notified() => outside = bind().await,
                    Ok((length, from)) = inside.recv_from(&mut up) => {
                        caller = Some(from);
                        this.packets.fetch_add(1, Relaxed);
                        this.bytes.fetch_add(length, Relaxed);
                        let _ = outside.send_to(&up[..length], host).await;
                    }
                    Ok(length) = outside.recv(&mut down) => {
                        let _ = inside.send_to(&down[..length], caller.unwrap()).await;
                    }
                }
            }
        });
        (handle, address)
    }
}
