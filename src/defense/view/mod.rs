//! How the defense game is drawn and controlled. What is legal, it asks the rules.

mod art;
mod battle;
mod board;
mod card;
mod effects;
mod figures;
mod grip;
mod help;
mod hint;
mod hud;
mod layout;
mod pen;
mod pings;
mod result;
mod screen;
mod shop;
mod sounds;
mod stage;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use instep_defense::{Command, Defense, Event, Phase, Setup, State};
use instep_sim::Seat;
use instep_tools::window::egui::{Ui, emath::easing};
use instep_tools::window::{Figures, Scene, Sound, View, input, theme};

use effects::Effects;
use grip::Grip;
use layout::Layout;
use pings::Pings;
use screen::{Asks, Screen};
use sounds::Sounds;

/// The seconds for which a refusal stays on the screen.
const NOTICE_SECONDS: f32 = 2.5;
/// The seconds after Ready in which another click is the rest of a double click.
const DOUBLE_CLICK_SECONDS: f32 = 0.5;
/// With so many seconds left to pick or to prepare, the player is called back.
const URGENT_SECONDS: u32 = 8;

/// What only this screen knows.
#[derive(Default)]
pub struct DefenseView {
    /// Whose field the player has chosen to see.
    watched: Option<Seat>,
    grip: Grip,
    effects: Effects,
    pings: Pings,
    sounds: Sounds,
    /// The time at which the player last said Ready.
    readied: Option<f32>,
    /// Why the last command did nothing, and for how many more seconds to say so.
    notice: Option<(String, f32)>,
    /// Seconds of drawing. It stands still in a pause.
    time: f32,
}

impl View<Defense> for DefenseView {
    fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, Defense>) {
        ui.painter().rect_filled(ui.max_rect(), 0, theme::BACKGROUND);
        self.follow_events(ui, scene);
        let state = expected(scene);
        let seat = self.shown_seat(scene);
        self.sounds.play(scene, seat, self.time);
        let Some(player) = state.player(seat) else { return };
        let mut screen = Screen {
            ui,
            painter: ui.painter(),
            layout: &Layout::of(ui.max_rect()),
            scene,
            setup: scene.setup,
            state: &state,
            seat,
            player,
            time: self.time,
            pointer: input::pointer(ui),
            asks: Asks::default(),
        };
        self.draw(&mut screen);
        let ping = pings::asked(&screen);
        let Asks { commands, watch, .. } = screen.asks;
        commands.into_iter().for_each(|command| self.send(scene, &state, seat, command));
        match ping {
            Some(spot) => scene.signal(&spot),
            None => self.watched = watch.or(self.watched),
        }
        ui.ctx().request_repaint();
    }

    fn chapter(setup: &Setup, state: &State) -> Option<String> {
        Some(hud::round_name(setup, state))
    }

    fn count(setup: &Setup, _: &State, event: &Event, figures: &mut Figures) {
        figures::count(setup, event, figures);
    }

    fn is_urgent(setup: &Setup, state: &State, seat: Seat) -> bool {
        let awaited = match state.phase {
            Phase::Draft => state.draft.iter().any(|draft| draft.pickers.first() == Some(&seat)),
            Phase::Prep => state.player(seat).is_some_and(|player| player.lp > 0 && !player.ready),
            _ => false,
        };
        awaited && state.countdown(setup).is_some_and(|left| left <= URGENT_SECONDS)
    }

    fn help(&self) -> &str {
        help::HELP
    }
}

