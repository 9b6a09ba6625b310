//! A thousand presses of each button, in virtual time, while the sticks move at every frame.

use std::ops::Range;
use std::sync::Arc;

use instep_sim::simulation::OpaqueInputs;
use instep_sim::{Fx, Rng};
use serde::{Deserialize, Serialize};

use super::{Action, Input, Typed};

const PRESSES: usize = 1000;

#[derive(Clone, Copy, Debug)]
struct Case {
    seed: u64,
    /// These three are in microseconds.
    tick: u64,
    press: u64,
    frame: u64,
}

fn cases() -> impl Iterator<Item = Case> {
    let first = std::env::var("LATCH_SEED").map_or(0, |seed| seed.parse().unwrap());
    let rates = [10, 30, 60].into_iter().flat_map(|hz| [(hz, 8), (hz, 17)]);
    rates.zip(first..).map(|((hz, ms), seed)| {
        let frame = [4_000, 6_944, 8_000][seed as usize % 3];
        Case { seed, tick: 1_000_000 / hz, press: ms * 1000, frame }
    })
}

/// When one button is down. Some presses follow each other at once, and some are long.
fn presses(case: Case, rng: &mut Rng) -> Vec<Range<u64>> {
    let mut now = 0;
    let press = |index| {
        let soon = index % 2 == 1 && rng.chance(1, 3);
        let start = now + if soon { case.press } else { rng.range(4 * case.tick..=9 * case.tick) };
        now = start + if rng.chance(1, 10) { rng.range(0..=4 * case.tick) } else { 0 } + case.press;
        start..now
    };
    (0..PRESSES).map(press).collect()
}

/// Where some sticks are, each from -32768 to 32767. They sweep, turn back and sometimes jump.
fn move_sticks(sticks: &mut [(i16, i16); 2], rng: &mut Rng) -> [i16; 2] {
    for (at, speed) in &mut *sticks {
        if *speed == 0 || rng.chance(1, 20) {
            *speed = rng.range(256..=4000) * if rng.chance(1, 2) { 1 } else { -1 };
        }
        *at = at.wrapping_add(*speed);
    }
    sticks.map(|(at, _)| at)
}

/// How a type of input is made of `B` buttons and two sticks, and taken apart again.
struct Shape<I, const B: usize> {
    make: fn([bool; B], [i16; 2]) -> I,
    buttons: fn(&I) -> [bool; B],
    analog: fn(&I) -> Vec<i64>,
}

impl<I: Input, const B: usize> Shape<I, B> {
    fn check(&self, latch: impl Fn() -> Typed<I>) {
        for case in cases() {
            if let Err(fault) = self.play(case, &mut latch(), false) {
                panic!("{case:?}: {fault}");
            }
        }
    }

    /// With `latest_only`, the latch is made to forget presses, as a plain variable would.
    fn play(&self, case: Case, latch: &mut Typed<I>, latest_only: bool) -> Result<(), String> {
        let mut rng = Rng::new(case.seed);
        let script: [_; B] = std::array::from_fn(|_| presses(case, &mut rng));
        let end = script.iter().map(|all| all[PRESSES - 1].end).max().unwrap() + 9 * case.tick;
        let (mut sticks, mut recent, mut ticks) = ([(0, 0); 2], Vec::new(), Vec::new());
        for now in (0..end).step_by(case.frame as usize) {
            let down = script.each_ref().map(|all| {
                all.get(all.partition_point(|press| press.end <= now))
                    .is_some_and(|p| p.start <= now)
            });
            let input = (self.make)(down, move_sticks(&mut sticks, &mut rng));
            recent.push((self.analog)(&input));
            latch.set(&[input]);
            // Now and then the network's thread is late, and takes two ticks at once.
            let due = ((now + case.frame) / case.tick) as usize;
            while ticks.len() < due
                && (ticks.len() + 1 != due || due % 50 != 49 || recent.len() == 1)
            {
                if latest_only {
                    latch.latch.settle();
                }
                let taken = latch.take();
                let (analog, latest) = ((self.analog)(&taken), recent.len() - 1);
                let last_tick = &recent[latest.saturating_sub((case.tick / case.frame) as usize)..];
                if let Some(i) =
                    (0..analog.len()).find(|&i| last_tick.iter().all(|r| r[i] != analog[i]))
                {
                    return Err(format!("stick {i} is {} after {recent:?} at {now}", analog[i]));
                }
                recent.drain(..latest);
                ticks.push((now, (self.buttons)(&taken)));
            }
        }
        (0..B).try_for_each(|button| {
            let down: Vec<_> = ticks.iter().map(|(at, down)| (*at, down[button])).collect();
            judge(case, &script[button], &down).map_err(|fault| format!("button {button}: {fault}"))
        })
    }
}

