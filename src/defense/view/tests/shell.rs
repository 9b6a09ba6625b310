//! What the view gives the shell: sounds, pings, figures and urgency.

use instep_defense::area::Arena;
use instep_sim::{Encoded, Frame, Game, Rng, Tick};

use super::*;

/// The middles of the rings that are drawn in the colour of `seat`.
fn rings(window: &Window, seat: u8) -> Vec<Pos2> {
    let ring = |clipped: &egui::epaint::ClippedShape| match clipped.shape {
        egui::Shape::Circle(it) if it.stroke.color == theme::seat_color(Seat(seat)) => {
            Some(it.center)
        }
        _ => None,
    };
    window.output().shapes.iter().filter_map(ring).collect()
}

fn signal(window: &mut Window, from: u8, signal: Encoded) {
    window.state_mut().signals.push((Seat(from), signal));
    window.step();
}

#[test]
fn a_tile_is_pinged_by_alt_click_or_middle_click_which_does_nothing_else() {
    for (button, modifiers) in
        [(PointerButton::Primary, Modifiers::ALT), (PointerButton::Middle, Modifiers::NONE)]
    {
        let mut window = holding(2, &["Porter"]);
        click(&mut window, "Hand slot 0");
        let place = window.get_by_label("Row 9, column 7").rect();
        click_at(&mut window, place.center(), button, modifiers);
        assert!(rings(&window, 0).iter().any(|&ring| place.contains(ring)));
        assert_eq!(window.state().sounds, [Sound::Ping]);
        assert!(window.state().pending.is_empty());
        window.run_steps(180);
        assert!(!rings(&window, 0).iter().any(|&ring| place.contains(ring)), "it fades");
    }
}

#[test]
fn a_ping_shows_on_its_own_field_or_else_on_its_players_name() {
    for (owner, label) in [(0, "Row 9, column 7"), (1, "Partner's board"), (2, "Watch seat 2")] {
        let mut window = holding(4, &[]);
        signal(&mut window, 3, Encoded::of(&(Seat(owner), Arena::Normal, tile(9, 7))).unwrap());
        let (rings, place) = (rings(&window, 3), window.get_by_label(label).rect());
        assert!(!rings.is_empty() && rings.iter().all(|&ring| place.contains(ring)), "{label}");
    }
}

#[test]
fn a_signal_that_names_no_tile_is_ignored() {
    let mut window = holding(2, &[]);
    let spots =
        [(Seat(9), Arena::Normal, tile(9, 7)), (Seat(0), Arena::Normal, tile(i16::MAX, -1))];
    let spots = spots.map(|spot| Encoded::of(&spot).unwrap());
    for bytes in [vec![], vec![255; 40]].map(Encoded).into_iter().chain(spots) {
        signal(&mut window, 1, bytes);
    }
    assert_eq!((rings(&window, 1), &window.state().sounds[..]), (vec![], &[][..]));
}

#[test]
fn buying_placing_and_a_refusal_are_heard_once_each() {
    let mut window = holding(1, &["Porter"]);
    click(&mut window, "Buy offer 0");
    drag(&mut window, "Hand slot 0", "Row 9, column 5");
    drag(&mut window, "Hand slot 0", "Row 9, column 7");
    confirm(&mut window);
    assert_eq!(window.state().sounds, [Sound::Coin, Sound::Refusal, Sound::Click]);
}

#[test]
fn a_battle_is_heard_sparingly_and_then_the_next_round() {
    let mut table = table("short", 1, 1);
    seat_bots(&mut table, 0..1);
    let (mut window, mut frames) = (open(table), 0);
    while window.state().state.round == 1 {
        window.state_mut().play(1);
        window.step();
        frames += 1;
    }
    let sounds = &window.state().sounds;
    assert!(sounds.contains(&Sound::Hit) && sounds.len() < frames / 20, "{sounds:?}");
    assert_eq!(sounds.last(), Some(&Sound::Begin));
}

#[test]
fn the_last_8_seconds_of_a_prep_or_a_pick_are_urgent_for_those_who_are_awaited() {
    let mut table = table("short", 2, 1);
    let urgent =
        |it: &Table| [0, 1].map(|seat| DefenseView::is_urgent(&it.setup, &it.state, Seat(seat)));
    table.state.players[1].ready = true;
    // Both the first prep and the first pick take 30 s.
    table.play(22 * 60 - 1);
    assert_eq!(urgent(&table), [false, false]);
    table.play(1);
    assert_eq!(urgent(&table), [true, false]);
    while table.state.phase != Phase::Draft {
        table.play(1);
    }
    assert_eq!(urgent(&table), [false, false]);
    table.play(22 * 60);
    let picker = table.state.draft.as_ref().unwrap().pickers[0];
    assert_eq!(urgent(&table), [0, 1].map(|seat| Seat(seat) == picker));
}

#[test]
fn the_figures_agree_with_the_wave_the_purses_and_the_boss_pool() {
    let Table { setup, mut state, .. } = table("short", 2, 1);
    let (mut figures, mut rng, mut spent) = (Figures::default(), Rng::new(0), 0);
    let total = |it: &Figures, column| it.get(Seat(0), column) + it.get(Seat(1), column);
    while state.outcome().is_none() {
        let inputs = [0, 1].map(|seat| instep_defense::bot(&setup, &state, Seat(seat), &mut rng));
        let (before, mut events) = (state.clone(), Vec::new());
        Defense::step(&setup, &mut state, &Frame::new(Tick::ZERO, inputs.into()), &mut events);
        events.iter().for_each(|event| DefenseView::count(&setup, &state, event, &mut figures));
        if before.phase == Phase::Prep {
            spent += i64::from(before.players[1].gold.saturating_sub(state.players[1].gold));
        }
        if (state.round, state.phase) == (1, Phase::Settlement) {
            let wave = setup.wave(state.wave).spawns.len();
            assert_eq!(total(&figures, "Kills"), (2 * wave - state.leaks.len()) as i64);
        }
    }
    let columns: Vec<_> = figures.columns().collect();
    assert_eq!(columns, ["Kills", "Damage", "Boss damage", "Leaks", "Gold spent"]);
    assert_eq!(figures.get(Seat(1), "Gold spent"), spent);
    let taken = state.full_boss_pool(&setup) - state.team.unwrap().boss_pool;
    let overkill = total(&figures, "Boss damage") - i64::from(taken);
    assert!((0..3000).contains(&overkill), "{overkill}");
}
