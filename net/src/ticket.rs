//! The one line that a player pastes to join a match.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use data_encoding::BASE32_DNSSEC;
use instep_sim::Game;

use crate::Relay;
use crate::protocol::{Address, Invitation, Key, Route, Secret};

const FORMAT: u8 = 1;
/// The same layout, with a secret for watching.
const WATCH_FORMAT: u8 = 2;
const CHECK_BYTES: usize = 4;
/// Far more than any ticket, with all the spaces that a mail program adds.
const TEXT_BYTES: usize = 16 << 10;

/// The longest name of a game that is found inside other text.
const NAME_BYTES: usize = 64;

const IPV4: u8 = 4;
const IPV6: u8 = 6;
const OTHER: u8 = 0;

/// All that is needed to join a match: the game, one player's key and routes, and the secret.
///
/// It prints as one word, such as `tactics_05ab…`, and parses from that whatever spaces, line
/// breaks, quotes and letter case it met on its way, also as a [link](Self::link) or inside other
/// text. Whoever has it can join, so `Debug` hides it.
#[derive(Clone)]
pub struct Ticket {
    game: String,
    /// The player who printed it.
    pub address: Address,
    /// What tells a guest from a stranger.
    pub secret: Secret,
    /// After a kick, what a new player needs besides.
    pub pass: Option<Secret>,
    is_watch_only: bool,
}

/// Why a text is no ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TicketError {
    /// It does not look like one.
    #[error(
        "this is not a ticket: a ticket is the game's name, `_`, and about 100 letters and digits"
    )]
    NotATicket,
    /// Its checksum does not hold.
    #[error("the ticket is cut short or mistyped: copy all of it again")]
    Damaged,
    /// It has a format that this version does not know.
    #[error(
        "the ticket has format {0}, and this version reads up to {WATCH_FORMAT}: use the host's version"
    )]
    Format(u8),
}

impl Ticket {
    /// A ticket to a match of `G`.
    pub fn new<G: Game>(address: Address, secret: Secret) -> Self {
        Self::to_game(G::NAME, address, secret)
    }

    /// A ticket to a match of the game called `name`.
    pub fn to_game(name: &str, address: Address, secret: Secret) -> Self {
        Self { game: label(name), address, secret, pass: None, is_watch_only: false }
    }

    /// A ticket that lets its holder only watch. It can be posted in public: it takes no seat,
    /// hears no chat, and leads to no player but the one whose address it holds.
    pub fn for_watching(&self) -> Self {
        if self.is_watch_only {
            return self.clone();
        }
        let Invitation { secret, pass, is_watch_only } = self.invitation().for_watching();
        Self { secret, pass, is_watch_only, ..self.clone() }
    }

    /// Whether it lets its holder only watch.
    pub fn is_watch_only(&self) -> bool {
        self.is_watch_only
    }

    pub(crate) fn invitation(&self) -> Invitation {
        Invitation { secret: self.secret, pass: self.pass, is_watch_only: self.is_watch_only }
    }

    /// The relay that it leads through. A browser can join only through one.
    pub fn relay(&self) -> Option<Relay> {
        Relay::of(&self.address.routes)
    }

    /// A link that opens the game's `page` with this ticket. The ticket stands after the `#`, and a
    /// browser sends that part to no server.
    pub fn link(&self, page: &str) -> String {
        format!("{}#{self}", page.split('#').next().unwrap_or(page).trim())
    }

    /// The game's name, as far as lower-case ASCII letters, digits and `_` can spell it.
    pub fn game(&self) -> &str {
        &self.game
    }

    /// Whether this leads to a match of the game called `name`.
    pub fn is_for(&self, name: &str) -> bool {
        self.game == label(name)
    }
}

/// A game's name as it stands in tickets and file names.
pub(crate) fn label(name: &str) -> String {
    let spell = |c: char| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' };
    name.chars().map(spell).collect::<String>().trim_matches('_').into()
}

fn checksum(game: &str, body: &[u8]) -> [u8; CHECK_BYTES] {
    instep_sim::Digest::of(&[game.as_bytes(), body].concat()).piece().to_le_bytes()
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let format = if self.is_watch_only { WATCH_FORMAT } else { FORMAT };
        let mut body = [&[format][..], &self.secret.0].concat();
        write_address(&self.address, &mut body);
        body.extend(self.pass.iter().flat_map(|pass| pass.0));
        body.extend(checksum(&self.game, &body));
        write!(f, "{}_{}", self.game, BASE32_DNSSEC.encode_display(&body))
    }
}

impl fmt::Debug for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ticket").field("game", &self.game).finish_non_exhaustive()
    }
}

impl FromStr for Ticket {
    type Err = TicketError;

