//! The commands that play a match: `host`, `join` and `demo`.

mod args;
mod console;
pub(super) mod demo;
mod headless;

use std::env;
use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use instep_net::{Hosting, Owner, Raw, Relay, Role, Speed, Ticket};
use instep_replay::Save;
use instep_sim::Seat;
use serde_json::json;

use self::args::{MatchArgs, PeerArgs};
use crate::args::{GameArgs, time};
use crate::console::Output;
use crate::error::Status;
use crate::feed::LiveFeed;
use crate::live::news::{self, session_error};
use crate::live::runner::Runner;
use crate::title::AnyTitle;
use crate::{Error, Program, Result, interrupt, screen};

#[derive(Args)]
pub(crate) struct HostArgs {
    #[command(flatten)]
    pub rules: MatchArgs,
    /// A multiple of real time, or max
    #[arg(long, value_name = "X|max", default_value = "1", value_parser = time::speed)]
    speed: Speed,
    /// Go on from this save, or from the end of this replay. Each player gets the seat that it had
    #[arg(long, value_name = "F", conflicts_with_all = ["seed", "data"])]
    pub resume: Option<PathBuf>,
    /// Keep a seat for this player instead, or give it to `bot` or `anyone`; may be repeated
    #[arg(long, value_name = "N=NAME", value_parser = seat_and_owner)]
    seat: Vec<(Seat, Owner)>,
    /// Start once so many seats are taken; the others wait for late joiners
    #[arg(long, value_name = "K")]
    start_with: Option<u8>,
    /// Play across the internet and with browsers: through the game's relay, or a public one
    #[arg(long, group = "relayed")]
    internet: bool,
    /// The same through this iroh relay. iroh's public ones are meant for development
    #[arg(long, value_name = "URL|public", group = "relayed")]
    relay: Option<Relay>,
    /// The web page that the printed link opens [default: the game's, or that of --relay]
    #[arg(long, value_name = "URL", requires = "relayed")]
    page: Option<String>,
    #[command(flatten)]
    peer: PeerArgs,
}

fn seat_and_owner(text: &str) -> Result<(Seat, Owner), &'static str> {
    const ADVICE: &str = "give a seat and a name, such as 2=dave";
    let (seat, name) = text.split_once('=').ok_or(ADVICE)?;
    let owner = match name.trim() {
        "" => return Err(ADVICE),
        name if name.eq_ignore_ascii_case("bot") => Owner::Bot,
        name if name.eq_ignore_ascii_case("anyone") => Owner::Nobody,
        name => Owner::named(name),
    };
    Ok((Seat(seat.trim().parse().map_err(|_| ADVICE)?), owner))
}

impl HostArgs {
    fn give_seats(&self, hosting: &mut Hosting<Raw>) -> Result<()> {
        for (seat, owner) in &self.seat {
            hosting.owners.resize(hosting.seats.into(), Owner::Nobody);
            let no_such = || {
                Error::new(format!(
                    "there is no seat {seat}: the {} seats count from 0",
                    hosting.seats
                ))
            };
            *hosting.owners.get_mut(seat.index()).ok_or_else(no_such)? = owner.clone();
        }
        // A seat that has been given away is waited for.
        let is_given = self.seat.iter().any(|(_, owner)| *owner == Owner::Nobody);
        hosting.start_with = self.start_with.or(is_given.then_some(hosting.seats));
        Ok(())
    }
}

