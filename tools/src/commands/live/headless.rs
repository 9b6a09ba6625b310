//! Follows a match without a window.

use std::io;
use std::time::{Duration, Instant};

use instep_net::{Event, Phase, Raw, Stats, Summary};
use instep_replay::Saved;
use instep_sim::Seats;
use serde_json::{Value, json};

use super::args::{LinkArgs, PeerArgs};
use super::console::Console;
use crate::console::{Output, Progress};
use crate::live::runner::Runner;
use crate::live::{Wishes, news};
use crate::{RawTitle, Result, interrupt};

/// How often to look at what sends no event: Ctrl-C, the lobby, the statistics.
pub(super) const GLANCE: Duration = Duration::from_millis(50);
/// How often a player who cannot reach the match says that it is still trying.
const REMIND_EVERY: Duration = Duration::from_secs(5);

/// Prints the match's events until it ends. Leaves it on Ctrl-C, or once `done` says so.
pub(super) fn follow(
    runner: Runner,
    (title, peer, mut wishes): (&RawTitle, &PeerArgs, Wishes),
    out: &Output,
    mut done: impl FnMut(&mut Runner) -> bool,
) -> Result<Summary> {
    let mut console = peer.console.then(|| Console::open(wishes.game.clone()));
    let mut follower = Follower {
        runner,
        title,
        args: &peer.link,
        out,
        progress: None,
        lobby: Value::Null,
        finished: None,
        has_told_all: false,
        waiting_for: Seats::NONE,
        slowed_by: Seats::NONE,
        is_downloading: false,
        quorum_lost: None,
        recording_failure: None,
        stats_shown: Instant::now(),
        reminded: Instant::now(),
    };
    let mut glanced = Instant::now();

    while follower.runner.is_open() {
        follower.runner.play(GLANCE).into_iter().for_each(|event| follower.hear(event));
        wishes.choose(title, &mut follower.runner)?;
        // It has held the start up only to make its choice.
        if peer.choose.is_some()
            && !peer.wait
            && wishes.choice.is_none()
            && !follower.runner.is_ready()
        {
            follower.runner.set_ready(true);
        }
        let is_done = done(&mut follower.runner);
        if glanced.elapsed() >= GLANCE {
            glanced = Instant::now();
            if let Some(Err(error)) =
                console.as_mut().and_then(|it| it.poll(title, &mut follower.runner))
            {
                out.event(
                    "refused",
                    json!({"message": error.to_string()}),
                    format_args!("Not done: {error}."),
                );
            }
            if interrupt::asked() || is_done { follower.runner.leave() } else { follower.glance() }
        }
    }
    let (mut summary, _) = follower.runner.close();
    if let (Ok(None), Some(cause)) = (&summary.replay, follower.recording_failure) {
        summary.replay = Err(io::Error::other(cause).into());
    }
    if let Some(finished) = follower.finished {
        news::tell(&finished, None, out);
    } else if follower.has_told_all {
        (summary.ending, summary.replay) =
            (summary.ending.map(|_| None), summary.replay.map(|_| None));
    }
    Ok(summary)
}

struct Follower<'a> {
    runner: Runner,
    title: &'a RawTitle,
    args: &'a LinkArgs,
    out: &'a Output,
    progress: Option<Progress<'a>>,
    /// The lobby as it was last printed.
    lobby: Value,
    /// Held back, so that a script that sees it may open the replay.
    finished: Option<Event<Raw>>,
    /// It is between two matches, and has printed the last one's end and replay.
    has_told_all: bool,
    waiting_for: Seats,
    slowed_by: Seats,
    is_downloading: bool,
    quorum_lost: Option<Instant>,
    recording_failure: Option<String>,
    stats_shown: Instant,
    reminded: Instant,
}

impl Follower<'_> {
    fn hear(&mut self, event: Event<Raw>) {
        match event {
            Event::Finished(_) => return self.finished = Some(event),
            Event::BackInLobby { .. } => {
                self.finished.take().iter().for_each(|it| news::tell(it, None, self.out))
            }
            _ => {}
        }
        news::tell(&event, self.runner.seat_of(0), self.out);
        match &event {
            Event::BackInLobby { replay } => {
                self.has_told_all = matches!(replay, Some(Saved::File(_)));
                (self.progress, self.lobby) = (None, Value::Null);
            }
            Event::Started { .. } => {
                self.has_told_all = false;
                self.progress.get_or_insert_with(|| self.out.progress("ticks", None));
            }
            Event::TicketChanged => {
                let game = self.runner.world.identity().name;
                news::tell_new_ticket(&game, self.runner.ticket(), self.out);
            }
            Event::RecordingFailed(cause) => self.recording_failure = Some(cause.clone()),
            Event::QuorumLost if self.args.alone_after.is_none() => {
                self.out.log("With --alone-after SECONDS, a bot goes on alone instead of waiting.");
            }
            _ => {}
        }
    }

    fn glance(&mut self) {
        let (phase, stats) = (self.runner.phase(), self.runner.stats());
        if let Some(progress) = &self.progress {
            progress.set(stats.tick.0.into());
        }
        let is_due = self.stats_shown.elapsed() >= news::STATS_EVERY;
        if is_due {
            self.stats_shown = Instant::now();
        }
        let was_downloading = std::mem::replace(&mut self.is_downloading, stats.download.is_some());
        if let Some((bytes, total)) = stats.download.filter(|_| is_due || !was_downloading) {
            let text = news::download((bytes, total));
            self.out.event("download", json!({"bytes": bytes, "total": total}), text);
        }
        match phase {
            Phase::Lobby => self.show_lobby(),
            Phase::Playing | Phase::Spectating if is_due => self.show_play(&stats),
            _ => {}
        }
        self.remind(phase, &stats);
        let cut_off = matches!(phase, Phase::NoQuorum | Phase::Reconnecting);
        self.quorum_lost = cut_off.then(|| self.quorum_lost.unwrap_or_else(Instant::now));
        if let (Some(since), Some(after)) = (self.quorum_lost, self.args.alone_after)
            && since.elapsed() >= after
        {
            self.out.event("alone", json!({}), "Going on alone.");
            self.runner.go_on_alone();
            self.quorum_lost = None;
        }
    }

    fn remind(&mut self, phase: Phase, stats: &Stats) {
        let text = match (phase, stats.gives_up_in) {
            (Phase::NoQuorum, Some(left)) => {
                format!("Trying to reach the other players, for {} s more.", left.as_secs())
            }
            (Phase::Connecting | Phase::Reconnecting, _) => "Still looking for the match.".into(),
            _ => return self.reminded = Instant::now(),
        };
        if self.reminded.elapsed() >= REMIND_EVERY {
            self.reminded = Instant::now();
            self.out.log(text);
        }
    }

    fn show_lobby(&mut self) {
        let (fields, text) = news::lobby(self.title, &self.runner);
        if fields != self.lobby {
            self.out.event("lobby", &fields, text);
            self.lobby = fields;
        }
    }

    fn show_play(&mut self, stats: &Stats) {
        if self.args.stats {
            news::tell_stats(stats, self.out);
        }
        let (seats, speed) = stats.slowed_by.unwrap_or((Seats::NONE, 1.0));
        if std::mem::replace(&mut self.slowed_by, seats) != seats {
            let text = match stats.slowed_by {
                Some(_) => news::slowed(&news::named(seats), speed),
                None => "The match runs at full speed again.".into(),
            };
            self.out.event("slowed", json!({"seats": news::listed(seats), "speed": speed}), text);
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
