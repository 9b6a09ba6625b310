//! The watch feed: one player's battle, with the clocks as times of day.

use instep_defense::{Enemy, Field, Fighter, Phase, Setup, State};
use instep_sim::{Seat, Vec2};
use instep_tools::{Error, Moment, Result};
use serde_json::{Value, json};

/// 20 snapshots a real second.
pub const EVERY_TICKS: u32 = 3;

/// What the seat numbered `moment.field` sees.
pub fn snapshot(setup: &Setup, state: &State, moment: &Moment) -> Result<Option<Value>> {
    let seat = Seat(moment.field);
    let player = state.player(seat).ok_or_else(|| {
        let last = state.players.len().saturating_sub(1);
        Error::new(format!("there is no field {seat}: this match has the fields 0 to {last}"))
    })?;
    // A boss battle goes on past its deadline, which then lies in the past.
    let epoch_ms = |reading: u32| match reading.checked_sub(state.clock) {
        Some(ahead) => moment.after_ms(ahead),
        None => moment.before_ms(state.clock - reading),
    };
    Ok(Some(json!({
        "round": state.round,
        "phase": phase_name(state.phase),
        "paused": moment.paused,
        "serverNow": moment.now_ms,
        "deadline": state.deadline(setup).map(epoch_ms),
        "overtimeAt": state.overtime_at(setup).map(epoch_ms),
        "countdown": state.countdown(setup),
        "lp": state.team.map_or(player.lp.into(), |team| team.lp),
        "bossPool": state.team.map(|team| team.boss_pool),
        "battle": state.field_of(seat).map(|field| battle(setup, state, field)),
    })))
}

fn phase_name(phase: Phase) -> &'static str {
    match phase {
        Phase::Draft => "draft",
        Phase::Prep => "prep",
        Phase::Combat => "combat",
        Phase::Unite => "unite",
        Phase::Boss => "boss",
        Phase::Settlement => "settlement",
        Phase::Over(_) => "over",
    }
}

fn battle(setup: &Setup, state: &State, field: &Field) -> Value {
    let unit = |fighter: &Fighter| {
        json!({
            "name": setup.unit(fighter.unit).name,
            "seat": fighter.seat,
            "elite": fighter.elite,
            "row": fighter.at.y,
            "col": fighter.at.x,
            "dir": format!("{:?}", fighter.facing).to_uppercase(),
            "health": fighter.health,
            "maxHealth": fighter.max_health(setup, state),
            "casting": fighter.casting > 0,
        })
    };
    let enemy = |enemy: &Enemy| {
        json!({
            "id": enemy.id,
            "name": setup.enemy(enemy.kind).name,
            "at": point(enemy.position(setup, field.ground(setup, state))),
            "health": enemy.health,
            "maxHealth": enemy.max_health(setup, state),
        })
    };
    json!({
        "units": field.fighters.iter().map(unit).collect::<Value>(),
        "enemies": field.enemies.iter().map(enemy).collect::<Value>(),
        "shots": field.shots.iter().map(|shot| point(shot.at)).collect::<Value>(),
    })
}

/// `[x, y]` in tiles, to the nearest thousandth.
fn point(at: Vec2) -> Value {
    json!([at.x, at.y].map(|tiles| f64::from(tiles.scale(1000)) / 1000.0))
}