    fn from_str(text: &str) -> Result<Self, TicketError> {
        if text.len() > TEXT_BYTES {
            return Err(TicketError::NotATicket);
        }
        // A link's own `_` must not be taken for a ticket's.
        let alone = squeeze(text.rsplit('#').next().unwrap_or(text));
        let alone = alone.rsplit_once('_').ok_or(TicketError::NotATicket);
        let alone = alone.and_then(|(game, code)| Self::decode(game, code));
        alone.or_else(|error| Self::find(&squeeze(text)).ok_or(error))
    }
}

/// Drops all that no ticket holds. The checksum catches anything that should have stayed.
fn squeeze(text: &str) -> String {
    let mut text = text.to_ascii_lowercase();
    text.retain(|c| c.is_ascii_alphanumeric() || c == '_');
    text
}

impl Ticket {
    /// The first ticket in squeezed `text`. Only its checksum tells where its game's name begins.
    fn find(text: &str) -> Option<Self> {
        text.match_indices('_').find_map(|(at, _)| {
            let rest = &text[at + 1..];
            let games = (at.saturating_sub(NAME_BYTES)..=at).map(|from| &text[from..at]);
            let mut codes = code_lengths(rest)?.into_iter().filter_map(|length| rest.get(..length));
            codes.find_map(|code| games.clone().find_map(|game| Self::decode(game, code).ok()))
        })
    }

    fn decode(game: &str, code: &str) -> Result<Self, TicketError> {
        let bytes = BASE32_DNSSEC.decode(code.as_bytes()).map_err(|_| TicketError::Damaged)?;
        let (mut body, check) = bytes.split_last_chunk().ok_or(TicketError::Damaged)?;
        if *check != checksum(game, body) {
            return Err(TicketError::Damaged);
        }
        let is_watch_only = match take(&mut body) {
            Some([FORMAT]) | None => false,
            Some([WATCH_FORMAT]) => true,
            Some([format]) => return Err(TicketError::Format(format)),
        };
        match (take(&mut body), read_address(&mut body), take(&mut body), body) {
            (Some(secret), Some(address), pass, []) => Ok(Self {
                game: game.into(),
                address,
                secret: Secret(secret),
                pass: pass.map(Secret),
                is_watch_only,
            }),
            _ => Err(TicketError::Damaged),
        }
    }
}

/// How long the code at the front of `text` is, without a pass and with one.
fn code_lengths(text: &str) -> Option<[usize; 2]> {
    let letters = text.bytes().take_while(|c| matches!(c, b'0'..=b'9' | b'a'..=b'v'));
    let mut letters: Vec<u8> = letters.collect();
    letters.resize(letters.len().next_multiple_of(8), b'0');
    let bytes = BASE32_DNSSEC.decode(&letters).ok()?;
    let mut rest = bytes.get(1 + size_of::<Secret>()..)?;
    read_address(&mut rest)?;
    let plain = bytes.len() - rest.len() + CHECK_BYTES;
    Some([plain, plain + size_of::<Secret>()].map(|bytes| BASE32_DNSSEC.encode_len(bytes)))
}

/// Appends `address` as compactly as it goes, without any route of over 255 bytes.
fn write_address(address: &Address, to: &mut Vec<u8>) {
    let encode = |route: &Route| match route {
        Route::Udp(socket) => {
            let ip = match socket.ip() {
                IpAddr::V4(ip) => [&[IPV4][..], &ip.octets()].concat(),
                IpAddr::V6(ip) => [&[IPV6][..], &ip.octets()].concat(),
            };
            Some([&ip[..], &socket.port().to_le_bytes()].concat())
        }
        Route::Other(text) => {
            Some([&[OTHER, text.len().try_into().ok()?], text.as_bytes()].concat())
        }
    };
    let routes: Vec<_> = address.routes.iter().filter_map(encode).take(u8::MAX.into()).collect();
    to.extend(address.key.0);
    to.push(routes.len() as u8);
    to.extend(routes.concat());
}

/// Takes what [`write_address`] wrote from the front of `bytes`.
fn read_address(bytes: &mut &[u8]) -> Option<Address> {
    let (key, [count]) = (Key(take(bytes)?), take(bytes)?);
    Some(Address { key, routes: (0..count).map(|_| read_route(bytes)).collect::<Option<_>>()? })
}

fn read_route(bytes: &mut &[u8]) -> Option<Route> {
    let ip = match take(bytes)? {
        [IPV4] => IpAddr::from(take::<4>(bytes)?),
        [IPV6] => IpAddr::from(take::<16>(bytes)?),
        [OTHER] => {
            let [length] = take(bytes)?;
            let text = str::from_utf8(bytes.split_off(..usize::from(length))?).ok()?;
            return Some(Route::Other(text.into()));
        }
        _ => return None,
    };
    Some(Route::Udp((ip, u16::from_le_bytes(take(bytes)?)).into()))
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}
