//! What is going on in a match, in plain words.

use std::time::Duration;

use eframe::egui::Color32;
use instep_net::protocol::LeaveReason;
use instep_net::{Event, Phase, Types};
use instep_os::clock::Instant;

use super::mirror::Mirror;
use crate::live::news::{self as printed, Evidence};
use crate::window::{chrome, theme};

const SHOWN_FOR: Duration = Duration::from_secs(6);
const MOST_SHOWN: usize = 3;
/// A shorter wait is not worth a banner, which would only flicker.
const NOTICEABLE_WAIT: Duration = Duration::from_millis(400);

#[derive(Default)]
pub struct News {
    recent: Vec<(Instant, Color32, String)>,
    waiting_since: Option<Instant>,
    /// Why the match cannot be found, while it is being looked for.
    unreachable: Option<String>,
}

impl News {
    pub fn say(&mut self, color: Color32, text: String) {
        self.recent.retain(|(.., said)| *said != text);
        self.recent.push((Instant::now(), color, text));
        self.recent.drain(..self.recent.len().saturating_sub(MOST_SHOWN));
    }

    pub fn hear<T: Types<Report: Evidence>>(&mut self, event: &Event<T>, mirror: &Mirror) {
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
            Event::Waiting(cause) => return self.unreachable = Some(chrome::capitalized(cause)),
            Event::TicketChanged => (
                theme::INFO,
                "There is a new ticket. After a kick, the old one admits nobody new.".into(),
            ),
            Event::Speed { speed, .. } => {
                (theme::INFO, format!("The speed is now {}×.", printed::times(*speed)))
            }
            Event::RecordingFailed(_)
            | Event::Saved(Err(_))
            | Event::Unplayed { .. }
            | Event::Missed(_) => (theme::BAD, printed::words(event).unwrap_or_default()),
            _ => return,
        };
        self.say(color, text);
    }

    /// What has happened in the last few seconds.
    pub fn recent(&mut self) -> impl Iterator<Item = (Color32, &str)> {
        self.recent.retain(|(at, ..)| at.elapsed() < SHOWN_FOR);
        self.recent.iter().map(|(_, color, text)| (*color, text.as_str()))
    }

    /// What a player who is not in the match yet is waiting for, if that is known.
    pub fn obstacle(&mut self, mirror: &Mirror) -> Option<String> {
        self.unreachable
            .take_if(|_| !matches!(mirror.phase, Phase::Connecting | Phase::Reconnecting));
        let unreachable = self.unreachable.as_ref().map(|cause| format!("{cause}\nStill trying."));
        mirror.stats.download.map(printed::download).or(unreachable)
    }

    /// Why the match stands still or is slow, if it is.
    pub fn holdup(&mut self, mirror: &Mirror, paused: bool) -> Option<String> {
        let obstacle = self.obstacle(mirror).map(|text| format!("\n{text}")).unwrap_or_default();
        let waiting = mirror.stats.waiting_for;
        self.waiting_since = waiting.map(|_| self.waiting_since.unwrap_or_else(Instant::now));
        let noticeable = self.waiting_since.is_some_and(|since| since.elapsed() > NOTICEABLE_WAIT);
        Some(match (mirror.phase, waiting) {
            (Phase::Closing | Phase::Closed, _) => return None,
            (Phase::NoQuorum, _) => format!(
                "The other players cannot be reached. The match stops in {} s, unless you go on alone.",
                mirror.stats.gives_up_in.unwrap_or_default().as_secs()
            ),
            (Phase::Reconnecting, _) => format!("Reconnecting, to get your seat back…{obstacle}"),
            (Phase::Joining, _) => format!("Catching up with the match…{obstacle}"),
            (_, Some((seats, trouble))) if noticeable => {
                let seats = mirror.without_bots(seats);
                let names = mirror.named(seats);
                let (one, many) = (format!("{names}, who {trouble}"), names);
                format!("Waiting for {}…", if seats.len() == 1 { one } else { many })
            }
            _ if paused => "Paused".into(),
            _ => {
                let (seats, speed) = mirror.stats.slowed_by?;
                printed::slowed(&mirror.named(mirror.without_bots(seats)), speed)
            }
        })
    }
}
