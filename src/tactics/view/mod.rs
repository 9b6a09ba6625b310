//! How the tactics game is drawn and controlled.

mod art;
mod board;
mod cues;
mod effects;
mod figures;
mod intent;
mod journal;
mod panels;
mod pings;
mod projection;
#[cfg(test)]
mod tests;
mod words;

use instep_sim::Seat;
use instep_sim::grid::Cell;
use instep_tactics::{
    Cause, Command, EntityId, Event, HEROES, Kind, Phase, Refusal, Setup, State, Tactics, Team,
};
use instep_tools::window::egui::{Button, Key, Rect, Sense, Ui, UiBuilder, vec2};
use instep_tools::window::{Figures, Scene, Sound, View, input, theme};

use board::Board;
use effects::Effects;
use intent::Hand;
use journal::Journal;
use pings::Pings;
use projection::{Pen, Projection};

const ABILITY_KEYS: [Key; 4] = [Key::Num1, Key::Num2, Key::Num3, Key::Num4];
/// The end of the turn's timer, in which a player is warned.
const URGENT_SECONDS: u32 = 10;

/// What only this screen knows.
#[derive(Default)]
pub struct TacticsView {
    /// The slot of the hero that clicks command.
    selected: Option<u8>,
    /// The ability that a click uses. Without one, a click moves.
    armed: Option<u8>,
    grid: Projection,
    effects: Effects,
    journal: Journal,
    pings: Pings,
    /// The sounds of this frame.
    sounds: Vec<Sound>,
    /// Why the last click did nothing, and for how many more seconds to say so.
    notice: Option<(String, f32)>,
}

/// The parts of the screen.
struct Regions {
    party: Rect,
    status: Rect,
    board: Rect,
    hint: Rect,
    actions: Rect,
    notes: Rect,
    end_turn: Rect,
}

impl Regions {
    fn of(screen: Rect) -> Self {
        let (party, rest) = screen.split_left_right_at_x(screen.left() + 232.0);
        let (middle, right) = rest.split_left_right_at_x(rest.right() - 232.0);
        let bar_top = screen.bottom() - 100.0;
        let (field, actions) = middle.split_top_bottom_at_y(bar_top);
        let (notes, end_turn) = right.split_top_bottom_at_y(bar_top);
        Self {
            party: party.shrink(12.0),
            // The board's corners are empty, and its top is far from both ends of this.
            status: field.shrink(12.0).with_max_y(field.top() + 64.0),
            board: field.shrink(8.0).with_min_y(field.top() + 24.0).with_max_y(bar_top - 14.0),
            hint: field.with_min_y(bar_top - 10.0),
            actions: actions.shrink(12.0),
            notes: notes.shrink(12.0),
            end_turn: end_turn.shrink(12.0),
        }
    }
}

impl View<Tactics> for TacticsView {
    fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, Tactics>) {
        let regions = Regions::of(ui.max_rect());
        ui.painter().rect_filled(ui.max_rect(), 0, theme::BACKGROUND);
        self.follow_events(ui, scene);
        let (expected, pending) = expect(scene);
        let hand = self.take_hand(scene, &expected);

        let hovered = self.board(ui, regions.board, scene, hand, &pending);
        panels::status(ui, regions.status, scene, hand.is_some());
        self.party(ui, regions.party, scene, &expected);
        ui.scope_builder(UiBuilder::new().max_rect(regions.notes), |ui| {
            ui.set_clip_rect(regions.notes);
            theme::card().inner_margin(10).show(ui, |ui| panels::notes(ui, scene, hovered));
        });
        if let Some(hand) = hand {
            self.controls(ui, &regions, scene, hand);
        } else {
            ui.scope_builder(UiBuilder::new().max_rect(regions.actions), |ui| {
                self.journal.show(ui)
            });
        }
        self.hint(ui, regions.hint, hand, hovered);
        self.sounds.drain(..).for_each(|sound| scene.play(sound));
        announce(ui, regions.board, scene);
        // Flames and wings need fewer frames than walks and shots.
        let idle = self.effects.is_idle() && self.pings.is_idle();
        ui.ctx().request_repaint_after_secs(if idle { 0.05 } else { 0.0 });
    }

    fn chapter(setup: &Setup, state: &State) -> Option<String> {
        setup.run.get(usize::from(state.encounter)).map(|battle| battle.name.clone())
    }

    fn count(_: &Setup, state: &State, event: &Event, figures: &mut Figures) {
        figures::count(state, event, figures);
    }

    fn is_urgent(setup: &Setup, state: &State, seat: Seat) -> bool {
        let soon = URGENT_SECONDS * u32::from(setup.rules.ticks_per_second);
        state.ticks_left(setup).is_some_and(|left| left <= soon)
            && state.active_heroes(seat).next().is_some()
    }

    fn help(&self) -> &str {
        "Wipe out the enemies in every battle. Heroes keep their health.\n\
         Each turn, each hero may move and use one ability, in any order.\n\
         Click a dotted cell to move. Choose an ability (1, 2, 3), then click a cell.\n\
         Pointing at a cell shows exactly what a click will do. Esc cancels.\n\
         Alt+click or middle-click a cell to point it out to the others.\n\
         Everyone plays at the same time. Press End turn (E) when you are done."
    }
}

