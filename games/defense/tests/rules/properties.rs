//! What holds whatever the players do, and whatever the setup is.

use std::collections::BTreeSet;

use instep_defense::area::{BOARD, HAND, TEMP, tile};
use instep_defense::*;
use instep_sim::grid::{Cell, Dir};
use instep_sim::{Rng, Seat, Seats, Start};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::*;

type Verdict = Result<(), String>;

fn ensure(holds: bool, broken: impl FnOnce() -> String) -> Verdict {
    if holds { Ok(()) } else { Err(broken()) }
}

/// Mostly about pieces that exist and tiles nearby, so that many are legal.
fn any_command(player: &Player, rng: &mut Rng) -> Command {
    let cell = |rng: &mut Rng| match rng.below(20) {
        0 => Cell::new(rng.range(..), rng.range(..)),
        _ => tile(rng.range(7..=13), rng.range(0..=10)),
    };
    let piece = |rng: &mut Rng| match rng.choose(&player.pieces) {
        Some(piece) if rng.chance(9, 10) => piece.at,
        _ => cell(rng),
    };
    let facing = *rng.choose(&Dir::ALL).unwrap();
    match rng.below(40) {
        0..3 => Command::Pick(rng.range(0..8)),
        3..9 => Command::Buy(rng.range(0..6)),
        9 => Command::Sell(piece(rng)),
        10 => Command::Reroll,
        11 => Command::Freeze(rng.chance(1, 2)),
        12..14 => Command::LevelUp,
        14..18 => Command::Turn { at: piece(rng), facing },
        18..23 => Command::Move { from: piece(rng), to: piece(rng), facing },
        23..39 => Command::Move { from: piece(rng), to: cell(rng), facing },
        _ => Command::Ready(rng.chance(1, 2)),
    }
}

fn pieces_stand_legally(Play { setup, state, .. }: &Play) -> Verdict {
    for player in state.players.iter() {
        let mut taken = BTreeSet::new();
        for piece in &player.pieces {
            let under_a_unit = piece.unit.is_none() && piece.is_deployed();
            let owner =
                piece.owner.map(|at| player.piece_at(at).and_then(|it| setup.summon(it.unit?)));
            let legal = if BOARD.contains(piece.at) {
                player.check_tile(setup, state.stage, piece, piece.at).is_ok()
            } else {
                HAND.contains(piece.at)
                    || TEMP.contains(piece.at) && player.free_hand_slot().is_none()
            };
            let alone = taken.insert((piece.at, under_a_unit));
            let owned = owner.is_none_or(|summon| summon == piece.unit);
            ensure(legal && alone && owned, || format!("illegal tile: {piece:?} in {player:?}"))?;
        }
        let limit = usize::from(setup.config().economy.board_limit);
        ensure(player.deployed().count() <= limit, || "too many units".into())?;
    }
    Ok(())
}

fn battles_stay_in_their_fields(Play { setup, state, .. }: &Play) -> Verdict {
    for field in &state.fields {
        let (ground, rect) = (field.ground(setup, state), field.arena.rect());
        for enemy in &field.enemies {
            let cell = Cell::containing(enemy.position(setup, ground));
            ensure(rect.contains(cell), || format!("outside its field: {enemy:?}"))?;
        }
        for (number, fighter) in (0..).zip(&field.fighters) {
            let unit = setup.unit(fighter.unit);
            let legal = unit
                .may_stand(ground.tile(fighter.at).unwrap(), field.arena == area::Arena::Normal);
            let alone = field.fighters.iter().filter(|it| it.at == fighter.at).count() == 1;
            let load = field.enemies.iter().filter(|it| it.blocker == Some(number)).count();
            let placed = legal && alone && rect.contains(fighter.at) && fighter.at.x != 10;
            let sound = load <= usize::from(unit.block)
                && fighter.health <= fighter.max_health(setup, state);
            ensure(placed && sound, || format!("illegal fighter: {fighter:?}"))?;
        }
    }
    Ok(())
}

