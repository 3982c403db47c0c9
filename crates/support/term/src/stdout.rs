//! What goes to a program or a file, and not to a person.

use crate::Style;
use crate::screen::screen;
use crate::style::harmless;
use same_file::Handle;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

static IS_RESERVED: AtomicBool = AtomicBool::new(false);
static IS_LOST: AtomicBool = AtomicBool::new(false);

/// Gives a final answer to the program or file on stdout. A person has already seen it.
pub fn answer(text: &str) {
    let merged =
        || matches!((Handle::stdout(), Handle::stderr()), (Ok(out), Ok(err)) if out == err);
    let is_free = !IS_RESERVED.load(Ordering::Relaxed) && !screen().on_stdout;
    if is_free && !text.is_empty() && !merged() {
        deliver(&format!("{}\n", harmless(text.trim_end())));
    }
}

/// Keeps stdout for [`deliver`] alone. Call it before anything is printed.
pub fn reserve_stdout() {
    IS_RESERVED.store(true, Ordering::Relaxed);
    screen().move_to_stderr();
}

/// A reader that went away (`| head`) has had all that it wanted. A full disk has not.
pub fn deliver(text: &str) {
    let mut stdout = io::stdout();
    let written = stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush());
    if let Some(error) = written
        .err()
        .filter(|it| it.kind() != io::ErrorKind::BrokenPipe)
        && !has_lost_output()
    {
        report_lost_output(&format!(
            "error: cannot write to stdout: {error}. Check where it leads."
        ));
    }
}

pub fn report_lost_output(problem: &str) {
    IS_LOST.store(true, Ordering::Relaxed);
    crate::line(Style::Bad, problem);
}

pub fn has_lost_output() -> bool {
    IS_LOST.load(Ordering::Relaxed)
}