impl TacticsView {
    fn follow_events(&mut self, ui: &Ui, scene: &Scene<Tactics>) {
        if scene.jumped {
            (self.effects, self.journal, self.pings) = Default::default();
        } else {
            self.sounds.extend(cues::of(scene.setup, scene.state, scene.events));
        }
        let seconds = ui.input(|input| input.stable_dt);
        self.effects.advance(seconds, scene.events);
        if self.pings.advance(seconds, scene) {
            self.sounds.push(Sound::Ping);
        }
        self.journal.note(scene.setup, scene.state, scene.events);
        self.notice =
            self.notice.take().map(|(text, left)| (text, left - seconds)).filter(|it| it.1 > 0.0);
        for event in scene.events {
            match event {
                Event::Refused { seat, reason, .. } if scene.seat == Some(*seat) => {
                    self.object(reason)
                }
                _ => {}
            }
        }
    }

    fn object(&mut self, reason: impl ToString) {
        self.notice = Some((reason.to_string(), 3.0));
        self.sounds.push(Sound::Refusal);
    }

    fn send(&mut self, scene: &mut Scene<Tactics>, command: Command) {
        scene.send(Some(command));
        self.sounds.push(Sound::Click);
    }

    /// Keeps a hero selected while the player has one, preferring those with something left to do.
    fn take_hand<'a>(&mut self, scene: &Scene<'a, Tactics>, state: &'a State) -> Option<Hand<'a>> {
        let seat = scene.seat?;
        let spent = |slot: u8| {
            let hero = state.hero(slot);
            hero.is_none_or(|hero| hero.movement == 0 && !hero.may_act)
        };
        let heroes =
            state.active_heroes(seat).filter(|_| state.phase == Phase::Turn(Team::Players));
        let slot = heroes.min_by_key(|&slot| (spent(slot), Some(slot) != self.selected));
        if slot != self.selected {
            (self.selected, self.armed) = (slot, None);
        }
        let hand = Hand::new(scene.setup, state, seat, slot?, self.armed)?;
        self.armed = hand.armed.map(|(number, _)| number);
        Some(hand)
    }

