//! Whole runs, by the bot and by seeded chance.

use instep_sim::{Bot, Frame, Game, Pilot, Rng, Seat, Seats, Start, Tick, encoding};
use instep_tactics::*;

use crate::arena::*;

/// Plays the bot in every seat, with its commands `delay` ticks late. Returns the end and the events.
fn bots_play(setup: &Setup, start: Start, delay: u32) -> (State, Vec<Event>) {
    bots_play_as(&[], setup, start, delay)
}

/// The seats choose the `heroes`.
fn bots_play_as(heroes: &[u8], setup: &Setup, start: Start, delay: u32) -> (State, Vec<Event>) {
    let (mut state, mut events) = (Tactics::start(setup, &start), Vec::new());
    let pilot =
        |seat| Pilot::<Tactics>::new(std::sync::Arc::new(TacticsBot), Seat(seat), start.seed);
    let mut pilots: Vec<_> = (0..start.seats).map(pilot).collect();
    let mut queue: std::collections::VecDeque<_> =
        (0..delay).map(|_| vec![None; pilots.len()]).collect();
    for seen in (0..50_000).map(Tick) {
        let due = seen.next() + delay;
        queue.push_back(pilots.iter_mut().map(|it| it.input(setup, &state, seen, due)).collect());
        let mut frame = Frame::new(seen.next(), queue.pop_front().unwrap());
        if seen == Tick::ZERO {
            frame.chosen = (0..).zip(heroes).map(|(seat, &hero)| choice(seat, hero)).collect();
        }
        Tactics::step(setup, &mut state, &frame, &mut events);
        if let Phase::Over(_) = state.phase {
            return (state, events);
        }
    }
    panic!("{start:?} does not end");
}

#[test]
fn the_bot_wins_most_runs_but_not_all_and_is_never_refused() {
    let setup = bundled();
    for seats in 1..=3 {
        let won = (0..100).filter(|&seed| {
            let (end, events) = bots_play(&setup, Start { seed, seats }, 0);
            assert!(!events.iter().any(|it| matches!(it, Event::Refused { .. })), "seed {seed}");
            end.phase == Phase::Over(Team::Players)
        });
        let won = won.count();
        println!("{seats} seats: {won} of 100 runs won");
        assert!((60..100).contains(&won));
    }
}

#[test]
fn the_bot_plays_every_party_to_the_end_and_is_never_refused() {
    let setup = bundled();
    for party in (0..27).map(|number| [number / 9, number / 3 % 3, number % 3]) {
        let won = (0..6).filter(|&seed| {
            let (end, events) = bots_play_as(&party, &setup, Start { seed, seats: 3 }, 0);
            assert!(!events.iter().any(|it| matches!(it, Event::Refused { .. })), "{party:?}");
            assert_eq!([0, 1, 2].map(|slot| end.hero(slot).unwrap().kind), party.map(Kind::Hero));
            end.phase == Phase::Over(Team::Players)
        });
        println!("{party:?}: {} of 6 runs won", won.count());
    }
}

#[test]
fn the_bot_finishes_its_runs_when_its_commands_arrive_late() {
    let setup = bundled();
    let won = (0..20).map(|seed| bots_play(&setup, Start { seed, seats: 3 }, 20).0.phase);
    assert!(won.filter(|&it| it == Phase::Over(Team::Players)).count() >= 10);
}

/// The bot's command, one that is nearly legal, or one that is wild.
fn any_command(setup: &Setup, state: &State, seat: Seat, rng: &mut Rng) -> Option<Command> {
    let wild = [i16::MIN, -1, 0, 255, i16::MAX];
    let hero = if rng.chance(1, 20) { rng.range(0..=u8::MAX) } else { rng.range(0..3) };
    let near = state.battle.entity(EntityId(hero.into())).map_or(at(0, 0), |it| it.cell);
    let cell = match rng.chance(1, 20) {
        true => at(*rng.choose(&wild)?, *rng.choose(&wild)?),
        false => near + at(rng.range(-3..=3), rng.range(-3..=3)),
    };
    let action = match rng.below(40) {
        0 => return Some(Command::EndTurn),
        1 => Action::Use { ability: rng.range(0..=u8::MAX), target: cell },
        2..6 => Action::Move(cell),
        6..14 => Action::Use { ability: rng.range(0..4), target: cell },
        _ => return TacticsBot.input(setup, state, seat, rng),
    };
    Some(Command::Order { hero, action })
}

fn assert_sound(setup: &Setup, state: &State, seed: u64) {
    let battle = &state.battle;
    for (id, entity) in battle.standing() {
        assert_eq!(battle.occupant(entity.cell).map(|it| it.0), Some(id), "seed {seed}");
        assert!(entity.health <= entity.kind.full_health(setup), "seed {seed}");
    }
    let occupied = battle.bounds().cells().filter(|&cell| battle.occupant(cell).is_some());
    assert_eq!(occupied.count(), battle.standing().count(), "seed {seed}");
    let both_stand = [Team::Players, Team::Enemies].iter().all(|&it| battle.team(it).count() > 0);
    assert_eq!(matches!(state.phase, Phase::Turn(_)), both_stand, "seed {seed}");
}

