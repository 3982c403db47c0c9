//! Makes Markdown readable as it arrives. No line is ever redrawn and only a table is held back, so
//! a piece costs the same however long the text before it is. Libraries that parse Markdown need
//! the whole text first.

use crate::screen::{Screen, screen};
use crate::style::harmless;
use crate::{Style, grid, live};
use text::redaction::Redactor;

/// How much may be held back while a marker is still undecided.
const LOOKAHEAD_BYTES: usize = 120;
/// A longer table is lined up only this far.
const MAX_TABLE_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Markdown {
    redactor: Redactor,
    /// The rows so far. No column's width is known until the last.
    table: String,
    held: String,
    /// `None` at the start of a line.
    line: Option<Line>,
    /// The marker that opened the code block we are in.
    fence: Option<String>,
    in_code: bool,
    after_word: bool,
}

#[derive(Clone, Copy)]
enum Line {
    Prose(Style),
    Verbatim(Style),
}

pub(crate) type Spans = Vec<(Style, String)>;

impl Markdown {
    /// Prints a whole text.
    pub fn print(text: &str) {
        let mut markdown = Self::default();
        markdown.push(text.trim_end());
        markdown.finish();
    }

    pub fn push(&mut self, piece: &str) {
        self.show(piece, false);
    }

    /// Prints what was held back, ends the line, and is ready for another text.
    pub fn finish(&mut self) {
        self.show("", true);
        *self = Self::default();
        crate::end_line();
    }

    fn show(&mut self, piece: &str, is_last: bool) {
        let mut text = self.redactor.push(piece);
        if is_last {
            text += &self.redactor.finish();
        }
        let mut screen = screen();
        if !screen.is_terminal {
            return screen.print(&[(Style::Plain, &text)]);
        }
        for part in text.split_inclusive('\n') {
            self.show_part(part, &mut screen);
        }
        if is_last {
            self.show_table(&mut screen);
            self.show_text("", true, &mut screen);
        }
    }

    /// `part` is a line, or a piece of one.
    fn show_part(&mut self, part: &str, screen: &mut Screen) {
        let at_start = self.line.is_none() && self.fence.is_none() && self.held.trim().is_empty();
        let in_row = !self.table.is_empty() && !self.table.ends_with('\n');
        let text = part.trim_start_matches(' ');
        let may_be_a_row = text.starts_with('|') || text.is_empty() && !self.table.is_empty();
        if in_row || at_start && may_be_a_row {
            self.held.clear();
            self.table += if in_row { part } else { text };
            if self.table.len() > MAX_TABLE_BYTES {
                self.show_table(screen);
            }
        } else {
            self.show_table(screen);
            self.show_text(part, false, screen);
        }
    }

    fn show_table(&mut self, screen: &mut Screen) {
        if self.table.is_empty() {
            return;
        }
        let rows = std::mem::take(&mut self.table);
        let colours = screen.colours;
        let plain = |cell: &str| {
            let mut cell_only = Self {
                line: Some(Line::Prose(Style::Plain)),
                ..Self::default()
            };
            let unmarked: String = cell_only
                .render(cell, true)
                .into_iter()
                .map(|it| it.1)
                .collect();
            harmless(if colours { &unmarked } else { cell })
        };
        match grid::lay_out(&rows, live::size().0, plain) {
            Some(grid) => screen.print(&[(Style::Plain, &grid)]),
            None => self.show_text(&rows, false, screen),
        }
    }

    fn show_text(&mut self, text: &str, is_last: bool, screen: &mut Screen) {
        let styled = self.render(text, is_last);
        let spans = match screen.colours {
            true => styled
                .iter()
                .map(|(style, text)| (*style, text.as_str()))
                .collect(),
            false => vec![(Style::Plain, text)], // the markers are all the styling there is
        };
        if self.fence.is_some() {
            screen.print_unbroken(&spans)
        } else {
            screen.print(&spans)
        }
    }