    /// Draws the board and takes its clicks. Returns the cell that is pointed at.
    fn board(
        &mut self,
        ui: &Ui,
        rect: Rect,
        scene: &mut Scene<Tactics>,
        hand: Option<Hand>,
        pending: &[Event],
    ) -> Option<Cell> {
        let (setup, battle) = (scene.setup, &scene.state.battle);
        self.grid = Projection::fit(battle.bounds(), rect);
        let time = (ui.input(|input| input.time) % 3600.0) as f32;
        let board = Board { painter: ui.painter(), grid: self.grid, setup, battle, time };
        let response = theme::control(ui, rect, "Board", Sense::click());
        let hovered = response.hover_pos().and_then(|point| board.pick(point));
        let forecast = hand.zip(hovered).map(|(hand, cell)| hand.forecast(cell));
        let foreseen = [pending, forecast.iter().flatten().next().map_or(&[], Vec::as_slice)];

        board.floor();
        hand.into_iter().for_each(|hand| board.choices(hand));
        if let Some(cell) = hovered.filter(|_| self.armed.is_none()) {
            board.enemy_reach(cell);
        }
        foreseen.iter().for_each(|events| board.foreseen_floor(events));
        hovered.into_iter().for_each(|cell| board.cursor(cell));
        self.effects.paint_floor(board.painter, self.grid);
        board.figures(scene.state, &self.effects);
        foreseen.iter().for_each(|events| board.foreseen_air(events));
        self.effects.paint_air(board.painter, self.grid);
        self.pings.paint(board.painter, self.grid, scene);

        let pointed = response.interact_pointer_pos().and_then(|point| board.pick(point));
        if response.middle_clicked() || (response.clicked() && ui.input(|it| it.modifiers.alt)) {
            pointed.into_iter().for_each(|cell| scene.signal(&cell));
            return hovered;
        }
        let Some(hand) = hand else { return hovered };
        if let (Some(cell), Some(Err(reason @ Refusal::OutOfSight))) = (hovered, forecast) {
            board.sight_line(hand.hero.cell, cell, theme::BAD);
            board.objection(cell, reason);
        }
        if let Some(cell) = pointed.filter(|_| response.clicked()) {
            self.click(scene, hand, cell);
        } else if response.secondary_clicked() {
            self.armed = None;
        }
        hovered
    }

    fn click(&mut self, scene: &mut Scene<Tactics>, hand: Hand, cell: Cell) {
        self.notice = None;
        let occupant = hand.state.battle.occupant(cell).map(|(id, it)| (id, it.kind));
        match (hand.forecast(cell), occupant) {
            (Ok(_), _) => self.send(scene, hand.command(cell)),
            (Err(_), Some((EntityId(slot), Kind::Hero(_)))) => {
                self.select(scene, hand.state, slot as u8)
            }
            (Err(_), Some(_)) if hand.armed.is_none() => match hand.weapon_against(cell) {
                Some(number) => self.arm(Some(number)),
                None if hand.hero.may_act => self.object("No ability reaches that from here"),
                None => self.object(Refusal::AlreadyActed),
            },
            (Err(reason), _) => self.object(reason),
        }
    }

    fn arm(&mut self, ability: Option<u8>) {
        if std::mem::replace(&mut self.armed, ability) != ability {
            self.sounds.push(Sound::Click);
        }
    }

    fn select(&mut self, scene: &Scene<Tactics>, state: &State, slot: u8) {
        let Some(seat) = scene.seat else { return };
        if state.active_heroes(seat).any(|it| it == slot) {
            (self.selected, self.armed) = (Some(slot), None);
            self.sounds.push(Sound::Click);
        } else if state.commander(slot) != Some(seat) {
            self.object(Refusal::NotYourHero);
        }
    }

    fn party(&mut self, ui: &mut Ui, rect: Rect, scene: &Scene<Tactics>, state: &State) {
        let mut card = rect.with_max_y(rect.top() + 96.0);
        for slot in 0..HEROES {
            if panels::hero_card(ui, card, scene, state, slot, self.selected == Some(slot)) {
                self.select(scene, state, slot);
            }
            card = card.translate(vec2(0.0, 104.0));
        }
        let rest = rect.with_min_y(card.top()).shrink(6.0);
        ui.scope_builder(UiBuilder::new().max_rect(rest), |ui| panels::run(ui, scene));
    }

    fn controls(&mut self, ui: &mut Ui, regions: &Regions, scene: &mut Scene<Tactics>, hand: Hand) {
        let pressed = |key| input::pressed(ui, key);
        let keyed = (0..).zip(ABILITY_KEYS).find(|(_, key)| pressed(*key)).map(|it| Some(it.0));
        let cancelled = pressed(Key::Escape).then_some(None);
        let end_keyed = pressed(Key::E);
        if let Some(choice) = panels::actions(ui, regions.actions, hand).or(keyed).or(cancelled) {
            self.notice = None;
            match choice.map(|number| hand.hero.ready(hand.setup, number)) {
                Some(Err(reason)) => self.object(reason),
                _ => self.arm(choice),
            }
        }
        let label = "End turn (E)";
        let button = if all_acted(hand) { theme::primary(label) } else { Button::new(label) };
        if ui.put(regions.end_turn, button).clicked() || end_keyed {
            self.send(scene, Command::EndTurn);
        }
    }