/// Plays any commands while players come and go, and checks every tick.
fn play_wildly(setup: &Setup, seed: u64, ticks: u32) {
    let mut rng = Rng::new(seed);
    let seats = rng.range(1..=3);
    let mut state = Tactics::start(setup, &Start { seed, seats });
    for tick in (1..=ticks).map(Tick) {
        let inputs = (0..seats).map(|seat| any_command(setup, &state, Seat(seat), &mut rng));
        let mut frame = Frame::new(tick, inputs.collect());
        if rng.chance(1, 50) {
            let present = Seats::first(seats) & Seats(rng.range(0..8) | rng.range(0..8));
            (frame.joined, frame.left) = (present - state.present, state.present - present);
            frame.chosen = frame.joined.iter().map(|it| choice(it.0, rng.range(0..4))).collect();
        }
        if let Some(command) = frame.inputs[0] {
            let (mut copy, mut events) = (state.clone(), Vec::new());
            let refused = copy.obey(setup, Seat(0), command, &mut events).is_err();
            assert!(!refused || (copy == state && events.is_empty()), "seed {seed}: {command:?}");
        }
        Tactics::step(setup, &mut state, &frame, &mut Vec::new());
        assert_sound(setup, &state, seed);
    }
    assert_eq!(encoding::decode(&encoding::encode(&state).unwrap()), Ok(state), "seed {seed}");
}

#[test]
fn any_commands_keep_a_run_sound_and_a_refused_one_changes_nothing() {
    let mut setup = bundled();
    (setup.rules.action_ticks, setup.rules.turn_ticks) = (1, 40);
    (0..100).for_each(|seed| play_wildly(&setup, seed, 1000));
}

/// Mostly from 1 to `most`, and now and then an extreme.
fn number<T: TryFrom<u16> + Default>(rng: &mut Rng, most: u16) -> T {
    let extreme = *rng.choose(&[0, 12, 255, u16::MAX]).unwrap();
    let number = if rng.chance(1, 25) { extreme } else { rng.range(1..=most) };
    number.try_into().unwrap_or_default()
}

fn any_ability(rng: &mut Rng) -> Ability {
    use {CellState::*, Shape::*};
    let (size, range) = (number(rng, 4), number::<u8>(rng, 6) / 2);
    let shapes =
        [Cell, Adjacent, Radius(size), Square(size), CardinalLine(size), DiagonalLine(size)];
    let (kind, state) =
        (rng.range(0..6u8), *rng.choose(&[Burning, Slippery, Sticky, Oily, Pit]).unwrap());
    Ability {
        name: "any".into(),
        shape: shapes[usize::from(kind)],
        spares_centre: kind > 0 && rng.chance(1, 2),
        range: if kind < 4 { range } else { 0 },
        needs_sight: rng.chance(1, 2),
        damage: number(rng, 4),
        heal: number(rng, 2),
        push: rng.chance(1, 2),
        leaves: rng.chance(2, 3).then(|| Leaves { state, turns: number(rng, 3) }),
        cooldown: number::<u8>(rng, 3) / 2,
    }
}

#[test]
fn any_setup_that_passes_the_check_can_be_played() {
    let (bundled, mut played) = (bundled(), 0);
    for seed in 0..400 {
        let (mut setup, rng) = (bundled.clone(), &mut Rng::new(seed));
        setup.rules = Rules {
            ticks_per_second: 30,
            turn_ticks: number(rng, 20),
            action_ticks: number(rng, 1),
            interlude_ticks: number(rng, 3),
            burn_damage: number(rng, 2),
            collision_damage: number(rng, 3),
            cover_health: number(rng, 5),
            revive_health: number(rng, 30),
        };
        for unit in setup.heroes.iter_mut().chain(&mut setup.enemies) {
            (unit.health, unit.movement, unit.flies) =
                (number(rng, 20), number(rng, 5), rng.chance(1, 4));
            unit.abilities = vec![any_ability(rng)];
        }
        if Tactics::check_setup(&setup).is_ok() {
            played += 1;
            play_wildly(&setup, seed, 400);
        }
    }
    assert!((50..400).contains(&played), "{played}");
}

#[test]
fn a_setup_without_heroes_layouts_or_battles_is_refused() {
    let edits: [fn(&mut Setup); 4] = [
        |it| it.heroes.truncate(2),
        |it| it.layouts.pool.clear(),
        |it| it.run.clear(),
        |it| it.run[0].enemies.clear(),
    ];
    for edit in edits {
        let mut setup = bundled();
        edit(&mut setup);
        assert!(Tactics::check_setup(&setup).unwrap_err().contains("there must be"));
    }
}

#[test]
fn a_setup_at_every_limit_can_be_played() {
    let mut setup = bundled();
    let ability = Ability {
        name: "all".into(),
        shape: Shape::Square(4),
        damage: 1,
        push: true,
        needs_sight: true,
        ..ranged()
    };
    for unit in setup.heroes.iter_mut().chain(&mut setup.enemies) {
        (unit.movement, unit.abilities) = (12, vec![ability.clone(); 4]);
    }
    let spawns: Vec<_> =
        (0..13).map(|number| at(20 + number % 4 * 6, 20 + number / 4 * 6)).collect();
    let layout = &mut setup.layouts.pool[0];
    (layout.width, layout.height) = (255, 255);
    (layout.player_spawns, layout.enemy_spawns) = (spawns[..3].into(), spawns[3..].into());
    layout.cover_spawns = layout.bounds().cells().filter(|cell| cell.x > 60).collect();
    setup.layouts.pool.truncate(1);
    setup.run[0].enemies = vec!["Ram".into(); 10];
    (setup.rules.action_ticks, setup.rules.turn_ticks) = (0, 1);
    setup.check().unwrap();

    let (mut state, mut events) =
        (Tactics::start(&setup, &Start { seed: 0, seats: 1 }), Vec::new());
    (1..=4).for_each(|tick| {
        Tactics::step(&setup, &mut state, &Frame::idle(Tick(tick), 1), &mut events)
    });
    assert!(events.iter().any(|it| matches!(it, Event::Hurt { .. })));
    assert_sound(&setup, &state, 0);
}
