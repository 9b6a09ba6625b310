//! The input delay that peers find by themselves, through real QUIC.

use crate::support::*;

/// Ten minutes of two players, after ten seconds to settle.
fn tunes_to_at_most(most: f64, profile: Profile) -> Outcome {
    let game = Match { wire: Wire::Quic, profile, ticks: 40_000, ..of(2) };
    let mut lab = game.lab();
    game.open(&mut lab, |_| Config {
        local: vec![Some(std::sync::Arc::new(pad))],
        ..Config::default()
    })?;
    lab.run_for(secs(10))?;
    for spell in measure(&mut lab, 2, secs(600))? {
        println!("{:?}: {spell:?}", game.profile.round_trip);
        assert!(spell.ticks >= 36_000 * 995 / 1000, "{spell:?}");
        assert!(spell.stalled * 1000 <= spell.ticks, "{spell:?}");
        assert!(spell.mean_delay <= most, "{spell:?}");
        assert!(spell.mean_latency.as_secs_f64() * 60.0 <= most + 1.0, "{spell:?}");
    }
    Ok(())
}

/// Eight bytes now and then, and never more than a datagram holds.
fn pad(_: &u32, _: &instep_net::lab::TallyState, _: Seat, rng: &mut instep_sim::Rng) -> Vec<u8> {
    if rng.chance(1, 3) { rng.next_u64().to_le_bytes().into() } else { Vec::new() }
}

#[test]
fn rtt80_needs_at_most_4_ticks() -> Outcome {
    tunes_to_at_most(4.0, Profile::RTT80)
}

#[test]
fn rtt200_needs_at_most_8_ticks() -> Outcome {
    tunes_to_at_most(8.0, Profile::RTT200)
}

#[test]
fn wifi_needs_at_most_4_ticks() -> Outcome {
    tunes_to_at_most(4.0, Profile::WIFI)
}

#[test]
fn far_needs_at_most_8_ticks() -> Outcome {
    tunes_to_at_most(8.0, Profile::FAR)
}

#[test]
fn bad_needs_at_most_11_ticks() -> Outcome {
    tunes_to_at_most(11.0, Profile::BAD)
}

#[test]
fn bursty_needs_at_most_11_ticks() -> Outcome {
    tunes_to_at_most(11.0, Profile::BURSTY)
}

#[test]
fn the_delay_can_be_fixed_and_freed_during_play() -> Outcome {
    let mut lab = of(2).start()?;
    for (delay, expected) in
        [(Delay::Fixed(12), 12..=12), (Delay::Fixed(6), 6..=6), (Delay::Auto, 3..=4)]
    {
        lab.steer(HOST, |peer| peer.set_delay(delay));
        lab.run_for(secs(4))?;
        assert!(expected.contains(&stats(&lab, HOST).delay), "{delay:?}");
    }
    finish_undisturbed(&mut lab).map(drop)
}
