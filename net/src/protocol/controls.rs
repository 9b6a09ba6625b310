//! Where the local players' inputs wait until the match takes them, and until they are played.

use std::collections::VecDeque;

use instep_sim::simulation::Latch;
use instep_sim::{Encoded, Tick, limits};

use super::inputs::{HAS_CHOICES, asks_to_pause, put_choice, put_input};
use super::lobby::{Placement, Readiness, Sheet};
use super::{InputError, Settings};

const QUEUE: usize = 1024;
/// How many agreed commands are kept, in case a revival takes their ticks back.
const KEPT: usize = 256;

struct Command {
    bytes: Vec<u8>,
    bot: Option<BotTurn>,
}

/// What comes with a bot's command.
pub struct BotTurn {
    /// It gets no earlier tick, so that a match without a clock is the same on every run.
    pub not_before: Tick,
    /// What the bot holds after it.
    pub then_hold: Vec<u8>,
}

#[derive(Default)]
struct LocalPlayer {
    latch: Latch,
    choice: Option<Encoded>,
    /// What its bot holds, if it has one.
    bot_holds: Option<Vec<u8>>,
    queue: VecDeque<Command>,
}

/// A command that has been given a tick.
struct Sent {
    tick: Tick,
    local: usize,
    command: Command,
}

/// A command that the match has not played.
pub struct Unplayed {
    /// Whose it is.
    pub local: usize,
    /// Its bytes.
    pub command: Vec<u8>,
    /// It was sent, and the peer closed before it could learn more.
    pub maybe_played: bool,
}

pub struct Controls {
    pub readiness: Readiness,
    /// The people, then the bots.
    players: Vec<LocalPlayer>,
    people: usize,
    /// The local player of each of this peer's seats, lowest seat first.
    by_seat: Vec<usize>,
    /// The choices with which the players have taken their seats, until an entry has had them.
    owed_choices: Option<Vec<Option<Encoded>>>,
    sent: VecDeque<Sent>,
    /// Counts the requests to pause and to go on, in seven bits. Every entry carries it, and every
    /// member adopts the newest that it sees. While it is odd no command is sent, and a tick is
    /// paused only if it is odd in every entry. So no command falls into a pause.
    pause_counter: u8,
    entry: Vec<u8>,
}

impl Controls {
    /// The local players of `settings`. Those that name no choice have the `earlier` ones.
    pub fn new(settings: &Settings, earlier: Vec<Option<Encoded>>) -> Self {
        let players = std::iter::repeat_with(LocalPlayer::default).take(settings.local).collect();
        let mut controls = Self {
            readiness: if settings.waits_for_ready { Readiness::No } else { Readiness::Always },
            players,
            people: settings.local - settings.bots,
            by_seat: Vec::new(),
            owed_choices: None,
            sent: VecDeque::new(),
            pause_counter: 0,
            entry: Vec::new(),
        };
        controls.set_choices(earlier);
        if let Some(choice) = &settings.choice {
            let _ = controls.choose(0, choice.clone());
        }
        controls
    }

    /// Keeps the players and their choices for another match.
    pub fn start_over(&mut self, settings: &Settings) {
        let (bots, choices) = (self.bots(), self.choices());
        *self = Self::new(settings, Vec::new());
        self.players.resize_with(self.people + usize::from(bots), LocalPlayer::default);
        self.set_choices(choices);
    }

    pub fn add_bot(&mut self) {
        self.players.push(LocalPlayer::default());
    }

    /// Takes the local player at `local` out of the lobby, and says whether that is a bot.
    pub fn remove_bot(&mut self, local: usize) -> bool {
        (self.people..self.players.len())
            .contains(&local)
            .then(|| self.players.remove(local))
            .is_some()
    }

    pub fn bots(&self) -> u8 {
        (self.players.len() - self.people) as u8
    }

    pub fn choose(&mut self, local: usize, choice: Encoded) -> Result<(), InputError> {
        self.player(local).map(|player| player.choice = Some(choice))
    }

    pub fn choices(&self) -> Vec<Option<Encoded>> {
        self.players.iter().map(|player| player.choice.clone()).collect()
    }

    pub fn set_choices(&mut self, choices: Vec<Option<Encoded>>) {
        self.players.iter_mut().zip(choices).for_each(|(player, choice)| player.choice = choice);
    }

    pub fn sheet(&self) -> Sheet {
        Sheet { choices: self.choices(), readiness: self.readiness }
    }

    /// Whether so many `seats` will do. Bots can do without.
    pub fn fits(&self, seats: u8) -> bool {
        (self.people.max(1)..=self.players.len()).contains(&usize::from(seats))
    }

    /// The players have got these seats, which [fit](Self::fits). Presses from before are forgotten.
    pub fn take_seats(&mut self, placement: Placement) {
        self.players.truncate(placement.seats.len().into());
        self.sent.retain(|sent| sent.local < self.players.len());
        let local_of = |seat| placement.in_order().position(|other| other == seat);
        self.by_seat = placement.seats.iter().filter_map(local_of).collect();
        self.owed_choices = Some(self.choices()).filter(|it| it.iter().any(Option::is_some));
        self.players.iter_mut().for_each(|player| player.latch.settle());
    }

