//! An evening under the same faults: lobbies, rematches, and now and then a second sitting that
//! goes on from a save.

use std::time::Duration;

use instep_replay::Save;
use instep_sim::{Encoded, Rng, Seat, Tick};

use super::injector::Injector;
use super::scenario::Scenario;
use super::{Count, Counts, Soak};
use crate::lab::checker::Evening;
use crate::lab::cluster::Cluster;
use crate::lab::{Node, Violation};
use crate::protocol::{Peer, Phase, Refusal, Round};
use crate::{Failure, Hosting, Raw};

const LOOK_PERIOD: Duration = Duration::from_millis(250);
/// After the faults, the party must have begun and finished a whole match within this time.
const RECOVERY: Duration = Duration::from_secs(50);
/// A host waits so long for players that may never come.
const HOSTS_PATIENCE: Duration = Duration::from_secs(10);

/// Plays one sitting in `cluster`, and gives the save that one of its players is left with.
pub(super) fn sit(
    cluster: &mut Cluster,
    (soak, scenario): (&Soak<Raw>, &Scenario),
    earlier: Option<(Node, Save)>,
    counts: &mut Counts,
    mut rng: Rng,
) -> Result<Option<(Node, Save)>, Violation> {
    let host = earlier.as_ref().map_or(Node(0), |(node, _)| *node);
    let hosting = match &earlier {
        Some((_, save)) => Hosting::from_save_with(save, &mut *(soak.factory)())
            .map(|it| Hosting {
                speed: scenario.speed,
                max_ticks: Some(save.tick() + scenario.ticks.0),
                ..it
            })
            .map_err(|why| cluster.violation(format!("the save of {host} does not load: {why}")))?,
        None => scenario.hosting(cluster.seed),
    };
    counts.add(Count::Resumed, earlier.iter().len());
    cluster.evening = Some(Evening::new(soak.factory.clone(), scenario.roles.len()));
    let mut people = People {
        scenario,
        rng: rng.fork(),
        is_resumed: earlier.is_some(),
        counts: Counts::default(),
    };
    people.gather(cluster, host, hosting)?;
    Injector::new(cluster, scenario, counts, rng.fork()).run(&mut |cluster| people.act(cluster))?;
    *counts += people.counts;
    cluster.heal()?;
    let outcome = play_together(cluster, scenario, host, counts)?;
    let evening = cluster.evening();
    counts.add(outcome, 1);
    counts.add(Count::Rematch, evening.matches.iter().filter(|it| it.round.number > 0).count());
    counts.add(Count::HostReplaced, evening.matches.iter().filter(|it| it.round.term > 0).count());
    counts.add(Count::ChoicePlayed, evening.choices_played);
    counts.add(Count::LineHeard, evening.lines_heard);
    counts.add(Count::Replays, evening.replays);
    match outcome == Count::Evening && earlier.is_none() && rng.chance(1, 2) {
        true => break_off(cluster, &mut rng),
        false => Ok(None),
    }
}

/// What the players do in their lobbies and matches, besides playing.
struct People<'a> {
    scenario: &'a Scenario,
    rng: Rng,
    is_resumed: bool,
    counts: Counts,
}

