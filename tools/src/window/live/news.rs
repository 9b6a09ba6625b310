//! What is going on in a match, in plain words.

use std::time::{Duration, Instant};

use eframe::egui::Color32;
use instep_net::protocol::LeaveReason;
use instep_net::{Event, Phase};
use instep_sim::Game;

use super::mirror::Mirror;
use crate::window::theme;

const SHOWN_FOR: Duration = Duration::from_secs(6);
const MOST_SHOWN: usize = 3;
/// A shorter wait is not worth a banner, which would only flicker.
const NOTICEABLE_WAIT: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct News {
    recent: Vec<(Instant, Color32, String)>,
    waiting_since: Option<Instant>,
}

impl News {
    pub fn say(&mut self, color: Color32, text: String) {
        self.recent.retain(|(.., said)| *said != text);
        self.recent.push((Instant::now(), color, text));
        self.recent.drain(..self.recent.len().saturating_sub(MOST_SHOWN));
    }

    pub fn hear<G: Game>(&mut self, event: &Event<G>, mirror: &Mirror<G>) {
        let (color, text) = match event {
            // The seats that were empty at the start "leave" in the first frame.
            Event::Left { seat, .. } if mirror.without_bots((*seat).into()).is_empty() => return,
            Event::Left { seat, reason, .. } => (
                theme::BAD,
                format!("{} {reason}. The match goes on.", mirror.named((*seat).into())),
            ),
            Event::Joined { seat, .. } if mirror.seat == Some(*seat) => {
                (theme::GOOD, "You are in the match.".into())
            }
            Event::Joined { seat, .. } => {
                (theme::GOOD, format!("{} has joined.", mirror.named((*seat).into())))
            }
            Event::Rewound(_) => {
                (theme::INFO, "The match went back a moment, to agree with the others.".into())
            }
            Event::Recovered(_) => (theme::GOOD, "Everyone is in step again.".into()),
            Event::QuorumRegained => (theme::GOOD, "Play goes on.".into()),
            Event::Dropped(LeaveReason::Silent | LeaveReason::Stalled) => {
                (theme::BAD, "Your connection dropped, and the others played on.".into())
            }
            Event::Dropped(reason) => {
                (theme::BAD, format!("You lost your seat: this player {reason}."))
            }
            Event::RecordingFailed(cause) => (theme::BAD, format!("Recording has failed: {cause}")),
            _ => return,
        };
        self.say(color, text);
    }

    /// What has happened in the last few seconds.
    pub fn recent(&mut self) -> impl Iterator<Item = (Color32, &str)> {
        self.recent.retain(|(at, ..)| at.elapsed() < SHOWN_FOR);
        self.recent.iter().map(|(_, color, text)| (*color, text.as_str()))
    }

    /// Why the match stands still, if it does.
    pub fn holdup<G: Game>(&mut self, mirror: &Mirror<G>) -> Option<String> {
        let waiting = mirror.stats.waiting_for;
        self.waiting_since = waiting.map(|_| self.waiting_since.unwrap_or_else(Instant::now));
        let noticeable = self.waiting_since.is_some_and(|since| since.elapsed() > NOTICEABLE_WAIT);
        Some(match (mirror.phase, waiting) {
            (Phase::Closing | Phase::Closed, _) => return None,
            (Phase::NoQuorum, _) => format!(
                "The other players cannot be reached. The match stops in {} s, unless you go on alone.",
                mirror.stats.gives_up_in.unwrap_or_default().as_secs()
            ),
            (Phase::Reconnecting, _) => "Reconnecting, to get your seat back…".into(),
            (Phase::Joining, _) => "Catching up with the match…".into(),
            (_, Some((seats, trouble))) if noticeable => {
                let seats = mirror.without_bots(seats);
                let names = mirror.named(seats);
                let (one, many) = (format!("{names}, who {trouble}"), names);
                format!("Waiting for {}…", if seats.len() == 1 { one } else { many })
            }
            _ if mirror.picture.as_ref()?.paused => "Paused".into(),
            _ => return None,
        })
    }
}