    pub(crate) fn render(&mut self, piece: &str, is_last: bool) -> Spans {
        let text = std::mem::take(&mut self.held) + piece;
        let mut rest = text.as_str();
        let mut spans = Spans::new();
        while !rest.is_empty() {
            let near = &rest[..rest.floor_char_boundary(LOOKAHEAD_BYTES)];
            let ahead = near.split('\n').next().unwrap_or_default();
            let may_grow = !is_last && ahead.len() == rest.len();
            let used = match self.line {
                None => self.start_line(ahead, may_grow, &mut spans),
                Some(_) if rest == "\r" && may_grow => None,
                Some(_) if rest.starts_with("\r\n") => Some(1),
                Some(_) if rest.starts_with('\n') => {
                    (self.line, self.in_code) = (None, false);
                    Some(emit(&mut spans, Style::Plain, "\n"))
                }
                Some(line) => self.continue_line(line, ahead, may_grow, &mut spans),
            };
            let Some(used) = used else { break };
            self.after_word =
                rest[..used].ends_with(|c: char| c.is_ascii_alphanumeric() || c == ')');
            rest = &rest[used..];
        }
        self.held = rest.to_owned();
        spans
    }

    /// These two return how much of `ahead` they used, or `None` to wait for more.
    fn start_line(&mut self, ahead: &str, may_grow: bool, spans: &mut Spans) -> Option<usize> {
        let text = ahead.trim_start_matches(' ');
        let indent = &ahead[..ahead.len() - text.len()];
        let first = text.chars().next().filter(|c| "#*-`~".contains(*c));
        let marker = &text[..text.len() - text.trim_start_matches(|c| Some(c) == first).len()];
        if may_grow && marker == text {
            return None;
        }
        let is_fence = marker.starts_with("```") || marker.starts_with("~~~");
        let spaced = text[marker.len()..].starts_with(' ');
        let (line, used) = match &self.fence {
            Some(fence) if !marker.starts_with(fence) => (Line::Verbatim(Style::Accent), 0),
            _ if is_fence => {
                self.fence = self.fence.is_none().then(|| marker.to_owned());
                (Line::Verbatim(Style::Dim), 0)
            }
            _ if spaced && ahead.starts_with('#') => (Line::Prose(Style::Bold), marker.len() + 1),
            _ if spaced && matches!(marker, "-" | "*") => {
                emit(spans, Style::Plain, &format!("{indent}•"));
                (Line::Prose(Style::Plain), indent.len() + 1)
            }
            _ => (Line::Prose(Style::Plain), 0),
        };
        self.line = Some(line);
        Some(used)
    }

    fn continue_line(
        &mut self,
        line: Line,
        ahead: &str,
        may_grow: bool,
        spans: &mut Spans,
    ) -> Option<usize> {
        let first = ahead.ceil_char_boundary(1);
        let run = ahead[first..]
            .find(['`', '*', '\r'])
            .map_or(ahead, |end| &ahead[..first + end]);
        let style = match line {
            Line::Verbatim(style) => style,
            _ if ahead.starts_with('`') => {
                self.in_code = !self.in_code;
                return Some(emit(spans, Style::Accent, "`"));
            }
            _ if self.in_code => Style::Accent,
            Line::Prose(style) if ahead.starts_with('*') => {
                // `2**3 + 4**5` is arithmetic, and has to keep its stars.
                let inside = ahead
                    .strip_prefix("**")
                    .filter(|it| !self.after_word && !it.starts_with([' ', '/']));
                match inside.and_then(|it| it.split_once("**")) {
                    Some((bold, _)) if !bold.is_empty() && !bold.ends_with(' ') => {
                        return Some(emit(spans, Style::Bold, bold) + 4);
                    }
                    None if may_grow && (inside.is_some() || ahead == "*") => return None,
                    _ => style,
                }
            }
            Line::Prose(style) => style,
        };
        Some(emit(spans, style, run))
    }
}

fn emit(spans: &mut Spans, style: Style, text: &str) -> usize {
    spans.push((style, text.to_owned()));
    text.len()
}
