//! One frame in the making: what all its parts read, and what they hand back.

use instep_defense::area::{Arena, Station};
use instep_defense::content::{Bonus, EnemyDef};
use instep_defense::{Command, Defense, EnemyId, Phase, Player, Refusal, Setup, State, UnitId};
use instep_sim::grid::Cell;
use instep_sim::{Fx, Seat};
use instep_tools::window::egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Response, Ui, vec2,
};
use instep_tools::window::{Scene, theme};

use super::art;
use super::layout::Layout;
use super::pings::Map;
use crate::draw::{Pen, plate, write};

pub struct Screen<'a> {
    pub ui: &'a Ui,
    pub painter: &'a Painter,
    pub layout: &'a Layout,
    pub scene: &'a Scene<'a, Defense>,
    pub setup: &'a Setup,
    /// The state as it will be once this screen's pending commands are played.
    pub state: &'a State,
    /// Whose board or battle is shown.
    pub seat: Seat,
    pub player: &'a Player,
    /// Seconds, for what sways and flickers.
    pub time: f32,
    /// `None` if something lies over the view.
    pub pointer: Option<Pos2>,
    pub asks: Asks,
}

/// What the parts of a frame ask of the view.
#[derive(Default)]
pub struct Asks {
    pub commands: Vec<Command>,
    pub watch: Option<Seat>,
    /// What the card describes.
    pub subject: Option<Subject>,
    /// Why what is pointed at cannot be done.
    pub objection: Option<Refusal>,
    /// The fields that have been drawn, for pings.
    pub maps: Vec<Map>,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Unit {
        unit: UnitId,
        elite: bool,
        bonus: Bonus,
        health: Option<u32>,
    },
    Platform,
    Enemy {
        kind: EnemyId,
        health: Option<u32>,
    },
    Tile(Arena, Cell),
    /// A tile of the board, which before a boss shows the boss field's.
    BoardTile(Cell),
    ShopLevel,
}

impl Screen<'_> {
    /// Whether this screen's own player is shown.
    pub fn is_mine(&self) -> bool {
        self.scene.seat == Some(self.seat)
    }

    /// Whether the pieces shown can be moved from here.
    pub fn may_arrange(&self) -> bool {
        self.is_mine() && self.state.phase == Phase::Prep && self.player.lp > 0
    }

    pub fn check(&self, command: Command) -> Result<(), Refusal> {
        self.state.check(self.setup, self.seat, command)
    }

    /// A plate that gives `command` when it is clicked, and says why not while it is pointed at.
    /// What is drawn on it fades if the rules would refuse.
    pub fn order(
        &mut self,
        rect: Rect,
        label: &str,
        command: Command,
        lit: bool,
    ) -> (Response, Painter) {
        let verdict = self.check(command);
        let (response, mut painter) =
            plate(self.ui, rect, label, lit, self.is_mine() && verdict.is_ok());
        if self.is_mine() {
            self.asks.commands.extend(response.clicked().then_some(command));
            self.asks.objection =
                verdict.err().filter(|_| response.hovered()).or(self.asks.objection);
            painter.set_opacity(if verdict.is_ok() { 1.0 } else { 0.5 });
        }
        (response, painter)
    }

    /// A piece of the player shown, or with `None` a platform.
    pub fn subject(&self, unit: Option<UnitId>, elite: bool) -> Subject {
        let bonus = self.player.bonus;
        unit.map_or(Subject::Platform, |unit| Subject::Unit { unit, elite, bonus, health: None })
    }

    /// Where the board that is shown will stand in the coming battle, and in which kind of field.
    pub fn post(&self) -> (Station, Arena) {
        let state = self.state;
        let prepares = matches!(state.phase, Phase::Draft | Phase::Prep);
        let station = match state.pairs().any(|(_, right)| right == Some(self.seat)) {
            _ if !prepares || self.setup.round(state.round).boss.is_none() => Station::Home,
            true => Station::BossRight,
            false => Station::BossLeft,
        };
        (station, station.arena(state.partner(self.seat).is_some()))
    }

    /// This round's boss, if it is one that does not walk.
    pub fn standing_boss(&self) -> Option<&EnemyDef> {
        let boss = self.setup.enemy(self.setup.round(self.state.round).boss?.enemy);
        (boss.move_speed == Fx::ZERO).then_some(boss)
    }

    /// A seat's symbol and its player's name.
    pub fn who(&self, seat: Seat) -> String {
        let name = if self.scene.seat == Some(seat) { "You".into() } else { self.scene.name(seat) };
        format!("{} {name}", theme::seat_symbol(seat))
    }
}

/// Text with its middle at `at`.
pub fn centered(painter: &Painter, at: Pos2, text: impl ToString, size: f32, color: Color32) {
    painter.text(at, Align2::CENTER_CENTER, text, FontId::proportional(size), color);
}

/// Text that wraps within `room`, whose top then moves below it.
pub fn paragraph(
    painter: &Painter,
    room: &mut Rect,
    text: impl ToString,
    size: f32,
    color: Color32,
) {
    let galley = painter.layout(text.to_string(), FontId::proportional(size), color, room.width());
    let corner = room.min;
    room.min.y += galley.size().y + 5.0;
    painter.galley(corner, galley, color);
}

/// A coin at `at`, and then an amount.
pub fn gold(painter: &Painter, at: Pos2, amount: u8, size: f32) {
    art::coin(Pen::new(painter, at, size));
    write(painter, at + vec2(size * 0.65, 0.0), amount, size, theme::ACCENT);
}

/// A heart at `at`, and then an amount.
pub fn life(painter: &Painter, at: Pos2, amount: u16, size: f32) {
    art::heart(Pen::new(painter, at, size));
    write(painter, at + vec2(size * 0.65, 0.0), amount, size, theme::TEXT);
}
