//! Drawing and controls. Floats are fine here: nothing flows back but commands.

use instep_sim::{Fx64, Fx64Vec2, Seat};
use instep_tools::window::egui::emath::TSTransform;
use instep_tools::window::egui::{
    Align2, Color32, FontId, Mesh, PointerButton, Pos2, Rect, Response, Sense, Stroke, StrokeKind,
    Ui, Vec2, vec2,
};
use instep_tools::window::{Scene, View, theme};
use rts::terrain::{self, CELL, Ground, SIDE};
use rts::unit::SPACING;
use rts::{Command, Rts};

const MOST_ZOOM: f32 = 40.0;

#[derive(Default)]
pub struct Map {
    /// The zoom and the shift, from the view of the whole world.
    camera: TSTransform,
    /// Where the selection that is being dragged began, in the world.
    corner: Option<Pos2>,
}

impl View<Rts> for Map {
    fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, Rts>) {
        let area = ui.max_rect();
        let response = ui.allocate_rect(area, Sense::click_and_drag());
        self.move_camera(ui, &response);
        let corner = area.center() - Vec2::splat(area.height() / 2.0);
        let whole_world = TSTransform::new(corner.to_vec2(), area.height() / SIDE.to_f32());
        let to_screen = self.camera * whole_world;

        let painter = ui.painter_at(area);
        painter.add(draw(scene, to_screen, area));
        let pointer = response.interact_pointer_pos();
        if let Some((corner, pointer)) = self.corner.zip(pointer) {
            let selection = Rect::from_two_pos(to_screen * corner, pointer);
            painter.rect_stroke(selection, 0.0, Stroke::new(1.0, theme::TEXT), StrokeKind::Middle);
        }
        if let Some(command) = self.command(ui, &response, to_screen.inverse()) {
            scene.send(Some(command));
        }
        for (seat, kills) in (0..).map(Seat).zip(&scene.state.kills) {
            let text = format!("{}: {kills} of {} kills", scene.name(seat), scene.setup.units);
            let at = area.min + vec2(12.0, 12.0 + 22.0 * f32::from(seat.0));
            let font = FontId::proportional(16.0);
            painter.text(at, Align2::LEFT_TOP, text, font, theme::seat_color(seat));
        }
    }

    fn help(&self) -> &str {
        "Drag to select your units, and right-click to send them.\n\
         The wheel zooms, and the middle button moves the map."
    }
}

impl Map {
    fn move_camera(&mut self, ui: &Ui, response: &Response) {
        if response.dragged_by(PointerButton::Middle) {
            self.camera.translation += response.drag_delta();
        }
        if let Some(pointer) = response.hover_pos() {
            let wheel = ui.input(|input| input.smooth_scroll_delta.y);
            let under_it = self.camera.inverse() * pointer;
            self.camera.scaling =
                (self.camera.scaling * (wheel / 200.0).exp()).clamp(1.0, MOST_ZOOM);
            self.camera.translation += pointer - self.camera * under_it;
        }
    }

    fn command(&mut self, ui: &Ui, response: &Response, to_world: TSTransform) -> Option<Command> {
        if response.drag_started_by(PointerButton::Primary) {
            self.corner = ui.input(|input| input.pointer.press_origin()).map(|at| to_world * at);
        }
        let pointer = exactly(to_world * response.interact_pointer_pos()?);
        if response.drag_stopped() {
            return Some(Command::Select(exactly(self.corner.take()?), pointer));
        }
        response.secondary_clicked().then_some(Command::Send(pointer))
    }
}

/// The ground and all the units, as one mesh of squares.
fn draw(scene: &Scene<'_, Rts>, to_screen: TSTransform, area: Rect) -> Mesh {
    let mut mesh = Mesh::default();
    let mut square = |middle: Pos2, side: Fx64, color| {
        let side = (side.to_f32() * to_screen.scaling).max(1.5);
        let square = Rect::from_center_size(to_screen * middle, Vec2::splat(side));
        if area.intersects(square) {
            mesh.add_colored_rect(square, color);
        }
    };
    square(Pos2::ZERO + Vec2::splat(SIDE.to_f32() / 2.0), SIDE, theme::PANEL);
    for (cell, ground) in scene.setup.terrain.0.iter() {
        let middle = terrain::center(cell).to_f32().into();
        match ground {
            Ground::Plain => {}
            Ground::Marsh => square(middle, CELL, Color32::from_rgb(0x1d, 0x3a, 0x36)),
            Ground::Rock => square(middle, CELL, theme::LINE),
        }
    }
    for (id, unit) in scene.state.units.iter() {
        let before = Pos2::from(scene.previous.units.get(id).unwrap_or(unit).at.to_f32());
        let is_mine = unit.is_selected && scene.seat == Some(unit.army);
        let color = if is_mine { theme::TEXT } else { theme::seat_color(unit.army) };
        square(before.lerp(unit.at.to_f32().into(), scene.fraction), SPACING / 2, color);
    }
    mesh
}

fn exactly(at: Pos2) -> Fx64Vec2 {
    Fx64Vec2::new(Fx64::from_int(at.x as i32), Fx64::from_int(at.y as i32))
}
