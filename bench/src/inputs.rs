//! What the players do: made up, or recorded from people.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use instep_sim::{Data, Rng};
use serde::Deserialize;

/// Ticks a second, wherever inputs are played over a network.
pub const RATE: u32 = 60;

/// The type of all made-up inputs but commands.
pub type Pad = [u8; 8];

/// One seat's input for one tick, as a game would declare it.
pub trait Input: Data + Clone + Default + Eq + AsRef<[u8]> + for<'a> TryFrom<&'a [u8]> {
    /// A command is played once. Anything else is a control, held until it changes.
    const IS_COMMAND: bool;
}

impl Input for [u8; 4] {
    const IS_COMMAND: bool = false;
}

impl Input for [u8; 8] {
    const IS_COMMAND: bool = false;
}

impl Input for [u8; 16] {
    const IS_COMMAND: bool = true;
}

impl Input for Vec<u8> {
    const IS_COMMAND: bool = true;
}

/// Evaluates `$body` with `$I` as the [`Input`] type of `$inputs`; for commands of varying size,
/// which neither rival can carry, evaluates `$varying` if it is given.
macro_rules! typed {
    ($inputs:expr, $I:ident => $body:expr) => {
        typed!($inputs, $I => $body, { type $I = Vec<u8>; $body })
    };
    ($inputs:expr, $I:ident => $body:expr, $varying:expr) => {
        match $inputs.size {
            Some(4) => { type $I = [u8; 4]; $body }
            Some(8) => { type $I = [u8; 8]; $body }
            Some(_) => { type $I = [u8; 16]; $body }
            None => $varying,
        }
    };
}
pub(crate) use typed;

/// The inputs of a whole match.
pub struct Inputs {
    pub kind: String,
    /// The bytes of each input: 4, 8 or 16, or `None` if they vary.
    pub size: Option<usize>,
    /// By seat, then by tick.
    seats: Vec<Vec<Vec<u8>>>,
}

impl Inputs {
    /// Eight zeros.
    pub fn idle(seats: u8, ticks: usize, seed: u64) -> Self {
        Self::made_up("idle", 8, seats, ticks, seed, |_, _| {})
    }

    /// Two 16-bit axes, 16 buttons and two triggers, of which something changes on a third of ticks.
    pub fn pad(seats: u8, ticks: usize, seed: u64) -> Self {
        Self::pad_changing("pad", 3, seats, ticks, seed)
    }

    /// The same pad, of which something changes on one tick in 30.
    pub fn calm(seats: u8, ticks: usize, seed: u64) -> Self {
        Self::pad_changing("calm", 30, seats, ticks, seed)
    }

    /// Each input is the number of its tick.
    pub fn numbered(seats: u8, ticks: usize) -> Self {
        let seat = (0..ticks as u64).map(|tick| tick.to_le_bytes().into()).collect();
        Self { kind: "numbered".into(), size: Some(8), seats: vec![seat; seats.into()] }
    }

    fn pad_changing(kind: &str, one_in: u32, seats: u8, ticks: usize, seed: u64) -> Self {
        Self::made_up(kind, 8, seats, ticks, seed, |pad, rng| match rng.below(10 * one_in) {
            0..7 => {
                for axis in &mut pad.as_chunks_mut().0[..2] {
                    let step = rng.below(8193) as i16 - 4096;
                    *axis = i16::from_le_bytes(*axis).saturating_add(step).to_le_bytes();
                }
            }
            7..9 => pad[4 + rng.below(2) as usize] ^= 1 << rng.below(8),
            9 => pad[6 + rng.below(2) as usize] = rng.next_u64() as u8,
            _ => {}
        })
    }

    /// Sixteen zeros, but for sixteen random bytes on one tick in 30.
    pub fn cmd(seats: u8, ticks: usize, seed: u64) -> Self {
        Self::made_up("cmd", 16, seats, ticks, seed, |command, rng| match rng.below(30) {
            0 => command.fill_with(|| rng.next_u64() as u8),
            _ => command.fill(0),
        })
    }

    fn made_up(
        kind: &str,
        size: usize,
        seats: u8,
        ticks: usize,
        seed: u64,
        change: impl Fn(&mut [u8], &mut Rng),
    ) -> Self {
        let (mut rng, mut input) = (Rng::new(seed), vec![0; size]);
        let mut next = || {
            change(&mut input, &mut rng);
            input.clone()
        };
        let seats = (0..seats).map(|_| (0..ticks).map(|_| next()).collect()).collect();
        Self { kind: kind.into(), size: Some(size), seats }
    }

