//! What a match's events look like on the command line.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use instep_net::protocol::PeerStats;
use instep_net::{Client, Ending, Event, Owner, Raw, Speed, Stats, Summary, Ticket, Types};
use instep_replay::{RawReport, Report, Saved};
use instep_sim::inspect::Difference;
use instep_sim::{Game, Seat, Seats};
use serde_json::{Value, json};

use crate::console::Output;
use crate::error::Status;
use crate::{Error, RawTitle, Result};

/// How many of a desync's differences its event holds. The report has them all.
const FIELDS: usize = 100;
pub(crate) const STATS_EVERY: Duration = Duration::from_secs(1);

/// A desync report, of a [`Game`] or of any simulation.
pub(crate) trait Evidence: Display {
    /// The fields that differ, and whether the kept side was a majority.
    fn findings(&self) -> (Vec<Difference>, bool);
}

impl Evidence for RawReport {
    fn findings(&self) -> (Vec<Difference>, bool) {
        (self.differences().to_vec(), self.majority)
    }
}

impl<G: Game> Evidence for Report<G> {
    fn findings(&self) -> (Vec<Difference>, bool) {
        (self.differences(), self.majority)
    }
}

/// `event` in plain words, or `None` if it is not for people to read.
pub(crate) fn words<T: Types<Report: Evidence>>(event: &Event<T>) -> Option<String> {
    Some(match event {
        Event::Started { seats, tick } if seats.is_empty() => format!("Watching from tick {tick}."),
        Event::Started { seats, tick } => format!("Playing {} from tick {tick}.", named(*seats)),
        Event::Joined { seat, tick } => format!("Tick {tick}: seat {seat} has joined."),
        Event::Left { seat, tick, reason } => format!("Tick {tick}: seat {seat} {reason}."),
        Event::Paused(true) => "Paused.".into(),
        Event::Paused(false) => "Play goes on.".into(),
        Event::Speed { tick, speed } => {
            format!("Tick {tick}: the speed is now {}×.", times(*speed))
        }
        Event::Chat { name, text, .. } => format!("{name}: {text}"),
        Event::Signal { seat, signal } => format!("Seat {seat} signals {} bytes.", signal.0.len()),
        Event::SetupChanged => "The host has changed the match.".into(),
        Event::SetupRefused(why) => format!("The match stays as it was: {why}."),
        Event::Saved(Ok(file)) => format!("Saved: {}", file.display()),
        Event::Saved(Err(why)) => format!("The match could not be saved: {why}"),
        Event::BackInLobby { .. } => "Back in the lobby.".into(),
        Event::Rewound(tick) => {
            format!("Back to tick {tick}: the others agreed on another history.")
        }
        Event::Desync { report: Some(report), .. } => format!("Desync at {report}"),
        Event::Desync { tick, seats, .. } if seats.is_empty() => {
            format!("Desync at tick {tick}, in a spectator or late joiner.")
        }
        Event::Desync { tick, seats, .. } => format!("Desync at tick {tick}, {}.", named(*seats)),
        Event::Recovered(tick) => format!("All play on from one state, that of tick {tick}."),
        Event::QuorumLost => {
            "Too few players can be reached to go on. Trying to reach them.".into()
        }
        Event::QuorumRegained => "Enough players can be reached again.".into(),
        Event::Dropped(reason) => format!("Dropped, because this player {reason}. Rejoining."),
        Event::Waiting(cause) => format!("Waiting for the match, and trying on: {cause}"),
        Event::Forked => "The match has split: players that were cut off go on without this one. \
            To play together again, one side leaves and runs `join` with the other side's ticket."
            .into(),
        Event::Unplayed { maybe_played: true, .. } => {
            "A command was on its way when the match was lost. The others may have played it."
                .into()
        }
        Event::Unplayed { .. } => "A command was not played.".into(),
        Event::Missed(count) => format!("{count} of the game's events came too fast to be shown."),
        Event::RecordingFailed(cause) => format!("Recording has failed: {cause}"),
        Event::Finished(Ending { tick, outcome, .. }) => {
            format!("Over after {tick} ticks: {outcome}")
        }
        _ => return None,
    })
}

