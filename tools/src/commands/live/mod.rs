//! The commands that play a match: `host`, `join` and `demo`.

pub(crate) mod args;
pub(super) mod demo;
mod headless;
pub(crate) mod news;

use std::env;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use clap::Args;
use instep_net::{Hosting, Relay, Session, Speed, Ticket};
use instep_sim::Game;
use serde_json::json;

use self::args::{MatchArgs, PeerArgs};
use self::news::session_error;
use super::screen;
use crate::args::time;
use crate::console::Output;
use crate::error::Status;
use crate::{Error, Program, Result, Title, feed, interrupt};

#[derive(Args)]
pub(crate) struct HostArgs {
    #[command(flatten)]
    pub rules: MatchArgs,
    /// A multiple of real time, or max
    #[arg(long, value_name = "X|max", default_value = "1", value_parser = time::speed)]
    speed: Speed,
    /// Go on from the end of this replay, with its game, setup and seats
    #[arg(long, value_name = "F", conflicts_with_all = ["seed", "data"])]
    pub resume: Option<PathBuf>,
    /// Start once so many seats are taken; the others stay free for late joiners
    #[arg(long, value_name = "K")]
    start_with: Option<u8>,
    /// Reach players behind home routers through this iroh relay, or through iroh's public ones
    #[arg(long, value_name = "URL|public")]
    relay: Option<Relay>,
    #[command(flatten)]
    peer: PeerArgs,
}

#[derive(Args)]
pub(crate) struct JoinArgs {
    /// What the host, or any other player, has printed; - reads it from standard input, which
    /// keeps it out of the process list [default: the variable INSTEP_TICKET]
    // Text, because a parser's error would print the secret in it.
    ticket: Option<String>,
    /// Watch without taking a seat
    #[arg(long, conflicts_with_all = ["local", "alone_after"])]
    spectate: bool,
    /// Print the watch feed of this field instead of opening the window
    #[arg(long, value_name = "N", requires = "spectate")]
    field: Option<u8>,
    #[command(flatten)]
    peer: PeerArgs,
}

impl JoinArgs {
    pub fn ticket(&self, out: &Output) -> Result<Ticket> {
        let text = match self.ticket.as_deref() {
            Some("-") => ticket_from_stdin(out)?,
            Some(text) => text.to_owned(),
            None => env::var("INSTEP_TICKET").map_err(|_| {
                Error::new(
                    "give a ticket: as an argument, with - on standard input, or in INSTEP_TICKET",
                )
            })?,
        };
        Ok(text.parse()?)
    }
}

/// The first line that is not blank, so that neither a person nor a script need close the input.
fn ticket_from_stdin(out: &Output) -> Result<String> {
    const LONGER_THAN_ANY_TICKET: u64 = 64 << 10;
    if io::stdin().is_terminal() {
        out.log("Paste the ticket, and press Enter.");
    }
    let mut lines = io::stdin().lock().take(LONGER_THAN_ANY_TICKET).lines();
    let line = lines.find(|line| !line.as_ref().is_ok_and(|line| line.trim().is_empty()));
    let line = line.ok_or_else(|| Error::new("there is no ticket on standard input"))?;
    line.map_err(|cause| Error::new(format!("cannot read a ticket from standard input: {cause}")))
}

pub(super) fn host<G: Game>(
    program: &Program,
    title: Arc<Title<G>>,
    args: &HostArgs,
    out: &Output,
) -> Result<Status> {
    let hosting = match &args.resume {
        Some(file) if args.peer.records_to(file) => {
            let why = "the new replay begins where this one ends, so --record needs another file";
            return Err(Error::in_file(file, why));
        }
        Some(file) => args.rules.resumed(file)?,
        None => args.rules.hosting(&title)?,
    };
    let hosting = Hosting { speed: args.speed, start_with: args.start_with, ..hosting };
    if args.start_with.is_some_and(|players| !(1..=hosting.seats).contains(&players)) {
        return Err(Error::new(format!("--start-with takes 1 to {} seats here", hosting.seats)));
    }
    if !args.peer.bot {
        screen::require()?;
    }
    let mut options = args.peer.options(&title)?;
    options.network.relay.clone_from(&args.relay);
    let (seats, seed) = (hosting.seats, hosting.seed);
    interrupt::catch();
    let session = Session::host(hosting, options).map_err(session_error)?;
    let ticket = session.ticket().expect("a host has a ticket").to_string();
    out.event(
        "ticket",
        json!({"ticket": ticket, "game": G::NAME, "seats": seats, "seed": seed}),
        format_args!(
            "Hosting {} for {seats}, with seed {seed}. Others join with:\n\n  {} join {ticket}\n",
            G::NAME,
            program.name
        ),
    );
    if args.peer.bot {
        return news::conclude(headless::follow(session, &args.peer.link, out, || false), out);
    }
    screen::play(program, title, session, out)
}

pub(super) fn join<G: Game>(
    program: &Program,
    title: Arc<Title<G>>,
    args: &JoinArgs,
    ticket: &Ticket,
    out: &Output,
) -> Result<Status> {
    let only_prints = args.spectate && (args.field.is_some() || screen::require().is_err());
    let headless = args.peer.bot || only_prints;
    if !headless {
        screen::require()?;
    }
    let mut options = args.peer.options(&title)?;
    let feed_error = Arc::new(OnceLock::new());
    if let Some(field) = args.field {
        let (title, out, error) = (Arc::clone(&title), out.clone(), Arc::clone(&feed_error));
        let mut watcher = feed::Watcher::of(field);
        options.config.on_tick = Some(Box::new(move |setup, _, at| {
            if let Err(cause) = title.feed.print(setup, at, &mut watcher, feed::now_ms(), &out) {
                error.get_or_init(|| cause);
            }
        }));
    }
    let open = if args.spectate { Session::spectate } else { Session::join };
    interrupt::catch();
    let session = open(ticket, options).map_err(session_error)?;
    if !headless {
        return screen::play(program, title, session, out);
    }
    if let Some(own) = session.ticket().filter(|_| out.is_json()) {
        out.json_line("ticket", json!({"ticket": own.to_string(), "game": G::NAME}));
    } else if let Some(own) = session.ticket() {
        out.say(format_args!(
            "Joining {}. This player's ticket leads to the match too: {own}",
            G::NAME
        ));
    }
    let done = || feed_error.get().is_some() || (args.spectate && out.is_closed());
    let status = news::conclude(headless::follow(session, &args.peer.link, out, done), out)?;
    feed_error.get().cloned().map_or(Ok(status), Err)
}
