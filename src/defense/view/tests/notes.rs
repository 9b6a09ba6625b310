//! What the cards and captions say, and the ground that the board shows.

use instep_defense::area::Gate;

use super::*;

/// A match of two bots on `stage`, at the start of the prep before Final Assault.
fn before_the_boss(stage: &str) -> Table {
    let mut options = Options::default();
    options.set("stage", stage);
    options.set("mode", "short");
    let setup = crate::defense::title().setup(None, &options).unwrap();
    let mut table = Sandbox::new(setup, Start { seed: 1, seats: 2 }, DefenseView::default());
    (table.state.round, table.state.phase, table.state.clock) = (4, Phase::Settlement, u32::MAX);
    table.play(1);
    table
}

/// All the text that is drawn while the pointer rests on `label`.
fn text_at(window: &mut Window, label: &str) -> String {
    window.get_by_label_contains(label).hover();
    window.run_steps(3);
    let text = |clipped: &egui::epaint::ClippedShape| match &clipped.shape {
        egui::Shape::Text(text) => Some(format!("{}\n", text.galley.text())),
        _ => None,
    };
    window.output().shapes.iter().filter_map(text).collect()
}

#[test]
fn before_the_boss_the_board_shows_the_ground_of_the_boss_field() {
    // The upper gate's walkers cross row 4, column 10, which is a wall 7 rows up at home.
    for seat in [0, 1] {
        let mut table = before_the_boss("Cinder Works");
        table.seat = Some(Seat(seat));
        let text = text_at(&mut open(table), "Row 11, column 10");
        assert!(text.contains("Lane\nTerrain"), "{text}");
    }
}

#[test]
fn before_the_boss_a_unit_that_will_move_says_so() {
    let mut table = before_the_boss("Lantern Quay");
    let unit = table.setup.units().next().map(|(id, _)| id);
    table.state.players[0].pieces = vec![Piece::new(unit, tile(9, 7))];
    let mut window = open(table);
    assert!(!text_at(&mut window, "Ready").contains("Moves here"));
    window.state_mut().state.players[0].pieces =
        [None, unit].map(|it| Piece::new(it, tile(9, 5))).into();
    assert!(text_at(&mut window, "Ready").contains("Moves here"));
}

#[test]
fn the_pen_lists_a_wave_in_spawn_order_and_an_escort_without_counts() {
    let Table { setup, mut state, .. } = before_the_boss("Cinder Works");
    let escort = "An escort without end: Marauder, Mudling, Spitter, Skitter";
    assert_eq!(pen::caption(&setup, &state), ["The Drowned Bell", escort]);
    state.round = 4;
    let counted = ["3 × Marauder", "4 × Mudling", "2 × Spitter", "3 × Skitter"];
    assert_eq!(pen::caption(&setup, &state), counted);
}

#[test]
fn the_pen_lies_above_the_board_from_column_7_to_13() {
    let layout = Layout::of(Rect::from_min_size(Pos2::ZERO, theme::STAGE));
    let [lower, upper] = Gate::ALL.map(|gate| layout.pen_of(gate));
    assert!(layout.hint.bottom() <= upper.top() && upper.bottom() <= lower.top());
    assert!(lower.bottom() <= layout.board.frame.top() && lower.right() <= layout.card.left());
    assert_eq!(lower.left(), layout.board.rect(tile(12, 7)).left());
    assert!((lower.width() - 7.0 * layout.board.tile).abs() < 0.01);
}

#[test]
fn the_level_button_says_what_the_next_level_brings() {
    let text = text_at(&mut holding(1, &[]), "Shop level 1");
    for part in ["Level 2 offers 4 units of tiers up to 2", "Wickwright", "costs 5 gold"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn the_infection_card_gives_all_of_its_numbers() {
    let text = text_at(&mut open(before_the_boss("Glass Hollow")), "Row 10, column 5");
    for part in ["70 damage a second", "20% attack", "20 attack speed", "300 s"] {
        assert!(text.contains(part), "{text}");
    }
}
