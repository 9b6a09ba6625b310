//! A game with its own loop and an opaque state. Run it to host, then with the ticket to join.

use instep_net::{Hosting, Match, Options, Raw, Summary};
use instep_sim::{Identity, RawFrame, Simulation, Step, Tick, simulation::Error};

type Result<T, E = Box<dyn std::error::Error + Send + Sync>> = std::result::Result<T, E>;

/// Stands in for an emulator. Each seat's pad adds to one byte of its memory.
#[derive(Default)]
pub struct Console(pub [u8; 16]);

impl Simulation for Console {
    fn identity(&self) -> Identity {
        Identity::new("console", 1)
    }

    fn step(&mut self, frame: &RawFrame, _: &mut Step<'_>) {
        for (byte, pad) in self.0.iter_mut().zip(&frame.inputs) {
            *byte = byte.wrapping_add(*pad.first().unwrap_or(&0));
        }
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend(self.0);
        Ok(())
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.0 = bytes.try_into().map_err(|_| "the memory is 16 bytes")?;
        Ok(())
    }
}

/// The game's loop.
pub fn play(mut online: Match, world: &mut Console) -> Result<Summary> {
    while online.is_open() {
        online.hold(0, vec![1])?; // Read the pad here.
        if online.advance(world) > 0 {
            println!("tick {}: {:?}", online.tick(), &world.0[..2]); // Draw here.
        }
        std::iter::from_fn(|| online.poll_event()).for_each(|event| println!("{event:?}"));
        std::thread::sleep(std::time::Duration::from_millis(16)); // Wait for the screen here.
    }
    Ok(online.close(world))
}

fn main() -> Result<()> {
    let (mut world, mut options) = (Console::default(), Options::<Raw>::default());
    options.config.rollback = 8;
    let hosting = Hosting { max_ticks: Some(Tick(300)), ..Hosting::new([], 2, 0) };
    let online = match std::env::args().nth(1) {
        Some(ticket) => Match::join(&ticket.parse()?, options, &mut world)?,
        None => Match::host(hosting, options, &mut world)?,
    };
    online.ticket().inspect(|ticket| println!("{ticket}"));
    let summary = play(online, &mut world)?;
    println!("{:?}, saved as {:?}", summary.ending?, summary.replay?);
    Ok(())
}
