//! Playing, seeking and verifying replays, and reading desync reports.

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::path::PathBuf;
use std::ptr;

use instep_replay::{Info, RawPlayer, RawReport, Replay};
use instep_sim::simulation::Cue;
use instep_sim::{Simulation, Tick};

use crate::boundary::arguments::{self, Place};
use crate::boundary::error::{Answer, Result, guard, in_file};
use crate::boundary::growable::{Form, growable};
use crate::boundary::handles::Handles;
use crate::boundary::lent::Lent;
use crate::game::world::{World, cue_bytes};
use crate::{InstepBytes, InstepGame, InstepResult};

/// A replay that plays in a world.
pub struct InstepReplay {
    path: PathBuf,
    info: Info,
    player: RawPlayer,
    world: World,
    /// Those of the last step that have not been taken.
    cues: std::vec::IntoIter<Box<dyn Cue>>,
    lent_cue: Lent,
    lent_info: Lent,
}

static REPLAYS: Handles<InstepReplay> = Handles::new("replay");

fn with_replay<T: Answer>(
    replay: *mut InstepReplay,
    body: impl FnOnce(&mut InstepReplay) -> Result<T>,
) -> InstepResult {
    guard(|| REPLAYS.with(replay, body))
}

/// Opens a replay, starts `world`, and takes it to the replay's first tick.
///
/// Threads: any; callbacks run on it. Memory: `world` is borrowed until `instep_replay_close`, which
/// also frees `*out`. All else is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_replay_open(
    game: *const InstepGame,
    world: *mut c_void,
    path: *const c_char,
    out: *mut *mut InstepReplay,
) -> InstepResult {
    guard(|| {
        let out = unsafe { Place::new(out, "the place for the replay", ptr::null_mut()) }?;
        let mut world = unsafe { World::borrowed(game, world) }?;
        let path = unsafe { arguments::path(path, "the path") }?;
        let replay = Replay::open(&path).map_err(in_file(&path))?;
        let player = replay.player_with(&mut world).map_err(in_file(&path))?;
        let (info, (cues, lent_cue, lent_info)) = (replay.info(), Default::default());
        out.set(REPLAYS.insert(InstepReplay {
            path,
            info,
            player,
            world,
            cues,
            lent_cue,
            lent_info,
        }));
        Ok(())
    })
}

/// Plays the next frame. Answers 1, or 0 at the end.
///
/// Threads: one at a time; callbacks run on it. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_replay_step(replay: *mut InstepReplay) -> InstepResult {
    with_replay(replay, |it| {
        let mut cues = Vec::new();
        let frame = it.player.step(&mut it.world, &mut cues).map_err(in_file(&it.path))?;
        it.cues = cues.into_iter();
        Ok(frame.is_some())
    })
}

/// Takes the next cue of the last `instep_replay_step`. Answers 1, or 0 if there is no more.
///
/// Threads: one at a time. Memory: the bytes are lent until its next call on this replay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_replay_poll_cue(
    replay: *mut InstepReplay,
    out: *mut InstepBytes,
) -> InstepResult {
    with_replay(replay, |it| {
        let out = unsafe { Place::new(out, "the place for the cue", InstepBytes::default()) }?;
        let Some(cue) = it.cues.next() else { return Ok(false) };
        out.set(it.lent_cue.renew().bytes(cue_bytes(cue)));
        Ok(true)
    })
}

/// Goes to `tick`, forwards or backwards, or to the nearest one that the replay holds.
///
/// Threads: one at a time; callbacks run on it. Memory: nothing changes hands.
#[unsafe(no_mangle)]
pub extern "C" fn instep_replay_seek(replay: *mut InstepReplay, tick: u32) -> InstepResult {
    with_replay(replay, |it| {
        it.cues = Default::default();
        it.player.seek(&mut it.world, it.player.nearest(Tick(tick))).map_err(in_file(&it.path))
    })
}