pub(crate) fn times(speed: Speed) -> f64 {
    if let Speed::Times(times) = speed { times } else { f64::INFINITY }
}

/// The lobby of `client`, as an event's fields and in words.
pub(crate) fn lobby(title: &RawTitle, client: &Client<Raw>) -> (Value, String) {
    let (players, setup) = (client.players(), client.setup_bytes());
    let offers = setup.as_ref().map(|setup| title.offers(setup)).unwrap_or_default();
    let (mut seats, mut words) = (Vec::new(), Vec::new());
    for (seat, owner) in (0..).map(Seat).zip(client.owners()) {
        let player = players.iter().find(|player| player.seats.contains(seat));
        let chosen = player.and_then(|it| it.choices.iter().find(|(of, _)| *of == seat));
        let offer = offers.iter().find(|offer| chosen.is_some_and(|(_, it)| *it == offer.choice));
        let (name, choice) = (owner.person().map(|it| &it.name), offer.map(|offer| &offer.name));
        let (is_ready, is_bot) = (player.is_some_and(|it| it.ready), owner == Owner::Bot);
        seats.push(json!({"seat": seat, "name": name, "bot": is_bot, "here": player.is_some(),
            "ready": is_ready, "choice": choice}));
        let choice = choice.map(|choice| format!(" as {choice}")).unwrap_or_default();
        words.push(match (name, player) {
            _ if is_bot => "a bot".into(),
            (Some(name), Some(_)) => {
                format!("{name}{choice}{}", if is_ready { "" } else { " (not ready)" })
            }
            (Some(name), None) => format!("(kept for {name})"),
            (None, _) => "(open)".into(),
        });
    }
    let taken: u8 = players.iter().map(|player| player.seats.len()).sum();
    let names: Vec<_> = players.iter().map(|player| &player.name).collect();
    let summary = setup.map(|setup| title.summarise(&setup)).unwrap_or_default();
    let text =
        format!("Lobby, {taken} of {} seats taken: {}. {summary}", seats.len(), words.join(", "));
    let fields = json!({"seats": seats.len(), "taken": taken, "names": names, "players": seats, "summary": summary});
    (fields, text.trim_end().into())
}

/// How far a large setup or state has come.
pub(crate) fn download((bytes, total): (u64, u64)) -> String {
    let megabytes = |bytes| bytes as f64 / 1e6;
    format!("Receiving the match: {:.1} of {:.1} MB.", megabytes(bytes), megabytes(total))
}

pub(crate) fn slowed(who: &str, speed: f64) -> String {
    format!("The machine of {who} cannot keep up, so all play at {:.0}% speed.", speed * 100.0)
}

/// "seat 2" or "seats 0, 3".
pub(crate) fn named(seats: Seats) -> String {
    let numbers: Vec<_> = seats.iter().map(|seat| seat.to_string()).collect();
    format!("seat{} {}", if numbers.len() == 1 { "" } else { "s" }, numbers.join(", "))
}

pub(crate) fn listed(seats: Seats) -> Value {
    seats.iter().map(|seat| seat.0).collect()
}

