//! The screen and the keyboard. It knows nothing of agents.
//!
//! There is one terminal, so these are free functions. Everything goes to stdout when that is a
//! terminal and to stderr when it is not, except [`answer`]. All text is shown as text: an escape
//! code in it is made visible, never obeyed.

mod completion;
mod draft;
mod editor;
mod grid;
mod interrupt;
mod live;
mod markdown;
mod modes;
mod question;
mod screen;
mod stdout;
mod style;
#[cfg(test)]
mod tests;
mod wrap;

pub(crate) use draft::{Listener, let_enter_send, take_draft, take_entered};
pub(crate) use editor::Editor;
pub use editor::Prompt;
pub use interrupt::Interrupt;
pub use live::{Mark, checklist};
pub(crate) use live::{child_line, clear_child_lines, show_progress};
pub(crate) use markdown::Markdown;
pub(crate) use modes::restore;
pub(crate) use question::{Keyboard, can_ask};
pub(crate) use screen::{
    can_animate, end_line, fit_to_screen, indented_line, preview, unbroken_line,
};
pub use screen::{diff, error, line, spans, spinner, table, write};
pub use stdout::answer;
pub(crate) use stdout::{deliver, has_lost_output, report_lost_output, reserve_stdout};
pub use style::Style;
