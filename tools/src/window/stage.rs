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
}

impl<G: Game> Stage<G> {
    pub fn new(title: &Title<G>) -> Self {
        let view = title.view.as_ref().map(|kind| (kind.new)());
        Self { view, inspector: Inspector::default() }
    }

    /// How to play, in the view's words.
    pub fn help(&self) -> &str {
        self.view.as_ref().map_or("", |view| view.help())
    }

    /// The button that puts the state's tree beside the view.
    pub fn inspector_toggle(&mut self, ui: &mut Ui) {
        self.inspector.toggle(ui, self.view.is_some());
    }

    /// Fills what is left of `ui`.
    pub fn show(&mut self, ui: &mut Ui, scene: &mut Scene<'_, G>) {
        let values = |_| [scene.state, scene.previous].map(to_value);
        self.inspector.update(self.view.is_some(), scene.tick, scene.jumped, values);
        self.inspector.show(ui, self.view.as_mut().map(|view| |ui: &mut Ui| view.show(ui, scene)));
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

/// The tree of a state against the state before: beside a view, or in place of one.
#[derive(Default)]
pub struct Inspector {
    tree: Tree,
    values: Option<(Tick, [Value; 2])>,
    is_beside_view: bool,
}

impl Inspector {
    pub fn toggle(&mut self, ui: &mut Ui, has_view: bool) {
        if has_view {
            ui.toggle_value(&mut self.is_beside_view, "Inspect")
                .on_hover_text("Every field of the state");
        }
    }

    /// Asks for the state at `tick` and the one before, if they are to be shown and are not here
    /// yet. `values` is given the state that was shown last.
    pub fn update(
        &mut self,
        has_view: bool,
        tick: Tick,
        jumped: bool,
        values: impl FnOnce(Option<Value>) -> [Value; 2],
    ) {
        let old = self.values.take_if(|(shown, _)| *shown != tick || jumped);
        if self.values.is_none() && (self.is_beside_view || !has_view) {
            self.tree.refresh();
            self.values = Some((tick, values(old.map(|(_, [state, _])| state))));
        }
    }

    /// Fills what is left of `ui` with the `view` and the tree.
    pub fn show(&mut self, ui: &mut Ui, view: Option<impl FnOnce(&mut Ui)>) {
        let tree = |ui: &mut Ui| self.values.iter().for_each(|(_, it)| self.tree.show(ui, it));
        let Some(view) = view else { return chrome::page(ui, 16, tree) };
        if self.is_beside_view {
            let frame = Frame::new().fill(theme::PANEL).inner_margin(10);
            let side = Panel::right("inspector").default_size(400.0).size_range(300.0..=800.0);
            side.frame(frame).show(ui, tree);
        }
        chrome::page(ui, 0, |ui| fit(ui, ui.max_rect(), "stage", view));
    }
}
