//! A defense field of 60 enemies and 10 units, built through the game's public API.

use instep_defense::area::{Gate, HAND};
use instep_defense::content::Group;
use instep_defense::{Content, Defense, Piece, Setup, State, bot};
use instep_sim::{Frame, Fx, Game, Rng, Seat, Start, Tick, fx};

/// For this many ticks from the state of [`crowd`], all 60 and all 10 stay on the field.
pub const TICKS: u32 = 360;

/// Eight units, of which two bring a summon.
const UNITS: [&str; 8] = [
    "Bellwarden",
    "Reaper",
    "Cutter",
    "Houndmaster",
    "Tinker",
    "Bombardier",
    "Censer",
    "Herbalist",
];
/// Ten of each: walkers, shooters and flyers.
const ENEMIES: [&str; 6] = ["Mudling", "Marauder", "Ironback", "Spitter", "Hexer", "Storm Kite"];

/// A solo battle in which the last enemy has just come in. Everyone fights as usual, with enough
/// health to last.
pub fn crowd(mut content: Content) -> (Setup, State) {
    content.enemies.iter_mut().for_each(|enemy| enemy.health = 1_000_000);
    content.roster.units.iter_mut().for_each(|unit| unit.health = 60_000);
    let group = |(enemy, gate): (&str, Gate)| Group {
        enemy: enemy.to_owned(),
        count: 10,
        gate,
        at: Fx::ZERO,
        every: fx!(0.6),
    };
    let groups = ENEMIES.into_iter().zip(Gate::ALL.into_iter().cycle()).map(group);
    content.waves.insert("Two Fronts".into(), groups.collect());
    let setup = Setup::new(content, None, Some("Reed Marsh")).expect("the content is sound");

    let mut state = Defense::start(&setup, &Start { seed: 1, seats: 1 });
    state.round = 4;
    state.wave = setup.round(4).waves[0];
    let id = |name| setup.units().find(|(_, unit)| unit.name == name).map(|(id, _)| id);
    let hand = UNITS.into_iter().zip(HAND.cells()).map(|(name, slot)| Piece::new(id(name), slot));
    state.players[0].pieces = hand.collect();
    state.players[0].gold = 0;

    // The bot deploys the hand, and the wave walks in.
    let mut rng = Rng::new(1);
    while state.fields.first().is_none_or(|field| field.spawned < 60) {
        let frame = Frame::new(Tick::ZERO, vec![bot(&setup, &state, Seat(0), &mut rng)]);
        Defense::step(&setup, &mut state, &frame, &mut Vec::new());
    }
    assert!(is_crowded(&state));
    (setup, state)
}

/// Whether the field holds 60 enemies and 10 standing units.
pub fn is_crowded(state: &State) -> bool {
    state.fields.first().is_some_and(|field| {
        field.enemies.len() == 60 && field.fighters.iter().filter(|it| it.stands()).count() == 10
    })
}
