//! The animated rows under the text: a spinner or a checklist, under what a command is printing
//! or a line for each subagent.

use crate::Style;
use crate::style::{fit, harmless};
use std::time::Instant;
use text::{count, one_line};
use unicode_width::UnicodeWidthStr;

const SPINNER: [&str; 8] = ["⠋", "⠙", "⠸", "⢰", "⣠", "⣄", "⡆", "⠇"];
const SHIMMER_CHARS: usize = 4;

/// Erases this row, then all from its second column down. tmux takes erasing from the top left
/// corner for clearing the screen, and would keep every frame in its scrollback.
pub const ERASE: &str = "\r\x1b[K\x1b[C\x1b[J\r";
const UP: &str = "\x1b[A";
const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

type Row = Vec<(Style, String)>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Pending,
    InProgress,
    Done,
    Failed,
    Skipped,
}

pub struct Subagent {
    pub name: String,
    pub doing: String,
    pub since: Instant,
}

#[derive(Default)]
pub struct Live {
    pub frame: usize,
    pub activity: Option<(String, Instant)>,
    pub output: Vec<String>,
    pub subagents: Vec<Subagent>,
    pub draft_chars: usize,
    /// Lines that wait for the next step.
    pub entered: usize,
    pub items: Vec<(Mark, String)>,
    /// Text that is still arriving, drawn above a checklist until its line is whole.
    pub open_line: Row,
}

impl Live {
    pub fn set_activity(&mut self, label: Option<&str>) {
        self.output.clear();
        self.activity = label.map(|label| (one_line(label, 200), Instant::now()));
    }

    /// What to print now. Nothing can be drawn under an unfinished line, so while there is a
    /// checklist such a line is kept back as one of the rows.
    pub fn hold_last_line(&mut self, spans: &[(Style, &str)], may_hold: bool) -> Row {
        let spans = spans.iter().filter(|(_, text)| !text.is_empty());
        let mut ready = std::mem::take(&mut self.open_line);
        let ends_line = spans
            .clone()
            .next_back()
            .is_some_and(|(_, text)| text.ends_with('\n'));
        if !may_hold || self.items.is_empty() || ends_line {
            ready.extend(spans.map(|(style, text)| (*style, text.to_string())));
            return ready;
        }
        let mut open = std::mem::take(&mut ready);
        let columns = size().0;
        for (style, text) in spans {
            for word in text.split_inclusive([' ', '\n', '，', '。']) {
                let used: usize = open.iter().map(|(_, text)| text.width()).sum();
                if used > 0 && used + word.width() > columns && word != "\n" {
                    ready.extend(open.drain(..).chain([(Style::Plain, "\n".into())]));
                }
                open.push((*style, word.to_owned()));
                if word.ends_with('\n') {
                    ready.append(&mut open);
                }
            }
        }
        self.open_line = open;
        ready
    }

    /// Leaves the cursor at the top left of the rows. However a resize rewraps them, erasing from
    /// there down erases exactly them.
    pub fn draw(&self, colours: bool) -> String {
        if self.waiting_for().is_none() && self.items.is_empty() {
            return String::new();
        }
        let (columns, height) = size();
        let mut rows = match self.items.is_empty() {
            true => vec![vec![
                (Style::Accent, self.spinner().into()),
                (Style::Dim, self.label()),
            ]],
            false => self.checklist(columns, (height / 2).max(1)),
        };
        let newest = &self.output[self.output.len().saturating_sub(height / 4)..];
        rows.splice(
            ..0,
            newest
                .iter()
                .map(|line| vec![(Style::Dim, format!("  │ {line}"))]),
        );
        rows.splice(
            ..0,
            self.subagents(height.saturating_sub(rows.len() + 2).min(height / 2)),
        );
        if !self.open_line.is_empty() {
            let untabbed = |(style, text): &(Style, String)| (*style, text.replace('\t', " "));
            rows.insert(0, self.open_line.iter().map(untabbed).collect());
        }
        let painted = rows.iter().map(|row| paint(row, columns, colours));
        let painted = painted.collect::<Vec<_>>().join("\r\n");
        // The terminal may shrink while this is on its way, so we can't count the rows back up. We
        // scroll first and remember the place, and keep wrapping off so that nothing scrolls again.
        let make_room = "\r\n".repeat(rows.len() - 1) + &UP.repeat(rows.len() - 1);
        format!("{make_room}{SAVE_CURSOR}{WRAP_OFF}{painted}{WRAP_ON}{RESTORE_CURSOR}")
    }

