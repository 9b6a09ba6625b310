//! Setting boards down in a field.

use instep_sim::Seat;

use super::{Exposure, Field, Fighter};
use crate::area::{Arena, Station};
use crate::num::{count, ticks};
use crate::setup::Setup;
use crate::state::State;

impl Field {
    /// A battle about to begin. In unite, units keep the health that they have in `state.fields`.
    pub(crate) fn new(
        setup: &Setup,
        state: &State,
        arena: Arena,
        seat: Seat,
        partner: Option<Seat>,
    ) -> Self {
        let stations = match (arena, partner) {
            (Arena::Normal, _) => [Station::Home; 2],
            (Arena::Unite, None) => [Station::UniteRear; 2],
            (Arena::Unite, Some(_)) => [Station::UniteFront, Station::UniteRear],
            (Arena::Boss | Arena::SoloBoss, _) => [Station::BossLeft, Station::BossRight],
        };
        let mut fighters = Vec::new();
        for (seat, station) in [seat].into_iter().chain(partner).zip(stations) {
            let Some(player) = state.player(seat) else { continue };
            let veterans = state.field_of(seat).map_or(&[][..], |field| &field.fighters);
            for (piece, at) in state.lineup(setup, seat, station) {
                let Some(unit) = piece.unit else { continue };
                let whole = setup.unit_health(unit, piece.elite, player.bonus);
                let health =
                    veterans.iter().find(|it| it.at == piece.at).map_or(whole, |it| it.health);
                fighters.push(Fighter {
                    unit,
                    elite: piece.elite,
                    seat,
                    at: station.cell(at),
                    facing: station.facing(piece.facing),
                    rank: count(&fighters),
                    health,
                    wait: if health == 0 { ticks(setup.config().return_time) } else { 0 },
                    charge: 0,
                    casting: 0,
                    exposure: Exposure::default(),
                });
            }
        }
        let (enemies, shots) = (Vec::with_capacity(64), Vec::with_capacity(32));
        Self {
            arena,
            seat,
            partner,
            spawned: 0,
            next_enemy: 0,
            next_shot: 0,
            fighters,
            enemies,
            shots,
        }
    }
}
