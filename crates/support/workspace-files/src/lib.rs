//! The files in the one folder that an agent works in. It knows nothing of models, though its errors
//! are worded for one: each says what to try next.
//!
//! * `workspace`: the folder, and the guards that each path passes.
//! * `windows`: the names that Windows misreads, and the files that it locks.
//! * `read`, `search`, `skipped`: reading a file, listing a folder, and searching.
//! * `change`: a write or an edit, which is worked out first and made later.
//! * `edit`, `nearest`, `form`, [`preview`]: matching a text, keeping a file's encoding, and the diff.
//! * [`save`], [`unfinished`]: putting the bytes on the disk, and tidying up after a kill.
//! * `converter`, `document_change`: documents, for a program that has parsers for them.
//! * `uploads`: saving the files that people send.
//! * `links`: the files that other folders reach through links.
//! * `seen`: what the model knows of each file.
//! * [`walk`]: going through a folder as git sees it.
//! * [`mentions`]: the files that a message names.
//! * `prose`: a file of instructions or settings.
//! * `tool_names`: what the errors call the agent's tools.
//! * [`resources`]: open files and disk space.

mod change;
mod converter;
mod document_change;
mod edit;
mod form;
mod links;
pub mod mentions;
mod nearest;
pub mod preview;
mod prose;
mod read;
pub mod resources;
pub mod save;
mod search;
mod seen;
mod skipped;
#[cfg(test)]
mod tests;
mod tool_names;
pub mod unfinished;
mod uploads;
pub mod walk;
mod windows;
mod workspace;

pub use change::{Change, Replacement};
pub use converter::{Converter, is_picture, set_converter, text_of};
pub use prose::read_text;
pub use read::{Page, Reading};
pub use tool_names::{ToolNames, set_tool_names};
pub use uploads::is_sent_again;
pub use windows::explain_if_in_use;
pub use workspace::{MAX_EDIT_BYTES, Workspace, printable};
