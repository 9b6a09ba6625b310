//! What the check can do for a [`Game`] besides, since it knows the game's types.

use std::sync::Arc;

use instep_sim::inspect::Value;
use instep_sim::simulation::{self, GameSnapshot, Part, Snapshot, Terms};
use instep_sim::{
    Bot, Data, Digest, Game, GameSimulation, Identity, RandomBot, RawFrame, Rng, Simulation, Start,
    Step, encoding,
};

use super::players::Chooser;
use super::subject::Subject;
use crate::typed::decode_frame;

/// So many random inputs are sent through their bytes before any match is played.
const SAMPLED_INPUTS: usize = 256;

pub(super) fn subject<G: Game>() -> Subject {
    let name_input =
        |bytes: &[u8]| encoding::to_cbor(&GameSimulation::<G>::decode::<G::Input>(bytes).ok()?);
    Subject { name_input, ..Subject::new(GameSimulation::<G>::factory()) }
}

/// The bytes of `setup`, or why it or an input cannot be sent.
pub(super) fn setup_bytes<G: Game>(setup: &G::Setup) -> Result<Arc<[u8]>, simulation::Error> {
    let bytes = send::<G, _>("the setup", setup)?;
    let mut rng = Rng::new(0);
    let random = (0..SAMPLED_INPUTS).filter_map(|_| RandomBot::value::<G::Input>(&mut rng));
    for input in std::iter::once(G::Input::default()).chain(random) {
        send::<G, _>("an input", &input)?;
    }
    Ok(bytes.into())
}

/// `bot`, which says why if it chooses an input that cannot be sent.
pub(super) fn chooser<G: Game>(bot: impl Bot<G>) -> Chooser {
    Arc::new(move |world, seat, rng| {
        let world = world.downcast_ref().and_then(GameSimulation::<G>::world);
        let GameSnapshot { setup, state } = world.ok_or("the bot is of another game")?;
        send::<G, _>("an input", &bot.input(setup, state, seat, rng))
    })
}

/// The bytes of `value`, if they can be read back.
fn send<G: Game, T: Data>(what: &str, value: &T) -> Result<Vec<u8>, simulation::Error> {
    GameSimulation::<G>::encode(value)
        .and_then(|bytes| GameSimulation::<G>::decode::<T>(&bytes).map(|_| bytes))
        .map_err(|why| format!("in {what}, {why}").into())
}

/// A world that plays on a setup that has not been through its bytes, to show what those lose.
pub(super) struct WithOriginalSetup<G: Game> {
    original: Arc<G::Setup>,
    /// They stand for `original`. A replay brings other bytes.
    bytes: Arc<[u8]>,
    world: Option<GameSnapshot<G>>,
}

impl<G: Game> WithOriginalSetup<G> {
    pub fn factory(original: Arc<G::Setup>, bytes: Arc<[u8]>) -> simulation::Factory {
        Arc::new(move || {
            Box::new(Self { original: original.clone(), bytes: bytes.clone(), world: None })
        })
    }

    fn started(&mut self) -> &mut GameSnapshot<G> {
        self.world.as_mut().expect("a run starts its world")
    }
}

impl<G: Game> Simulation for WithOriginalSetup<G> {
    fn identity(&self) -> Identity {
        GameSimulation::<G>::new().identity()
    }

    fn start(&mut self, bytes: &[u8], start: &Start) -> Result<Terms, simulation::Error> {
        let setup = match *bytes == *self.bytes {
            true => self.original.clone(),
            false => GameSimulation::<G>::decode(bytes)?,
        };
        self.world = Some(GameSnapshot { state: G::start(&setup, start), setup });
        Ok(Terms::default())
    }

    fn step(&mut self, frame: &RawFrame, _: &mut Step<'_>) {
        let GameSnapshot { setup, state } = self.started();
        G::step(setup, state, &decode_frame::<G>(frame), &mut Vec::new());
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), simulation::Error> {
        self.started().export(out)
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), simulation::Error> {
        let GameSnapshot { setup, state } = self.started();
        *state = GameSimulation::<G>::decode(bytes)?;
        G::restored(setup, state);
        Ok(())
    }

    fn hash(&mut self) -> Result<Option<Digest>, simulation::Error> {
        Snapshot::hash(self.started()).map(Some)
    }

    fn describe(&self, part: Part, bytes: &[u8]) -> Option<Value> {
        GameSimulation::<G>::new().describe(part, bytes)
    }
}
