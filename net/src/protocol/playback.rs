//! The protocol as the side that plays its frames sees it.

use instep_sim::{Seats, Tick};

use super::membership::Update;
use super::observe::Backfill;
use super::parts::Parts;
use super::standing::{Role, Standing};
use super::wire::{Message, Request};
use super::{
    BotTurn, Failure, Inputs, LeaveReason, Notice, Outcome, Outlook, Plan, Progress, Task, Time,
};

pub struct Playback<'a> {
    pub(super) parts: &'a mut Parts,
    pub(super) standing: &'a mut Standing,
    pub(super) backfill: &'a mut Backfill,
    /// What the playing side was last told.
    pub(super) outlook: &'a mut Outlook,
    pub(super) deadline: &'a mut Time,
}

impl Playback<'_> {
    /// Whether there is more to do than there was at the outlook `seen`.
    pub(super) fn has_work(parts: &Parts, standing: &Standing, seen: &Outlook) -> bool {
        let replica = &parts.replica;
        let is_due = || {
            let Horizon { playable, predictable, .. } = horizon(parts.now, parts, standing);
            playable > replica.played() && !replica.is_over() || predictable > seen.predictable
        };
        replica.has_task()
            || replica.agreed() > seen.agreed
            || replica.is_over() && replica.stable() > seen.stable
            || is_due()
    }

    /// Where the clock is at `now`, in ticks, if ticks are played by it.
    pub fn position(&self, now: Time) -> Option<f64> {
        horizon(now.max(self.parts.now), self.parts, self.standing).position
    }

    /// Takes up the roster that an earlier process has left, once its replay has been reported.
    pub fn remember(&mut self) {
        let opening = self.standing.stored_opening.take();
        opening.into_iter().for_each(|opening| self.parts.replica.open(opening));
        self.standing.follow_roster(Some(Update::Replaced), self.parts);
    }

    pub fn next_task(&mut self) -> Option<Task> {
        self.parts.replica.next_task()
    }

    /// What may be played at `now`, which can be a little later than the last update.
    pub fn outlook(&mut self, now: Time) -> Outlook {
        *self.outlook = outlook(now.max(self.parts.now), self.parts, self.standing);
        *self.outlook
    }

    /// Makes `inputs` those of a complete `tick`.
    pub fn inputs(&mut self, tick: Tick, seats: u8, inputs: &mut Inputs) {
        inputs.read(seats, self.parts.replica.hand_out(tick).unwrap_or_default());
    }

    /// Makes `inputs` what is known of a `tick` that may not be complete.
    pub fn guess(&self, tick: Tick, inputs: &mut Inputs) {
        self.standing.member().iter().for_each(|member| member.lockstep.guess(tick, inputs));
    }

    /// Queues a bot's command. One that does not fit is dropped, and the bot is asked again.
    pub fn send_for_bot(&mut self, local: usize, command: &[u8], turn: BotTurn) {
        let _ = self.parts.controls.send(local, command, Some(turn));
    }

    /// Notes how many guesses have been wrong, and how many ticks they have undone.
    pub fn count_rollbacks(&mut self, rollbacks: u64, ticks: u64) {
        self.parts.replica.rollbacks = (rollbacks, ticks);
    }

    /// The next tick has been played.
    pub fn played(&mut self, progress: Progress) {
        let is_urgent = progress.outcome.is_some()
            || match self.standing.member() {
                Some(member) => !member.lockstep.clock.is_running(),
                None => {
                    progress.at.tick.0.is_multiple_of(64)
                        || progress.at.tick == self.parts.replica.complete()
                }
            };
        self.parts.replica.play(progress);
        if is_urgent {
            self.hurry();
        }
    }

    fn hurry(&mut self) {
        if !self.parts.exit.is_closed() {
            *self.deadline = self.parts.now;
        }
    }

    /// Takes the answer to a task, or other news.
    pub fn report(&mut self, outcome: Outcome) {
        self.hurry();
        let Parts { now, replica, connections, controls, membership, .. } = self.parts;
        match (outcome, self.standing.member_mut()) {
            (Outcome::Cleared, _) => replica.cleared(),
            _ if replica.is_clearing() => {}
            (Outcome::Proposed(plan), _) => self.offer(plan),
            (Outcome::Opened(opening), _) => {
                let request = Request::Opened(opening.id).into();
                replica.opened(opening);
                membership.journal.touch();
                let source = self.standing.search.follower.source();
                source.into_iter().for_each(|link| connections.send(link, &request));
            }
            (Outcome::Moved(progress, recorded), _) => {
                replica.moved(progress, recorded);
                self.standing.note_moves(self.parts);
            }
            (Outcome::Exported(observer, state), Some(member)) => {
                member.feeds.exported(observer, state, replica, connections)
            }
            (Outcome::Testified(evidence), Some(member)) => {
                member.lockstep.recovery.testified(member.lockstep.me.id(), evidence)
            }
            (Outcome::Compared(serial, state), _) => {
                self.standing.search.follower.compared(*now, serial, state, replica, connections)
            }
            (Outcome::Excerpt(link, branch, excerpt), _) => {
                connections.send(link, &Message::History(branch, excerpt.map(Into::into)))
            }
            (Outcome::Backfilled(fitted), _) => self.backfill.answered(*now, fitted),
            (Outcome::Missing(frames), _) => self.backfill.set_missing(frames),
            (Outcome::EndRecorded, _) => replica.end_recorded(),
            (Outcome::PauseRefused, Some(member)) if member.votes() => controls.pause(false),
            (Outcome::Nonsense(seat, tick), Some(member)) => {
                let holder = member.holder(seat, tick);
                holder
                    .into_iter()
                    .for_each(|id| membership.detector.suspect(id, LeaveReason::Nonsense));
            }
            (Outcome::Failed(why), _) => self.parts.fail(Failure::Invalid(why)),
            _ => {}
        }
    }

    /// Has the lobby offer the match that the game has tried, or says why it cannot.
    fn offer(&mut self, plan: Result<Plan, String>) {
        let Role::Lobby(lobby) = &mut self.standing.role else { return };
        lobby.proposals = lobby.proposals.saturating_sub(1);
        if let Err(why) = plan.and_then(|plan| lobby.replan(plan, self.parts)) {
            self.parts.replica.tell(Notice::SetupRefused(why));
        }
        self.parts.replica.open_again(lobby.opening().clone());
    }

    /// Queues a task from outside the protocol.
    pub fn assign(&mut self, task: Task) {
        self.parts.replica.assign(task);
        self.hurry();
    }
}