    pub fn seats(&self) -> u8 {
        self.seats.len() as u8
    }

    pub fn ticks(&self) -> usize {
        self.seats[0].len()
    }

    /// Such as "pad, 4 players".
    pub fn name(&self) -> String {
        format!("{}, {} players", self.kind, self.seats())
    }

    /// What `seat` does at `tick`. Past its end, the match repeats.
    pub fn get<I: Input>(&self, seat: usize, tick: usize) -> I {
        let input = I::try_from(&self.seats[seat][tick % self.ticks()][..]);
        input.ok().expect("the type is chosen by the size")
    }
}

/// A recorded match.
pub struct Trace {
    pub inputs: Inputs,
    /// The size of its bare inputs under `xz -9e`.
    pub xz_bytes: u64,
}

/// A line of `index.json`.
#[derive(Deserialize)]
struct Entry {
    name: String,
    kind: String,
    players: u8,
    /// Without it, each input has a u16 length before it.
    bytes_per_player: Option<usize>,
    xz_9e: u64,
}

/// The traces in `dir`.
pub fn traces(dir: &Path) -> Result<Vec<Trace>> {
    let read = |name: &str| {
        let path = dir.join(name);
        fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
    };
    let index: Vec<Entry> = serde_json::from_slice(&read("index.json")?).context("index.json")?;
    let trace = |entry: &Entry| parse(entry, &read(&entry.name)?).context(entry.name.clone());
    index.iter().map(trace).collect()
}

fn parse(entry: &Entry, mut bytes: &[u8]) -> Result<Trace> {
    let size = entry.bytes_per_player;
    ensure!(matches!(size, None | Some(4 | 8 | 16)), "inputs must be of 4, 8 or 16 bytes, or vary");
    ensure!(entry.players > 0 && !bytes.is_empty(), "it is empty");
    let mut seats = vec![Vec::new(); entry.players.into()];
    while !bytes.is_empty() {
        for seat in &mut seats {
            let prefix = || Some(u16::from_le_bytes(bytes.split_off(..2)?.try_into().ok()?).into());
            let input = size.or_else(prefix).and_then(|size| bytes.split_off(..size));
            seat.push(input.context("it ends inside a tick")?.to_vec());
        }
    }
    Ok(Trace { inputs: Inputs { kind: entry.kind.clone(), size, seats }, xz_bytes: entry.xz_9e })
}

/// For each kind of trace, the first two seats of its matches end to end: `ticks` of them in all,
/// with as many from the middle of each match.
pub fn duels(traces: &[Trace], ticks: usize) -> Vec<Inputs> {
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for Trace { inputs, .. } in traces.iter().filter(|trace| trace.inputs.seats() >= 2) {
        kinds.entry((&inputs.kind, inputs.size)).or_default().push(inputs);
    }
    let duel = |((kind, size), matches): ((&String, _), Vec<&Inputs>)| {
        let each = ticks.div_ceil(matches.len());
        let middle = |inputs: &Inputs, seat: usize| -> Vec<_> {
            let before = inputs.ticks().saturating_sub(each) / 2;
            inputs.seats[seat].iter().skip(before).take(each).cloned().collect()
        };
        let seats = (0..2).map(|seat| matches.iter().flat_map(|it| middle(it, seat)).collect());
        Inputs { kind: kind.clone(), size, seats: seats.collect() }
    };
    kinds.into_iter().map(duel).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn made_up_inputs_change_as_often_as_documented() {
        let [pad, cmd] = [Inputs::pad, Inputs::cmd].map(|make| make(1, 30_000, 1).seats.remove(0));
        let changes = pad.windows(2).filter(|pair| pair[0] != pair[1]).count();
        let commands = cmd.iter().filter(|command| **command != [0; 16]).count();
        assert!((9_700..10_300).contains(&changes) && (900..1_100).contains(&commands));
    }

    #[test]
    fn a_trace_is_read_seat_by_seat_and_must_be_whole() {
        let (name, kind) = Default::default();
        let entry = Entry { name, kind, players: 2, bytes_per_player: None, xz_9e: 0 };
        let bytes = [1, 0, 7, 0, 0, 0, 0, 2, 0, 8, 9];
        let seats = parse(&entry, &bytes).unwrap().inputs.seats;
        assert_eq!(seats, [[vec![7], vec![]], [vec![], vec![8, 9]]]);
        assert!(parse(&entry, &bytes[..10]).is_err() && parse(&entry, &bytes[..7]).is_err());
    }
}
