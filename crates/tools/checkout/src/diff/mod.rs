//! What one stage adds to another: file by file, and in the parts of its lesson.

pub mod files;
pub mod parts;
