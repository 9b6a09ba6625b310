//! Pointing a tile out to the other players.

use instep_defense::Defense;
use instep_defense::area::{Arena, Station};
use instep_sim::Seat;
use instep_sim::grid::Cell;
use instep_tools::window::egui::{PointerButton, Pos2, Ui};
use instep_tools::window::{Scene, Sound, theme};

use super::layout::{Grid, shown_cells};
use super::screen::Screen;
use super::{art, hud};
use crate::draw::Pen;

/// The seconds for which a ping shows.
const LIFE: f32 = 2.5;
/// A player's newer pings replace those before the last so many.
const MOST_EACH: usize = 3;

/// What is signalled: whose field, by its first defender; which kind of field; and the tile.
pub type Spot = (Seat, Arena, Cell);

/// A field as it is drawn in this frame, large or small.
#[derive(Clone, Copy)]
pub struct Map {
    pub owner: Seat,
    pub arena: Arena,
    pub grid: Grid,
    /// Where its tiles lie in `grid`. Only a board that is shown on the boss field is not at home.
    pub station: Station,
}

impl Map {
    pub fn new(owner: Seat, arena: Arena, grid: Grid) -> Self {
        Self { owner, arena, grid, station: Station::Home }
    }

    fn spot_at(self, point: Pos2) -> Option<Spot> {
        let cell = self.station.on_board(self.grid.cell_at(point)?);
        shown_cells(self.arena).contains(cell).then_some((self.owner, self.arena, cell))
    }
}

struct Ping {
    from: Seat,
    spot: Spot,
    /// In seconds, which pass during a pause too.
    age: f32,
}

/// The pings that have not faded yet, oldest first.
#[derive(Default)]
pub struct Pings(Vec<Ping>);

impl Pings {
    /// Lets `seconds` pass, and takes the signals that name a tile of this match.
    pub fn advance(&mut self, scene: &mut Scene<Defense>, seconds: f32) {
        self.0.retain_mut(|ping| {
            ping.age += seconds;
            ping.age < LIFE
        });
        let exists = |&(owner, arena, cell): &Spot| {
            scene.state.player(owner).is_some() && shown_cells(arena).contains(cell)
        };
        let mut heard = false;
        for &(from, ref signal) in scene.signals {
            let Some(spot) = signal.get::<Spot>().filter(exists) else { continue };
            self.0.push(Ping { from, spot, age: 0.0 });
            let own = (0..self.0.len()).filter(|&nth| self.0[nth].from == from);
            if let Some(oldest) = own.rev().nth(MOST_EACH) {
                self.0.remove(oldest);
            }
            heard = true;
        }
        if heard {
            scene.play(Sound::Ping);
        }
    }

    /// Draws each ping on every map of its field, or else on the name that leads to that field.
    pub fn show(&self, screen: &Screen) {
        for ping @ &Ping { spot: (owner, arena, cell), .. } in &self.0 {
            let maps = screen.asks.maps.iter().filter(|it| (it.owner, it.arena) == (owner, arena));
            let pen = |map: &Map| map.grid.pen(screen.painter, map.station.cell(cell));
            let mut pens: Vec<_> = maps.map(pen).collect();
            if pens.is_empty() && owner != screen.seat {
                let chip = hud::chips(screen).nth(owner.index());
                pens.extend(chip.map(|chip| Pen::new(screen.painter, chip.center(), 40.0)));
            }
            pens.into_iter().for_each(|pen| ping.draw(screen, pen));
        }
    }
}

impl Ping {
    fn draw(&self, screen: &Screen, pen: Pen) {
        // On a small map, a ring of a tile's size would be missed.
        let pen = Pen { scale: pen.scale.max(0.35), ..pen }.faded((LIFE - self.age).min(1.0));
        let (color, wave) = (theme::seat_color(self.from), (self.age * 1.5).fract());
        pen.circle((0.0, 0.0), 42.0, 12.0, art::INK);
        pen.circle((0.0, 0.0), 42.0, 7.0, color);
        pen.faded(1.0 - wave).circle((0.0, 0.0), 42.0 + 45.0 * wave, 5.0, color);
        if pen.scale > 0.45 {
            pen.moved(0.0, 62.0).tag(screen.who(self.from), 13.0, color);
        }
    }
}

/// Whether this frame's click is a ping, and so does nothing else to a tile.
pub fn clicked(ui: &Ui) -> bool {
    ui.input(|it| {
        it.pointer.button_clicked(PointerButton::Middle)
            || it.pointer.primary_clicked() && it.modifiers.alt
    })
}

/// The tile that the player pings in this frame. Call it once all maps are drawn.
pub fn asked(screen: &Screen) -> Option<Spot> {
    let pointer = screen.pointer.filter(|_| clicked(screen.ui))?;
    screen.asks.maps.iter().find_map(|map| map.spot_at(pointer))
}
