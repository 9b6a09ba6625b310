//! What events sound like.

use instep_tactics::{Event, Phase, Setup, State, Team};
use instep_tools::window::Sound;

/// The sounds of `events`, which led to `state`, each once.
pub fn of(setup: &Setup, state: &State, events: &[Event]) -> Vec<Sound> {
    let mut sounds = Vec::new();
    for sound in events.iter().filter_map(|event| sound(setup, state, event)) {
        if !sounds.contains(&sound) {
            sounds.push(sound);
        }
    }
    sounds
}

fn sound(setup: &Setup, state: &State, event: &Event) -> Option<Sound> {
    Some(match *event {
        Event::TurnStarted(Team::Players) => Sound::Begin,
        Event::Hurt { .. } => Sound::Hit,
        // A plain blow is heard as it lands.
        Event::Used { id, ability, .. } => {
            let ability =
                state.battle.entity(id)?.kind.abilities(setup).get(usize::from(ability))?;
            (ability.leaves.is_some() || ability.heal > 0).then_some(Sound::Spell)?
        }
        Event::BattleWon(Team::Enemies) => Sound::Defeat,
        Event::BattleWon(team) if state.phase == Phase::Over(team) => Sound::Victory,
        Event::BattleWon(_) => Sound::Coin,
        _ => return None,
    })
}