/// Compares the presses of one button with the time of each tick and whether it was down then.
fn judge(case: Case, presses: &[Range<u64>], ticks: &[(u64, bool)]) -> Result<(), String> {
    let runs = ticks.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1);
    let played: Vec<_> = runs.map(|run| run[0].0..run[run.len() - 1].0 + case.tick).collect();
    if played.len() != presses.len() {
        let first = presses
            .iter()
            .zip(&played)
            .find(|(real, played)| played.start > real.end + 4 * case.tick);
        return Err(format!(
            "from {first:?}, {} of {} presses were played",
            played.len(),
            presses.len()
        ));
    }
    // A press may wait for the next tick, for a late thread, for another button, and for a
    // press just before it and its release.
    let is_wrong = |(real, played): &(&Range<u64>, &Range<u64>)| {
        played.end - played.start > real.end - real.start + case.frame + 2 * case.tick
            || played.start > real.start + case.frame + 5 * case.tick
    };
    match presses.iter().zip(&played).find(is_wrong) {
        Some((real, played)) => Err(format!("the press {real:?} was played as {played:?}")),
        None => Ok(()),
    }
}

fn mask(buttons: &[bool]) -> u8 {
    buttons.iter().rev().fold(0, |mask, &down| mask << 1 | u8::from(down))
}

fn bits<const B: usize>(mask: u8) -> [bool; B] {
    std::array::from_fn(|bit| mask >> bit & 1 == 1)
}

const BARE_MASK: Shape<u8, 4> =
    Shape { make: |down, _| mask(&down), buttons: |&mask| bits(mask), analog: |_| Vec::new() };

#[test]
fn a_mask_that_is_the_whole_input() {
    BARE_MASK.check(Typed::new);
}

#[test]
fn the_judge_notices_lost_presses() {
    let fault = BARE_MASK.play(cases().next().unwrap(), &mut Typed::new(), true).unwrap_err();
    assert!(fault.ends_with("of 1000 presses were played"), "{fault}");
}

#[test]
fn a_pad_with_every_kind_of_field() {
    #[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
    struct Pad {
        stick: (i16, i8),
        jump: bool,
        trigger: u8,
        action: Action,
        buttons: u16,
        mouse: (u16, u16),
        item: Option<u8>,
        dpad: i8,
        aim: Option<(Fx, f32)>,
    }
    let shape = Shape::<Pad, 7> {
        make: |down, [x, y]| Pad {
            stick: (x, (y >> 8) as i8),
            jump: down[0],
            trigger: (x >> 8) as u8,
            action: if down[1] { Action::Cast(9) } else { Action::Idle },
            buttons: u16::from(mask(&down[2..5])) << 7,
            mouse: (x as u16 / 34, y as u16 / 256 + 400),
            item: down[5].then_some(3),
            dpad: -i8::from(down[6]),
            aim: Some((Fx::from_bits(x.into()), f32::from(y) / 32768.0)),
        },
        buttons: |pad| {
            let [a, b, c] = bits((pad.buttons >> 7) as u8);
            let cast = pad.action == Action::Cast(9);
            [pad.jump, cast, a, b, c, pad.item == Some(3), pad.dpad == -1]
        },
        analog: |Pad { stick, trigger, mouse, aim, .. }| {
            let (x, y) = aim.unwrap_or_default();
            let aim = [x.to_bits().into(), y.to_bits().into()];
            [[stick.0.into(), stick.1.into()], [mouse.0.into(), mouse.1.into()], aim]
                .into_iter()
                .flatten()
                .chain([i64::from(*trigger)])
                .collect()
        },
    };
    shape.check(Typed::new);
}

#[test]
fn opaque_bytes_with_a_mask_between_sticks() {
    let shape = Shape::<(u8, u8, i16, u16), 3> {
        make: |down, [x, y]| ((y >> 8) as u8, mask(&down), x, y as u16 / 64),
        buttons: |input| bits(input.1),
        analog: |&(axis, _, stick, mouse)| vec![axis.into(), stick.into(), mouse.into()],
    };
    shape.check(|| Typed::with(Arc::new(OpaqueInputs)));
}
