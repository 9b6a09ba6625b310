//! Where the local players' inputs wait until the match takes them, and until they are played.

use std::collections::VecDeque;

use instep_sim::simulation::Latch;
use instep_sim::{Tick, limits};

use super::InputError;
use super::inputs::{asks_to_pause, put_input};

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
    players: Vec<LocalPlayer>,
    sent: VecDeque<Sent>,
    /// Counts the requests to pause and to go on, wrapping. Every entry carries it, and every
    /// member adopts the newest that it sees. While it is odd no command is sent, and a tick is
    /// paused only if it is odd in every entry. So no command falls into a pause.
    pause_counter: u8,
    entry: Vec<u8>,
}

impl Controls {
    pub fn new(local: usize) -> Self {
        let players = std::iter::repeat_with(LocalPlayer::default).take(local).collect();
        Self { players, sent: VecDeque::new(), pause_counter: 0, entry: Vec::new() }
    }

    pub fn add(&mut self) {
        self.players.push(LocalPlayer::default());
    }

    /// Takes the local player at `local` out of the lobby.
    pub fn remove(&mut self, local: usize) {
        self.players.remove(local);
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

    /// Forgets the presses that no tick has taken, as when there is no seat to play them in.
    pub fn forget_presses(&mut self) {
        self.players.iter_mut().for_each(|player| player.latch.settle());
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
            self.pause_counter.wrapping_add((paused != self.asks_to_pause()).into());
    }

    /// Adopts another member's pause counter if it is newer, or in any case if this peer `is_new`.
    pub fn see_pause_counter(&mut self, counter: u8, is_new: bool) {
        if is_new || counter.wrapping_sub(self.pause_counter).cast_signed() > 0 {
            self.pause_counter = counter;
        }
    }

    /// The entry for `tick`. Commands wait unless `with_commands`.
    pub fn entry(&mut self, tick: Tick, with_commands: bool) -> &[u8] {
        let (paused, count) = (self.asks_to_pause(), self.players.len());
        self.entry.clear();
        self.entry.push(self.pause_counter);
        for (local, player) in self.players.iter_mut().enumerate() {
            let is_due = |command: &mut Command| {
                let bot_waits = command.bot.as_ref().is_some_and(|bot| tick < bot.not_before);
                with_commands && !paused && !bot_waits
            };
            let is_last = local + 1 == count;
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
