//! The animated rows under the text.

use super::Style;
use super::style::{fit, harmless};
use crate::text::one_line;
use std::time::Instant;
use unicode_width::UnicodeWidthStr;

const SPINNER: [&str; 8] = ["⠋", "⠙", "⠸", "⢰", "⣠", "⣄", "⡆", "⠇"];

pub type Row = Vec<(Style, String)>;

#[derive(Default)]
pub struct Live {
    pub frame: usize,
    activity: Option<(String, Instant)>,
}

impl Live {
    /// Whether anything changed.
    pub fn set_activity(&mut self, label: Option<&str>) -> bool {
        let changed = self.activity.is_some() || label.is_some();
        self.activity = label.map(|label| (one_line(label, 200), Instant::now()));
        changed
    }

    /// Leaves the cursor at the top left of the rows. However a resize rewraps them, erasing from
    /// there down erases exactly them.
    pub fn draw(&self, colours: bool) -> String {
        if self.activity.is_none() {
            return String::new();
        }
        let size = crossterm::terminal::size().ok().filter(|(columns, _)| *columns > 0);
        let (columns, _) = size.unwrap_or((80, 24));
        let rows = [self.activity_row()];
        let painted = rows.iter().map(|row| paint(row, usize::from(columns) - 1, colours));
        painted.collect::<Vec<_>>().join("\r\n") + "\r" + &"\x1b[A".repeat(rows.len() - 1)
    }

    fn activity_row(&self) -> Row {
        let Some((label, since)) = &self.activity else { return Row::new() };
        let spinner = SPINNER[self.frame % SPINNER.len()].to_owned();
        vec![
            (Style::Accent, spinner),
            (Style::Dim, format!(" {label} {}s", since.elapsed().as_secs())),
        ]
    }
}

fn paint(row: &Row, mut columns: usize, colours: bool) -> String {
    let spans = row.iter().map(|(style, text)| {
        let text = fit(&harmless(text), columns);
        columns = if text.ends_with('…') { 0 } else { columns.saturating_sub(text.width()) };
        style.paint(&text, colours)
    });
    spans.collect()
}
