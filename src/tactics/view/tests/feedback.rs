//! What the view tells the player: warnings, sounds, pings and figures.

use instep_sim::{Encoded, Frame, Game, Tick};
use instep_tactics::HeroChoice;
use instep_tools::window::egui::{Color32, Modifiers, Shape};

use super::*;

fn shapes(screen: &Screen) -> Vec<&Shape> {
    screen.output().shapes.iter().map(|it| &it.shape).collect()
}

fn is_written(screen: &Screen, text: &str) -> bool {
    shapes(screen).iter().any(|it| matches!(it, Shape::Text(it) if it.galley.text() == text))
}

fn point_at(screen: &mut Screen, x: i16, y: i16) -> Pos2 {
    let pos = screen.state().view.grid.center(Cell::new(x, y));
    screen.event(egui::Event::PointerMoved(pos));
    screen.run_steps(2);
    pos
}

fn order(hero: u8, ability: u8, x: i16, y: i16) -> Option<Command> {
    Some(Command::Order { hero, action: Action::Use { ability, target: Cell::new(x, y) } })
}

/// The Courtyard with the heroes at `party`, and a lone Gnawer of 6 health at (4, 4).
fn duel(party: [(i16, i16); 3], seats: u8) -> Screen {
    let mut setup = Setup::clone(&courtyard(1).state().setup);
    setup.layouts.pool[0].player_spawns = party.map(|(x, y)| Cell::new(x, y)).into();
    setup.layouts.pool[0].cover_spawns.clear();
    setup.run[0].enemies.truncate(1);
    screen(setup, seats)
}

#[test]
fn nothing_is_painted_over_the_face_of_a_hero_next_to_the_selected_one() {
    const SKIN: Color32 = Color32::from_rgb(0xf3, 0xd9, 0xbb);
    for (x, y) in [(1, 1), (1, 0), (0, 1), (1, -1)] {
        let screen = duel([(2, 6), (2 - x, 6 - y), (2 + x, 6 + y)], 1);
        let (shapes, mut faces) = (shapes(&screen), 0);
        for (number, shape) in shapes.iter().enumerate() {
            let Shape::Circle(face) = shape else { continue };
            if face.fill != SKIN {
                continue;
            }
            faces += 1;
            let covers = |later: &&Shape| {
                let is_mark = match later {
                    Shape::Text(_) | Shape::Rect(_) => true,
                    Shape::Path(path) => path.fill == theme::ACCENT,
                    _ => false,
                };
                is_mark && later.visual_bounding_rect().intersects(face.visual_bounding_rect())
            };
            assert!(!shapes[number..].iter().any(covers), "({x}, {y})");
        }
        assert_eq!(faces, 6, "three on the board and three on cards");
    }
}

#[test]
fn embers_preview_shows_the_friend_whom_it_will_burn() {
    let mut screen = duel([(4, 5), (0, 8), (2, 4)], 1);
    press(&mut screen, "Kindler");
    press(&mut screen, "Ember");
    point_at(&mut screen, 4, 3);
    assert!(is_written(&screen, "-2") && !is_written(&screen, "-1 fire"));
    point_at(&mut screen, 4, 4);
    assert!(is_written(&screen, "-2") && is_written(&screen, "-1 fire"));
    screen.get_by_label("Warden would burn as the turn ends.");

    click_cell(&mut screen, 4, 4);
    press(&mut screen, "End turn (E)");
    play(&mut screen, 2);
    assert_eq!(entity(&screen, 0).1, 24 - 1);
}

#[test]
fn the_warning_names_every_hero_in_the_fire_and_its_caster_too() {
    let mut screen = courtyard(1);
    press(&mut screen, "Kindler");
    press(&mut screen, "Ember");
    point_at(&mut screen, 4, 7);
    screen.get_by_label("Warden, Ranger and Kindler would burn as the turn ends.");
}

#[test]
fn a_blow_that_wins_the_battle_warns_of_no_fire() {
    let mut screen = duel([(4, 5), (4, 8), (2, 4)], 1);
    Arc::make_mut(&mut screen.state_mut().setup).heroes[2].abilities[0].damage = 6;
    press(&mut screen, "Kindler");
    press(&mut screen, "Ember");
    point_at(&mut screen, 4, 4);
    assert!(is_written(&screen, "-6 KO") && !is_written(&screen, "-1 fire"));
}

#[test]
fn heroes_of_one_kind_are_numbered_and_a_click_selects_the_one_on_that_cell() {
    let mut screen = courtyard(2);
    let mut frame = Frame::idle(Tick(1), 2);
    frame.chosen = [0, 1].map(|it| (Seat(it), Encoded::of(&HeroChoice(1)).unwrap())).into();
    let Sandbox { setup, state, .. } = screen.state_mut();
    Tactics::step(setup, state, &frame, &mut Vec::new());
    click_cell(&mut screen, 5, 7);
    assert_eq!(screen.state().view.selected, Some(2));
    click_cell(&mut screen, 4, 7);
    assert_eq!(screen.state().view.selected, Some(0));
    screen.get_by_role_and_label(egui::Role::Button, "Ranger 1");
    press(&mut screen, "Ranger 2");
    screen.get_by_label("That hero is not yours");
}

