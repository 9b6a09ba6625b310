//! A [`Game`] as a [`Simulation`].

use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{
    Error, Factory, Field, Identity, InputRules, Naming, OldInput, Part, Position, RawBot,
    RawCheckpoint, RawFrame, Simulation, Snapshot, StateRef, Step, Terms, raw_bot,
};
use crate::encoding::{self, Codec, Shape};
use crate::inspect::{self, Value};
use crate::{Bot, Checkpoint, Digest, Frame, Game, RandomBot, Rng, Start, Tick};

/// The world of a [`Game`]. Its setup, state and inputs travel in the canonical [`encoding`].
pub struct GameSimulation<G: Game> {
    /// `None` until the start.
    world: Option<GameSnapshot<G>>,
    /// The last frame, decoded, and the bytes that each input came from. Most ticks repeat them.
    frame: Frame<G::Input>,
    decoded_from: Vec<Vec<u8>>,
    events: Vec<G::Event>,
}

/// A copy of a [`Game`]'s state.
pub struct GameSnapshot<G: Game> {
    /// The match's setup.
    pub setup: Arc<G::Setup>,
    /// The state.
    pub state: G::State,
}

impl<G: Game> Default for GameSimulation<G> {
    fn default() -> Self {
        let frame = Frame::new(Tick::ZERO, Vec::new());
        Self { world: None, frame, decoded_from: Vec::new(), events: Vec::new() }
    }
}

impl<G: Game> GameSimulation<G> {
    /// The encoding of this game's values: with floats or without, as it has chosen.
    pub const CODEC: Codec = Codec::of::<G>();

    /// A world that has yet to start.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes such worlds.
    pub fn factory() -> Factory {
        Arc::new(|| Box::new(Self::new()))
    }

    /// The setup and the state, once the match has started.
    pub fn world(&self) -> Option<&GameSnapshot<G>> {
        self.world.as_ref()
    }

    /// The setup and the state behind `state`, if it is of this game.
    pub fn look(state: StateRef<'_>) -> Option<&GameSnapshot<G>> {
        match state {
            StateRef::World(world) => world.downcast_ref::<Self>()?.world(),
            StateRef::Saved(saved) => saved.downcast_ref(),
        }
    }

    /// The bytes of a setup, a state or an input of this game.
    pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, encoding::Error> {
        let mut bytes = Vec::new();
        Self::encode_into(value, &mut bytes).map(|()| bytes)
    }

    /// Appends those bytes to `out`.
    pub fn encode_into<T: Serialize + ?Sized>(
        value: &T,
        out: &mut Vec<u8>,
    ) -> Result<(), encoding::Error> {
        Self::CODEC.encode_into(value, out)
    }

    /// A setup, a state or an input of this game, from its bytes.
    pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, encoding::Error> {
        Self::CODEC.decode(bytes)
    }

    /// `at` with its state as bytes.
    pub fn encode_checkpoint(at: &Checkpoint<G>) -> Result<RawCheckpoint, encoding::Error> {
        Ok(RawCheckpoint { at: at.position(), state: Self::encode(&at.state)? })
    }

    /// `raw` with its state as the game's own type.
    pub fn decode_checkpoint(
        setup: &G::Setup,
        raw: &RawCheckpoint,
    ) -> Result<Checkpoint<G>, encoding::Error> {
        Ok(Checkpoint::new(raw.at, Self::decode_state(setup, &raw.state)?))
    }

    /// `frame` with its inputs as the game's own type.
    pub fn decode_frame(frame: &RawFrame) -> Result<Frame<G::Input>, encoding::Error> {
        let inputs = frame.inputs.iter().map(|bytes| Self::decode(bytes));
        Ok(frame.with_inputs(inputs.collect::<Result<_, _>>()?))
    }

    /// `bot` as a bot of this world. An input that cannot be encoded comes out as no bytes.
    pub fn bot(bot: Arc<dyn Bot<G>>) -> RawBot {
        raw_bot(move |world: &Self, seat, rng| {
            let input = world.world().map(|at| bot.input(&at.setup, &at.state, seat, rng));
            Self::encode(&input.unwrap_or_default()).unwrap_or_default()
        })
    }

    fn decode_state(setup: &G::Setup, bytes: &[u8]) -> Result<G::State, encoding::Error> {
        let mut state = Self::decode(bytes)?;
        G::restored(setup, &mut state);
        Ok(state)
    }

    fn started(&mut self) -> Result<&mut GameSnapshot<G>, Error> {
        self.world.as_mut().ok_or_else(|| "the match has not started".into())
    }