/// `own` is the first local player's seat, which need not be the peer's lowest.
pub(crate) fn tell<T: Types<Report: Evidence>>(event: &Event<T>, own: Option<Seat>, out: &Output) {
    let Some(mut text) = words(event) else { return };
    let (name, fields) = match event {
        Event::Started { seats, tick } => (
            "started",
            json!({"seat": own.filter(|it| seats.contains(*it)).or(seats.lowest()), "seats": listed(*seats), "tick": tick}),
        ),
        Event::Joined { seat, tick } => ("joined", json!({"seat": seat, "tick": tick})),
        Event::Left { seat, tick, reason } => {
            ("left", json!({"seat": seat, "tick": tick, "reason": reason.to_string()}))
        }
        Event::Paused(paused) => ("paused", json!({"paused": paused})),
        Event::Speed { tick, speed } => ("speed", json!({"tick": tick, "speed": times(*speed)})),
        Event::Chat { seat, name, text } => {
            ("chat", json!({"seat": seat, "name": name, "text": text}))
        }
        Event::Signal { seat, signal } if out.is_json() => {
            ("signal", json!({"seat": seat, "bytes": signal.0}))
        }
        Event::Signal { .. } => return,
        Event::SetupChanged => ("setup_changed", json!({})),
        Event::SetupRefused(why) => ("refused", json!({"message": why})),
        Event::Saved(written) => return tell_save(written, out),
        Event::BackInLobby { replay } => {
            replay.iter().for_each(|replay| tell_replay(replay, out));
            ("back_in_lobby", json!({}))
        }
        Event::Rewound(tick) => ("rewound", json!({"tick": tick})),
        Event::Desync { tick, seats, report, saved } => {
            let path =
                saved.as_ref().and_then(|saved| saved.as_ref().ok()).map(|path| path.display());
            match (&path, saved) {
                (Some(path), _) => {
                    text += &format!("\n`replay diff` shows the whole report: {path}")
                }
                (_, Some(Err(cause))) => out.log(format_args!("The report is lost: {cause}")),
                _ => {}
            }
            let (fields, majority) = report.as_ref().map(|report| report.findings()).unzip();
            let fields: Vec<_> = fields.into_iter().flatten().take(FIELDS).collect();
            let report = path.map(|path| path.to_string());
            let found = json!({"tick": tick, "seats": listed(*seats), "fields": fields,
                "majority": majority, "report": report, "message": words(event)});
            ("desync", found)
        }
        Event::Recovered(tick) => ("recovered", json!({"tick": tick})),
        Event::QuorumLost => ("quorum_lost", json!({})),
        Event::QuorumRegained => ("quorum_regained", json!({})),
        Event::Dropped(reason) => ("dropped", json!({"reason": reason.to_string()})),
        Event::Waiting(cause) => ("waiting", json!({"reason": cause.to_string()})),
        Event::Forked => ("forked", json!({})),
        Event::Unplayed { local, maybe_played, .. } => {
            ("unplayed", json!({"local": local, "maybe_played": maybe_played}))
        }
        Event::Missed(count) => ("missed", json!({"count": count})),
        Event::RecordingFailed(cause) => ("recording_failed", json!({"message": cause})),
        Event::Finished(ending) => {
            text += &format!("\nHash: {}", ending.chain);
            ("finished", ending_fields(ending))
        }
        _ => return out.log(text),
    };
    out.event(name, fields, text);
}

fn tell_replay(replay: &Saved, out: &Output) {
    if let Saved::File(path) = replay {
        let path = path.display();
        out.event("saved", json!({"file": path.to_string()}), format_args!("Replay: {path}"));
    }
}

fn tell_save(written: &Result<PathBuf, String>, out: &Output) {
    let text = words(&Event::<Raw>::Saved(written.clone())).unwrap_or_default();
    match written {
        Ok(file) => out.event("save", json!({"file": file.display().to_string()}), text),
        Err(why) => out.event("save_failed", json!({"message": why}), text),
    }
}

pub(crate) fn tell_ticket(game: &str, ticket: &Ticket, text: impl Display, out: &Output) {
    let fields = json!({"ticket": ticket.to_string(), "watch_ticket": ticket.for_watching().to_string(), "game": game});
    out.event("ticket", fields, format_args!("{text}: {ticket}"));
}

