//! Games for what [`Tally`](instep_net::lab::Tally) cannot show.

use std::sync::{Arc, Mutex};

use instep_sim::simulation::{Error, Factory, Snapshot, Step, Terms};
use instep_sim::{Digest, Frame, Game, Identity, RawFrame, Rng, Seat, Simulation, Start, TickRate};
use serde::{Deserialize, Serialize};

/// A game of held controls, in which a bell rings after every 20 ticks that seat 1 holds no button.
pub struct Pad;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    pub buttons: u8,
    pub stick: i16,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PadState {
    held: Vec<Controls>,
    rested: u32,
}

impl Pad {
    /// Changes its controls on one tick in ten, as busy fingers do.
    pub fn bot(_: &TickRate, state: &PadState, seat: Seat, rng: &mut Rng) -> Controls {
        let held = state.held[seat.index()];
        match rng.below(20) {
            0 => Controls { buttons: held.buttons ^ 1 << rng.below(8), ..held },
            1 => Controls { stick: rng.next_u64() as i16, ..held },
            _ => held,
        }
    }
}

impl Game for Pad {
    const NAME: &'static str = "pad";
    const RULES_VERSION: u32 = 1;
    type Setup = TickRate;
    type State = PadState;
    type Input = Controls;
    /// The bell has rung for this time, counting from 1.
    type Event = u32;

    fn start(_: &TickRate, start: &Start) -> PadState {
        PadState { held: vec![Controls::default(); start.seats.into()], rested: 0 }
    }

    fn step(_: &TickRate, state: &mut PadState, frame: &Frame<Controls>, bells: &mut Vec<u32>) {
        state.held.clone_from(&frame.inputs);
        if frame.inputs[1].buttons == 0 {
            state.rested += 1;
            bells.extend(state.rested.is_multiple_of(20).then_some(state.rested / 20));
        }
    }

    fn tick_rate(rate: &TickRate) -> TickRate {
        *rate
    }
}

/// A game whose author left a field out of the state's bytes.
pub struct Forgetful;

#[derive(Clone, Serialize, Deserialize)]
pub struct Runner {
    position: u64,
    #[serde(skip)]
    speed: u64,
}

impl Game for Forgetful {
    const NAME: &'static str = "forgetful";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = Runner;
    type Input = ();
    type Event = ();

    fn start(_: &(), _: &Start) -> Runner {
        Runner { position: 0, speed: 3 }
    }

    fn step(_: &(), runner: &mut Runner, _: &Frame<()>, _: &mut Vec<()>) {
        runner.position += runner.speed;
    }
}

/// An opaque world that notes what the kit asks of it.
#[derive(Default)]
pub struct Probe {
    content: Option<Digest>,
    /// The tick and the state after each step.
    pub stepped: Vec<(u32, u32)>,
    now: ProbeState,
}

#[derive(Clone, Default)]
struct ProbeState {
    tick: u32,
    /// Differs for good after any different input.
    mix: u32,
    /// The tick of each state that was hashed, in the world or in a copy.
    hashed: Arc<Mutex<Vec<u32>>>,
}

impl Probe {
    pub fn factory() -> Factory {
        Arc::new(|| Box::new(Self::default()))
    }

    pub fn with(content: Option<Digest>) -> Self {
        Self { content, ..Self::default() }
    }

    pub fn hashed(&self) -> Vec<u32> {
        self.now.hashed.lock().unwrap().clone()
    }
}

impl Snapshot for ProbeState {
    fn hash(&self) -> Result<Digest, Error> {
        self.hashed.lock().unwrap().push(self.tick);
        Ok(Digest::of(&self.mix.to_le_bytes()))
    }

    fn export(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        out.extend([self.tick, self.mix].map(u32::to_le_bytes).as_flattened());
        Ok(())
    }
}

impl Simulation for Probe {
    fn identity(&self) -> Identity {
        let mut identity = Identity::new("probe", 1);
        identity.content = self.content;
        identity
    }

    fn start(&mut self, _: &[u8], _: &Start) -> Result<Terms, Error> {
        (self.now.tick, self.now.mix) = (0, 0);
        Ok(Terms::default())
    }

    fn step(&mut self, frame: &RawFrame, _: &mut Step<'_>) {
        let fold = |mix: u32, byte: &u8| Rng::new(u64::from(mix) << 8 | u64::from(*byte)).below(!0);
        let bytes = frame.inputs.iter().flat_map(|input| input.iter().chain(&[0]));
        (self.now.tick, self.now.mix) = (frame.tick.0, bytes.fold(self.now.mix, fold));
        self.stepped.push((self.now.tick, self.now.mix));
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        self.now.export(out)
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (&[tick, mix], []) = bytes.as_chunks() else { return Err("not 8 bytes".into()) };
        [self.now.tick, self.now.mix] = [tick, mix].map(u32::from_le_bytes);
        Ok(())
    }

    fn hash(&mut self) -> Result<Option<Digest>, Error> {
        self.now.hash().map(Some)
    }

    fn save(&mut self, _: Option<Box<dyn Snapshot>>) -> Result<Box<dyn Snapshot>, Error> {
        Ok(Box::new(self.now.clone()))
    }

    fn load(&mut self, saved: &dyn Snapshot) -> Result<(), Error> {
        self.now.clone_from(saved.downcast_ref().ok_or("not a probe's")?);
        Ok(())
    }
}
