//! What surrounds the board: the party, whose turn it is, the actions, and notes on a cell.

use instep_sim::grid::Cell;
use instep_tactics::{CellState, Entity, EntityId, Kind, Phase, Refusal, State, Tactics, Team};
use instep_tools::window::egui::{Align2, FontId, Painter, Rect, RichText, Sense, Ui, vec2};
use instep_tools::window::{Scene, theme};

use super::intent::Hand;
use super::projection::Pen;
use super::{URGENT_SECONDS, art, words};
use crate::draw::{plate, write};

/// One hero's card. Says whether it was clicked.
pub fn hero_card(
    ui: &Ui,
    rect: Rect,
    scene: &Scene<Tactics>,
    state: &State,
    slot: u8,
    selected: bool,
) -> bool {
    let Some(hero) = state.hero(slot) else { return false };
    let name = words::name(scene.setup, &state.battle, EntityId(slot.into()));
    let commander = state.commander(slot);
    let mine = commander.is_some() && commander == scene.seat;
    let (response, painter) = plate(ui, rect, &name, selected, mine && hero.active);
    let portrait = Pen::new(&painter, rect.left_top() + vec2(36.0, 72.0), 105.0);
    art::figure(
        portrait.faded(if hero.health > 0 { 1.0 } else { 0.25 }),
        scene.setup,
        hero.kind,
        0.0,
    );

    let row = |y| rect.left_top() + vec2(72.0, y);
    write(&painter, row(19.0), name, 17.0, theme::TEXT);
    if let Some(seat) = commander {
        let player = if mine { "You".to_owned() } else { scene.name(seat) };
        let player = format!("{} {player}", theme::seat_symbol(seat));
        write(&painter, row(39.0), player, 13.0, theme::seat_color(seat));
    }
    let full = hero.kind.full_health(scene.setup);
    let bar = Rect::from_min_size(row(55.0), vec2(rect.width() - 136.0, 8.0));
    theme::meter(&painter, bar, f32::from(hero.health) / f32::from(full), theme::GOOD);
    write(
        &painter,
        bar.right_center() + vec2(8.0, 0.0),
        format!("{}/{full}", hero.health),
        13.0,
        theme::TEXT,
    );
    write(&painter, row(79.0), progress(state, hero), 13.0, theme::MUTED);
    response.clicked()
}

fn progress(state: &State, hero: &Entity) -> String {
    match (hero.movement, hero.may_act) {
        _ if hero.health == 0 => "Fallen".to_owned(),
        _ if state.phase != Phase::Turn(Team::Players) => String::new(),
        _ if !hero.active => "Turn ended".to_owned(),
        (0, false) => "Nothing left".to_owned(),
        (0, true) => "Can act".to_owned(),
        (steps, false) => format!("Can move {steps}"),
        (steps, true) => format!("Can move {steps} and act"),
    }
}

/// The battles of the run, with the current one marked.
pub fn run(ui: &mut Ui, scene: &Scene<Tactics>) {
    const SHOWN: usize = 6;
    let (current, won) = (usize::from(scene.state.encounter), Phase::Over(Team::Players));
    ui.label(theme::caption("The run"));
    let first = current.saturating_sub(SHOWN - 2);
    for (number, battle) in scene.setup.run.iter().enumerate().skip(first).take(SHOWN) {
        let (mark, color) = match number {
            _ if number < current || scene.state.phase == won => ('●', theme::GOOD),
            _ if number == current => ('▶', theme::ACCENT),
            _ => ('○', theme::MUTED),
        };
        let label = ui.label(RichText::new(format!("{mark}  {}", battle.name)).color(color));
        label.on_hover_text(words::combat(battle.combat));
    }
}

/// Whose turn it is, and the timer.
pub fn status(ui: &Ui, rect: Rect, scene: &Scene<Tactics>, my_turn: bool) {
    let Scene { setup, state, .. } = *scene;
    let (text, color) = match state.phase {
        Phase::Turn(Team::Players) if my_turn => ("Your turn", theme::ACCENT),
        Phase::Turn(Team::Players) if scene.seat.is_some() => {
            ("Waiting for the others", theme::MUTED)
        }
        Phase::Turn(Team::Players) => ("Heroes' turn", theme::INFO),
        Phase::Turn(Team::Enemies) => ("Enemies' turn", theme::BAD),
        Phase::Interlude => ("Battle won", theme::GOOD),
        Phase::Over(Team::Players) => ("Victory", theme::GOOD),
        Phase::Over(Team::Enemies) => ("Defeat", theme::BAD),
    };
    let painter = ui.painter();
    theme::control(ui, rect, text, Sense::hover());
    write(painter, rect.left_top() + vec2(0.0, 14.0), text, 24.0, color);
    let combat =
        setup.run.get(usize::from(state.encounter)).map_or("", |it| words::combat(it.combat));
    let layout = state.battle.layout(setup).map_or("", |layout| &layout.name);
    let place = format!("{combat} · {layout} · turn {}", state.turn);
    write(painter, rect.left_top() + vec2(0.0, 39.0), place, 13.0, theme::MUTED);

    if let Some(left) = state.ticks_left(setup) {
        let seconds = left.div_ceil(setup.rules.ticks_per_second.into());
        let color = if seconds <= URGENT_SECONDS { theme::BAD } else { theme::MUTED };
        let bar = Rect::from_min_size(rect.right_top() + vec2(-150.0, 32.0), vec2(150.0, 5.0));
        painter.rect_filled(bar, 2, theme::RAISED);
        painter.rect_filled(
            bar.with_max_x(bar.left() + 150.0 * left as f32 / setup.rules.turn_ticks as f32),
            2,
            color,
        );
        let font = FontId::proportional(17.0);
        painter.text(
            bar.right_top() - vec2(0.0, 6.0),
            Align2::RIGHT_BOTTOM,
            format!("{seconds} s left"),
            font,
            color,
        );
    }
}