impl People<'_> {
    fn gather(
        &mut self,
        cluster: &mut Cluster,
        host: Node,
        hosting: Hosting<Raw>,
    ) -> Result<(), Violation> {
        self.scenario.equip(cluster);
        cluster.evening().owners.clone_from(&hosting.owners);
        for (node, role) in self.scenario.nodes() {
            cluster.evening().deeds[node.0].ready_at =
                role.waits_for_ready.then_some(Duration::ZERO);
        }
        cluster.host(host, hosting, self.scenario.roles[host.0].config())?;
        let mut guests: Vec<_> =
            self.scenario.nodes().filter(|(node, it)| *node != host && !it.late).collect();
        self.rng.shuffle(&mut guests);
        for (node, role) in guests {
            cluster.join(node, cluster.ticket_from(host), role.config());
            cluster.run_for(Duration::from_millis(self.rng.below(300).into()))?;
        }
        Ok(())
    }

    fn act(&mut self, cluster: &mut Cluster) {
        for node in cluster.running().collect::<Vec<_>>() {
            let deed = match (cluster.phase(node), self.rng.below(16)) {
                _ if self.scenario.roles[node.0].players == 0 => None,
                (_, 0) => self.choose(cluster, node),
                (_, 1) => {
                    let line = format!("{node} at {:?}", cluster.now());
                    cluster
                        .steer(node, |peer| peer.chat(&line).ok())
                        .flatten()
                        .map(|()| Count::LineSaid)
                }
                (Phase::Playing, 2) if self.rng.chance(1, 3) => {
                    let times = self.scenario.times() * [0.5, 1.0, 2.0][self.rng.below(3) as usize];
                    cluster
                        .steer(node, |peer| peer.set_speed(times).ok())
                        .flatten()
                        .map(|()| Count::SpeedChange)
                }
                (Phase::Lobby, 2 | 3) => self.change(cluster, node),
                (Phase::Lobby, 4) => {
                    cluster.steer(node, |peer| peer.lobby().set_ready(false)).and(None)
                }
                (Phase::Lobby, 5) if self.rng.chance(1, 3) => {
                    cluster.steer(node, Peer::start).and(None)
                }
                (Phase::Lobby, 6..) => get_ready(cluster, node),
                _ => None,
            };
            deed.into_iter().for_each(|deed| self.counts.add(deed, 1));
        }
    }

    fn choose(&mut self, cluster: &mut Cluster, node: Node) -> Option<Count> {
        let choice = Encoded(vec![self.rng.next_u64() as u8; self.rng.below(4) as usize]);
        cluster.evening().deeds[node.0].choices.push(choice.clone());
        cluster.steer(node, |peer| peer.lobby().choose(0, choice).ok())?.map(|()| Count::Choice)
    }

    /// As a host, moves two players or offers another match.
    fn change(&mut self, cluster: &mut Cluster, node: Node) -> Option<Count> {
        let (round, seats) = cluster.peer(node, |peer| peer.round().zip(peer.seat_count()))??;
        // The checker expects the first match of a second sitting to be the saved one.
        if self.is_resumed && round == Round::default() {
            return None;
        }
        let [one, other] = [(); 2].map(|()| Seat(self.rng.below(seats.into()) as u8));
        let (hosting, moves) = (self.scenario.hosting(self.rng.next_u64()), self.rng.chance(1, 2));
        let hosting = Hosting { start_with: None, ..hosting };
        let changed = cluster.steer(node, |peer| match moves {
            true => peer.lobby().swap_seats(one, other),
            false => peer.lobby().change_match(hosting),
        });
        changed?.then_some(())?;
        cluster.note(format_args!("{node} changes its lobby; it moves players: {moves}"));
        cluster.evening().deeds[node.0].changed_at = cluster.now();
        Some(if moves { Count::SeatSwap } else { Count::SetupChange })
    }
}

fn get_ready(cluster: &mut Cluster, node: Node) -> Option<Count> {
    cluster.steer(node, |peer| peer.lobby().set_ready(true))?.then_some(())?;
    let now = cluster.now();
    cluster.evening().deeds[node.0].ready_at.iter_mut().for_each(|at| *at = now);
    Some(Count::Ready)
}

/// Lets a moment pass in which everyone is ready, and nobody pauses.
fn be_ready(cluster: &mut Cluster, is_impatient: bool) -> Result<(), Violation> {
    for node in cluster.running().collect::<Vec<_>>() {
        get_ready(cluster, node);
        cluster.steer(node, |peer| peer.pause(false));
        cluster.steer(node, |peer| is_impatient.then(|| peer.start()));
    }
    cluster.run_for(LOOK_PERIOD)
}

/// The players whose processes must be in the party: all but those that were rightly turned away.
fn party(cluster: &Cluster) -> Vec<Node> {
    let is_barred = |peer: &Peer| {
        matches!(peer.failure(), Some(Failure::Refused(Refusal::Banned(_) | Refusal::OldTicket)))
    };
    let must_play = |&node: &Node| {
        let stays = cluster.checker.record(node).is_some_and(|record| !record.excused);
        stays && cluster.checker.plays(node) && cluster.peer(node, is_barred) == Some(false)
    };
    cluster.network.nodes().filter(must_play).collect()
}

