//! The server through which players find each other.

use std::str::FromStr;

use crate::Error;
use crate::protocol::Route;

/// Ends the name of each relay that iroh's makers run.
const PUBLIC_DOMAIN: &str = ".iroh.link";

/// An iroh relay. Using one needs the cargo feature `iroh`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Relay {
    /// The nearest of those that iroh's makers run. They limit its rate, and mean it for development.
    Public,
    /// The one at this URL.
    Url(String),
}

impl Relay {
    /// Whether this build can use one.
    pub const SUPPORTED: bool = cfg!(feature = "iroh");

    /// The relay that `routes` lead through, and the pass that their peer asks of a caller.
    pub(crate) fn in_routes(routes: &[Route]) -> Option<(&str, &str)> {
        routes.iter().find_map(|route| match route {
            Route::Other(text) if matches!(text.parse(), Ok(Self::Url(_))) => {
                Some(text.split_once('#').unwrap_or((text, "")))
            }
            _ => None,
        })
    }

    /// The relay that `routes` lead through, with any of the public ones as [`Public`](Self::Public).
    pub(crate) fn of(routes: &[Route]) -> Option<Self> {
        let (url, _) = Self::in_routes(routes)?;
        let is_public = url.trim_end_matches(['/', '.']).ends_with(PUBLIC_DOMAIN);
        Some(if is_public { Self::Public } else { Self::Url(url.into()) })
    }
}

impl FromStr for Relay {
    type Err = Error;

    /// Reads `public` or a URL.
    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        match text.to_ascii_lowercase().split_once("://") {
            None if text.eq_ignore_ascii_case("public") => Ok(Self::Public),
            Some(("http" | "https", host)) if (1..200).contains(&host.len()) => {
                Ok(Self::Url(text.into()))
            }
            _ => Err(Error::RelayUrl(text.into())),
        }
    }
}
