//! A game with a choice, before and after a patch that changes a rule and adds a field.

use instep_sim::{Frame, Game, Start};
use instep_tools::{Offer, Title};
use serde::{Deserialize, Serialize};

pub struct Farm;

#[derive(Clone, Serialize, Deserialize)]
pub struct Fields {
    days: u32,
    crops: Vec<u32>,
    grains: Vec<u8>,
}

impl Game for Farm {
    const NAME: &'static str = "farm";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = Fields;
    type Input = u8;
    type Event = ();

    fn start(_: &(), start: &Start) -> Fields {
        let seats = start.seats.into();
        Fields { days: 0, crops: vec![0; seats], grains: vec![0; seats] }
    }

    fn step(_: &(), fields: &mut Fields, frame: &Frame<u8>, _: &mut Vec<()>) {
        fields.days += 1;
        frame.choices().for_each(|(seat, grain)| fields.grains[seat.index()] = grain);
        sow(&mut fields.crops, frame);
    }
}

pub struct PatchedFarm;

#[derive(Clone, Serialize, Deserialize)]
pub struct WetFields {
    days: u32,
    #[serde(default)]
    rain: u32,
    crops: Vec<u32>,
    grains: Vec<u8>,
}

impl Game for PatchedFarm {
    const NAME: &'static str = "farm";
    const RULES_VERSION: u32 = 2;
    const STATE_VERSION: u32 = 2;
    type Setup = ();
    type State = WetFields;
    type Input = u8;
    type Event = ();

    fn start(_: &(), start: &Start) -> WetFields {
        let Fields { days, crops, grains } = Farm::start(&(), start);
        WetFields { days, rain: 0, crops, grains }
    }

    fn step(_: &(), fields: &mut WetFields, frame: &Frame<u8>, _: &mut Vec<()>) {
        (fields.days, fields.rain) = (fields.days + 2, fields.rain + 1);
        sow(&mut fields.crops, frame);
    }
}

fn sow(crops: &mut [u32], frame: &Frame<u8>) {
    crops.iter_mut().zip(&frame.inputs).for_each(|(crop, sown)| *crop += u32::from(*sown));
}

pub fn title<G: Game<Setup = ()>>() -> Title<G> {
    Title::default().choices("grain", |_| vec![Offer::new("oats", &1u8), Offer::new("rye", &2u8)])
}
