//! The screen and the keyboard. It knows nothing of agents.
//!
//! There is one terminal, so these are free functions. Everything goes to stdout when that is a
//! terminal and to stderr when it is not, except [`answer`]. All text is shown as text: an escape
//! code in it is made visible, never obeyed.

mod editor;
mod interrupt;
mod live;
mod markdown;
mod question;
mod screen;
mod style;
#[cfg(test)]
mod tests;

pub(crate) use editor::Editor;
pub use editor::Prompt;
pub use interrupt::Interrupt;
pub use live::{Checklist, Mark, checklist};
pub use markdown::Markdown;
pub(crate) use question::{Keyboard, can_ask};
pub use screen::{answer, diff, end_line, error, line, spans, spinner, table, write};
pub use style::Style;
