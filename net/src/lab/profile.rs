//! What a path does to packets.

use std::ops::Range;
use std::time::Duration;

/// The quality of the path between two machines. Each direction suffers it independently.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    /// There and back, without jitter.
    pub round_trip: Duration,
    /// Each packet is up to this much early or late, uniformly. It may overtake others.
    pub jitter: Duration,
    /// The share of packets that are lost, from 0 to 1.
    pub loss: f64,
    /// The share of packets that arrive twice.
    pub duplicates: f64,
    /// The share of packets that are held back for up to two more round trips.
    pub stragglers: f64,
    /// Spells in which every packet is lost.
    pub bursts: Option<Bursts>,
}

/// Recurring spells of total loss.
#[derive(Clone, Debug, PartialEq)]
pub struct Bursts {
    /// How long one lasts.
    pub length: Duration,
    /// The time from the start of one to the start of the next.
    pub every: Range<Duration>,
}

const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

impl Profile {
    /// A round trip of 80 ms and nothing else.
    pub const RTT80: Self = Self::steady(80);
    /// A round trip of 200 ms and nothing else.
    pub const RTT200: Self = Self::steady(200);
    /// 40 ms, ±10 ms each way, 1% lost.
    pub const WIFI: Self = Self { jitter: ms(10), loss: 0.01, ..Self::steady(40) };
    /// 150 ms, ±20 ms each way, 2% lost.
    pub const FAR: Self = Self { jitter: ms(20), loss: 0.02, ..Self::steady(150) };
    /// 200 ms, ±40 ms each way, 10% lost.
    pub const BAD: Self = Self { jitter: ms(40), loss: 0.1, ..Self::steady(200) };
    /// 100 ms, ±10 ms each way, and everything lost for 100 ms every 4 to 6 s.
    pub const BURSTY: Self = Self {
        jitter: ms(10),
        bursts: Some(Bursts { length: ms(100), every: ms(4000)..ms(6000) }),
        ..Self::steady(100)
    };

    /// The six standard profiles, by name.
    pub const STANDARD: [(&str, Self); 6] = [
        ("rtt80", Self::RTT80),
        ("rtt200", Self::RTT200),
        ("wifi", Self::WIFI),
        ("far", Self::FAR),
        ("bad", Self::BAD),
        ("bursty", Self::BURSTY),
    ];

    /// A path that only delays.
    pub const fn steady(round_trip_ms: u64) -> Self {
        Self {
            round_trip: ms(round_trip_ms),
            jitter: Duration::ZERO,
            loss: 0.0,
            duplicates: 0.0,
            stragglers: 0.0,
            bursts: None,
        }
    }
}
