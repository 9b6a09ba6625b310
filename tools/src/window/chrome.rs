//! Pieces that the shell's screens share.

use std::time::Duration;

use eframe::egui::{
    Align, CentralPanel, Color32, Frame, Label, Layout, Margin, Panel, Rect, RichText, ScrollArea,
    Stroke, Ui, UiBuilder, Vec2,
};

use super::theme;

/// The bar along the top: a button to go `back`, a `title`, and `items` after it.
/// Returns whether the button was clicked.
pub fn top_bar(ui: &mut Ui, back: &str, title: &str, items: impl FnOnce(&mut Ui)) -> bool {
    let frame = Frame::new().fill(theme::PANEL).inner_margin(Margin::symmetric(8, 4));
    let bar = Panel::top("top bar").exact_size(40.0).resizable(false).frame(frame);
    let row = |ui: &mut Ui| {
        let left = ui.button(back).clicked();
        ui.label(RichText::new(title).size(18.0));
        ui.add_space(8.0);
        items(ui);
        left
    };
    bar.show(ui, |ui| ui.horizontal_centered(row).inner).inner
}

/// Lays `items` out from the right end of a row.
pub fn from_right<T>(ui: &mut Ui, items: impl FnOnce(&mut Ui) -> T) -> T {
    ui.with_layout(Layout::right_to_left(Align::Center), items).inner
}

/// All the room that the bars have left, on the background.
pub fn page<T>(ui: &mut Ui, margin: i8, content: impl FnOnce(&mut Ui) -> T) -> T {
    let frame = Frame::new().fill(theme::BACKGROUND).inner_margin(margin);
    CentralPanel::default().frame(frame).show(ui, content).inner
}

/// A page with its content in a box of `size`, in the middle.
pub fn centered_page<T>(ui: &mut Ui, size: Vec2, content: impl FnOnce(&mut Ui) -> T) -> T {
    page(ui, 0, |ui| {
        let middle = Rect::from_center_size(ui.max_rect().center(), size);
        ui.scope_builder(UiBuilder::new().max_rect(middle), content).inner
    })
}

/// A full-width card under a heading.
pub fn section<T>(ui: &mut Ui, heading: &str, content: impl FnOnce(&mut Ui) -> T) -> T {
    let filled = |ui: &mut Ui| {
        ui.set_width(ui.available_width());
        ui.label(RichText::new(heading).size(19.0));
        ui.add_space(2.0);
        content(ui)
    };
    // Columns justify their text, and a card should not.
    ui.vertical(|ui| theme::card().show(ui, filled).inner).inner
}

/// A section on how to play, which takes the rest of the column, unless there is no `text`.
pub fn help(ui: &mut Ui, text: &str) {
    if !text.is_empty() {
        let scroll = ScrollArea::vertical().id_salt("help").auto_shrink(false);
        section(ui, "How to play", |ui| scroll.show(ui, |ui| paragraphs(ui, text)));
    }
}

/// Each line of `text` as a paragraph.
pub fn paragraphs(ui: &mut Ui, text: &str) {
    ui.spacing_mut().item_spacing.y = 7.0;
    text.lines().for_each(|line| drop(ui.add(Label::new(line).wrap())));
}

/// A page for a wait. Returns whether the user has given up.
pub fn busy(ui: &mut Ui, heading: &str, detail: Option<String>) -> bool {
    dialog(ui, heading, |ui| {
        detail.into_iter().for_each(|detail| drop(ui.label(detail)));
        ui.spinner();
        ui.button("Cancel").clicked()
    })
}

/// A page for an `error`. Returns whether the user has read it.
pub fn failure(ui: &mut Ui, heading: &str, error: impl ToString) -> bool {
    dialog(ui, heading, |ui| {
        ui.label(format!("{}.", capitalized(error)));
        ui.add(theme::primary("Back")).clicked()
    })
}

/// A page with one card in its middle.
pub fn dialog<T>(ui: &mut Ui, heading: &str, content: impl FnOnce(&mut Ui) -> T) -> T {
    centered_page(ui, Vec2::new(560.0, 160.0), |ui| section(ui, heading, content))
}

/// A message in a frame of `color`, followed by `actions`.
pub fn notice(ui: &mut Ui, color: Color32, text: &str, actions: impl FnOnce(&mut Ui)) {
    let frame =
        theme::card().stroke(Stroke::new(1.5, color)).inner_margin(Margin::symmetric(12, 8));
    frame.show(ui, |ui| {
        ui.add(Label::new(text).wrap());
        actions(ui);
    });
}

/// `text` with a capital letter in front.
pub fn capitalized(text: impl ToString) -> String {
    let text = text.to_string();
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// Minutes and seconds.
pub fn clock(time: Duration) -> String {
    format!("{}:{:02}", time.as_secs() / 60, time.as_secs() % 60)
}
