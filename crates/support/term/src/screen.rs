//! Everything that is printed goes through here, so that text and animation never collide.

use crate::Style;
use crate::live::{ERASE, Live, size};
use crate::style::{colours_allowed, fit, harmless};
use crate::wrap::{Layout, Wrapper};
use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;
use text::{clip, count, one_line};
use unicode_width::UnicodeWidthStr;

const FRAME: Duration = Duration::from_millis(125);
/// More than a command can be, or the diff of a change.
const MAX_DIFF_BYTES: usize = 1024 * 1024;
const MARGIN: &str = "  │ ";

pub(crate) struct Screen {
    pub on_stdout: bool,
    pub is_terminal: bool,
    /// Whether the terminal understands escape codes.
    pub is_capable: bool,
    pub colours: bool,
    pub live: Live,
    /// Whether the live rows are on the screen, with the cursor at their top left.
    drawn: bool,
    /// Whether the cursor is in the middle of a line of text.
    mid_line: bool,
    /// Set while a question has the screen.
    pub paused: bool,
    /// The thread that is asking it. Other work goes on meanwhile, and its lines have to wait.
    asker: Option<ThreadId>,
    waiting_lines: Vec<WaitingLine>,
    /// Set while keys go to the draft.
    pub is_listening: bool,
    wrapper: Wrapper,
}

struct WaitingLine {
    spans: Vec<(Style, String)>,
    hang: Option<String>,
}

pub(crate) fn screen() -> MutexGuard<'static, Screen> {
    static SCREEN: LazyLock<Mutex<Screen>> =
        LazyLock::new(|| Mutex::new(Screen::new(io::stdout().is_terminal())));
    SCREEN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Screen {
    fn new(on_stdout: bool) -> Self {
        let is_terminal = on_stdout || io::stderr().is_terminal();
        let is_capable = is_terminal && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        #[cfg(windows)]
        let is_capable = is_capable && crossterm::ansi_support::supports_ansi();
        let colours = is_capable && colours_allowed();
        Self {
            on_stdout,
            is_terminal,
            is_capable,
            colours,
            live: Default::default(),
            drawn: Default::default(),
            mid_line: Default::default(),
            paused: Default::default(),
            asker: None,
            waiting_lines: Vec::new(),
            is_listening: Default::default(),
            wrapper: Default::default(),
        }
    }

    pub fn move_to_stderr(&mut self) {
        *self = Self::new(false);
    }

    /// Gives the screen to a question that this thread asks.
    pub fn pause(&mut self) {
        (self.paused, self.asker) = (true, Some(thread::current().id()));
    }

    pub fn resume(&mut self) {
        (self.paused, self.asker) = (false, None);
        for WaitingLine { spans, hang } in std::mem::take(&mut self.waiting_lines) {
            let spans = spans.iter().map(|(style, text)| (*style, text.as_str()));
            self.print_line(&Vec::from_iter(spans), hang.as_deref());
        }
    }

    /// A reader that went away (`| head`) is no reason to fail.
    pub fn emit(&self, codes: &str) {
        _ = match self.on_stdout {
            true => io::stdout()
                .write_all(codes.as_bytes())
                .and_then(|()| io::stdout().flush()),
            false => io::stderr().write_all(codes.as_bytes()),
        };
    }

    /// Prints above the live rows, then draws them again.
    pub fn print(&mut self, spans: &[(Style, &str)]) {
        self.print_laid_out(spans, Some(""));
    }

    /// For what may be copied, such as code: only the terminal breaks it.
    pub fn print_unbroken(&mut self, spans: &[(Style, &str)]) {
        self.print_laid_out(spans, None);
    }

    /// With a `hang`, long lines are broken between words, and their further rows start with it.
    fn print_laid_out(&mut self, spans: &[(Style, &str)], hang: Option<&str>) {
        let hang = hang.filter(|_| self.is_capable && !spans.is_empty());
        let layout = hang.map(|hang| Layout {
            columns: size().0,
            hang,
            colours: self.colours,
        });
        let mut codes = String::from(if std::mem::take(&mut self.drawn) {
            ERASE
        } else {
            ""
        });
        let holds = self.is_capable && !self.paused && !self.mid_line;
        for (style, text) in self.live.hold_last_line(spans, holds) {
            let text = text.as_str();
            let body = text
                .strip_suffix('\n')
                .map(|body| body.strip_suffix('\r').unwrap_or(body));
            let safe = harmless(body.unwrap_or(text));
            codes += &match layout {
                Some(layout) => self.wrapper.lay_out(style, &safe, layout),
                None => style.paint(&safe, self.colours),
            };
            if body.is_some() {
                codes.push('\n');
                self.wrapper = Wrapper::default();
            }
            self.mid_line = body.is_none();
        }
        if self.is_capable && !self.paused && !self.mid_line {
            let rows = self.live.draw(self.colours);
            self.drawn = !rows.is_empty();
            codes += &rows;
        }
        if !codes.is_empty() {
            self.emit(&codes);
        }
    }

    fn print_line(&mut self, spans: &[(Style, &str)], hang: Option<&str>) {
        if self
            .asker
            .is_some_and(|asker| asker != thread::current().id())
        {
            let spans = spans
                .iter()
                .map(|(style, text)| (*style, text.to_string()))
                .collect();
            return self.waiting_lines.push(WaitingLine {
                spans,
                hang: hang.map(str::to_owned),
            });
        }
        let start = (Style::Plain, if self.line_is_open() { "\n" } else { "" });
        self.print_laid_out(&[&[start], spans, &[(Style::Plain, "\n")]].concat(), hang);
    }

    fn line_is_open(&self) -> bool {
        self.mid_line || !self.live.open_line.is_empty()
    }

    pub fn animate(&mut self) {
        static PAINTER: Once = Once::new();
        if self.is_capable {
            self.print(&[]);
            PAINTER.call_once(|| {
                thread::spawn(|| {
                    loop {
                        thread::sleep(FRAME);
                        let mut screen = screen();
                        screen.live.frame += 1;
                        screen.print(&[]);
                    }
                });
            });
        }
    }
}

