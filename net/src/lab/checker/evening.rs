//! What must hold from lobby to lobby, in an evening of several matches.
//!
//! | Promise | Checked |
//! |---|---|
//! | One start | All who play a round have one setup, seed and origin, and no state ever differs |
//! | Choices | Each founder's choice is played as every lobby showed it, and is one that it made |
//! | Ready | Nobody starts who has not said so since the host's last change |
//! | Seats | In a resumed match each player has the seats that it had |
//! | One end | A round has one ending and one tick for each speed, and each replay verifies to that end |
//! | Chat | No line comes twice |

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use instep_replay::Saved;
use instep_sim::simulation::Factory;
use instep_sim::{Encoded, RawFrame, Seat, Seats, Tick};

use crate::lab::Node;
use crate::lab::machine::Observation;
use crate::protocol::{Opening, Round};
use crate::{Ending, Event, Owner, Player, Raw, Speed};

/// What the script has had one node's player do.
#[derive(Clone, Default)]
pub(in crate::lab) struct Deeds {
    pub choices: Vec<Encoded>,
    /// When it last said that it is ready. `None` if it always is.
    pub ready_at: Option<Duration>,
    /// When it last changed a lobby as its host.
    pub changed_at: Duration,
}

/// What is known of one node's present process.
#[derive(Default)]
struct Attendance {
    /// The last lobby that it has seen.
    lobby: Option<(Round, Vec<Player>)>,
    /// The round whose match it plays.
    round: Option<Round>,
    /// The choices of that lobby that have yet to be played.
    awaited: Vec<(Seat, Encoded)>,
    lines: BTreeSet<String>,
}

/// One round's match.
pub(in crate::lab) struct Played {
    pub round: Round,
    pub began_at: Duration,
    pub finishers: Vec<Node>,
    opening: Arc<Opening>,
    ending: Option<Ending>,
    speeds: Vec<(Tick, Speed)>,
}

pub(in crate::lab) struct Evening {
    pub deeds: Vec<Deeds>,
    pub matches: Vec<Played>,
    /// Whom the first match's seats are kept for.
    pub owners: Vec<Owner>,
    pub choices_played: usize,
    pub lines_heard: usize,
    pub replays: usize,
    attendance: Vec<Attendance>,
    factory: Factory,
}

impl Evening {
    pub fn new(factory: Factory, nodes: usize) -> Self {
        Self {
            deeds: vec![Deeds::default(); nodes],
            matches: Vec::new(),
            owners: Vec::new(),
            choices_played: 0,
            lines_heard: 0,
            replays: 0,
            attendance: (0..nodes).map(|_| Attendance::default()).collect(),
            factory,
        }
    }

    pub fn restart(&mut self, node: Node) {
        self.attendance[node.0] = Attendance::default();
    }

    pub fn observe(&mut self, now: Duration, node: Node, seen: Observation) -> Result<(), String> {
        match seen {
            Observation::Lobby(round, players) => {
                self.attendance[node.0].lobby = Some((round, players))
            }
            Observation::Began { round, opening, seats, is_founder } => {
                self.began(now, node, round, opening)?;
                self.check_seats(node, round, seats)?;
                if is_founder {
                    self.founded(node, round)?;
                }
            }
            Observation::Tick { frame, at, .. } => self.frame(node, &frame, at.seated)?,
            Observation::Event(event) => self.event(node, event)?,
            Observation::Roster { .. } | Observation::Seated(_) => {}
        }
        Ok(())
    }

    fn began(
        &mut self,
        now: Duration,
        node: Node,
        round: Round,
        opening: Arc<Opening>,
    ) -> Result<(), String> {
        self.attendance[node.0].round = Some(round);
        let Some(played) = self.matches.iter().find(|played| played.round == round) else {
            let (finishers, ending, speeds) = Default::default();
            self.matches.push(Played { round, began_at: now, finishers, opening, ending, speeds });
            return Ok(());
        };
        let (ours, theirs) = (&*opening, &*played.opening);
        match (&ours.setup, ours.start, &ours.origin)
            == (&theirs.setup, theirs.start, &theirs.origin)
        {
            true => Ok(()),
            false => {
                Err(format!("starts from {:?}, and another from {:?}", ours.start, theirs.start))
            }
        }
    }

