//! Gold, the shop, merging, the hand and the draft.

use instep_defense::area::tile;
use instep_defense::content::{Bonus, Card, Gift};
use instep_defense::*;
use instep_sim::grid::Dir;
use instep_sim::{Seats, Start};

use crate::support::*;

/// Buys `name` as if the shop offered it.
fn buy(play: &mut Play, name: &str) -> Result<(), Refusal> {
    play.player(0).shop[0] = Some(play.id(name));
    play.player(0).gold = 9;
    play.send(0, Command::Buy(0))
}

#[test]
fn income_is_3_plus_the_round_up_to_12_and_is_not_saved() {
    let mut play = Lab::new().start(1);
    assert_eq!(play.player(0).gold, 4);
    for (round, gold) in [(2, 5), (8, 11), (9, 12), (13, 12)] {
        play.jump(round);
        assert_eq!(play.player(0).gold, gold);
    }
}

#[test]
fn units_cost_2_to_4_by_tier_and_sell_for_1() {
    let mut play = Lab::new().start(1);
    assert_eq!([1, 2, 3, 4, 5, 6].map(|tier| play.setup.tier(tier).price), [2, 3, 3, 3, 4, 4]);
    play.send(0, Command::Buy(0)).unwrap();
    assert_eq!(play.send(0, Command::Buy(0)), Err(Refusal::NotOnOffer));
    assert_eq!(play.player(0).gold, 2);
    play.send(0, Command::Sell(hand(0))).unwrap();
    assert_eq!(play.player(0).gold, 3);
    play.send(0, Command::Buy(1)).unwrap();
    assert_eq!(play.send(0, Command::Buy(2)), Err(Refusal::TooPoor));
}

#[test]
fn a_reroll_costs_1_and_a_freeze_keeps_the_offers_for_nothing() {
    let mut play = Lab::new().start(1);
    play.player(0).level = 6;
    play.send(0, Command::Reroll).unwrap();
    play.send(0, Command::Freeze(true)).unwrap();
    let shop = play.player(0).shop.clone();
    assert_eq!(play.player(0).gold, 3);
    play.jump(2);
    assert_eq!(play.player(0).shop, shop);
    play.jump(3);
    assert_ne!(play.player(0).shop, shop);
}

#[test]
fn shop_levels_cost_5_8_11_12_13_less_1_for_each_round_waited() {
    let mut play = Lab::new().start(1);
    play.jump(2);
    play.jump(3);
    assert_eq!(play.state.players[0].level_cost(&play.setup), Some(3));
    play.player(0).gold = 100;
    for cost in [3, 8, 11, 12, 13] {
        let before = play.player(0).gold;
        play.send(0, Command::LevelUp).unwrap();
        assert_eq!(before - play.player(0).gold, cost);
    }
    assert_eq!(play.send(0, Command::LevelUp), Err(Refusal::TopLevel));
}

#[test]
fn a_shop_offers_3_to_5_units_of_tiers_up_to_its_level() {
    let mut play = Lab::new().start(1);
    for (level, offers) in (1..).zip([3, 4, 4, 4, 5, 5]) {
        (play.player(0).level, play.player(0).gold) = (level, 30);
        let mut highest = None;
        while play.send(0, Command::Reroll).is_ok() {
            let shop = play.player(0).shop.clone();
            assert_eq!(shop.len(), offers);
            highest =
                shop.iter().map(|it| play.setup.unit(it.unwrap()).tier).fold(highest, Ord::max);
        }
        assert_eq!(highest, Some(level));
    }
}

#[test]
fn all_players_draw_on_one_pool() {
    let play = Lab::new().with(|lab| lab.0.config.economy.tiers[0].copies = 1).start(2);
    let offered = |seat: usize| play.state.players[seat].shop.iter().flatten().count();
    assert_eq!([offered(0), offered(1)], [3, 0]);
}

#[test]
fn three_copies_merge_into_an_elite_that_keeps_a_deployed_copys_tile_and_facing() {
    let mut play = Lab::new().start(1);
    buy(&mut play, "Guard").unwrap();
    buy(&mut play, "Guard").unwrap();
    play.send(0, Command::Move { from: hand(1), to: tile(9, 8), facing: Dir::Up }).unwrap();
    buy(&mut play, "Guard").unwrap();
    let stances: Vec<_> =
        play.pieces("Guard").iter().map(|it| (it.elite, it.at, it.facing)).collect();
    assert_eq!(stances, [(true, tile(9, 8), Dir::Up)]);
    play.fight();
    play.until(|play| play.wounds().iter().any(|&wound| wound > 0));
    assert_eq!((play.healths(), play.wounds()), (vec![15_000], vec![150]));
}