#[test]
fn a_middle_click_or_an_alt_click_pings_and_commands_nothing() {
    let clicks =
        [(PointerButton::Middle, Modifiers::NONE), (PointerButton::Primary, Modifiers::ALT)];
    for (button, modifiers) in clicks {
        let mut screen = courtyard(2);
        screen.state_mut().seat = Some(Seat(1));
        let pos = point_at(&mut screen, 3, 5);
        for pressed in [true, false] {
            let event = egui::Event::PointerButton { pos, button, pressed, modifiers };
            screen.event_modifiers(event, modifiers);
        }
        screen.run_steps(2);
        // The harness has a margin, so the view is drawn a little smaller than it is laid out.
        let is_ring = |shape: &&Shape| {
            matches!(shape, Shape::Ellipse(it)
                if it.center.distance(pos) < 10.0 && it.stroke.color == theme::seat_color(Seat(1)))
        };
        assert!(shapes(&screen).iter().any(is_ring));
        assert_eq!(screen.state().sounds, [Sound::Ping]);
        assert!(screen.state().pending.is_empty());
        screen.run_steps(200);
        assert!(screen.state().view.pings.is_idle());
    }
}

#[test]
fn a_signal_that_is_no_cell_of_the_grid_is_ignored() {
    let mut screen = courtyard(2);
    let far = [Cell::new(9, 0), Cell::new(i16::MIN, i16::MAX)].map(|it| Encoded::of(&it));
    let signals = far.into_iter().chain([Encoded::of(&()), Encoded::of(&"not a cell")]);
    screen.state_mut().signals = signals.map(|it| (Seat(1), it.unwrap())).collect();
    screen.run_steps(2);
    assert!(screen.state().view.pings.is_idle() && screen.state().sounds.is_empty());
}

#[test]
fn clicks_blows_spells_turns_and_wins_are_heard() {
    use Sound::*;
    let mut screen = duel([(4, 5), (0, 8), (2, 4)], 1);
    let heard = |screen: &mut Screen| std::mem::take(&mut screen.state_mut().sounds);
    click_cell(&mut screen, 0, 0);
    press(&mut screen, "Whirl");
    assert_eq!(heard(&mut screen), [Refusal, Click]);
    screen.state_mut().pending.extend([order(2, 0, 4, 3), order(0, 0, 4, 4)]);
    play(&mut screen, 1);
    assert_eq!(heard(&mut screen), [Spell, Hit]);
    play(&mut screen, 1);
    assert_eq!(heard(&mut screen), [Hit, Coin]);
    while screen.state().state.phase == Phase::Interlude {
        play(&mut screen, 1);
    }
    assert_eq!(heard(&mut screen), [Begin]);
}

#[test]
fn the_last_ten_seconds_are_urgent_for_those_who_have_not_ended_their_turn() {
    let mut screen = courtyard(2);
    let sandbox = screen.state_mut();
    let urgent = |it: &Sandbox<Tactics, TacticsView>| {
        [0, 1].map(|seat| TacticsView::is_urgent(&it.setup, &it.state, Seat(seat)))
    };
    sandbox.pending.push_back(Some(Command::EndTurn));
    sandbox.play(80 * 30 - 1);
    assert_eq!(urgent(sandbox), [false, false]);
    sandbox.play(1);
    assert_eq!(urgent(sandbox), [false, true]);
    sandbox.play(10 * 30);
    assert_eq!(urgent(sandbox), [false, false]);
}

#[test]
fn figures_credit_blows_fire_kills_and_healing_to_the_right_players() {
    let screen = duel([(4, 5), (4, 8), (2, 4)], 3);
    let (setup, mut state) = (&screen.state().setup, screen.state().state.clone());
    let mut figures = Figures::default();
    let mut tick = |state: &mut State, inputs: [Option<Command>; 3]| {
        let mut events = Vec::new();
        Tactics::step(setup, state, &Frame::new(Tick(1), inputs.into()), &mut events);
        events.iter().for_each(|event| TacticsView::count(setup, state, event, &mut figures));
    };
    // Longshot deals 3 and Ember 2. The fire takes 1 from the Warden, and the Gnawer's last.
    tick(&mut state, [None, order(1, 0, 4, 4), order(2, 0, 4, 4)]);
    tick(&mut state, [Some(Command::EndTurn); 3]);
    while state.phase == Phase::Interlude {
        tick(&mut state, [None; 3]);
    }
    // Mend finds 1 to heal.
    tick(&mut state, [None, None, order(2, 2, 4, 5)]);

    assert!(figures.columns().eq(["Damage dealt", "Damage taken", "Kills", "Healing"]));
    let row = |seat| figures.columns().map(|it| figures.get(Seat(seat), it)).collect::<Vec<_>>();
    assert_eq!([0, 1, 2].map(row), [[0, 1, 0, 0], [3, 0, 0, 0], [3, 0, 1, 1]]);
}
