//! How much all visitors, and each one, may take.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use clap::{Args, value_parser};

/// A visitor may use up the requests of so long at once, as when a household loads the page.
const BURST: Duration = Duration::from_secs(20);

/// How many sockets past the limits are told so at once. Any more are closed without a word.
pub(super) const OVERFLOW: u32 = 128;

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Limits")]
pub(super) struct Limits {
    /// Players and spectators on the relay
    #[arg(long, value_name = "N", default_value_t = 500, value_parser = positive())]
    pub max_players: u32,
    /// Of those, from one address
    #[arg(long, value_name = "N", default_value_t = 32, value_parser = positive())]
    pub max_players_per_address: u32,
    /// Other connections: those that load the page, or have yet to join the relay
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = positive())]
    pub max_connections: u32,
    /// Of those, from one address
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = positive())]
    pub max_connections_per_address: u32,
    /// Kilobytes a second that one player may send; more is slowed down
    #[arg(long, value_name = "KB", default_value_t = 250, value_parser = positive())]
    pub player_rate: u32,
    /// Requests a second from one address
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = positive())]
    pub request_rate: u32,
}

/// The upper bound keeps all sums and products of limits within `u32`.
fn positive() -> clap::builder::RangedI64ValueParser<u32> {
    value_parser!(u32).range(1..=500_000)
}

impl Limits {
    /// Has the system allow the open files that these limits need. Otherwise the server would
    /// stop answering before it is full.
    #[cfg(unix)]
    #[allow(unsafe_code, reason = "the standard library has no such call")]
    pub fn reserve_files(&self) -> crate::Result<()> {
        // A connection has a socket, and may be reading a file.
        let needed =
            libc::rlim_t::from(self.max_players + 2 * self.max_connections + OVERFLOW + 32);
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both calls only read or write the `rlimit` that they are given.
        let allowed = unsafe {
            libc::getrlimit(libc::RLIMIT_NOFILE, &raw mut limit) == 0 && {
                limit.rlim_cur = limit.rlim_cur.max(needed);
                libc::setrlimit(libc::RLIMIT_NOFILE, &raw const limit) == 0
            }
        };
        allowed.then_some(()).ok_or_else(|| {
            crate::Error::new(format_args!(
                "these limits need {needed} open files, which the system does not allow: \
                 raise `ulimit -n`, or lower --max-players or --max-connections"
            ))
        })
    }

    #[cfg(not(unix))]
    pub fn reserve_files(&self) -> crate::Result<()> {
        Ok(())
    }
}

/// The limit that a visitor has run into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Refusal {
    Players,
    PlayersPerAddress,
    Connections,
    ConnectionsPerAddress,
    RequestRate,
}

impl Refusal {
    /// For the visitor.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Players => "the server is full; try again later",
            Self::PlayersPerAddress => "the server takes no more players from your address",
            Self::Connections => "the server is busy; try again in a moment",
            Self::ConnectionsPerAddress => "the server takes no more connections from your address",
            Self::RequestRate => "too many requests from your address; try again in a moment",
        }
    }

    /// For whoever runs the server.
    pub fn limit(self) -> &'static str {
        match self {
            Self::Players => "--max-players",
            Self::PlayersPerAddress => "--max-players-per-address",
            Self::Connections => "--max-connections",
            Self::ConnectionsPerAddress => "--max-connections-per-address",
            Self::RequestRate => "--request-rate",
        }
    }
}

/// How often each limit has been hit.
#[derive(Debug, Default)]
pub(super) struct Refusals(Mutex<BTreeMap<Refusal, u64>>);

impl Refusals {
    pub fn count(&self, refusal: Refusal) {
        *lock(&self.0).entry(refusal).or_default() += 1;
    }

    /// The counts since the last call.
    pub fn take(&self) -> BTreeMap<Refusal, u64> {
        std::mem::take(&mut lock(&self.0))
    }
}

/// Whom a limit counts against: an IPv4 address, or an IPv6 network of 64 bits, since one
/// machine can use any address of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Visitor(pub IpAddr);

impl From<IpAddr> for Visitor {
    fn from(address: IpAddr) -> Self {
        Self(match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        })
    }
}

/// A number of places, of which each visitor may hold only a share.
#[derive(Debug)]
pub(super) struct Places {
    total: (u32, Refusal),
    share: (u32, Refusal),
    taken: Arc<Mutex<Taken>>,
}

