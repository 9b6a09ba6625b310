//! The local players that are bots.

use std::sync::Arc;

use instep_sim::simulation::{InputRules, RawBot};
use instep_sim::{Rng, Seat, Simulation, Tick};
use parking_lot::Mutex;

use crate::protocol::{BotTurn, Outlook, Placement};
use crate::transport::SharedPeer;

/// One item a local player: a bot, or `None` for a person. It changes only in the lobby.
pub(crate) type LocalPlayers = Arc<Mutex<Vec<Option<RawBot>>>>;

struct SeatedBot {
    bot: RawBot,
    local: usize,
    seat: Seat,
    rng: Rng,
    holds: Vec<u8>,
}

pub struct Bots {
    pub local: LocalPlayers,
    /// Plays any seat past those of `local`.
    spare: Option<RawBot>,
    rules: Arc<dyn InputRules>,
    seated: Vec<SeatedBot>,
    /// The last tick that they have looked at.
    seen: Tick,
}

impl Bots {
    pub fn new(
        local: Vec<Option<RawBot>>,
        spare: Option<RawBot>,
        rules: Arc<dyn InputRules>,
    ) -> Self {
        Self {
            local: Arc::new(Mutex::new(local)),
            spare,
            rules,
            seated: Vec::new(),
            seen: Tick::ZERO,
        }
    }

    /// The local players have got these `seats`, in the match of this `seed`.
    pub fn seat(&mut self, seats: Placement, seed: u64) {
        let local = self.local.lock();
        let players = local.iter().chain(std::iter::repeat(&self.spare));
        let bots = seats.in_order().zip(players).enumerate().filter_map(|(local, (seat, bot))| {
            let rng = Rng::new(seed ^ (u64::from(!seat.0) << 56));
            // No input has no bytes, so whatever it chooses first is sent.
            Some(SeatedBot { bot: bot.clone()?, local, seat, rng, holds: Vec::new() })
        });
        (self.seated, self.seen) = (bots.collect(), Tick::ZERO);
    }

    /// Asks each bot what to do in `world`, which is at tick `shown`, once it has seen the result
    /// of what it did last.
    pub fn play(
        &mut self,
        world: &dyn Simulation,
        shown: Tick,
        outlook: &Outlook,
        peer: &SharedPeer,
    ) {
        if shown <= self.seen || outlook.seats.is_empty() {
            return;
        }
        self.seen = shown;
        for SeatedBot { bot, local, seat, rng, holds } in &mut self.seated {
            if peer.lock().pending(*local, shown).next().is_some() {
                continue;
            }
            let input = bot(world, *seat, rng);
            if input != *holds {
                holds.clone_from(&input);
                self.rules.guess(holds);
                let turn =
                    BotTurn { not_before: shown + outlook.bot_lead, then_hold: holds.clone() };
                peer.lock().playback().send_for_bot(*local, &input, turn);
            }
        }
    }
}
