//! Reads the answer to a question, and only what was typed after it was asked.

use super::Style;
use super::screen::screen;
use super::style::harmless;
use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use std::io::{self, IsTerminal};
use std::thread::JoinHandle;
use std::time::Duration;
use tokio_util::sync::CancellationToken;
use unicode_width::UnicodeWidthStr;

/// A long paste arrives in bursts; this much silence means that it is over.
const QUIET: Duration = Duration::from_millis(50);

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && screen().is_terminal
}

/// Holds the screen still, from before a question is shown until it has been answered.
pub struct Keyboard {
    /// Cancelled when nobody is waiting for the answer any more.
    withdrawn: CancellationToken,
}

impl Keyboard {
    /// Runs `ask` on a thread of its own, so that other work goes on while the user thinks.
    pub async fn lend<T: Send + 'static>(
        ask: impl FnOnce(&Keyboard) -> Option<T> + Send + 'static,
    ) -> Option<T> {
        // Not tokio's channel, which can stall under the `block_on` of a deprecated method.
        let (sender, receiver) = futures_channel::oneshot::channel();
        let withdrawn = CancellationToken::new();
        let theirs = withdrawn.clone();
        let thread = std::thread::Builder::new().spawn(move || {
            let answer = ask(&Self::take_until(theirs));
            _ = sender.send(answer);
        });
        let _loan = Loan { withdrawn, thread: thread.ok() };
        receiver.await.ok()?
    }

    /// Throws away whatever was typed or pasted until now.
    pub fn take() -> Self {
        Self::take_until(CancellationToken::new())
    }

    fn take_until(withdrawn: CancellationToken) -> Self {
        screen().paused = true;
        super::end_line();
        super::write(Style::Plain, "");
        _ = in_raw_mode(|| {
            while event::poll(QUIET)? {
                event::read()?;
            }
            Ok(())
        });
        Self { withdrawn }
    }

    /// A line of text, or `None` for Ctrl-C or Ctrl-D. Not the line editor, which needs stdout.
    pub fn read_line(&self, prompt: &str) -> Option<String> {
        let line = in_raw_mode(|| {
            super::write(Style::Warn, prompt);
            read_keys(&self.withdrawn)
        });
        super::end_line();
        line.ok().flatten()
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        screen().paused = false;
    }
}

/// Dropping it waits for the thread to put the terminal back as it was.
struct Loan {
    withdrawn: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.withdrawn.cancel();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

fn in_raw_mode<T>(read: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let bracket_pastes = |code| {
        let screen = screen();
        if cfg!(unix) && screen.is_capable {
            screen.emit(code);
        }
    };
    enable_raw_mode()?;
    bracket_pastes("\x1b[?2004h");
    let result = read();
    bracket_pastes("\x1b[?2004l");
    disable_raw_mode().and(result)
}

fn read_keys(withdrawn: &CancellationToken) -> io::Result<Option<String>> {
    let mut line = String::new();
    while !withdrawn.is_cancelled() {
        if !event::poll(QUIET)? {
            continue;
        }
        let typed = match event::read()? {
            Event::Paste(text) => text.replace(char::is_control, " "),
            Event::Key(key) if !key.is_release() => {
                match (key.code, key.modifiers == KeyModifiers::CONTROL) {
                    (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => return Ok(Some(line)),
                    (KeyCode::Char('c' | 'd'), true) => return Ok(None),
                    (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => {
                        let cells = line.pop().map_or(0, |c| harmless(&c.to_string()).width());
                        screen().emit(&"\x08 \x08".repeat(cells));
                        continue;
                    }
                    (KeyCode::Char(c), false) => c.to_string(),
                    _ => continue,
                }
            }
            _ => continue,
        };
        screen().emit(&harmless(&typed));
        line += &typed;
    }
    Ok(None)
}
