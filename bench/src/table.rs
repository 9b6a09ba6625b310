//! Results, as JSON lines or as Markdown.

use std::collections::BTreeMap;
use std::fs;
use std::io::{Write, stdout};
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

/// One case.
#[derive(Serialize)]
pub struct Row {
    case: String,
    ours: f64,
    rival: Option<f64>,
    unit: &'static str,
    /// Whose figure `rival` is.
    against: Option<&'static str>,
    #[serde(flatten)]
    details: BTreeMap<&'static str, f64>,
}

impl Row {
    pub fn new(case: impl Into<String>, ours: f64, unit: &'static str) -> Self {
        Self { case: case.into(), ours, rival: None, unit, against: None, details: BTreeMap::new() }
    }

    /// Compares it with the lowest of `rivals`, and keeps the others' figures as details.
    pub fn against(mut self, rivals: impl IntoIterator<Item = (&'static str, f64)>) -> Self {
        let mut rivals: Vec<_> = rivals.into_iter().collect();
        rivals.sort_by(|a, b| a.1.total_cmp(&b.1));
        (self.against, self.rival) = rivals.first().copied().unzip();
        self.details.extend(rivals.into_iter().skip(1));
        self
    }

    pub fn with(mut self, detail: &'static str, value: f64) -> Self {
        self.details.insert(detail, value);
        self
    }

    fn markdown(&self) -> String {
        let details = self.details.iter();
        let details: Vec<_> = details.map(|(name, n)| format!("{name} {}", figure(*n))).collect();
        let rival = self.rival.zip(self.against);
        let ratio = self.rival.filter(|rival| *rival > 0.0).map(|rival| self.ours / rival);
        format!(
            "| {} | {} | {} | {} | {} | {} |\n",
            self.case,
            self.unit,
            figure(self.ours),
            rival.map(|(n, name)| format!("{} ({name})", figure(n))).unwrap_or_default(),
            ratio.map(figure).unwrap_or_default(),
            details.join(", ").replace('_', " "),
        )
    }
}

/// Three digits, or the whole number.
fn figure(n: f64) -> String {
    let places = if n.fract() == 0.0 { 0.0 } else { 2.0 - n.abs().log10().floor() };
    format!("{n:.*}", places.clamp(0.0, 4.0) as usize)
}

const HEADING: &str = "| Case | Unit | instep | Compared with | Ratio | Also |\n\
                       |---|---|--:|--:|--:|---|\n";

/// The rows of the benchmark under way. Each is printed as it comes.
pub struct Table {
    json: bool,
    only: String,
    markdown: String,
}

impl Table {
    pub fn new(json: bool, only: String) -> Self {
        Self { json, only, markdown: String::new() }
    }

    /// Whether the user asked for `case`.
    pub fn wants(&self, case: &str) -> bool {
        case.contains(&self.only)
    }

    pub fn add(&mut self, row: Row) -> Result<()> {
        let heading = if self.markdown.is_empty() { HEADING } else { "" };
        let text = heading.to_owned() + &row.markdown();
        self.markdown += &text;
        let text = if self.json { serde_json::to_string(&row)? + "\n" } else { text };
        Ok(stdout().write_all(text.as_bytes())?)
    }

    /// Ends the table called `name`, and puts it in its place in `page`.
    pub fn finish(&mut self, name: &str, page: Option<&Path>) -> Result<()> {
        let table = std::mem::take(&mut self.markdown);
        if !self.json {
            writeln!(stdout())?;
        }
        let Some(page) = page else { return Ok(()) };
        let text = fs::read_to_string(page).with_context(|| page.display().to_string())?;
        let mark = format!("<!-- {name} -->");
        let [before, _, after] = text.split(&mark).collect::<Vec<_>>()[..] else {
            anyhow::bail!("{} must have the line {mark} twice", page.display());
        };
        Ok(fs::write(page, format!("{before}{mark}\n\n{table}\n{mark}{after}"))?)
    }
}