/// Prints a piece of a line, at once.
pub fn write(style: Style, text: &str) {
    screen().print(&[(style, text)]);
}

/// Ends the line that [`write`] left open, if it did.
pub fn end_line() {
    let mut screen = screen();
    if screen.line_is_open() {
        screen.print(&[(Style::Plain, "\n")]);
    }
}

pub fn line(style: Style, text: &str) {
    spans(&[(style, text)]);
}

/// Prints one line in several styles.
pub fn spans(spans: &[(Style, &str)]) {
    screen().print_line(spans, Some(""));
}

/// A line to be copied, which only the terminal may break.
pub fn unbroken_line(style: Style, text: &str) {
    screen().print_line(&[(style, text)], None);
}

/// A line whose further rows, if it needs any, start a little further in than it does.
pub fn indented_line(style: Style, text: &str) {
    let indent = text.len() - text.trim_start().len() + 2;
    screen().print_line(
        &[(style, text)],
        Some(&" ".repeat(indent.min(size().0 / 2))),
    );
}

/// Whether there is a person to ask.
pub fn can_ask() -> bool {
    io::stdin().is_terminal() && screen().is_terminal
}

/// Whether the terminal has all three streams and obeys escape codes, as a line editor needs.
pub fn can_edit_lines() -> bool {
    let screen = screen();
    screen.is_capable && screen.on_stdout && io::stderr().is_terminal()
}

pub fn has_colours() -> bool {
    screen().colours
}

/// Erases a spinner that has been switched off.
pub fn redraw() {
    screen().print(&[]);
}

/// Moves to a new row, after a line editor has left the cursor at the end of its own.
pub fn new_row() {
    screen().emit("\r\n");
}

/// Whether live rows can be shown.
pub fn can_animate() -> bool {
    screen().is_capable
}

/// `text`, cut to what a row of the terminal holds beside `taken` cells.
pub fn fit_to_screen(text: &str, taken: usize) -> String {
    if screen().is_terminal {
        fit(&harmless(text), size().0.saturating_sub(taken))
    } else {
        text.into()
    }
}

/// Prints an error with its causes.
pub fn error(error: &anyhow::Error) {
    spans(&[
        (Style::Bad, "error: "),
        (Style::Plain, &format!("{error:#}")),
    ]);
}

/// Prints names and their descriptions in two columns.
pub fn table<A: AsRef<str>, B: AsRef<str>>(rows: impl IntoIterator<Item = (A, B)>) {
    let rows: Vec<(A, B)> = rows.into_iter().collect();
    let width = rows
        .iter()
        .map(|(name, _)| name.as_ref().width())
        .max()
        .unwrap_or(0);
    for (name, text) in &rows {
        let name = format!(
            "  {}{}  ",
            name.as_ref(),
            " ".repeat(width - name.as_ref().width())
        );
        let hang = " ".repeat(name.width().min(size().0 / 2));
        screen().print_line(
            &[(Style::Accent, &name), (Style::Plain, text.as_ref())],
            Some(&hang),
        );
    }
}

/// Prints text behind a margin, colouring the lines that a diff adds and removes.
pub fn diff(text: &str) {
    let text = clip(text, MAX_DIFF_BYTES);
    let mut spans = Vec::new();
    for row in text.lines() {
        let style = match row.as_bytes() {
            [b'+', ..] => Style::Good,
            [b'-', ..] => Style::Bad,
            [b'@', b'@', ..] => Style::Dim,
            _ => Style::Plain,
        };
        spans.extend([(Style::Dim, MARGIN), (style, row), (Style::Plain, "\n")]);
    }
    if spans.pop().is_some() {
        screen().print_line(&spans, Some("  ┆ "));
    }
}

/// A [`diff`] that a question follows. Its first line says what is at stake, so that is repeated
/// if it may have scrolled away.
pub fn preview(text: &str) {
    diff(text);
    let (columns, height) = size();
    let room = columns.saturating_sub(MARGIN.width()).max(1);
    let rows = |line: &str| 1 + harmless(line).replace('\t', "        ").width() * 2 / room;
    if text.lines().take(height).map(rows).sum::<usize>() + 4 > height {
        let first = one_line(text.lines().next().unwrap_or_default(), 300);
        let lines = count(text.lines().count(), "line");
        line(
            Style::Warn,
            &format!("  ↑ {lines} above, starting with: {first}"),
        );
    }
}
