//! Chat and the lobby's controls for a player without a window, as lines on standard input.

use std::io::{self, BufRead, Read};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use instep_net::{Client, Raw};
use instep_sim::Seat;

use crate::args::GameArgs;
use crate::{Error, RawTitle, Result};

const COMMANDS: &str = "/choose NAME, /ready, /wait, /start, /swap SEAT SEAT, /open SEAT, /kick SEAT, \
    /bot, /set OPTION VALUE, /pause, /resume, /speed X, /save [FILE], /quit";
/// Far more than a line of chat or a path.
const LINE_BYTES: u64 = 16 << 10;

pub(super) struct Console {
    lines: Receiver<String>,
    /// The options of the lobby's match, as far as this player has set them.
    game: GameArgs,
}

impl Console {
    pub fn open(game: GameArgs) -> Self {
        let (typed, lines) = mpsc::sync_channel(16);
        thread::spawn(move || {
            let (mut input, mut line) = (io::stdin().lock(), Vec::new());
            while input.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|n| n > 0)
                && typed.send(String::from_utf8_lossy(&std::mem::take(&mut line)).into()).is_ok()
            {
            }
        });
        Self { lines, game }
    }

    /// Does what the next line says, if one has been typed.
    pub fn poll(&mut self, title: &RawTitle, client: &mut Client<Raw>) -> Option<Result<()>> {
        let line = self.lines.try_recv().ok()?;
        let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        Some(match line.strip_prefix('/') {
            Some(command) => self.obey(command, title, client),
            None => {
                client.chat(line).map_err(|why| Error::new(format!("that was not sent: {why}")))
            }
        })
    }

    fn obey(&mut self, command: &str, title: &RawTitle, client: &mut Client<Raw>) -> Result<()> {
        let (verb, rest) = first_word(command);
        let done_or =
            |is_done: bool, why: &str| is_done.then_some(()).ok_or_else(|| Error::new(why));
        match &*verb.to_lowercase() {
            "choose" => {
                let setup =
                    client.setup_bytes().ok_or_else(|| Error::new("the setup is not here yet"))?;
                client.choose_encoded(0, title.choice_named(&setup, rest)?)?;
            }
            "ready" => done_or(client.set_ready(true), "there is no lobby to be ready for")?,
            "wait" => done_or(client.set_ready(false), "there is no lobby to wait in")?,
            "start" => {
                done_or(
                    client.is_host() && client.set_ready(true),
                    "only a lobby's host can start",
                )?;
                client.start();
            }
            "swap" => {
                let (one, other) = first_word(rest);
                let swapped = client.swap_seats(seat(one)?, seat(other)?);
                done_or(swapped, "only a lobby's host can swap seats, and only those that it has")?;
            }
            "open" => {
                let opened = client.open_seat(seat(rest)?);
                done_or(opened, "only a lobby's host can open a seat, and only one that is kept")?;
            }
            "kick" => {
                done_or(client.kick(seat(rest)?), "only the host can kick, and only another")?
            }
            "bot" => done_or(
                client.add_bot(title.any_bot()),
                "only a host with a free seat can add a bot",
            )?,
            "set" => self.set(first_word(rest), title, client)?,
            "pause" => client.pause(true),
            "resume" => client.pause(false),
            "speed" => client
                .set_speed(rest.parse().map_err(|_| Error::new("give a speed such as 1.5"))?)?,
            "save" => client.save((!rest.is_empty()).then(|| rest.into())),
            "quit" => client.leave(),
            _ => {
                return Err(Error::new(format!(
                    "there is no /{verb}. The commands are {COMMANDS}"
                )));
            }
        }
        Ok(())
    }

    fn set(
        &mut self,
        (option, value): (&str, &str),
        title: &RawTitle,
        client: &mut Client<Raw>,
    ) -> Result<()> {
        let (mut game, mut seats) = (self.game.clone(), client.seat_count());
        match option {
            "players" => {
                seats = Some(value.parse().map_err(|_| Error::new("give a number of players"))?)
            }
            option => game.options.0.set(option, value),
        }
        crate::live::hosting::change_match(title, &game, seats, client)?;
        self.game = game;
        Ok(())
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}

fn seat(text: &str) -> Result<Seat> {
    text.parse()
        .map(Seat)
        .map_err(|_| Error::new(format!("{text:?} is no seat: seats count from 0")))
}
