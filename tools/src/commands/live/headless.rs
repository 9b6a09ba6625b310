//! Follows a match without a window.

use std::io;
use std::time::{Duration, Instant};

use instep_net::protocol::Presence;
use instep_net::{Event, Phase, Session, Summary};
use instep_sim::{Game, Seats};
use serde_json::json;

use super::args::LinkArgs;
use super::news;
use crate::console::{Output, Progress};
use crate::interrupt;

/// How often to look at what sends no event: Ctrl-C, the lobby, the statistics.
pub(super) const GLANCE: Duration = Duration::from_millis(50);
const STATS_EVERY: Duration = Duration::from_secs(1);

/// Prints the match's events until it ends. Leaves it on Ctrl-C, or once `done` says so.
pub(super) fn follow<G: Game>(
    session: Session<G>,
    args: &LinkArgs,
    out: &Output,
    done: impl Fn() -> bool,
) -> Summary {
    let mut follower = Follower {
        session,
        args,
        out,
        progress: None,
        lobby: Vec::new(),
        waiting_for: Seats::NONE,
        quorum_lost: None,
        recording_failure: None,
        stats_shown: Instant::now(),
    };
    let mut glanced = Instant::now();
    let mut finished = None;
    while follower.session.is_open() {
        match follower.session.wait_event(GLANCE) {
            // Held back, so that a script that sees it may open the replay.
            Some(event @ Event::Finished(_)) => finished = Some(event),
            Some(event) => follower.hear(&event),
            None => {}
        }
        if glanced.elapsed() >= GLANCE {
            glanced = Instant::now();
            if interrupt::asked() || done() { follower.session.leave() } else { follower.glance() }
        }
    }
    let mut summary = follower.session.close();
    if let (Ok(None), Some(cause)) = (&summary.replay, follower.recording_failure) {
        summary.replay = Err(io::Error::other(cause).into());
    }
    if let Some(finished) = finished {
        news::tell(&finished, out);
    }
    summary
}

struct Follower<'a, G: Game> {
    session: Session<G>,
    args: &'a LinkArgs,
    out: &'a Output,
    progress: Option<Progress<'a>>,
    lobby: Vec<(Seats, String)>,
    waiting_for: Seats,
    quorum_lost: Option<Instant>,
    recording_failure: Option<String>,
    stats_shown: Instant,
}

impl<G: Game> Follower<'_, G> {
    fn hear(&mut self, event: &Event<G>) {
        news::tell(event, self.out);
        match event {
            Event::Started { .. } => {
                self.progress.get_or_insert_with(|| self.out.progress("ticks", None));
            }
            Event::RecordingFailed(cause) => self.recording_failure = Some(cause.clone()),
            Event::QuorumLost if self.args.alone_after.is_none() => {
                self.out.log("With --alone-after SECONDS, a bot goes on alone instead of waiting.");
            }
            _ => {}
        }
    }

    fn glance(&mut self) {
        let phase = self.session.phase();
        match phase {
            Phase::Lobby => self.show_lobby(),
            Phase::Playing | Phase::Spectating => self.show_play(),
            _ => {}
        }
        let cut_off = matches!(phase, Phase::NoQuorum | Phase::Reconnecting);
        self.quorum_lost = cut_off.then(|| self.quorum_lost.unwrap_or_else(Instant::now));
        if let (Some(since), Some(after)) = (self.quorum_lost, self.args.alone_after)
            && since.elapsed() >= after
        {
            self.out.event("alone", json!({}), "Going on alone.");
            self.session.go_on_alone();
            self.quorum_lost = None;
        }
    }

    fn show_lobby(&mut self) {
        let mut players = self.session.players();
        players.retain(|player| player.presence == Presence::Present);
        let lobby: Vec<_> = players.into_iter().map(|player| (player.seats, player.name)).collect();
        if lobby == self.lobby {
            return;
        }
        let seats = self.session.read(|peer| peer.seat_count()).unwrap_or_default();
        let taken: u8 = lobby.iter().map(|(seats, _)| seats.len()).sum();
        let names: Vec<_> = lobby.iter().map(|(_, name)| name.as_str()).collect();
        self.out.event(
            "lobby",
            json!({"seats": seats, "taken": taken, "names": names}),
            format_args!("Lobby, {taken} of {seats} seats taken: {}", names.join(", ")),
        );
        self.lobby = lobby;
    }

    fn show_play(&mut self) {
        let stats = self.session.stats();
        if let Some(progress) = &self.progress {
            progress.set(stats.tick.0.into());
        }
        if self.stats_shown.elapsed() < STATS_EVERY {
            return;
        }
        self.stats_shown = Instant::now();
        if self.args.stats {
            news::tell_stats(&stats, self.out);
        }
        match stats.waiting_for {
            // One look may catch a stall of a single tick; two in a row are worth a word.
            Some((seats, trouble)) if seats == self.waiting_for => {
                self.out.log(format_args!("Waiting for {}, which {trouble}.", news::named(seats)));
            }
            waiting => self.waiting_for = waiting.map_or(Seats::NONE, |(seats, _)| seats),
        }
    }
}