/// Move, then the hero's abilities. Returns what was clicked, where `None` stands for Move.
pub fn actions(ui: &Ui, rect: Rect, hand: Hand) -> Option<Option<u8>> {
    const MOVE_WIDTH: f32 = 110.0;
    let (abilities, armed) = (hand.hero.kind.abilities(hand.setup), hand.armed.map(|it| it.0));
    let lines = |painter: &Painter, rect: Rect, usable: bool, texts: [String; 3]| {
        let looks =
            [(19.0, 16.0, theme::TEXT), (41.0, 13.0, theme::TEXT), (59.0, 13.0, theme::MUTED)];
        for (text, (y, size, color)) in texts.into_iter().zip(looks) {
            let color = color.gamma_multiply(if usable { 1.0 } else { 0.55 });
            write(painter, rect.left_top() + vec2(12.0, y), text, size, color);
        }
    };

    let (first, steps) = (rect.with_max_x(rect.left() + MOVE_WIDTH), hand.hero.movement);
    let (response, painter) = plate(ui, first, "Move", armed.is_none() && steps > 0, steps > 0);
    lines(&painter, first, steps > 0, ["Move".into(), format!("{steps} left"), "Esc".into()]);
    let mut clicked = response.clicked().then_some(None);

    let width = (rect.width() - MOVE_WIDTH) / abilities.len() as f32;
    for (number, ability) in (0..=u8::MAX).zip(abilities) {
        let left = first.right() + width * f32::from(number);
        let rect = Rect::from_x_y_ranges(left + 8.0..=left + width, rect.y_range());
        let ready = hand.hero.ready(hand.setup, number);
        let (response, painter) =
            plate(ui, rect, &ability.name, armed == Some(number), ready.is_ok());
        let note = match (ready, hand.hero.cooldowns.get(usize::from(number))) {
            (Err(Refusal::CoolingDown), Some(&turns)) => {
                format!("ready in {}", words::turns(turns))
            }
            _ => words::reach(ability),
        };
        let title = format!("{}  {}", number + 1, ability.name);
        lines(&painter, rect, ready.is_ok(), [title, words::effect(ability), note]);
        if response.on_hover_text(words::details(ability)).clicked() {
            clicked = Some(Some(number));
        }
    }
    clicked
}

/// What is on the `hovered` cell, or else what the floors mean.
pub fn notes(ui: &mut Ui, scene: &Scene<Tactics>, hovered: Option<Cell>) {
    use CellState::{Burning, Oily, Pit, Slippery, Sticky};
    let battle = &scene.state.battle;
    let occupant = hovered.and_then(|cell| battle.occupant(cell));
    let ground = hovered.and_then(|cell| battle.ground(cell));
    if let Some((id, entity)) = occupant {
        ui.heading(words::name(scene.setup, battle, id));
        entity_notes(ui, scene, entity);
        ui.add_space(8.0);
    }
    if let Some(ground) = ground {
        floor_note(ui, scene, ground.state);
        let owner = words::name(scene.setup, battle, ground.owner);
        ui.label(theme::caption(format!("Left by {owner}, for {}", words::turns(ground.turns))));
    }
    if occupant.is_none() && ground.is_none() {
        ui.label(theme::caption("Floors, which flyers ignore"));
        [Burning, Slippery, Sticky, Oily, Pit].into_iter().for_each(|it| floor_note(ui, scene, it));
        ui.add_space(8.0);
        ui.label(theme::caption("Point at an enemy to see what it can do and where it can go."));
    }
}

fn entity_notes(ui: &mut Ui, scene: &Scene<Tactics>, entity: &Entity) {
    ui.label(format!("Health {} of {}", entity.health, entity.kind.full_health(scene.setup)));
    if entity.kind == Kind::Cover {
        ui.label(theme::caption(
            "Blocks walking and sight. It can be flown over, pushed and destroyed.",
        ));
    }
    let Some(unit) = entity.kind.unit(scene.setup) else { return };
    ui.label(format!("{} {} a turn", if unit.flies { "Flies" } else { "Moves" }, unit.movement));
    for ability in &unit.abilities {
        ui.add_space(4.0);
        ui.colored_label(theme::ACCENT, &ability.name);
        ui.label(theme::caption(words::details(ability)));
    }
}

fn floor_note(ui: &mut Ui, scene: &Scene<Tactics>, state: CellState) {
    ui.horizontal_top(|ui| {
        let (_, rect) = ui.allocate_space(vec2(54.0, 40.0));
        let pen = Pen::new(ui.painter(), rect.center(), rect.width());
        pen.tile(0.97, art::FLOOR[0]);
        art::cell_state(pen, state, 0.0);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.label(words::state_name(state));
            ui.label(theme::caption(words::state_effect(scene.setup, state)));
        });
    });
}