    fn read_inputs(&mut self, raw: &RawFrame) {
        self.frame.inputs.resize_with(raw.inputs.len(), G::Input::default);
        self.decoded_from.resize_with(raw.inputs.len(), Vec::new);
        let seats = self.frame.inputs.iter_mut().zip(&mut self.decoded_from);
        for ((input, decoded_from), bytes) in seats.zip(&raw.inputs) {
            if decoded_from != bytes {
                decoded_from.clone_from(bytes);
                *input = Self::decode(bytes).unwrap_or_default();
            }
        }
        self.frame = raw.with_inputs(std::mem::take(&mut self.frame.inputs));
    }
}

impl<G: Game> Simulation for GameSimulation<G> {
    fn identity(&self) -> Identity {
        let identity = Identity::new(G::NAME, G::RULES_VERSION).with_state(G::STATE_VERSION);
        Identity { content: G::content(), ..identity }
    }

    fn start(&mut self, setup: &[u8], start: &Start) -> Result<Terms, Error> {
        let setup: Arc<G::Setup> = Self::decode(setup)?;
        G::check_setup(&setup)?;
        let terms = Terms { tick_rate: G::tick_rate(&setup), max_players: G::max_players(&setup) };
        let (seats, most) = (start.seats, terms.max_players.min(crate::limits::PLAYERS));
        if !(1..=most).contains(&seats) {
            return Err(format!("{} is for 1 to {most} players, not {seats}", G::NAME).into());
        }
        self.world = Some(GameSnapshot { state: G::start(&setup, start), setup });
        Ok(terms)
    }

    fn step(&mut self, frame: &RawFrame, step: &mut Step<'_>) {
        self.read_inputs(frame);
        if let Some(GameSnapshot { setup, state }) = &mut self.world {
            G::step(setup, state, &self.frame, &mut self.events);
            self.events.drain(..).for_each(|event| step.cue(event));
        }
    }

    fn export(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        self.started()?.export(out)
    }

    fn import(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let world = self.started()?;
        world.state = Self::decode_state(&world.setup, bytes)?;
        Ok(())
    }

    fn outcome(&self) -> Option<String> {
        self.world.as_ref().and_then(|world| G::outcome(&world.setup, &world.state))
    }

    fn may_pause(&self) -> bool {
        self.world.as_ref().is_some_and(|world| G::may_pause(&world.setup, &world.state))
    }

    fn hash(&mut self) -> Result<Option<Digest>, Error> {
        Snapshot::hash(self.started()?).map(Some)
    }

    fn save(&mut self, spare: Option<Box<dyn Snapshot>>) -> Result<Box<dyn Snapshot>, Error> {
        let GameSnapshot { setup, state } = self.started()?;
        Ok(match spare.and_then(<dyn Snapshot>::downcast::<GameSnapshot<G>>) {
            Some(mut saved) if Arc::ptr_eq(&saved.setup, setup) => {
                saved.state.clone_from(state);
                saved
            }
            _ => Box::new(GameSnapshot::<G> { setup: setup.clone(), state: state.clone() }),
        })
    }

    fn load(&mut self, snapshot: &dyn Snapshot) -> Result<(), Error> {
        let saved = snapshot.downcast_ref::<GameSnapshot<G>>();
        self.started()?.state.clone_from(&saved.ok_or("the snapshot is of another game")?.state);
        Ok(())
    }

    fn input_rules(&self) -> Arc<dyn InputRules> {
        Arc::new(GameInputs::<G>(PhantomData))
    }

    fn describe(&self, part: Part, bytes: &[u8]) -> Option<Value> {
        Some(match part {
            Part::Setup => inspect::to_value(&Self::decode::<G::Setup>(bytes).ok()?),
            Part::State => inspect::to_value(&Self::decode::<G::State>(bytes).ok()?),
            Part::Input => inspect::to_value(&Self::decode::<G::Input>(bytes).ok()?),
        })
    }

    fn to_named(&self, part: Part, bytes: &[u8]) -> Option<Vec<u8>> {
        to_named::<G>(part, bytes)
    }

    fn naming(&self) -> Option<Arc<Naming>> {
        Some(Arc::new(to_named::<G>))
    }

    fn parse_named(&self, part: Part, cbor: &[u8]) -> Result<Vec<u8>, Error> {
        parse_named::<G>(part, cbor)
    }

