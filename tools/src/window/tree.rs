//! A state as a searchable tree, with the places marked where it differs from another.

use std::borrow::Cow;
use std::collections::HashSet;

use eframe::egui::{Align2, FontId, Rect, ScrollArea, Sense, TextEdit, Ui, vec2};
use instep_sim::inspect::Value;

use super::theme;

const ROW_HEIGHT: f32 = 20.0;
const INDENT: f32 = 14.0;
/// More rows than anyone scrolls through. The search reaches the rest.
const MOST_ROWS: usize = 20_000;

#[derive(Default)]
pub struct Tree {
    /// With headings, both values have a column, and branches that differ start open.
    headings: Option<[String; 2]>,
    query: String,
    only_changes: bool,
    /// The branches that the user has opened or closed.
    toggled: HashSet<String>,
    rows: Option<Vec<Row>>,
}

struct Row {
    path: String,
    name: String,
    depth: u16,
    /// `None` for a leaf.
    open: Option<bool>,
    changed: bool,
    texts: [String; 2],
}

impl Tree {
    /// A tree that shows two states side by side, at first only where they differ.
    pub fn comparing(headings: [String; 2]) -> Self {
        Self { headings: Some(headings), only_changes: true, ..Self::default() }
    }

    /// Says that the values have changed.
    pub fn refresh(&mut self) {
        self.rows = None;
    }

    /// Shows the first of `values`, and marks where the second differs.
    pub fn show(&mut self, ui: &mut Ui, values: &[Value; 2]) {
        self.filters(ui);
        let rows = self.rows.take().unwrap_or_else(|| {
            let (query, mut rows) = (self.query.trim().to_lowercase(), Vec::new());
            self.list(&query, "", 0, values.each_ref(), &mut rows);
            rows
        });
        if let Some(headings) = &self.headings {
            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
            for (column, text) in self.columns(rect).into_iter().skip(1).zip(headings) {
                let font = FontId::proportional(15.0);
                ui.painter().text(
                    column.left_center(),
                    Align2::LEFT_CENTER,
                    text,
                    font,
                    theme::TEXT,
                );
            }
        }
        match rows.len() {
            0 => drop(ui.weak("No field matches.")),
            MOST_ROWS.. => drop(ui.weak("There are more fields than these. Search for them.")),
            _ => {}
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut clicked = None;
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            rows.len(),
            |ui, seen| {
                for row in &rows[seen] {
                    if self.row(ui, row) {
                        clicked = Some(row.path.clone());
                    }
                }
            },
        );
        match clicked {
            Some(path) if !self.toggled.remove(&path) => drop(self.toggled.insert(path)),
            Some(_) => {}
            None => self.rows = Some(rows),
        }
    }

