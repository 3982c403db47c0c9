//! Everything that is printed goes through here, so that text and animation never collide.

use super::Style;
use super::live::{ERASE, Live};
use super::style::{colours_allowed, harmless};
use std::io::{self, IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;
use unicode_width::UnicodeWidthStr;

const FRAME: Duration = Duration::from_millis(125);

pub(super) struct Screen {
    on_stdout: bool,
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
}

pub(super) fn screen() -> MutexGuard<'static, Screen> {
    static SCREEN: LazyLock<Mutex<Screen>> = LazyLock::new(|| Mutex::new(Screen::new()));
    SCREEN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Screen {
    fn new() -> Self {
        let on_stdout = io::stdout().is_terminal();
        let is_terminal = on_stdout || io::stderr().is_terminal();
        let is_capable = is_terminal && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        #[cfg(windows)]
        let is_capable = is_capable && crossterm::ansi_support::supports_ansi();
        let (colours, (live, drawn, mid_line, paused)) =
            (is_capable && colours_allowed(), Default::default());
        Self { on_stdout, is_terminal, is_capable, colours, live, drawn, mid_line, paused }
    }

    /// A reader that went away (`| head`) is no reason to fail.
    pub fn emit(&self, codes: &str) {
        _ = match self.on_stdout {
            true => io::stdout().write_all(codes.as_bytes()).and_then(|()| io::stdout().flush()),
            false => io::stderr().write_all(codes.as_bytes()),
        };
    }

    /// Prints above the live rows, then draws them again.
    pub fn print(&mut self, spans: &[(Style, &str)]) {
        let mut codes = String::from(if std::mem::take(&mut self.drawn) { ERASE } else { "" });
        let holds = self.is_capable && !self.paused && !self.mid_line;
        for (style, text) in self.live.hold_last_line(spans, holds) {
            let text = text.as_str();
            let body = text.strip_suffix('\n').map(|body| body.strip_suffix('\r').unwrap_or(body));
            codes += &style.paint(&harmless(body.unwrap_or(text)), self.colours);
            codes += if body.is_some() { "\n" } else { "" };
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

    pub fn print_line(&mut self, spans: &[(Style, &str)]) {
        let start = (Style::Plain, if self.line_is_open() { "\n" } else { "" });
        self.print(&[&[start], spans, &[(Style::Plain, "\n")]].concat());
    }

    fn line_is_open(&self) -> bool {
        self.mid_line || !self.live.open_line.is_empty()
    }

    pub fn animate(&mut self) {
        static PAINTER: Once = Once::new();
        if self.is_capable {
            self.print(&[]);
            PAINTER.call_once(|| {
                std::thread::spawn(|| {
                    loop {
                        std::thread::sleep(FRAME);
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
    screen().print_line(spans);
}

/// Prints an error with its causes.
pub fn error(error: &anyhow::Error) {
    spans(&[(Style::Bad, "error: "), (Style::Plain, &format!("{error:#}"))]);
}

/// Prints names and their descriptions in two columns.
pub fn table<A: AsRef<str>, B: AsRef<str>>(rows: impl IntoIterator<Item = (A, B)>) {
    let rows: Vec<(A, B)> = rows.into_iter().collect();
    let width = rows.iter().map(|(name, _)| name.as_ref().width()).max().unwrap_or(0);
    for (name, text) in &rows {
        let name = format!("  {}{}  ", name.as_ref(), " ".repeat(width - name.as_ref().width()));
        spans(&[(Style::Accent, &name), (Style::Plain, text.as_ref())]);
    }
}

/// Prints text behind a margin, colouring the lines that a diff adds and removes.
pub fn diff(text: &str) {
    for row in text.lines() {
        let style = match row.as_bytes() {
            [b'+', ..] => Style::Good,
            [b'-', ..] => Style::Bad,
            [b'@', b'@', ..] => Style::Dim,
            _ => Style::Plain,
        };
        spans(&[(Style::Dim, "  │ "), (style, row)]);
    }
}

/// Shows what is being waited for, or with `None` stops showing it.
pub fn spinner(label: Option<&str>) {
    let mut screen = screen();
    if screen.live.set_activity(label) {
        screen.animate();
    }
}

/// Gives a final answer to the program or file on stdout. A person has already seen it.
pub fn answer(text: &str) {
    use same_file::Handle;
    let merged =
        || matches!((Handle::stdout(), Handle::stderr()), (Ok(out), Ok(err)) if out == err);
    if !screen().on_stdout && !text.is_empty() && !merged() {
        _ = writeln!(io::stdout(), "{}", harmless(text.trim_end()));
    }
}