    fn tamper(&mut self) -> Result<(), Error> {
        let world = self.started()?;
        Self::CODEC.tamper(&mut world.state)?;
        G::restored(&world.setup, &mut world.state);
        Ok(())
    }
}

fn to_named<G: Game>(part: Part, bytes: &[u8]) -> Option<Vec<u8>> {
    let codec = Codec::of::<G>();
    let cbor = match part {
        Part::Setup => encoding::to_cbor(&codec.decode::<G::Setup>(bytes).ok()?),
        Part::State => encoding::to_cbor(&codec.decode::<G::State>(bytes).ok()?),
        Part::Input => None,
    };
    // CBOR can lose something: it cannot tell `Some(None)` from `None`, for one.
    cbor.filter(|cbor| parse_named::<G>(part, cbor).is_ok_and(|again| again == bytes))
}

fn parse_named<G: Game>(part: Part, cbor: &[u8]) -> Result<Vec<u8>, Error> {
    let codec = Codec::of::<G>();
    Ok(match part {
        Part::Setup => codec.encode(&codec.from_cbor::<G::Setup>(cbor)?),
        Part::State => codec.encode(&codec.from_cbor::<G::State>(cbor)?),
        Part::Input => codec.encode(&codec.from_cbor::<G::Input>(cbor)?),
    }?)
}

impl<G: Game> Snapshot for GameSnapshot<G> {
    fn hash(&self) -> Result<Digest, Error> {
        Ok(Codec::of::<G>().hash(&self.state)?)
    }

    fn export(&self, out: &mut Vec<u8>) -> Result<(), Error> {
        Ok(GameSimulation::<G>::encode_into(&self.state, out)?)
    }
}

struct GameInputs<G>(PhantomData<fn() -> G>);

impl<G: Game> InputRules for GameInputs<G> {
    fn idle(&self) -> Vec<u8> {
        GameSimulation::<G>::encode(&G::Input::default()).unwrap_or_default()
    }

    fn accepts(&self, input: &[u8]) -> bool {
        GameSimulation::<G>::decode::<G::Input>(input).is_ok()
    }

    fn guess(&self, input: &mut Vec<u8>) {
        let next = G::guess(&GameSimulation::<G>::decode(input).unwrap_or_default());
        input.clear();
        // No bytes count as the default input.
        let _ = GameSimulation::<G>::encode_into(&next, input);
    }

    fn fields(&self, input: &[u8]) -> Vec<Field> {
        let input = GameSimulation::<G>::decode::<G::Input>(input);
        input.and_then(|input| encoding::fields(&input)).unwrap_or_default()
    }

    fn merge(&self, earlier: &[u8], later: &[u8]) -> Option<Vec<u8>> {
        let decode = |bytes| GameSimulation::<G>::decode(bytes).ok();
        GameSimulation::<G>::encode(&G::merge(&decode(earlier)?, &decode(later)?)?).ok()
    }

    fn random(&self, rng: &mut Rng) -> Vec<u8> {
        let input = RandomBot::value::<G::Input>(rng).unwrap_or_default();
        GameSimulation::<G>::encode(&input).unwrap_or_default()
    }

    fn learn_shape(&self, input: &[u8], shape: &mut Shape) -> bool {
        GameSimulation::<G>::decode::<G::Input>(input).is_ok_and(|input| shape.learn(&input))
    }

    fn upgrade(&self, old: &OldInput<'_>) -> Result<Option<Vec<u8>>, Error> {
        let &OldInput { bytes, rules_version, shape } = old;
        let migrated = (rules_version != G::RULES_VERSION)
            .then(|| G::migrate_input(rules_version, bytes))
            .flatten();
        let input = match (migrated, shape) {
            (Some(input), _) => Some(input),
            (None, Some(shape)) => Some(Codec::of::<G>().from_cbor(&shape.to_named(bytes)?)?),
            (None, None) if self.accepts(bytes) => None,
            (None, None) => encoding::decode_short(Codec::of::<G>(), bytes),
        };
        Ok(input.as_ref().map(GameSimulation::<G>::encode).transpose()?)
    }
}

impl<G: Game> Checkpoint<G> {
    /// `state` at the position `at`.
    pub fn new(at: Position, state: G::State) -> Self {
        let Position { tick, hash, chain, seated, paused } = at;
        Self { tick, hash, chain, seated, paused, state }
    }

    /// All but the state.
    pub fn position(&self) -> Position {
        let Self { tick, hash, chain, seated, paused, .. } = *self;
        Position { tick, hash, chain, seated, paused }
    }
}
