//! A desync report: both states side by side, drawn and field by field.

use eframe::egui::{Stroke, StrokeKind, Ui, vec2};
use instep_replay::Report;
use instep_sim::Game;
use instep_sim::inspect::{Value, to_value};

use super::frame::{Flow, Screen};
use super::tree::Tree;
use super::view::seat_name;
use super::{Scene, View, chrome, stage, theme};
use crate::Title;

pub struct Desync<G: Game> {
    report: Report<G>,
    finding: String,
    /// Each of these has the odd side first, then the kept one.
    headings: [String; 2],
    values: [Value; 2],
    views: Option<[Box<dyn View<G>>; 2]>,
    tree: Tree,
    drawn: bool,
}

impl<G: Game> Desync<G> {
    pub fn new(title: &Title<G>, report: Report<G>) -> Self {
        let odd: Vec<_> =
            report.seats.iter().map(|seat| format!("{} (seat {seat})", seat_name(seat))).collect();
        let odd = if odd.is_empty() { "a spectator".into() } else { odd.join(", ") };
        let kept = if report.majority { "the majority" } else { "the lowest seat" };
        let headings = [format!("× Odd one out: {odd}"), format!("● Kept: {kept}")];
        Self {
            finding: chrome::capitalized(&report),
            values: [&report.odd, &report.kept].map(|at| to_value(&at.state)),
            views: title.view.as_ref().map(|kind| [(kind.new)(), (kind.new)()]),
            tree: Tree::comparing(headings.clone()),
            headings,
            report,
            drawn: true,
        }
    }

    fn pictures(&mut self, ui: &mut Ui) {
        let Some(views) = self.views.as_mut().filter(|_| self.drawn) else { return };
        let sides = [(&self.report.odd, theme::BAD), (&self.report.kept, theme::GOOD)];
        ui.columns(2, |columns| {
            for (side, ui) in columns.iter_mut().enumerate() {
                let ((at, color), heading) = (sides[side], &self.headings[side]);
                ui.colored_label(color, heading);
                let still = Scene::still(&*self.report.setup, &at.state, at.tick);
                let mut scene = Scene { seated: at.seated, ..still };
                let rect = stage::miniature(ui, heading, |ui| views[side].show(ui, &mut scene));
                ui.painter().rect_stroke(rect, 2, Stroke::new(1.5, color), StrokeKind::Outside);
            }
        });
        ui.allocate_space(vec2(0.0, 2.0));
    }
}

impl<G: Game> Screen for Desync<G> {
    fn show(&mut self, ui: &mut Ui) -> Flow {
        let title = format!("Desync in {} at tick {}", G::NAME, self.report.tick);
        let left = chrome::top_bar(ui, "Close", &title, |ui| {
            if self.views.is_some() {
                chrome::from_right(ui, |ui| ui.toggle_value(&mut self.drawn, "Pictures"));
            }
        });
        chrome::page(ui, 12, |ui| {
            chrome::notice(ui, theme::BAD, &self.finding, |ui| ui.set_width(ui.available_width()));
            self.pictures(ui);
            self.tree.show(ui, &self.values);
        });
        Flow::leave_if(left)
    }
}
