//! Matches on a virtual network, in virtual time, under a checker. One seed repeats a run exactly.
//!
//! [`Lab`] scripts one match by hand; [`Soak`] scripts one at random from a seed.
//!
//! ```
//! use std::time::Duration;
//! use instep_net::lab::{Lab, Node, Profile, Tally, Wire};
//! use instep_net::{Config, Hosting};
//! use instep_sim::Tick;
//!
//! let mut lab = Lab::<Tally>::new(Wire::Bare, 3, Profile::WIFI, 7);
//! lab.play_by(std::sync::Arc::new(Tally::bot));
//! let hosting = Hosting { max_ticks: Some(Tick(900)), ..Hosting::new(0, 3, 7) };
//! lab.host(Node(0), hosting, Config::default())?;
//! lab.join(Node(1), Node(0), Config::default());
//! lab.join(Node(2), Node(0), Config::default());
//! lab.run_for(Duration::from_secs(3))?;
//! lab.crash(Node(0));
//! assert_eq!(lab.finish()?.finishers, [Node(1), Node(2)]);
//! # Ok::<(), instep_net::lab::Violation>(())
//! ```

mod agenda;
mod bandwidth;
mod bare;
mod carrier;
mod checker;
mod cluster;
mod game_loop;
mod machine;
mod network;
mod profile;
mod quic;
mod script;
mod soak;
mod tally;

pub use bandwidth::Bandwidth;
pub use bare::{Fate, Outgoing};
pub use checker::{Absence, Settled, Verdict, Violation};
pub use cluster::Wire;
pub use network::{Network, Node, Traffic};
pub use profile::{Bursts, Profile};
pub use script::Lab;
pub use soak::{Count, Counts, Soak};
pub use tally::{Tally, TallyState};