/// What a replay holds, and where its world is.
#[repr(C)]
pub struct InstepReplayInfo {
    /// `sizeof(InstepReplayInfo)`.
    pub size: usize,
    /// How the match ended, or "".
    pub outcome: *const c_char,
    /// The hash, in hex, that vouches for every tick up to `tick`.
    pub hash: *const c_char,
    /// The seed of the match's chance.
    pub seed: u64,
    /// The recording was finished, and has no gap.
    pub complete: bool,
    /// The tick that the world is at.
    pub tick: u32,
    /// Where the replay begins: 0, unless its match resumed another.
    pub first_tick: u32,
    /// The last tick that can be played to.
    pub last_tick: u32,
    /// How many seats there are.
    pub seat_count: u32,
    /// So many ticks were played in `tick_seconds`.
    pub tick_rate: u32,
    /// See `tick_rate`.
    pub tick_seconds: u32,
    /// How often the match recovered from a desync.
    pub recoveries: u32,
}
growable!(InstepReplayInfo, first ended with recoveries: u32);

/// Says what the replay holds, and where its world is.
///
/// Threads: one at a time. Memory: the texts are lent until its next call on this replay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_replay_info(
    replay: *mut InstepReplay,
    out: *mut InstepReplayInfo,
) -> InstepResult {
    with_replay(replay, |InstepReplay { info, player, lent_info, .. }| {
        let (form, lent) = (unsafe { Form::new(out) }?, lent_info.renew());
        form.fill(InstepReplayInfo {
            size: 0,
            outcome: lent.optional(info.outcome.as_ref()),
            hash: lent.text(player.position().chain),
            seed: info.start.seed,
            complete: info.complete(),
            tick: player.tick().0,
            first_tick: info.first_tick.0,
            last_tick: player.nearest(Tick::MAX).0,
            seat_count: info.start.seats.into(),
            tick_rate: info.tick_rate.ticks.get(),
            tick_seconds: info.tick_rate.seconds.get(),
            recoveries: info.recoveries.len() as u32,
        });
        Ok(())
    })
}

/// Closes a replay.
///
/// Threads: one at a time. Memory: frees the replay, and gives the world back.
#[unsafe(no_mangle)]
pub extern "C" fn instep_replay_close(replay: *mut InstepReplay) -> InstepResult {
    guard(|| REPLAYS.remove(replay).map(drop))
}

/// Plays a whole replay in `world`, and compares every hash. Answers 1 if it is whole and verifies,
/// and else 0. `*verdict` says it in words, with the tick at which it diverges.
///
/// Threads: any; callbacks run on it. Memory: `world` is borrowed for the call. The text is lent
/// until its next call on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_replay_verify(
    game: *const InstepGame,
    world: *mut c_void,
    path: *const c_char,
    verdict: *mut *const c_char,
) -> InstepResult {
    thread_local!(static LENT: RefCell<Lent> = RefCell::default());
    guard(|| {
        let verdict = unsafe { Place::new(verdict, "the place for the verdict", c"".as_ptr()) }?;
        let mut world = unsafe { World::borrowed(game, world) }?;
        let path = unsafe { arguments::path(path, "the path") }?;
        let found = Replay::open(&path).and_then(|replay| replay.verify_with(&mut world));
        let found = found.map_err(in_file(&path))?;
        verdict.set(Lent::on_thread(&LENT, |lent| lent.text(&found)));
        Ok(found.passes())
    })
}

/// Reads a desync report, and gives its finding and then each difference on a line of its own, the
/// odd value first. `world` is only passed to `describe`.
///
/// Threads: any; callbacks run on it. Memory: the text is lent until its next call on this thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn instep_read_report(
    game: *const InstepGame,
    world: *mut c_void,
    path: *const c_char,
    text: *mut *const c_char,
) -> InstepResult {
    thread_local!(static LENT: RefCell<Lent> = RefCell::default());
    guard(|| {
        let text = unsafe { Place::new(text, "the place for the text", c"".as_ptr()) }?;
        let world: &dyn Simulation = &unsafe { World::borrowed(game, world) }?;
        let path = unsafe { arguments::path(path, "the path") }?;
        let report = RawReport::open(world, &path).map_err(in_file(&path))?;
        let lines: String = report.differences().iter().map(|it| format!("\n{it}")).collect();
        text.set(Lent::on_thread(&LENT, |lent| lent.text(format_args!("{report}{lines}"))));
        Ok(())
    })
}