    fn check_seats(&self, node: Node, round: Round, seats: Seats) -> Result<(), String> {
        let is_own = |owner: &Owner| owner.person().is_some_and(|it| it.name == node.to_string());
        let owners = (0..).map(Seat).zip(&self.owners).filter(|_| round == Round::default());
        let own: Seats = owners.filter(|(_, owner)| is_own(owner)).map(|(seat, _)| seat).collect();
        match seats.is_empty() || (own - seats).is_empty() {
            true => Ok(()),
            false => Err(format!("had seats {own:?} in the save, and has got {seats:?}")),
        }
    }

    fn founded(&mut self, node: Node, round: Round) -> Result<(), String> {
        // A process that has missed the lobby, and begins all the same, has been shown nothing.
        let Some((_, players)) =
            self.attendance[node.0].lobby.take().filter(|(of, _)| *of == round)
        else {
            return Ok(());
        };
        let deeds = |player: &Player| {
            let mut nodes = (0..).map(Node).zip(&self.deeds);
            nodes.find(|(node, _)| node.to_string() == player.name).map(|(_, deeds)| deeds)
        };
        let changed_at =
            players.iter().filter(|it| it.host).find_map(deeds).map(|it| it.changed_at);
        for (player, deeds) in players.iter().filter_map(|it| Some((it, deeds(it)?))) {
            if deeds.ready_at.is_some() && deeds.ready_at < changed_at {
                return Err(format!(
                    "starts, and {} is not ready for the last change",
                    player.name
                ));
            } else if player.choices.iter().any(|(_, choice)| !deeds.choices.contains(choice)) {
                return Err(format!("shows a choice that {} has not made", player.name));
            }
        }
        self.attendance[node.0].awaited = players.into_iter().flat_map(|it| it.choices).collect();
        Ok(())
    }

    fn frame(&mut self, node: Node, frame: &RawFrame, seated: Seats) -> Result<(), String> {
        let awaited = &mut self.attendance[node.0].awaited;
        // Whoever comes back may have chosen again.
        awaited.retain(|(seat, _)| seated.contains(*seat));
        for (seat, choice) in &frame.chosen {
            let shown = awaited.extract_if(.., |(of, _)| of == seat).next();
            if shown.is_some_and(|(_, shown)| shown != *choice) {
                return Err(format!("plays another choice for seat {seat} than its lobby showed"));
            }
            self.choices_played += 1;
        }
        Ok(())
    }

    fn event(&mut self, node: Node, event: Event<Raw>) -> Result<(), String> {
        let attendance = &mut self.attendance[node.0];
        let played = self.matches.iter_mut().find(|it| Some(it.round) == attendance.round);
        match (event, played) {
            (event @ (Event::Desync { .. } | Event::RecordingFailed(_)), _) => {
                return Err(format!("reports {event:?}"));
            }
            (Event::Chat { text, .. }, _) if !attendance.lines.insert(text.clone()) => {
                return Err(format!("hears {text:?} twice"));
            }
            (Event::Chat { .. }, _) => self.lines_heard += 1,
            (Event::Rewound(_) | Event::Dropped(_), _) => attendance.awaited.clear(),
            (Event::Speed { tick, speed }, Some(played)) => {
                if played.speeds.iter().any(|&(at, other)| at == tick && other != speed) {
                    return Err(format!("goes to {speed:?} at tick {tick}, and another does not"));
                }
                played.speeds.push((tick, speed));
            }
            (Event::Finished(ending), Some(played)) => {
                if *played.ending.get_or_insert(ending.clone()) != ending {
                    return Err(format!(
                        "ended with {ending:?}, and another with {:?}",
                        played.ending
                    ));
                } else if let Some((seat, _)) = attendance.awaited.first() {
                    return Err(format!("has ended without the choice of seat {seat}"));
                }
                played.finishers.push(node);
            }
            (Event::BackInLobby { replay }, played) => {
                (attendance.round, attendance.awaited) = (None, Vec::new());
                let ending = played
                    .filter(|it| it.finishers.contains(&node))
                    .and_then(|it| it.ending.clone());
                ending.map_or(Ok(()), |ending| self.check_replay(replay, &ending))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn check_replay(&mut self, saved: Option<Saved>, ending: &Ending) -> Result<(), String> {
        let replay =
            saved.ok_or("has no replay of its match")?.open().map_err(|why| why.to_string())?;
        let found = replay.verify_with(&mut *(self.factory)()).map_err(|why| why.to_string())?;
        self.replays += 1;
        match found.ok() && found.hash == ending.chain {
            true => Ok(()),
            false => Err(format!("has a replay that does not lead to its end: {found:?}")),
        }
    }
}