fn the_pool_adds_up(Play { setup, state, .. }: &Play) -> Verdict {
    let mut copies: Vec<_> = state.pool.iter().map(|&copies| u32::from(copies)).collect();
    let offers = state.draft.iter().flat_map(|draft| &draft.offers);
    let on_cards = offers.filter(|offer| offer.taken_by.is_none()).filter_map(|offer| offer.unit);
    let in_shops = state.players.iter().flat_map(|player| player.shop.iter().flatten().copied());
    on_cards.chain(in_shops).for_each(|unit| copies[usize::from(unit.0)] += 1);
    for piece in state.players.iter().flat_map(|it| &it.pieces).filter(|it| it.owner.is_none()) {
        if let Some(unit) = piece.unit {
            copies[usize::from(unit.0)] += if piece.elite { 3 } else { 1 };
        }
    }
    let all = setup.units().map(|(_, unit)| unit.tier.map_or(0, |it| setup.tier(it).copies.into()));
    ensure(all.eq(copies.iter().copied()), || format!("the pool is off: {copies:?}"))
}

/// Works each player's gold out from the tick's events and the state `before` it.
fn gold_adds_up(before: &State, Play { setup, state, events }: &Play) -> Verdict {
    for (seat, player) in state.survivors() {
        let was = &before.players[seat.index()];
        let change = |event: &Event| match *event {
            Event::Done { seat: by, command, .. } if by == seat => match command {
                Command::Buy(slot) => -i32::from(setup.price(was.shop[usize::from(slot)].unwrap())),
                Command::Sell(_) => 1,
                Command::Reroll => -1,
                Command::LevelUp => {
                    let cost = [5, 8, 11, 12, 13][usize::from(was.level) - 1];
                    (i32::from(was.waited) - cost).min(0)
                }
                Command::Pick(card) => {
                    match setup
                        .card(before.draft.as_ref().unwrap().offers[usize::from(card)].card)
                        .gift
                    {
                        content::Gift::Gold(gold) => gold.into(),
                        _ => 0,
                    }
                }
                _ => 0,
            },
            _ => 0,
        };
        let expected = if state.round == before.round {
            i32::from(was.gold) + events.iter().map(change).sum::<i32>()
        } else {
            i32::from((3 + state.round).min(12) + player.bonus.income)
        };
        ensure(i32::from(player.gold) == expected, || format!("gold is off after {events:?}"))?;
    }
    Ok(())
}

fn all_hold(before: &State, play: &Play) -> Verdict {
    pieces_stand_legally(play)?;
    the_pool_adds_up(play)?;
    gold_adds_up(before, play)?;
    battles_stay_in_their_fields(play)
}

/// Plays a tick in which each seat follows the bot, does something at random, leaves or returns.
fn unruly_tick(play: &mut Play, rng: &mut Rng) {
    let input = |(seat, player): (u8, &Player)| match rng.below(8) {
        0 => bot(&play.setup, &play.state, Seat(seat), rng),
        1..6 => Some(any_command(player, rng)),
        _ => None,
    };
    let inputs = (0..).zip(play.state.players.iter()).map(input).collect();
    let mut seats =
        |odds| if rng.chance(1, odds) { Seats::from(Seat(rng.range(0..5))) } else { Seats::NONE };
    let (left, joined) = (seats(3000), seats(100));
    play.events.clear();
    play.step(|frame| (frame.inputs, frame.left, frame.joined) = (inputs, left, joined));
}