/// How far the game may play and predict, and where the clock is.
struct Horizon {
    playable: Tick,
    predictable: Tick,
    position: Option<f64>,
}

fn horizon(now: Time, parts: &Parts, standing: &Standing) -> Horizon {
    let (replica, follower) = (&parts.replica, &standing.search.follower);
    let up_to = |tick, position| Horizon { playable: tick, predictable: tick, position };
    let is_held = follower.has_diverged() || standing.replay_epoch.holds_the_game();
    if parts.exit.is_closed() || !replica.has_state() || is_held {
        up_to(replica.played(), None)
    } else if let Some(member) = standing.member() {
        let position = member.lockstep.position(now);
        let (playable, predictable) = member.lockstep.playable(position, replica);
        Horizon { playable, predictable, position }
    } else {
        let timing = parts.membership.roster().filter(|_| parts.is_spectator()).map(|it| it.timing);
        let rate = timing.and_then(|timing| timing.rate_after(replica.played()));
        let position = rate.map(|rate| follower.position(now, rate, replica.complete()));
        up_to(position.map_or(replica.complete(), |it| Tick(it as u32)), position)
    }
}

fn outlook(now: Time, parts: &Parts, standing: &Standing) -> Outlook {
    let (replica, member, agreed) = (&parts.replica, standing.member(), parts.replica.agreed());
    let Horizon { playable, predictable, position } = horizon(now, parts, standing);
    let timing = parts.membership.roster().map(|roster| &roster.timing);
    let unclocked = member.filter(|member| !member.lockstep.clock.is_running());
    Outlook {
        is_settled: replica.is_settled(),
        playable,
        predictable,
        position,
        stable: replica.stable(),
        agreed,
        keep: member.map_or(agreed, |member| member.feeds.needed(agreed)),
        last: timing.map_or(Tick::MAX, |timing| timing.last_tick()),
        speed_change: timing.and_then(|timing| timing.change),
        seats: member.map_or(Seats::NONE, |member| member.seats()),
        bot_lead: unclocked.map_or(0, |member| member.lockstep.clock.delay + 1),
        reasons: standing.reasons,
    }
}
