//! What the player hears.

use instep_defense::{Command, Cue, Defense, Event, Phase};
use instep_sim::Seat;
use instep_tools::window::{Scene, Sound};

/// The seconds from one sound of battle to the next: blows land too often to play them all.
const BATTLE_GAP: f32 = 0.4;

/// Chooses the sounds for events.
#[derive(Default)]
pub struct Sounds {
    /// The view's time from which a battle may be heard again.
    quiet_until: f32,
}

impl Sounds {
    /// Plays this frame's events as they are heard at the field of `shown`, each sound once.
    pub fn play(&mut self, scene: &mut Scene<Defense>, shown: Seat, time: f32) {
        if scene.jumped {
            return;
        }
        let (state, events) = (scene.state, scene.events);
        let mut sounds: Vec<_> = events.iter().filter_map(|&it| of_event(scene, it)).collect();
        let watched = state.field_of(shown).map(|field| field.seat);
        let heard = |event: &Event| match *event {
            Event::Combat { field, cue, .. } => {
                let field = state.fields.get(usize::from(field))?;
                of_cue(cue).filter(|_| Some(field.seat) == watched)
            }
            _ => None,
        };
        let loudest = events.iter().filter_map(heard).max_by_key(|&sound| sound != Sound::Hit);
        if let Some(sound) = loudest.filter(|_| time >= self.quiet_until) {
            self.quiet_until = time + BATTLE_GAP;
            sounds.push(sound);
        }
        for (nth, &sound) in sounds.iter().enumerate() {
            if !sounds[..nth].contains(&sound) {
                scene.play(sound);
            }
        }
    }
}

/// A command is heard as it is sent, since it is drawn then too.
pub fn of_command(command: Command) -> Sound {
    match command {
        Command::Buy(_) | Command::Sell(_) | Command::Reroll | Command::LevelUp => Sound::Coin,
        _ => Sound::Click,
    }
}

fn of_event(scene: &Scene<Defense>, event: Event) -> Option<Sound> {
    let mine = |seat| scene.seat == Some(seat);
    match event {
        Event::Began { phase: Phase::Over(outcome), .. } => {
            Some(if outcome.is_win() { Sound::Victory } else { Sound::Defeat })
        }
        Event::Began { phase: Phase::Draft | Phase::Prep | Phase::Unite | Phase::Boss, .. } => {
            Some(Sound::Begin)
        }
        Event::Merged { seat, .. } if mine(seat) => Some(Sound::Spell),
        Event::Refused { seat, .. } | Event::GiftLost { seat, .. } if mine(seat) => {
            Some(Sound::Refusal)
        }
        _ => None,
    }
}

fn of_cue(cue: Cue) -> Option<Sound> {
    match cue {
        Cue::EnemyHit { .. } => Some(Sound::Hit),
        Cue::Cast(_) => Some(Sound::Spell),
        Cue::Leaked { .. } => Some(Sound::Refusal),
        _ => None,
    }
}