/// The bundled game with a draft in every round, short battles, and LP to reach the bosses.
fn brisk() -> Setup {
    let mut lab = Lab(Content::read(FILES).unwrap());
    (lab.0.config.leak_cap, lab.0.config.settlement_time, lab.0.config.boss_overtime_after) =
        (2, 0, 5);
    (lab.0.config.move_scale, lab.0.config.boss_overtime_drain_per_sec) = (instep_sim::fx!(2), 5);
    lab.0.config.hidden_core_min_lp = 1;
    lab.mode().final_assault.pool_percent = [1; 4];
    for group in lab.0.waves.values_mut().flatten() {
        (group.at, group.every) = (group.at / 20, group.every / 20);
    }
    for round in &mut lab.mode().rounds {
        (round.draft, round.combat_time_limit, round.strength) =
            (true, Some(6), round.strength / 4);
    }
    Setup::new(lab.0, None, None).unwrap()
}

/// Replaces one number somewhere in `value`.
fn mutate(value: &mut Value, rng: &mut Rng) {
    let children: Vec<_> = match value {
        Value::Array(items) if rng.chance(1, 30) => {
            return items.truncate(rng.range(0..2u8).into());
        }
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Bool(flag) => return *flag = !*flag,
        _ => {
            return *value =
                json!(rng.choose(&[0, 0, 1, 1, 2, 10, 100, 255, 2000, 65_535]).unwrap());
        }
    };
    let nth = rng.below(children.len() as u32) as usize;
    children.into_iter().nth(nth).into_iter().for_each(|child| mutate(child, rng));
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = prop::test_runner::RngSeed::Fixed(7);
    let mut config = ProptestConfig {
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    config
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn random_commands_break_no_invariant(seed: u64, seats in 1..=4u8) {
        let (mut play, mut rng) = (Play::new(brisk(), Start { seed, seats }), Rng::new(!seed));
        while play.state.outcome().is_none() {
            let before = play.state.clone();
            unruly_tick(&mut play, &mut rng);
            prop_assert_eq!(all_hold(&before, &play), Ok(()));
        }
    }

    #[test]
    fn any_setup_that_is_accepted_plays_without_a_panic(seed: u64, seats in 0..=5u8) {
        let (mut content, mut rng) = (json!(brisk()), Rng::new(seed));
        for _ in 0..80 {
            let mut changed = content.clone();
            mutate(&mut changed, &mut rng);
            if serde_json::from_value::<Setup>(changed.clone()).is_ok() {
                content = changed;
            }
        }
        let mut play = Play::new(serde_json::from_value(content).unwrap(), Start { seed, seats });
        for _ in 0..10_000 {
            unruly_tick(&mut play, &mut rng);
            prop_assert_eq!(battles_stay_in_their_fields(&play), Ok(()));
        }
    }
}

#[test]
fn the_invariants_catch_planted_faults() {
    let plant = |fault: fn(&mut Play)| {
        let mut play = Lab::new().battle(&[]);
        play.run(1);
        let before = play.state.clone();
        assert_eq!(all_hold(&before, &play), Ok(()));
        fault(&mut play);
        all_hold(&before, &play).unwrap_err()
    };
    assert!(plant(|play| play.put(0, "Guard", tile(12, 4))).starts_with("illegal tile"));
    assert!(plant(|play| play.put(0, "Guard", hand(0))).starts_with("the pool is off"));
    assert!(plant(|play| play.player(0).gold += 1).starts_with("gold is off"));
    assert!(plant(|play| play.enemy(0).route = RouteId::POST).starts_with("outside its field"));
}

#[test]
fn bots_finish_matches_without_a_refused_command() {
    for seats in 1..=4 {
        let (mut play, mut rng) =
            (Play::new(bundled(), Start { seed: seats.into(), seats }), Rng::new(0));
        while play.state.outcome().is_none() {
            let inputs = (0..seats)
                .map(|seat| bot(&play.setup, &play.state, Seat(seat), &mut rng))
                .collect();
            play.events.clear();
            play.step(|frame| frame.inputs = inputs);
            assert!(
                !play.events.iter().any(|it| matches!(it, Event::Refused { .. })),
                "{:?}",
                play.events
            );
            assert!(play.state.phase != Phase::Prep || play.state.clock < 200, "a bot dithers");
        }
        assert!(play.state.round > 9, "{seats} bots fell in round {}", play.state.round);
    }
}
