//! Shove is deterministic, though its state is a rapier world full of floats.

use std::sync::Arc;
use std::time::Duration;

use instep_net::lab::{Count, Lab, Node, Profile, Soak, Violation, Wire};
use instep_net::{Config, Event, Hosting};
use instep_replay::check::Check;
use physics::{Shove, bot};

#[test]
fn it_passes_the_check() {
    Check::<Shove>::new(()).bot(bot).seeds(0..4).assert();
}

/// The lab fails as soon as two peers have different hashes for a tick.
#[test]
fn a_late_joiner_ends_like_the_others_under_rollback() -> Result<(), Violation> {
    let [host, guest, late] = [0, 1, 2].map(Node);
    let config = || Config { rollback: 8, ..Config::default() };
    let mut lab = Lab::<Shove>::new(Wire::Bare, 3, Profile::FAR, 7);
    lab.play_by(Arc::new(bot));
    lab.host(host, Hosting { start_with: Some(2), ..Hosting::new((), 3, 7) }, config())?;
    lab.join(guest, host, config());
    lab.run_until(Duration::from_secs(10), |lab| lab.tick(host).0 >= 120)?;
    lab.join(late, host, config());
    lab.run_until(Duration::from_secs(10), |lab| lab.tick(late).0 >= 360)?;

    for node in [host, guest, late] {
        assert!(
            lab.peer(node, |peer| peer.stats().rollbacks) > Some(0),
            "{node} never rolled back"
        );
    }
    assert_eq!(lab.finish()?.finishers, [host, guest, late]);
    let events = || lab.events(late).iter().map(|(_, event)| event);
    assert!(events().any(|event| matches!(event, Event::Started { tick, .. } if tick.0 > 120)));
    assert!(events().any(|event| matches!(event, Event::Game { .. })), "it saw no crate fall");
    assert!(!events().any(|event| matches!(event, Event::Desync { .. })));
    Ok(())
}

#[test]
fn it_passes_the_soak() {
    let soak = Soak::<Shove>::new((), Arc::new(bot));
    let finished: u64 = (0..8).map(|seed| soak.run(seed).unwrap().get(Count::Finished)).sum();
    assert!(finished >= 6, "only {finished} of 8 matches finished");
}
