//! What a click would do, found by asking the rules.

use instep_sim::Seat;
use instep_sim::grid::Cell;
use instep_tactics::{Ability, Action, Command, Entity, Event, Refusal, Setup, State, Team};

/// The selected hero, and what it has been armed with.
#[derive(Clone, Copy)]
pub struct Hand<'a> {
    pub setup: &'a Setup,
    /// The state as it will be once the pending commands have been played.
    pub state: &'a State,
    pub seat: Seat,
    pub slot: u8,
    pub hero: &'a Entity,
    /// `None` while the hero is to move.
    pub armed: Option<(u8, &'a Ability)>,
}

impl<'a> Hand<'a> {
    /// `armed` is dropped if that ability is not ready.
    pub fn new(
        setup: &'a Setup,
        state: &'a State,
        seat: Seat,
        slot: u8,
        armed: Option<u8>,
    ) -> Option<Self> {
        let hero = state.hero(slot)?;
        let armed = armed.and_then(|number| Some((number, hero.ready(setup, number).ok()?)));
        Some(Self { setup, state, seat, slot, hero, armed })
    }

    /// The command that a click on `cell` stands for.
    pub fn command(self, cell: Cell) -> Command {
        let action = match self.armed {
            None => Action::Move(cell),
            Some((number, ability)) => {
                // An ability that needs no aiming is used by a click anywhere on it.
                let own = self.hero.cell;
                let around = ability.is_self_centred()
                    && self.state.battle.area(ability, own, own).contains(&cell);
                Action::Use { ability: number, target: if around { own } else { cell } }
            }
        };
        Command::Order { hero: self.slot, action }
    }

    /// What would follow from a click on `cell`, and then the burns that the end of the turn would
    /// bring to the heroes whom it leaves in fire.
    pub fn forecast(self, cell: Cell) -> Result<Vec<Event>, Refusal> {
        let (mut state, mut events, mut burns) = (self.state.clone(), Vec::new(), Vec::new());
        state.obey(self.setup, self.seat, self.command(cell), &mut events)?;
        // A blow that wins the battle ends it before anyone burns.
        if state.phase == self.state.phase {
            state.battle.end_turn(self.setup, Team::Players, &mut burns);
        }
        burns.retain(|burn| match burn {
            Event::Hurt { cell, .. } | Event::Fell { cell, .. } => {
                events.iter().any(|event| touches(event, *cell))
            }
            _ => false,
        });
        events.append(&mut burns);
        Ok(events)
    }

    /// The first ability with which a click on `cell` would hurt its occupant.
    pub fn weapon_against(self, cell: Cell) -> Option<u8> {
        let hurts = |event: &Event| matches!(event, Event::Hurt { cell: at, .. } if *at == cell);
        (0..=u8::MAX).zip(self.hero.kind.abilities(self.setup)).find_map(|armed| {
            let events = Self { armed: Some(armed), ..self }.forecast(cell).ok()?;
            events.iter().any(hurts).then_some(armed.0)
        })
    }
}

/// Whether `event` affects `cell` or brings someone there. Fire elsewhere is not the click's doing.
fn touches(event: &Event, cell: Cell) -> bool {
    match event {
        Event::Used { area, .. } => area.contains(&cell),
        Event::Ignited(lit) => *lit == cell,
        Event::Moved { path, .. } => path.last() == Some(&cell),
        _ => false,
    }
}