#[derive(Args)]
pub(crate) struct JoinArgs {
    /// The ticket or the link of the host, or of any other player; - reads it from standard input, which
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
    fn ticket(&self, out: &Output) -> Result<Ticket> {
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

pub(super) fn host(
    program: &Program,
    title: Arc<dyn AnyTitle>,
    args: &HostArgs,
    out: &Output,
) -> Result<Status> {
    let raw = title.raw();
    args.peer.check_save(args.resume.as_deref())?;
    let hosting = match &args.resume {
        Some(file) if args.peer.records_to(file) => {
            let why = "the new replay begins where this one ends, so --record needs another file";
            return Err(Error::in_file(file, why));
        }
        Some(file) => args.rules.resumed(raw, file)?,
        None => args.rules.hosting(raw)?.0,
    };
    let mut hosting = Hosting { speed: args.speed, ..hosting };
    let is_replay = args.resume.as_ref().is_some_and(|it| !Save::is_at(it));
    if is_replay && args.seat.is_empty() && !args.peer.fits_among(&hosting.owners) {
        hosting.owners.clear();
        if hosting.seats > 1 {
            out.log("Seats go by order of arrival. To keep one for a player, pass --seat N=NAME.");
        }
    }
    args.give_seats(&mut hosting)?;
    let mut wishes = args.peer.wishes(args.rules.game.clone());
    wishes.page.clone_from(&args.page);
    wishes.choice.iter().try_for_each(|name| raw.choice_named(&hosting.setup, name).map(drop))?;
    if args.start_with.is_some_and(|players| !(1..=hosting.seats).contains(&players)) {
        return Err(Error::new(format!("--start-with takes 1 to {} seats here", hosting.seats)));
    }
    if !args.peer.bot {
        screen::require()?;
    }
    let mut options = args.peer.options(raw, !args.peer.bot)?;
    options.network.relay =
        if args.internet { Some(raw.usual_relay()?) } else { args.relay.clone() };
    let (game, seats, seed) = (raw.name().to_owned(), hosting.seats, hosting.seed);
    let inviter = Arc::clone(&title);
    let announce = |ticket: &Ticket| {
        let (link, watching) =
            (inviter.raw().link(ticket, args.page.as_deref()), ticket.for_watching());
        let is_sure = args.page.is_some() || inviter.raw().listing.page.is_some();
        let when = if is_sure { "" } else { " if the relay serves the page," };
        let browsers =
            link.as_ref().map(|link| format!("or in a browser,{when} at:\n\n  {link}\n\n"));
        out.event(
            "ticket",
            json!({"ticket": ticket.to_string(), "watch_ticket": watching.to_string(), "link": link,
                "game": game, "seats": seats, "seed": seed}),
            format_args!(
                "Hosting {game} for {seats}, with seed {seed}. Others join with:\n\n  {} join {ticket}\n\n\
                 {}This ticket lets anybody only watch:\n\n  {watching}\n",
                program.name,
                browsers.unwrap_or_default()
            ),
        );
    };
    interrupt::catch();
    if !args.peer.bot {
        return screen::play(
            program,
            title,
            (Role::Host(hosting), options),
            wishes,
            &announce,
            out,
        );
    }
    let runner = Runner::open(raw, Role::Host(hosting), options).map_err(session_error)?;
    runner.ticket().into_iter().for_each(announce);
    news::conclude(headless::follow(runner, (raw, &args.peer, wishes), out, |_| false)?, out)
}

pub(super) fn join(program: &Program, args: &JoinArgs, out: &Output) -> Result<Status> {
    args.peer.check_save(None)?;
    let ticket = args.ticket(out)?;
    let title = program.title_for_ticket(&ticket)?;
    let spectates = args.spectate || ticket.is_watch_only();
    let only_prints = spectates && (args.field.is_some() || screen::require().is_err());
    let mut options = args.peer.options(title.raw(), !args.peer.bot && !only_prints)?;
    if spectates {
        options.config.local.clear();
    }
    let (role, wishes) = (Role::Guest(ticket), args.peer.wishes(GameArgs::default()));
    if !args.peer.bot && !only_prints {
        screen::require()?;
        interrupt::catch();
        return screen::play(program, title, (role, options), wishes, &|_| {}, out);
    }
    let (game, feed) = (title.raw().name(), &title.raw().feed);
    let mut feed = args.field.map(|field| LiveFeed::new(feed, field, &mut options.config, out));
    interrupt::catch();
    let runner = Runner::open(title.raw(), role, options).map_err(session_error)?;
    if let Some(own) = runner.ticket() {
        let text = format_args!("Joining {game}. This player's ticket leads to the match too");
        news::tell_ticket(game, own, text, out);
    }
    let done = |runner: &mut Runner| {
        let at = runner.live.confirmed().copied();
        let has_failed = feed.as_mut().is_some_and(|feed| !feed.follow(&mut *runner.world, at));
        has_failed || (spectates && out.is_closed())
    };
    let summary = headless::follow(runner, (title.raw(), &args.peer, wishes), out, done)?;
    let status = news::conclude(summary, out)?;
    feed.and_then(LiveFeed::error).map_or(Ok(status), Err)
}