    /// How many seats the local players need.
    pub fn count(&self) -> u8 {
        u8::try_from(self.players.len()).unwrap_or(u8::MAX)
    }

    fn player(&mut self, local: usize) -> Result<&mut LocalPlayer, InputError> {
        self.players.get_mut(local).ok_or(InputError::NoSuchPlayer(local))
    }

    pub fn send(
        &mut self,
        local: usize,
        bytes: &[u8],
        bot: Option<BotTurn>,
    ) -> Result<(), InputError> {
        let queue = &mut self.player(local)?.queue;
        if bytes.len() > limits::INPUT_BYTES {
            return Err(InputError::TooLarge(bytes.len()));
        } else if queue.len() >= QUEUE {
            return Err(InputError::QueueFull);
        }
        queue.push_back(Command { bytes: bytes.to_vec(), bot });
        Ok(())
    }

    pub fn latch(&mut self, local: usize) -> Result<&mut Latch, InputError> {
        Ok(&mut self.player(local)?.latch)
    }

    /// The commands of `local` that the game has not seen by tick `shown`, oldest first.
    pub fn pending(&self, local: usize, shown: Tick) -> impl Iterator<Item = &[u8]> {
        let sent = self.sent_after(shown).filter(move |sent| sent.local == local);
        let queued = self.players.get(local).into_iter().flat_map(|player| &player.queue);
        sent.map(|sent| &sent.command).chain(queued).map(|command| &command.bytes[..])
    }

    fn sent_after(&self, tick: Tick) -> impl Iterator<Item = &Sent> {
        let later = self.sent.iter().rev().take_while(|sent| sent.tick > tick).count();
        self.sent.range(self.sent.len() - later..)
    }

    /// Whether a person's command has a tick after `agreed`.
    pub fn awaits_commands(&self, agreed: Tick) -> bool {
        self.sent_after(agreed).any(|sent| sent.command.bot.is_none())
    }

    pub fn asks_to_pause(&self) -> bool {
        asks_to_pause(self.pause_counter)
    }

    pub fn pause(&mut self, paused: bool) {
        self.pause_counter =
            (self.pause_counter + u8::from(paused != self.asks_to_pause())) & !HAS_CHOICES;
    }

    /// Adopts another member's pause counter if it is newer, or in any case if this peer `is_new`.
    pub fn see_pause_counter(&mut self, counter: u8, is_new: bool) {
        if is_new || (counter.wrapping_sub(self.pause_counter) << 1).cast_signed() > 0 {
            self.pause_counter = counter & !HAS_CHOICES;
        }
    }

    /// The entry for `tick`. Commands wait unless `with_commands`.
    pub fn entry(&mut self, tick: Tick, with_commands: bool) -> &[u8] {
        let (paused, count) = (self.asks_to_pause(), self.players.len());
        self.entry.clear();
        self.entry.push(self.pause_counter);
        if let Some(choices) = self.owed_choices.take_if(|_| !paused) {
            self.entry[0] |= HAS_CHOICES;
            for &local in &self.by_seat {
                put_choice(&mut self.entry, choices[local].as_ref());
            }
        }
        for (index, &local) in self.by_seat.iter().enumerate() {
            let player = &mut self.players[local];
            let is_due = |command: &mut Command| {
                let bot_waits = command.bot.as_ref().is_some_and(|bot| tick < bot.not_before);
                with_commands && !paused && !bot_waits
            };
            let is_last = index + 1 == count;
            if let Some(command) = player.queue.pop_front_if(is_due) {
                put_input(&mut self.entry, &command.bytes, is_last);
                if let Some(bot) = &command.bot {
                    player.bot_holds.get_or_insert_default().clone_from(&bot.then_hold);
                }
                self.sent.push_back(Sent { tick, local, command });
            } else {
                let held = player.bot_holds.as_deref().unwrap_or_else(|| player.latch.take());
                put_input(&mut self.entry, held, is_last);
            }
        }
        &self.entry
    }

    /// Forgets the oldest commands that have been played for good.
    pub fn settle(&mut self, agreed: Tick) {
        while self.sent.len() > KEPT && self.sent.pop_front_if(|sent| sent.tick <= agreed).is_some()
        {
        }
    }

    /// Queues the commands again whose ticks lie after `last`, in their order.
    pub fn take_back(&mut self, last: Tick) {
        while let Some(sent) = self.sent.pop_back_if(|sent| sent.tick > last) {
            self.players[sent.local].queue.push_front(sent.command);
        }
    }

    /// Forgets the commands that have been given a tick, which was in a match that is left behind.
    pub fn forget_sent(&mut self) {
        self.sent.clear();
    }

    /// Takes out every person's command that is not known to have been played by `agreed`.
    pub fn hand_back(&mut self, agreed: Tick) -> Vec<Unplayed> {
        let unsure = self.sent.len() - self.sent_after(agreed).count();
        let sent = self.sent.drain(unsure..).map(|sent| (sent.local, sent.command, true));
        let queued = self.players.iter_mut().enumerate().flat_map(|(local, player)| {
            player.queue.drain(..).map(move |command| (local, command, false))
        });
        let people = sent.chain(queued).filter(|(_, command, _)| command.bot.is_none());
        people
            .map(|(local, command, maybe_played)| Unplayed {
                local,
                command: command.bytes,
                maybe_played,
            })
            .collect()
    }
}
