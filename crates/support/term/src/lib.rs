//! The screen and the keyboard. It knows nothing of agents.
//!
//! There is one terminal, so these are free functions. Everything goes to stdout when that is a
//! terminal and to stderr when it is not, except [`answer`]. All text is shown as text: an escape
//! code in it is made visible, never obeyed.

mod activity;
mod draft;
mod grid;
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

pub use activity::{checklist, clear_subagent_lines, show_progress, spinner, subagent_line};
pub use draft::{Listener, let_enter_send, take_draft, take_entered};
pub use live::Mark;
pub use markdown::Markdown;
pub use modes::Hold;
pub use question::Keyboard;
pub use screen::{can_animate, can_ask, can_edit_lines, fit_to_screen, has_colours};
pub use screen::{diff, error, line, preview, spans, table, write};
pub use screen::{end_line, indented_line, new_row, redraw, unbroken_line};
pub use stdout::{answer, deliver, has_lost_output, report_lost_output, reserve_stdout};
pub use style::Style;
