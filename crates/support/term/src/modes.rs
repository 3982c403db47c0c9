//! The terminal's settings while we read its keys, and how they are put back however we end.

use crate::screen::screen;
use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

const PASTE_ON: &str = "\x1b[?2004h";
const PASTE_OFF: &str = "\x1b[?2004l";
/// What a shell reports for a program that a hang-up ended.
const HUNG_UP: i32 = 129;

struct Held {
    holders: usize,
    original: Option<system::Settings>,
    is_capable: bool,
}

fn held() -> MutexGuard<'static, Held> {
    static HELD: Mutex<Held> = Mutex::new(Held {
        holders: 0,
        original: None,
        is_capable: false,
    });
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Take one before changing the settings. When the last is dropped, they are restored.
pub struct Hold(());

impl Hold {
    pub fn take() -> Self {
        static WATCHER: Once = Once::new();
        WATCHER.call_once(|| {
            signals::before_exit(|| Box::new(restore()));
            std::thread::spawn(end_when_the_terminal_closes);
        });
        signals::listen();
        let is_capable = screen().is_capable;
        let mut held = held();
        if held.holders == 0 {
            (held.original, held.is_capable) = (system::settings(), is_capable);
        }
        held.holders += 1;
        Self(())
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut held = held();
        held.holders -= 1;
        if held.holders == 0 {
            held.original.take().iter().for_each(system::apply);
        }
    }
}

/// For a program that is about to end. Nothing can change the settings while the result is held.
fn restore() -> MutexGuard<'static, Held> {
    let held = held();
    if let Some(original) = &held.original {
        system::apply(original);
        if held.is_capable {
            system::write_at_once(&format!("{PASTE_OFF}\x1b[?25h")); // and show the cursor
        }
    }
    held
}

/// Has the terminal mark what is pasted, so that its line ends aren't taken for Enter.
pub(crate) fn bracket_pastes(on: bool) {
    let screen = screen();
    if cfg!(unix) && screen.is_capable {
        screen.emit(if on { PASTE_ON } else { PASTE_OFF });
    }
}

/// Keys come at once and are not echoed. False if the terminal is another job's at the moment.
pub(crate) fn hush() -> bool {
    let _held = held();
    system::hush()
}

/// No signal comes if it is ignored, and crossterm would read the closed terminal for ever.
fn end_when_the_terminal_closes() {
    loop {
        std::thread::sleep(Duration::from_millis(200));
        let is_reading = held().holders > 0;
        if is_reading && !std::io::stdin().is_terminal() {
            signals::exit(HUNG_UP);
        }
    }
}

#[cfg(unix)]
mod system {
    use rustix::stdio::{stderr, stdin, stdout};
    use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex};

    pub type Settings = termios::Termios;

    pub fn settings() -> Option<Settings> {
        termios::tcgetattr(stdin()).ok()
    }

    pub fn apply(settings: &Settings) {
        if is_ours() {
            _ = termios::tcsetattr(stdin(), OptionalActions::Now, settings);
        }
    }

    /// Not raw mode, which would also change what is printed, and take Ctrl-C and Ctrl-Z away.
    pub fn hush() -> bool {
        let Some(mut settings) = settings().filter(|_| is_ours()) else {
            return false;
        };
        if settings
            .local_modes
            .intersects(LocalModes::ECHO | LocalModes::ICANON)
        {
            settings.local_modes -= LocalModes::ECHO | LocalModes::ICANON;
            settings.input_modes -= InputModes::ICRNL;
            settings.special_codes[SpecialCodeIndex::VMIN] = 1;
            settings.special_codes[SpecialCodeIndex::VTIME] = 0;
            apply(&settings);
        }
        true
    }

    /// Past every lock, which another thread may be holding.
    pub fn write_at_once(codes: &str) {
        let terminal = if termios::isatty(stdout()) {
            stdout()
        } else {
            stderr()
        };
        _ = rustix::io::write(terminal, codes.as_bytes());
    }

    /// The system stops a background job that touches its terminal.
    fn is_ours() -> bool {
        termios::tcgetpgrp(stdin())
            .ok()
            .is_none_or(|group| group == rustix::process::getpgrp())
    }
}

/// Windows' raw mode leaves what is printed alone, and crossterm remembers the settings.
#[cfg(not(unix))]
mod system {
    pub struct Settings;

    pub fn settings() -> Option<Settings> {
        Some(Settings)
    }

    pub fn apply(_: &Settings) {
        _ = crossterm::terminal::disable_raw_mode();
    }

    pub fn hush() -> bool {
        crossterm::terminal::enable_raw_mode().is_ok()
    }

    pub fn write_at_once(_codes: &str) {}
}