    /// One line on what to do next, on whom a click would burn, or on why the last one did nothing.
    fn hint(&self, ui: &Ui, rect: Rect, hand: Option<Hand>, hovered: Option<Cell>) {
        let warning = hand.zip(hovered).and_then(|(hand, cell)| fire_warning(hand, cell));
        let (text, color) = match (&warning, &self.notice, hand) {
            (Some(text), ..) => (text.as_str(), art::FLAME),
            (None, Some((text, _)), _) => (text.as_str(), theme::BAD),
            (None, None, Some(hand)) => (advice(hand), theme::TEXT),
            (None, None, None) => return,
        };
        theme::control(ui, rect, text, Sense::hover());
        Pen::new(ui.painter(), rect.center(), 100.0).tag(text, 15.0, color);
    }
}

/// The state once this screen's pending commands have been played, and what they will cause.
fn expect(scene: &Scene<Tactics>) -> (State, Vec<Event>) {
    let (mut state, mut events) = (scene.state.clone(), Vec::new());
    if let Some(seat) = scene.seat {
        for &command in scene.pending.iter().flatten() {
            // A refusal is reported when the command is played.
            state.obey(scene.setup, seat, command, &mut events).ok();
        }
    }
    (state, events)
}

fn all_acted(hand: Hand) -> bool {
    let acted = |slot: u8| hand.state.hero(slot).is_none_or(|it| !it.may_act);
    hand.state.active_heroes(hand.seat).all(acted)
}

fn advice(hand: Hand) -> &'static str {
    match (hand.armed, hand.hero.movement > 0, hand.hero.may_act) {
        (Some(_), ..) => "Click an outlined cell to use it. Esc cancels.",
        (None, true, true) => "Click a dotted cell to move, or choose an ability.",
        (None, false, true) => "Choose an ability, or end the turn.",
        (None, true, false) if all_acted(hand) => "Move on, or end the turn.",
        (None, true, false) => "Move on, or click another of your heroes.",
        (None, false, false) => "Nothing is left to do: end the turn.",
    }
}

/// Names the heroes whom a click on `cell` would leave in fire.
fn fire_warning(hand: Hand, cell: Cell) -> Option<String> {
    let burnt = hand.forecast(cell).ok()?.into_iter().filter_map(|event| match event {
        Event::Hurt { id, cause: Cause::Burning, .. } => {
            Some(words::name(hand.setup, &hand.state.battle, id))
        }
        _ => None,
    });
    let names = match burnt.collect::<Vec<_>>().split_last()? {
        (only, []) => only.clone(),
        (last, others) => format!("{} and {last}", others.join(", ")),
    };
    Some(format!("{names} would burn as the turn ends."))
}

/// Announces a battle as it begins, its end until the next, and the end of the run.
fn announce(ui: &Ui, board: Rect, scene: &Scene<Tactics>) {
    let Scene { setup, state, .. } = *scene;
    let seconds = state.phase_ticks as f32 / f32::from(setup.rules.ticks_per_second);
    let battle = setup.run.get(usize::from(state.encounter)).map_or("", |it| &it.name);
    let (text, color, opacity) = match state.phase {
        Phase::Interlude => ("Battle won", theme::GOOD, seconds * 3.0 - 1.0),
        Phase::Turn(Team::Players) if state.turn == 1 => (battle, theme::TEXT, 5.0 - seconds * 3.0),
        Phase::Over(Team::Players) => ("Victory: every battle is won", theme::ACCENT, 1.0),
        Phase::Over(Team::Enemies) => ("Defeat: the party has fallen", theme::BAD, 1.0),
        _ => return,
    };
    let pen = Pen::new(ui.painter(), board.center_top() + vec2(0.0, 70.0), 100.0);
    // The shell's card with the figures follows the end of the run, and needs the room.
    let size = if matches!(state.phase, Phase::Over(_)) { 26.0 } else { 34.0 };
    pen.faded(opacity).tag(text, size, color);
}
