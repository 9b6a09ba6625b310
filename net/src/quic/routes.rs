//! Where a socket listens, and how the others find it.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};

use socket2::{Domain, Socket, Type};

use crate::transport::Route;

/// Interface addresses that go into a ticket, which grows with each.
const IPV4_ROUTES: usize = 4;
const IPV6_ROUTES: usize = 2;

/// Binds `address`. The unspecified IPv6 address takes IPv4 too, on every system.
pub(crate) fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
    if address.ip() == Ipv6Addr::UNSPECIFIED {
        socket.set_only_v6(false)?;
    }
    socket.bind(&address.into())?;
    Ok(socket.into())
}

/// Binds `port` on every interface, without IPv6 where the machine has none.
pub(crate) fn bind_everywhere(port: u16) -> io::Result<UdpSocket> {
    bind((Ipv6Addr::UNSPECIFIED, port).into())
        .or_else(|_| bind((Ipv4Addr::UNSPECIFIED, port).into()))
}

/// The routes to a socket bound to `local`. Nothing is sent to find them.
pub(crate) fn of_socket(local: SocketAddr) -> io::Result<Vec<Route>> {
    let mut interfaces = if_addrs::get_if_addrs()?;
    interfaces.sort_by_key(|interface| !interface.is_oper_up());
    Ok(choose(local, interfaces.iter().map(if_addrs::Interface::ip).collect()))
}

fn choose(local: SocketAddr, mut ips: Vec<IpAddr>) -> Vec<Route> {
    if !local.ip().is_unspecified() {
        return vec![Route::Udp(local)];
    }
    ips.retain(|ip| match ip {
        IpAddr::V4(ip) => !ip.is_loopback(),
        IpAddr::V6(ip) => local.is_ipv6() && !ip.is_loopback() && !ip.is_unicast_link_local(),
    });
    if ips.is_empty() {
        // A machine on no network can still play with itself.
        ips.push(Ipv4Addr::LOCALHOST.into());
    }
    let ipv4 = ips.iter().filter(|ip| ip.is_ipv4()).take(IPV4_ROUTES);
    let ipv6 = ips.iter().filter(|ip| ip.is_ipv6()).take(IPV6_ROUTES);
    ipv4.chain(ipv6).map(|&ip| Route::Udp((ip, local.port()).into())).collect()
}

/// The route that `HOST:PORT` names. A name stays a name, to be looked up by whoever dials.
pub(crate) fn parse(text: &str) -> Option<Route> {
    let text = text.trim();
    if let Ok(address) = text.parse::<SocketAddr>() {
        return (address.port() != 0 && !address.ip().is_unspecified())
            .then_some(Route::Udp(address));
    }
    is_name(text).then(|| Route::Other(text.to_ascii_lowercase()))
}

fn is_name(text: &str) -> bool {
    text.split_once(':').is_some_and(|(host, port)| {
        (1..=249).contains(&host.len())
            && host.bytes().all(|c| c.is_ascii_alphanumeric() || b"-._".contains(&c))
            && port.len() <= 5
            && port.parse::<u16>().is_ok_and(|port| port != 0)
    })
}

/// The UDP addresses of `route`: none if it is another transport's, or an unknown name.
pub(crate) async fn resolve(route: &Route) -> Vec<SocketAddr> {
    match route {
        Route::Udp(address) => vec![*address],
        Route::Other(name) if is_name(name) => {
            tokio::net::lookup_host(name).await.map(Iterator::collect).unwrap_or_default()
        }
        Route::Other(_) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(local: &str, ips: &[&str]) -> Vec<Route> {
        choose(local.parse().unwrap(), ips.iter().map(|ip| ip.parse().unwrap()).collect())
    }

    fn udp(addresses: &[&str]) -> Vec<Route> {
        addresses.iter().map(|address| Route::Udp(address.parse().unwrap())).collect()
    }

    #[test]
    fn the_routes_are_the_addresses_that_another_machine_could_use() {
        let ips = ["127.0.0.1", "::1", "fe80::1", "2001:db8::7", "192.168.1.5"];
        assert_eq!(chosen("[::]:9", &ips), udp(&["192.168.1.5:9", "[2001:db8::7]:9"]));
        assert_eq!(chosen("0.0.0.0:9", &ips), udp(&["192.168.1.5:9"]));
        assert_eq!(chosen("[::1]:9", &ips), udp(&["[::1]:9"]));
        assert_eq!(chosen("[::]:9", &ips[..3]), udp(&["127.0.0.1:9"]));
    }

    #[test]
    fn a_route_is_an_address_or_a_name_with_a_port() {
        assert_eq!(parse(" [2001:db8::7]:9 "), udp(&["[2001:db8::7]:9"]).pop());
        assert_eq!(parse("Home.Example:4000"), Some(Route::Other("home.example:4000".into())));
        for bad in ["", "example", "example:0", "example:70000", "0.0.0.0:9", "http://a:1", ":9"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }
}
