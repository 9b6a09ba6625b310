//! The draft: shared cards, picked in turn.

use instep_sim::Seat;

use super::require;
use super::shop::{draw, give_back};
use crate::area::DEPLOYMENT;
use crate::command::{Command, Refusal};
use crate::content::{Bonus, Gift, Terrain};
use crate::event::Event;
use crate::num::{count, index, numbered};
use crate::setup::{CardId, Setup};
use crate::state::{Draft, Offer, State};

/// Lays out the cards and draws the order of the pickers.
pub(crate) fn deal(setup: &Setup, state: &mut State) {
    let rules = &setup.config().draft;
    let mut tiles = DEPLOYMENT.cells().filter_map(|cell| setup.tile(state.stage, cell));
    let has_sea = tiles.any(|tile| tile.terrain == Some(Terrain::DeepSea));
    let best_level = state.survivors().map(|(_, player)| player.level).max().unwrap_or(1);
    let top_tier = count(&setup.config().economy.tiers);
    let mut pickers: Vec<_> = state.survivors().map(|(seat, _)| seat).collect();
    let mut deck: Vec<_> = numbered(&rules.cards).collect();
    state.rng.shuffle(&mut pickers);
    state.rng.shuffle(&mut deck);
    let offers = deck.into_iter().filter_map(|(id, card)| {
        let unit = match card.gift {
            Gift::Platform if !has_sea => return None,
            Gift::Unit(above) => {
                let wanted = best_level.saturating_add(above).min(top_tier);
                Some(draw(setup, &mut state.pool, &mut state.rng, |tier| tier == wanted)?)
            }
            _ => None,
        };
        Some(Offer { card: CardId(id), unit, taken_by: None })
    });
    state.draft = Some(Draft { offers: offers.take(index(rules.offers)).collect(), pickers });
}

pub(super) fn check_pick(state: &State, seat: Seat, card: u8) -> Result<(), Refusal> {
    let draft = state.draft.as_ref().filter(|draft| draft.pickers.first() == Some(&seat));
    let offer = draft.ok_or(Refusal::NotYourPick)?.offers.get(index(card));
    require(offer.is_some_and(|offer| offer.taken_by.is_none()), Refusal::NotOnOffer)
}

pub(super) fn pick(
    setup: &Setup,
    state: &mut State,
    seat: Seat,
    card: u8,
    events: &mut Vec<Event>,
) {
    let Some(draft) = &mut state.draft else { return };
    let Some(offer) = draft.offers.get_mut(index(card)) else { return };
    offer.taken_by = Some(seat);
    let Offer { card, unit, .. } = *offer;
    draft.pickers.retain(|&picker| picker != seat);
    state.clock = 0;
    let Some(mut desk) = state.desk(setup, seat, events) else { return };
    match setup.card(card).gift {
        Gift::Gold(gold) => desk.player.gold = desk.player.gold.saturating_add(gold),
        Gift::Unit(_) | Gift::Platform => desk.receive(unit),
        Gift::Bonus(more) => {
            let had = desk.player.bonus;
            desk.player.bonus = Bonus {
                attack: had.attack.saturating_add(more.attack),
                health: had.health.saturating_add(more.health),
                attack_speed: had.attack_speed.saturating_add(more.attack_speed),
                income: had.income.saturating_add(more.income),
            };
        }
    }
    desk.player.tidy(setup);
}

/// Picks for a player who is away or out of time. Returns whether the draft has ended.
pub(crate) fn advance(setup: &Setup, state: &mut State, events: &mut Vec<Event>) -> bool {
    let next = state.draft.as_ref().and_then(|draft| {
        let (card, _) = numbered(&draft.offers).find(|(_, offer)| offer.taken_by.is_none())?;
        Some((*draft.pickers.first()?, card))
    });
    if let Some((seat, first_card)) = next {
        if state.away.contains(seat) || state.is_past_deadline(setup) {
            state.obey(setup, seat, Command::Pick(first_card), events);
        }
        return false;
    }
    for offer in state.draft.take().into_iter().flat_map(|draft| draft.offers) {
        if let Offer { unit: Some(unit), taken_by: None, .. } = offer {
            give_back(&mut state.pool, unit, 1);
        }
    }
    true
}
