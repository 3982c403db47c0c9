//! Collections of subagents, as people publish them.
//!
//! * `find`: which of their Markdown files may define one.
//! * `description`: a description, made short enough for an index.

mod description;
mod find;

pub use description::shorten_description;
pub use find::find;