#[test]
fn a_full_hand_refuses_purchases() {
    let mut play = Lab::new().start(1);
    (0..10).for_each(|slot| play.put(0, "platform", hand(slot)));
    assert_eq!(buy(&mut play, "Guard"), Err(Refusal::HandFull));
}

/// Round 3's draft, from a deck of six cards that all give `gift`.
fn draft(gift: Gift, seats: u8) -> Play {
    let mut lab = Lab::new();
    lab.0.config.draft.cards = (0..6).map(|nth| Card { name: format!("{nth}"), gift }).collect();
    lab.mode().rounds[2].draft = true;
    let mut play = lab.start(seats);
    play.jump(3);
    play
}

fn gifted_with_a_full_hand() -> Play {
    let mut play = draft(Gift::Unit(0), 1);
    (0..10).for_each(|slot| play.put(0, "Guard", hand(slot)));
    play.send(0, Command::Pick(0)).unwrap();
    assert_eq!(play.player(0).pieces[10].at, tile(8, 4));
    play
}

#[test]
fn a_gift_overflows_to_a_temp_slot_and_moves_to_the_hand_when_there_is_room() {
    let mut play = gifted_with_a_full_hand();
    play.send(0, Command::Sell(hand(6))).unwrap();
    assert_eq!(play.player(0).pieces[9].at, hand(6));
}

#[test]
fn a_gift_still_in_a_temp_slot_is_lost_when_prep_ends() {
    let mut play = gifted_with_a_full_hand();
    play.fight();
    assert_eq!(play.player(0).pieces.len(), 10);
    assert!(play.events.iter().any(|event| matches!(event, Event::GiftLost { .. })));
}

#[test]
fn rounds_3_6_and_9_deal_six_shared_cards_in_a_seeded_order() {
    let setup = bundled();
    assert_eq!((1..=15).filter(|&round| setup.round(round).draft).collect::<Vec<_>>(), [3, 6, 9]);
    let deal = |seed| {
        let mut play = Play::new(setup.clone(), Start { seed, seats: 4 });
        play.jump(3);
        play.state.draft.unwrap()
    };
    assert_eq!((deal(1).offers.len(), deal(1).pickers.len()), (6, 4));
    assert_eq!(deal(1), deal(1));
    assert!((2..6).any(|seed| deal(seed).pickers != deal(1).pickers));
}

#[test]
fn players_pick_in_turn_and_a_card_is_taken_once() {
    let mut play = draft(Gift::Gold(4), 2);
    let [first, second] = play.state.draft.as_ref().unwrap().pickers[..] else { panic!() };
    assert_eq!(play.send(second.0, Command::Pick(0)), Err(Refusal::NotYourPick));
    play.send(first.0, Command::Pick(2)).unwrap();
    assert_eq!(play.send(second.0, Command::Pick(2)), Err(Refusal::NotOnOffer));
    play.send(second.0, Command::Pick(3)).unwrap();
    assert_eq!((play.state.phase, play.player(0).gold), (Phase::Prep, 6 + 4));
}

#[test]
fn the_first_picker_has_30_seconds_and_the_others_16_then_the_pick_is_automatic() {
    let mut play = draft(Gift::Gold(4), 2);
    let waiting = |play: &Play| play.state.draft.as_ref().unwrap().pickers.len();
    assert_eq!(play.until(|play| waiting(play) == 1), 30 * 60);
    assert_eq!(play.until(|play| waiting(play) == 0), 16 * 60);
    assert_eq!([play.player(0).gold, play.player(1).gold], [10, 10]);
}

#[test]
fn nobody_waits_for_a_picker_who_has_left() {
    let mut play = draft(Gift::Platform, 2);
    play.step(|frame| frame.left = Seats(0b11));
    assert_eq!(play.until_phase(Phase::Prep), 2);
    assert_eq!(play.player(0).pieces, [Piece::new(None, hand(0))]);
}

#[test]
fn a_bonus_lasts_for_the_rest_of_the_match() {
    let bonus = Bonus { attack: 10, health: 20, attack_speed: 50, income: 2 };
    let mut play = draft(Gift::Bonus(bonus), 1);
    play.send(0, Command::Pick(0)).unwrap();
    play.jump(5);
    assert_eq!(play.player(0).gold, 8 + 2);
    play.put(0, "Guard", tile(9, 8));
    play.fight();
    assert_eq!(play.times(60, is_attack), [31, 51]);
    assert_eq!((play.healths(), play.wounds()), (vec![12_000], vec![220]));
}