#[derive(Debug, Default)]
struct Taken {
    total: u32,
    by: HashMap<Visitor, u32>,
}

impl Places {
    /// Each number comes with the refusal for going past it.
    pub fn new(total: (u32, Refusal), share: (u32, Refusal)) -> Self {
        Self { total, share, taken: Arc::default() }
    }

    /// Takes a place. `None` stands for a proxy, which may take any number.
    pub fn take(&self, visitor: Option<Visitor>) -> Result<Place, Refusal> {
        let mut taken = lock(&self.taken);
        if taken.total >= self.total.0 {
            return Err(self.total.1);
        }
        if let Some(visitor) = visitor {
            let held = taken.by.entry(visitor).or_default();
            if *held >= self.share.0 {
                return Err(self.share.1);
            }
            *held += 1;
        }
        taken.total += 1;
        Ok(Place { visitor, taken: self.taken.clone() })
    }
}

/// One of the [`Places`], until it is dropped.
#[derive(Debug)]
pub(super) struct Place {
    visitor: Option<Visitor>,
    taken: Arc<Mutex<Taken>>,
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut taken = lock(&self.taken);
        taken.total -= 1;
        let Some(visitor) = self.visitor else { return };
        if let Some(held @ 2..) = taken.by.remove(&visitor) {
            taken.by.insert(visitor, held - 1);
        }
    }
}

/// So many events a second for each visitor, with bursts.
pub(super) struct Rate {
    interval: Duration,
    /// When each visitor would be done with its events so far, had it kept to the rate.
    due: Mutex<HashMap<Visitor, Instant>>,
}

impl Rate {
    pub fn new(a_second: u32) -> Self {
        Self { interval: Duration::from_secs(1) / a_second, due: Mutex::default() }
    }

    pub fn spend(&self, visitor: Visitor, now: Instant) -> Result<(), Refusal> {
        let mut due = lock(&self.due);
        // Before the table grows, forget those who owe nothing.
        if due.len() == due.capacity() {
            due.retain(|_, due| *due > now);
            let left = due.len();
            due.reserve(left);
        }
        let due = due.entry(visitor).or_insert(now);
        let next = now.max(*due) + self.interval;
        if next > now + BURST {
            return Err(Refusal::RequestRate);
        }
        *due = next;
        Ok(())
    }
}

/// A panic while serving one visitor must not shut out the others.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn visitor(address: &str) -> Visitor {
        address.parse::<IpAddr>().unwrap().into()
    }

    #[test]
    fn an_ipv6_network_is_one_visitor_and_a_mapped_address_is_its_ipv4_one() {
        assert_eq!(visitor("2001:db8:0:1::1"), visitor("2001:db8:0:1:ffff::2"));
        assert_ne!(visitor("2001:db8:0:1::1"), visitor("2001:db8:0:2::1"));
        assert_eq!(visitor("::ffff:192.0.2.1"), visitor("192.0.2.1"));
        assert_ne!(visitor("::ffff:192.0.2.1"), visitor("::ffff:192.0.2.2"));
    }

    #[test]
    fn a_rate_allows_its_burst_and_then_only_its_pace() {
        let (rate, start) = (Rate::new(5), Instant::now());
        let allowed = |who, seconds| {
            let now = start + Duration::from_secs(seconds);
            (0..1000).filter(|_| rate.spend(visitor(who), now).is_ok()).count()
        };
        assert_eq!(allowed("192.0.2.1", 0), 100);
        assert_eq!(allowed("192.0.2.2", 0), 100);
        assert_eq!(allowed("192.0.2.1", 2), 10);
        assert_eq!(allowed("192.0.2.1", 3600), 100);
    }

    #[test]
    fn past_visitors_take_no_memory() {
        let (rate, start) = (Rate::new(1), Instant::now());
        let places = Places::new((1, Refusal::Players), (1, Refusal::PlayersPerAddress));
        for n in 0..10_000 {
            let visitor = Visitor(IpAddr::V4(n.into()));
            rate.spend(visitor, start + Duration::from_secs(n.into())).unwrap();
            places.take(Some(visitor)).unwrap();
        }
        assert!(lock(&rate.due).len() < 100 && lock(&places.taken).by.is_empty());
    }
}