    fn filters(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            let label = ui.label("Search");
            let width = (ui.available_width() - 150.0).min(320.0);
            let field = TextEdit::singleline(&mut self.query).hint_text("a name or a value");
            let typed = ui.add(field.desired_width(width)).labelled_by(label.id).changed();
            let only = if self.headings.is_some() { "Only differences" } else { "Only changes" };
            if ui.checkbox(&mut self.only_changes, only).changed() || typed {
                self.refresh();
            }
        });
    }

    /// Adds the rows of the children of `values`: a tree or, for a `query`, a flat list of finds.
    fn list(&self, query: &str, at: &str, depth: u16, values: [&Value; 2], rows: &mut Vec<Row>) {
        // An opaque state has no fields, and is one row.
        let is_opaque = at.is_empty() && children(values).next().is_none();
        for (name, pair) in children(values).chain(is_opaque.then(|| ("state".into(), values))) {
            let changed = pair[0] != pair[1];
            if rows.len() >= MOST_ROWS || (self.only_changes && !changed) {
                continue;
            }
            let dot = if at.is_empty() || name.starts_with('[') { "" } else { "." };
            let path = format!("{at}{dot}{name}");
            let texts = || pair.map(|value| format!("{value:.90}"));
            let is_branch = children(pair).next().is_some();
            if query.is_empty() {
                let starts_open = changed && (self.only_changes || self.headings.is_some());
                let open = is_branch.then(|| starts_open != self.toggled.contains(&path));
                rows.push(Row { path: path.clone(), name, depth, open, changed, texts: texts() });
                if open == Some(true) {
                    self.list(query, &path, depth + 1, pair, rows);
                }
            } else if is_branch {
                self.list(query, &path, depth, pair, rows);
            } else {
                let texts = texts();
                if [&path, &texts[0]].iter().any(|text| text.to_lowercase().contains(query)) {
                    rows.push(Row { name: path.clone(), path, depth, open: None, changed, texts });
                }
            }
        }
    }

    /// Where the name and each value go.
    fn columns(&self, row: Rect) -> [Rect; 3] {
        let ends = match (&self.headings, self.query.trim().is_empty()) {
            (Some(_), _) => [0.34, 0.67],
            (None, true) => [(300.0 / row.width()).min(0.5), 1.0],
            (None, false) => [(500.0 / row.width()).min(0.72), 1.0],
        };
        let (name, values) = row.split_left_right_at_fraction(ends[0]);
        let (first, second) = values.split_left_right_at_x(row.left() + row.width() * ends[1]);
        [name, first, second]
    }

    /// Draws `row`, and returns whether it is a branch that was clicked.
    fn row(&self, ui: &mut Ui, row: &Row) -> bool {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW_HEIGHT));
        let [now, other] = &row.texts;
        let label = match (row.open, row.changed, &self.headings) {
            (Some(_), ..) => row.path.clone(),
            (None, false, _) => format!("{}: {now}", row.path),
            (None, true, None) => format!("{}: {now}, was {other}", row.path),
            (None, true, Some(_)) => format!("{}: {now} against {other}", row.path),
        };
        let response = theme::control(ui, rect, &label, Sense::click()).on_hover_text(&label);
        let marked = row.changed && row.open != Some(true);
        if marked {
            ui.painter().rect_filled(rect.shrink(0.5), 2, theme::ACCENT.gamma_multiply(0.14));
        } else if response.hovered() {
            ui.painter().rect_filled(rect, 2, theme::RAISED);
        }
        let mark = match row.open {
            Some(true) => '▾',
            Some(false) => '▸',
            None if row.changed => '•',
            None => ' ',
        };
        let plain = if row.open.is_some() { theme::MUTED } else { theme::INFO };
        let color = if marked { theme::ACCENT } else { plain };
        let [name, first, second] = self.columns(rect);
        let name = name.with_min_x(name.left() + INDENT * f32::from(row.depth));
        let mut cells = vec![(name, format!("{mark} {}", row.name), theme::TEXT)];
        match (row.open, &self.headings) {
            (Some(true), _) => {}
            (_, Some(_)) => {
                cells.extend([(first, now.clone(), color), (second, other.clone(), color)])
            }
            (None, None) if row.changed => cells.push((first, format!("{now} ← {other}"), color)),
            (_, None) => cells.push((first, now.clone(), color)),
        }
        for (cell, text, color) in cells {
            let painter = ui.painter().with_clip_rect(cell.with_max_x(cell.right() - 8.0));
            painter.text(
                cell.left_center(),
                Align2::LEFT_CENTER,
                text,
                FontId::monospace(13.0),
                color,
            );
        }
        response.clicked() && row.open.is_some()
    }
}

type Child<'a> = (String, [&'a Value; 2]);

/// The items or fields of either value, paired up.
fn children<'a>([left, right]: [&'a Value; 2]) -> Box<dyn Iterator<Item = Child<'a>> + 'a> {
    const ABSENT: &Value = &Value::Absent;
    let items = |value: &'a Value| if let Value::List(items) = value { &items[..] } else { &[] };
    let fields = |value: &'a Value| if let Value::Record(all) = value { &all[..] } else { &[] };
    match (left, right) {
        (Value::List(_), Value::List(_) | Value::Absent) | (Value::Absent, Value::List(_)) => {
            let lists = [items(left), items(right)];
            let pair =
                move |at| (format!("[{at}]"), lists.map(|list| list.get(at).unwrap_or(ABSENT)));
            Box::new((0..lists[0].len().max(lists[1].len())).map(pair))
        }
        (Value::Record(_), Value::Record(_) | Value::Absent)
        | (Value::Absent, Value::Record(_)) => {
            let (left, right) = (fields(left), fields(right));
            let by_name = |fields: &'a [(Cow<'static, str>, Value)]| {
                fields.iter().map(|(name, value)| (&**name, value))
            };
            let mut rest: std::collections::BTreeMap<_, _> = by_name(right).collect();
            let mut pairs: Vec<_> = by_name(left)
                .map(|(name, value)| (name, [value, rest.remove(name).unwrap_or(ABSENT)]))
                .collect();
            pairs.extend(rest.into_iter().map(|(name, value)| (name, [ABSENT, value])));
            Box::new(
                pairs.into_iter().map(|(name, pair)| (name.replace(char::is_control, " "), pair)),
            )
        }
        _ => Box::new(std::iter::empty()),
    }
}