/// Gives a fresh ticket to each player who has no current address of anybody in the party's newest
/// round, since no design could find the others. Says how many there were.
fn invite_the_stranded(cluster: &mut Cluster, scenario: &Scenario) -> usize {
    let party = party(cluster);
    let standing = |peer: &Peer| {
        (peer.can_invite(), peer.matches_played(), peer.is_host(), peer.players().len())
    };
    let Some(&via) = party.iter().max_by_key(|&&it| cluster.peer(it, standing)) else { return 0 };
    let round = |node| cluster.peer(node, Peer::round).flatten();
    let is_there = |node| round(node) == round(via) && cluster.phase(node) != Phase::Connecting;
    let knows = |node, other| {
        let (now, known) = (cluster.address(other), cluster.peer(node, Peer::addresses));
        known.iter().flatten().any(|it| it.key == now.key && it.routes.contains(&now.routes[0]))
    };
    let is_stranded = |&node: &Node| {
        node != via && !is_there(node) && !party.iter().any(|&it| is_there(it) && knows(node, it))
    };
    let stranded: Vec<_> = party.iter().copied().filter(is_stranded).collect();
    for &node in &stranded {
        cluster.note(format_args!("{node} knows no address of the party, and is given a ticket"));
        cluster.join(node, cluster.ticket_from(via), scenario.roles[node.0].config());
    }
    stranded.len()
}

/// Waits until the whole party has played one match to its end, or no design would let it.
fn play_together(
    cluster: &mut Cluster,
    scenario: &Scenario,
    first_host: Node,
    counts: &mut Counts,
) -> Result<Count, Violation> {
    let (healed_at, mut invited_at) = (cluster.now(), cluster.now());
    while cluster.now() < healed_at + RECOVERY {
        if cluster.now() > invited_at + HOSTS_PATIENCE {
            invited_at = cluster.now();
            counts.add(Count::AbsentNoAddress, invite_the_stranded(cluster, scenario));
        }
        be_ready(cluster, cluster.now() > healed_at + HOSTS_PATIENCE)?;
        let party = party(cluster);
        let mut matches = cluster.evening().matches.iter().filter(|it| it.began_at >= healed_at);
        if matches.any(|played| party.iter().all(|node| played.finishers.contains(node))) {
            return Ok(Count::Evening);
        }
    }
    let (party, has_played) = (party(cluster), !cluster.evening().matches.is_empty());
    let any =
        |holds: fn(&Peer) -> bool| party.iter().any(|&it| cluster.peer(it, holds) == Some(true));
    let is_hosted = cluster.peer(first_host, |it| it.is_host() && !it.is_closed()) == Some(true);
    if !any(|peer| peer.epoch().is_some()) && !any(Peer::can_host) || !has_played && !is_hosted {
        return Ok(Count::LobbyLost);
    }
    Err(cluster.violation(format!("{party:?} have not played together within {RECOVERY:?}")))
}

/// Has everyone quit in the middle of the next match.
fn break_off(cluster: &mut Cluster, rng: &mut Rng) -> Result<Option<(Node, Save)>, Violation> {
    let (party, until) = (party(cluster), cluster.now() + RECOVERY);
    let plays = |cluster: &Cluster, node| {
        cluster.phase(node) == Phase::Playing && cluster.tick(node) > Tick(2)
    };
    let played = cluster.evening().matches.len();
    while cluster.evening().matches.len() == played || !party.iter().all(|&it| plays(cluster, it)) {
        be_ready(cluster, true)?;
        if cluster.now() > until {
            return Ok(None);
        }
    }
    party.iter().for_each(|&node| cluster.quit(node));
    cluster.run_for(Duration::from_secs(4))?;
    let Some(&host) = rng.choose(&party) else { return Ok(None) };
    let Some(bytes) = cluster.machines[host.0].disk.save() else { return Ok(None) };
    let save = Save::read(&bytes[..]).map_err(|why| format!("the save of {host} is {why}"));
    Ok(Some((host, save.map_err(|why| cluster.violation(why))?)))
}
