//! Stages, their areas, and the paths across them.

use instep_defense::area::*;
use instep_defense::content::Mark;
use instep_defense::*;
use instep_sim::grid::Rect;
use instep_sim::{Seat, Vec2, fx};
use serde_json::json;

use crate::support::*;

/// First and last row, then first and last column.
fn span(rect: Rect) -> [i16; 4] {
    [rect.min.y, rect.max.y, rect.min.x, rect.max.x]
}

#[test]
fn a_stage_is_19_rows_of_21_columns_with_row_0_at_the_bottom() {
    let setup = Lab::new().start(1).setup;
    let at = |row, column| setup.tile(StageId(0), tile(row, column));
    assert!(at(0, 0).is_some() && at(18, 20).is_some());
    assert!(at(19, 0).is_none() && at(0, 21).is_none());
    assert_eq!(at(18, 7).unwrap().name, "Pen");
    assert_eq!(at(7, 0).unwrap().name, "Hand");
    assert_eq!(tile(9, 2).center(), Vec2::new(fx!(2), fx!(9)));
}

#[test]
fn the_areas_have_fixed_rows_and_columns() {
    assert_eq!(span(BOARD), [9, 12, 2, 10]);
    assert_eq!(span(HAND), [7, 7, 0, 9]);
    assert_eq!(span(TEMP), [8, 8, 4, 8]);
    assert_eq!(span(PARTNER_DISPLAY), [9, 12, 11, 18]);
    assert_eq!([BOSS_LEFT, BOSS_RIGHT].map(span), [[1, 5, 2, 10], [1, 5, 10, 18]]);
    assert_eq!([UPPER_PEN, LOWER_PEN].map(span), [[17, 18, 7, 13], [14, 15, 7, 13]]);
}

#[test]
fn every_board_has_two_gates_an_objective_and_a_lane_that_takes_no_unit() {
    let setup = bundled();
    for stage in setup.stages() {
        let marked = |mark| {
            places(BOARD.cells().filter(|&at| setup.tile(stage, at).unwrap().marks == Some(mark)))
        };
        assert_eq!(marked(Mark::Gate), [(9, 10), (12, 10)]);
        assert_eq!(marked(Mark::Objective), [(9, 2)]);
        for lane in (9..=12).map(|row| setup.tile(stage, tile(row, 9)).unwrap()) {
            assert!(setup.units().all(|(_, unit)| !unit.may_stand(lane, true)));
        }
    }
}

#[test]
fn rounds_1_to_3_use_the_lower_gate_alone() {
    for (round, row) in [(1, 9), (3, 9), (4, 12)] {
        let mut play = Lab::new().wave(json!([{"enemy": "Walker", "gate": "upper"}])).start(1);
        play.jump(round);
        play.fight();
        play.run(1);
        assert_eq!(play.position(0).y.round(), row, "round {round}");
    }
}

#[test]
fn hand_and_temp_tiles_are_never_part_of_a_battle() {
    let play = Lab::new().battle(&[("Guard", 7, 0), ("Guard", 8, 4), ("Guard", 9, 4)]);
    assert_eq!(places(play.field().fighters.iter().map(|it| it.at)), [(9, 4)]);
}

#[test]
fn each_kind_of_battle_has_its_rectangle() {
    let rects = [Arena::Normal, Arena::Unite, Arena::Boss, Arena::SoloBoss].map(Arena::rect);
    assert_eq!(rects.map(span), [[9, 12, 0, 10], [9, 12, 0, 20], [0, 5, 0, 20], [0, 5, 0, 10]]);
}

#[test]
fn paths_never_leave_the_rectangle() {
    // Row 9 is cut, and row 8 offers a way round that is shorter than the one by row 11.
    let lab = Lab::new().tile(9, 6, '#').tile(10, 6, '#').tile(10, 7, '#').tile(10, 5, '#');
    let play = (5..=7).fold(lab, |lab, column| lab.tile(8, column, '.')).tile(10, 2, '.').start(1);
    let ground = play.setup.ground(StageId(0), Arena::Normal);
    let path: Vec<_> = ground.path(RouteId::new(Gate::Lower, false)).collect();
    assert!(path.iter().all(|cell| cell.y >= 9) && path.contains(&tile(11, 6)), "{path:?}");
}

#[test]
fn ties_between_paths_break_up_right_down_left() {
    let turn_at = |lab: Lab, gate| {
        let setup = lab.start(1).setup;
        setup.ground(StageId(0), Arena::Normal).path(RouteId::new(gate, false)).nth(3).unwrap()
    };
    // From row 11, column 9, down and left are equally short.
    assert_eq!(turn_at(Lab::new(), Gate::Upper), tile(10, 9));
    // With row 9 cut at column 7, up and left are equally short from row 9, column 9.
    let cut = Lab::new().tile(9, 7, '#').tile(10, 8, '.');
    assert_eq!(turn_at(cut, Gate::Lower), tile(10, 8));
}

#[test]
fn move_speed_1_is_one_tile_in_60_ticks() {
    let mut play = Lab::new().battle(&[]);
    play.run(59);
    assert!(play.position(0).x > fx!(9));
    play.run(1);
    assert_eq!(play.position(0), tile(9, 9).center());
    assert_eq!(play.until_phase(Phase::Settlement), 7 * 60);
}

#[test]
fn move_scale_multiplies_move_speed_without_loss() {
    let lab = Lab::new().enemy("Walker", json!({"moveSpeed": 0.6}));
    let mut play = lab.with(|lab| lab.0.config.move_scale = fx!(1)).battle(&[]);
    assert_eq!(play.until_phase(Phase::Settlement), 8 * 50);
}

#[test]
fn the_pen_holds_the_next_wave_by_gate_in_spawn_order() {
    let wave = json!([{"enemy": "Skitter", "at": 5}, {"enemy": "Mudling", "at": 1},
        {"enemy": "Hexer", "at": 3, "gate": "upper"}]);
    let mut play = Lab::new().wave(wave).start(1);
    play.jump(4);
    let seen =
        |it: &Model| (&play.setup.enemy(it.enemy).name[..], it.at.y.round(), it.at.x.round());
    let pen: Vec<_> = play.state.pen(&play.setup).iter().map(seen).collect();
    assert_eq!(pen, [("Mudling", 15, 7), ("Hexer", 18, 7), ("Skitter", 15, 8)]);
    play.fight();
    assert_eq!(play.state.pen(&play.setup), []);
}

#[test]
fn the_pen_shrinks_a_wave_to_50_models_in_proportion_keeping_one_of_each() {
    let wave = json!([{"enemy": "Mudling", "count": 100}, {"enemy": "Skitter", "count": 49},
        {"enemy": "Hexer"}]);
    let play = Lab::new().wave(wave).start(1);
    let pen = play.state.pen(&play.setup);
    let models = |name| pen.iter().filter(|it| play.setup.enemy(it.enemy).name == name).count();
    assert_eq!(["Mudling", "Skitter", "Hexer"].map(models), [33, 16, 1]);
    assert!(pen.iter().all(|it| LOWER_PEN.contains(instep_sim::grid::Cell::containing(it.at))));
}

#[test]
fn the_partner_display_shows_the_board_of_the_paired_survivor() {
    let mut play = Lab::new().start(4);
    play.player(1).lp = 0;
    let partners = [0, 2, 3].map(|seat| play.state.partner(Seat(seat)));
    assert_eq!(partners, [Some(Seat(2)), Some(Seat(0)), None]);
    assert_eq!(tile(12, 10) + PARTNER_SHIFT, PARTNER_DISPLAY.max);
}
