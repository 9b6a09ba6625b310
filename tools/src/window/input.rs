//! The pointer and the keys, as a view needs them. Widgets do all of this by themselves.

use eframe::egui::{Key, Pos2, Sense, Ui};

/// A point of the screen, as egui's raw input has it, in the terms of a view that may be shrunk.
pub fn in_view(ui: &Ui, point: Pos2) -> Pos2 {
    ui.ctx().layer_transform_from_global(ui.layer_id()).map_or(point, |to_view| to_view * point)
}

/// Where the pointer is in the view, unless something lies over it. Call it once a frame.
pub fn pointer(ui: &Ui) -> Option<Pos2> {
    let whole = ui.interact(ui.max_rect(), ui.scope_id().with("pointer"), Sense::hover());
    let point = ui.ctx().pointer_hover_pos().filter(|_| whole.contains_pointer())?;
    Some(in_view(ui, point))
}

/// Whether `key` was pressed, and not typed into a field such as the inspector's search.
pub fn pressed(ui: &Ui, key: Key) -> bool {
    !ui.ctx().text_edit_focused() && ui.input(|input| input.key_pressed(key))
}