impl DefenseView {
    fn draw(&mut self, screen: &mut Screen) {
        let (state, layout) = (screen.state, screen.layout);
        let fights = !state.fields.is_empty();
        // The board grows into the room that the hand and the pen leave.
        let zoom =
            screen.ui.ctx().animate_bool_with_time(screen.ui.scope_id().with("zoom"), fights, 0.4);
        hud::bar(screen);
        if fights {
            self.grip = Grip::Free;
            let room = if state.fields.len() > 1 {
                layout.battle
            } else {
                layout.battle.union(layout.shop)
            };
            let room =
                layout.board.frame.lerp_towards(&hud::boss(screen, room), easing::cubic_out(zoom));
            battle::show(screen, &self.effects, room);
        } else {
            board::partner(screen);
            board::floor(screen);
            if state.draft.is_none() {
                shop::shop(screen);
            }
            self.grip.show(screen);
            state.draft.iter().for_each(|draft| shop::draft(screen, draft));
            self.effects.show_merges(screen);
        }
        let held = self.grip.cell().and_then(|cell| screen.player.piece_at(cell));
        let held = held.map(|piece| screen.subject(piece.unit, piece.elite));
        let room = if fights { layout.card.union(layout.partner) } else { layout.card };
        card::show(screen, room, held.or(screen.asks.subject));
        hud::sell(screen, &mut self.grip);
        hud::action(screen);
        hint::show(screen, self.grip, self.notice.as_ref().map(|(words, _)| words.as_str()));
        self.pings.show(screen);
        result::show(screen);
        self.grip.show_dragged(screen);
    }

    /// Sends `command`, unless the rules would refuse it in `state`.
    fn send(&mut self, scene: &mut Scene<Defense>, state: &State, seat: Seat, command: Command) {
        let just_readied = self.readied.is_some_and(|at| self.time - at < DOUBLE_CLICK_SECONDS);
        match (command, state.check(scene.setup, seat, command)) {
            (Command::Ready(false), _) if just_readied => {}
            (_, Ok(())) => {
                self.notice = None;
                self.readied = (command == Command::Ready(true)).then_some(self.time);
                scene.send(Some(command));
                scene.play(sounds::of_command(command));
            }
            (_, Err(reason)) => {
                self.object(reason);
                scene.play(Sound::Refusal);
            }
        }
    }

    fn follow_events(&mut self, ui: &Ui, scene: &mut Scene<Defense>) {
        if scene.jumped {
            self.effects = Effects::default();
        }
        let seconds = ui.input(|input| input.stable_dt);
        if !scene.paused {
            self.time += seconds;
        }
        self.effects.advance(self.time, scene.events);
        self.pings.advance(scene, seconds);
        self.notice.take_if(|(_, left)| {
            *left -= seconds;
            *left < 0.0
        });
        for event in scene.events {
            match *event {
                Event::Refused { seat, reason, .. } if scene.seat == Some(seat) => {
                    self.object(reason)
                }
                Event::GiftLost { seat, .. } if scene.seat == Some(seat) => {
                    self.object("A gift was lost, because your hand had no room for it");
                }
                // Nobody should miss a turn while looking at another's board.
                Event::Began { phase: Phase::Draft | Phase::Prep, .. } if scene.seat.is_some() => {
                    self.watched = None;
                }
                _ => {}
            }
        }
    }

    fn object(&mut self, reason: impl ToString) {
        self.notice = Some((reason.to_string(), NOTICE_SECONDS));
    }

    /// The seat that was chosen, or else this screen's own, or else any that is not out.
    fn shown_seat(&self, scene: &Scene<Defense>) -> Seat {
        let mut survivors = scene.state.survivors().map(|(seat, _)| seat);
        let survives = |seat: &Seat| scene.state.survivors().any(|(other, _)| other == *seat);
        let preferred = self.watched.filter(survives).or(scene.seat.filter(survives));
        preferred.or_else(|| survivors.next()).or(scene.seat).unwrap_or_default()
    }
}

/// The state with this screen's pending commands carried out, so that they show at once.
fn expected<'a>(scene: &Scene<'a, Defense>) -> Cow<'a, State> {
    let mut state = Cow::Borrowed(scene.state);
    for (&command, seat) in scene.pending.iter().flatten().zip(scene.seat.into_iter().cycle()) {
        state.to_mut().obey(scene.setup, seat, command, &mut Vec::new());
    }
    state
}
