//! Where a game is drawn: by its view or, if it has none, as a tree.

use eframe::egui::emath::TSTransform;
use eframe::egui::layers::ShapeIdx;
use eframe::egui::{Frame, LayerId, Layout, Panel, Pos2, Rect, Shape, Ui, UiBuilder};
use instep_sim::inspect::{Value, to_value};
use instep_sim::{Game, Tick};

use super::tree::Tree;
use super::{Scene, View, chrome, theme};
use crate::Title;

pub struct Stage<G: Game> {
    view: Option<Box<dyn View<G>>>,
    inspector: Inspector,
    inspecting: bool,
}

impl<G: Game> Stage<G> {
    pub fn new(title: &Title<G>) -> Self {
        let view = title.view.as_ref().map(|kind| (kind.new)());
        Self { view, inspector: Inspector::default(), inspecting: false }
    }

    /// How to play, in the view's words.
    pub fn help(&self) -> &str {
        self.view.as_ref().map_or("", |view| view.help())
    }

    /// The button that puts the state's tree beside the view.
    pub fn inspector_toggle(&mut self, ui: &mut Ui) {
        if self.view.is_some() {
            ui.toggle_value(&mut self.inspecting, "Inspect")
                .on_hover_text("Every field of the state");
        }
    }

    /// Fills what is left of `ui`.
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, G>) {
        let Some(view) = &mut self.view else {
            return chrome::page(ui, 16, |ui| self.inspector.show(ui, scene));
        };
        if self.inspecting {
            let frame = Frame::new().fill(theme::PANEL).inner_margin(10);
            let side = Panel::right("inspector").default_size(400.0).size_range(300.0..=800.0);
            side.frame(frame).show(ui, |ui| self.inspector.show(ui, scene));
        }
        chrome::page(ui, 0, |ui| fit(ui, ui.max_rect(), "stage", |ui| view.show(ui, scene)));
    }
}

/// Gives `draw` a small stage as wide as `ui`, and returns where that is.
pub fn miniature(ui: &mut Ui, name: &str, draw: impl FnOnce(&mut Ui)) -> Rect {
    let (_, rect) = ui.allocate_space(theme::STAGE * (ui.available_width() / theme::STAGE.x));
    fit(ui, rect, name, draw);
    rect
}

/// Gives `draw` all of `rect`, shrunk to fit if that is smaller than a view may expect.
pub fn fit(ui: &mut Ui, rect: Rect, name: &str, draw: impl FnOnce(&mut Ui)) {
    let scale = (rect.size() / theme::STAGE).min_elem().max(0.05);
    let mut builder = UiBuilder::new().id_salt(name).max_rect(rect).layout(Layout::default());
    let mut room = rect;
    if scale < 0.995 {
        let layer = LayerId::new(ui.layer_id().order, ui.scope_id().with(name));
        ui.ctx().set_sublayer(ui.layer_id(), layer);
        ui.ctx().set_transform_layer(layer, TSTransform::new(rect.min.to_vec2(), scale));
        room = Rect::from_min_size(Pos2::ZERO, rect.size() / scale);
        builder = builder.layer_id(layer).max_rect(room);
    }
    let mut inside = ui.new_child(builder);
    inside.set_clip_rect(room);
    draw(&mut inside);
    if inside.layer_id() != ui.layer_id() {
        sharpen_text(&inside, scale);
    }
}

/// Shrunk glyphs lose strokes. So this sets each text of `ui`'s layer again at the size that it
/// will have on the screen, and enlarges it by what the layer then shrinks it.
fn sharpen_text(ui: &Ui, scale: f32) {
    let (context, layer) = (ui.ctx(), ui.layer_id());
    let mut texts = Vec::new();
    context.graphics_mut(|graphics| {
        for (index, clipped) in graphics.entry(layer).all_entries().enumerate() {
            if let Shape::Text(text) = &clipped.shape {
                texts.push((ShapeIdx(index), text.clone()));
            }
        }
    });
    for (index, mut text) in texts {
        let mut job = (*text.galley.job).clone();
        job.wrap.max_width *= scale;
        job.first_row_min_height *= scale;
        for section in &mut job.sections {
            section.leading_space *= scale;
            section.format.font_id.size *= scale;
        }
        text.galley = ui.painter().layout_job(job);
        text.pos *= scale;
        text.transform(TSTransform::from_scaling(scale.recip()));
        context.graphics_mut(|graphics| {
            graphics.entry(layer).mutate_shape(index, |clipped| clipped.shape = text.into());
        });
    }
}

/// The tree of a scene's state, against the state before.
#[derive(Default)]
struct Inspector {
    tree: Tree,
    values: Option<(Tick, [Value; 2])>,
}

impl Inspector {
    fn show<G: Game>(&mut self, ui: &mut Ui, scene: &Scene<'_, G>) {
        self.values.take_if(|(tick, _)| *tick != scene.tick || scene.jumped);
        let (_, values) = self.values.get_or_insert_with(|| {
            self.tree.refresh();
            (scene.tick, [scene.state, scene.previous].map(to_value))
        });
        self.tree.show(ui, values);
    }
}
