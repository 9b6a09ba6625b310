//! The world that a replay ends in, or the reason why this build cannot vouch for it.

use std::sync::Arc;

use instep_sim::simulation::RawCheckpoint;
use instep_sim::{Simulation, Tick};

use super::{Playback, export};
use crate::archive::Archive;
use crate::format::chunk::Kind;
use crate::format::value;
use crate::{Error, Versions};

/// Plays from the last stored state to the last playable tick, and compares the hashes on the way.
pub fn last_checkpoint(
    archive: &Arc<Archive>,
    world: &mut dyn Simulation,
) -> Result<RawCheckpoint, Error> {
    let mut playback = Playback::new(archive, world)?;
    let (recorded, ours) = (archive.maker.versions, Versions::from(&world.identity()));
    let refuse = |why: String| Err(Error::NotResumable(why + &archive.maker.versus(ours)));
    let (comparable, last) = (recorded.state == ours.state, archive.timeline.reached_by(Tick::MAX));

    let mut anchors = archive.timeline.anchors.range(..=last).rev();
    let stored = anchors.find(|(_, anchor)| comparable || anchor.kind != Kind::KEYFRAME);
    let stored = stored.map(|(tick, _)| *tick);
    if !comparable && stored != Some(last) {
        return refuse("the state has another layout now, so no hash can be compared".into());
    }
    if !comparable && !value::is_named(&archive.state_chunk(last)?) {
        return refuse("the state has another layout now, and is stored without names".into());
    }
    let sound = match stored {
        Some(tick) => playback.load_state(world, tick)? || !comparable,
        None => archive.begin.is_none_or(|piece| piece == playback.at.chain.piece()),
    };
    let differs = |tick| refuse(format!("this build plays it differently by tick {tick}"));
    if !sound {
        return differs(playback.at.tick);
    }

    let mut vouched = stored.or(archive.begin.map(|_| Tick::ZERO));
    while playback.at.tick < last && playback.advance_quietly(world)?.is_some() {
        match playback.cursor.piece() {
            Some(piece) if piece != playback.at.chain.piece() => return differs(playback.at.tick),
            Some(_) => vouched = Some(playback.at.tick),
            None => {}
        }
    }
    let end = archive.end.as_ref().filter(|_| last == archive.timeline.last);
    match end.and_then(|end| end.chain) {
        Some(chain) if chain != playback.at.chain => differs(last),
        None if recorded != ours && vouched != Some(last) => refuse(format!(
            "no hash shows that this build plays ticks {} to {last} as they were played",
            vouched.map_or(Tick::ZERO, Tick::next)
        )),
        _ => export(world, &playback.at),
    }
}