    /// The oldest, which are those at work. The label counts them all.
    fn subagents(&self, most: usize) -> Vec<Row> {
        let width = self
            .subagents
            .iter()
            .map(|subagent| subagent.name.width())
            .max()
            .unwrap_or(0);
        let row = |Subagent { name, doing, .. }: &Subagent| {
            let name = format!("  {name}{}  ", " ".repeat(width - name.width()));
            vec![(Style::Accent, name), (Style::Dim, doing.clone())]
        };
        self.subagents.iter().take(most).map(row).collect()
    }

    /// What the spinner is about, and since when.
    fn waiting_for(&self) -> Option<(String, Instant)> {
        let Some(oldest) = self.subagents.first() else {
            return self.activity.clone();
        };
        Some((
            format!("waiting for {}", count(self.subagents.len(), "agent")),
            oldest.since,
        ))
    }

    /// Rows that scrolled off the top could not be erased, so a long list shows only a part.
    fn checklist(&self, columns: usize, height: usize) -> Vec<Row> {
        let current = self
            .items
            .iter()
            .position(|(mark, _)| *mark == Mark::InProgress);
        let first = current.unwrap_or(0).saturating_sub(height / 2);
        let shown = self
            .items
            .iter()
            .skip(first.min(self.items.len().saturating_sub(height)));
        shown
            .take(height)
            .map(|(mark, title)| self.item(*mark, title, columns))
            .collect()
    }

    fn item(&self, mark: Mark, title: &str, columns: usize) -> Row {
        let (style, sign, word) = match mark {
            Mark::Pending => (Style::Dim, "○", "Pending"),
            Mark::InProgress => (Style::Accent, self.spinner(), "In progress"),
            Mark::Done => (Style::Good, "✓", "Done"),
            Mark::Failed => (Style::Bad, "✗", "Failed"),
            Mark::Skipped => (Style::Warn, "-", "Skipped"),
        };
        let start = if columns < 40 {
            format!("{sign} ")
        } else {
            format!("{sign} {word:12}")
        };
        if mark != Mark::InProgress {
            return vec![(style, start), (Style::Plain, title.into())];
        }
        // The title gives way to what is being done, but keeps at least half of the row.
        let label = if self.waiting_for().is_some() {
            format!(" ·{}", self.label())
        } else {
            "".into()
        };
        let room = columns
            .saturating_sub(start.width() + label.width())
            .max(columns / 2);
        let title: Vec<char> = fit(&harmless(title), room).chars().collect();
        let end = self.frame * 2 % (title.len() + SHIMMER_CHARS * 2);
        let [from, to] = [end.saturating_sub(SHIMMER_CHARS), end].map(|at| at.min(title.len()));
        let parts = [
            (Style::Accent, 0..from),
            (Style::Bold, from..to),
            (Style::Accent, to..title.len()),
        ];
        let parts = parts.map(|(style, range)| (style, String::from_iter(&title[range])));
        [(style, start)]
            .into_iter()
            .chain(parts)
            .chain([(Style::Dim, label)])
            .collect()
    }

    fn spinner(&self) -> &'static str {
        SPINNER[self.frame % SPINNER.len()]
    }

    fn label(&self) -> String {
        let Some((label, since)) = self.waiting_for() else {
            return String::new();
        };
        let draft = match self.draft_chars {
            0 => String::new(),
            chars => format!(" · draft: {}", count(chars, "character")),
        };
        let entered = match self.entered {
            0 => String::new(),
            lines => format!(" · {} waiting", count(lines, "line")),
        };
        format!(" {label} {}s{entered}{draft}", since.elapsed().as_secs())
    }
}

/// The columns that can be filled without wrapping, and the rows.
pub(crate) fn size() -> (usize, usize) {
    // With no terminal to ask, crossterm's `size` starts `tput`, which takes milliseconds.
    #[cfg(unix)]
    let size = crossterm::terminal::window_size().map(|it| (it.columns, it.rows));
    #[cfg(not(unix))]
    let size = crossterm::terminal::size();
    let size = size.ok().filter(|(columns, _)| *columns > 0);
    size.map_or((79, 24), |(columns, rows)| {
        (usize::from(columns) - 1, usize::from(rows))
    })
}

fn paint(row: &Row, mut columns: usize, colours: bool) -> String {
    let spans = row.iter().map(|(style, text)| {
        let whole = harmless(text);
        let text = fit(&whole, columns);
        columns = if text == whole {
            columns.saturating_sub(text.width())
        } else {
            0
        };
        style.paint(&text, colours)
    });
    spans.collect()
}