/// After [`Event::TicketChanged`]. A spectator has no ticket.
pub(crate) fn tell_new_ticket(game: &str, ticket: Option<&Ticket>, out: &Output) {
    let text = "A player was kicked, so older tickets admit nobody new. The new ticket is";
    ticket.into_iter().for_each(|ticket| tell_ticket(game, ticket, text, out));
}

pub(crate) fn ending_fields(ending: &Ending) -> Value {
    json!({"ticks": ending.tick, "hash": ending.chain.to_string(), "outcome": ending.outcome})
}

pub(crate) fn tell_stats(stats: &Stats, out: &Output) {
    let mut text = format!(
        "Tick {}: delay {}, {} of {} ticks stalled, {} rollbacks",
        stats.tick, stats.delay, stats.stalled_ticks, stats.ticks, stats.rollbacks
    );
    let mut peers = Vec::new();
    for peer in &stats.peers {
        let PeerStats { seats, loss, delay, stalls, bytes_sent, bytes_received, forwarded, .. } =
            *peer;
        let round_trip_ms = peer.round_trip.as_secs_f64() * 1000.0;
        let trouble = peer.trouble.map(|trouble| trouble.to_string());
        text += &format!(
            "\n  {}: {round_trip_ms:.1} ms, {:.1}% lost, delay {delay}, {stalls} stalls, \
             {bytes_sent} bytes out, {bytes_received} in{}{}",
            named(seats),
            loss * 100.0,
            if forwarded { ", forwarded" } else { "" },
            trouble.as_ref().map(|trouble| format!(", {trouble}")).unwrap_or_default(),
        );
        peers.push(json!({"seats": listed(seats), "round_trip_ms": round_trip_ms, "loss": loss,
            "delay": delay, "stalls": stalls, "bytes_sent": bytes_sent,
            "bytes_received": bytes_received, "forwarded": forwarded, "trouble": trouble}));
    }
    let fields = json!({"tick": stats.tick, "delay": stats.delay, "ticks": stats.ticks,
        "stalled_ticks": stats.stalled_ticks, "rollbacks": stats.rollbacks,
        "spectators": stats.spectators, "peers": peers});
    out.event("stats", fields, text);
}

pub(crate) fn replay_file(summary: &Summary) -> Option<&Path> {
    match &summary.replay {
        Ok(Some(Saved::File(path))) => Some(path),
        _ => None,
    }
}

/// What is left of a replay that could not be finished.
pub(crate) fn unsaved(cause: &instep_replay::Error) -> String {
    match cause {
        instep_replay::Error::CutShort { .. } => cause.to_string(),
        _ => format!("no replay: {cause}"),
    }
}

/// Says where the replay is, and how the program is to exit.
pub(crate) fn conclude(summary: Summary, out: &Output) -> Result<Status> {
    summary.replay.iter().flatten().for_each(|replay| tell_replay(replay, out));
    summary.save.iter().for_each(|written| tell_save(written, out));
    let lost = match (&summary.replay, &summary.ending) {
        (Err(cause), _) => Some(Error::new(unsaved(cause))),
        // These commands record every match.
        (Ok(None), Ok(Some(_))) => Some(Error::new("no replay: its file could not be opened")),
        _ => None,
    };
    let mut errors = summary.ending.err().map(session_error).into_iter().chain(lost);
    let Some(mut first) = errors.next() else { return Ok(Status::failed_if(summary.desyncs > 0)) };
    errors.for_each(|other| out.error(&other));
    if summary.desyncs > 0 {
        first.status = Status::Failed;
    }
    Err(first)
}

pub(crate) fn session_error(error: instep_net::Error) -> Error {
    let status = match &error {
        error if error.is_connection() => Status::NoConnection,
        instep_net::Error::Panicked(_) => Status::Failed,
        instep_net::Error::Exists(_) => {
            return Error::new(format_args!("{error}, or add --overwrite"));
        }
        _ => Status::BadInput,
    };
    Error::with_status(status, error)
}
