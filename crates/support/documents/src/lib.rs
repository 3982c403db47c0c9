//! Office documents and pictures, in the forms that a model can use.
//!
//! * This file: [`Office`], with which a workspace reads and writes documents.
//! * `format`: which kind of document a file is, and what is checked before it is parsed.
//! * `read`: a document as text.
//! * `write`: a Word file from Markdown, and an Excel file from CSV.
//! * `pixels`, `picture`: a picture made ready for a model.
//! * [`worker`]: the process in which files are parsed.
//! * `cache`: the texts of the latest documents, each under its `fingerprint`.

mod cache;
mod fingerprint;
mod format;
mod picture;
mod pixels;
mod read;
#[cfg(test)]
mod tests;
pub mod worker;
mod write;

pub use picture::{picture_extension, prepare_encoded_picture, prepare_picture};

use anyhow::Result;
use fingerprint::fingerprint;
use format::Format;
use std::path::Path;
use std::sync::Arc;
use tasks::Waiter;
use workspace_files::Converter;

/// Give this to `workspace_files::set_converter`. The program must also call
/// [`worker::serve_if_asked`].
pub struct Office;

impl Converter for Office {
    fn can_read(&self, path: &Path) -> bool {
        Format::of(path).is_some()
    }

    fn read(&self, path: &Path, bytes: &[u8], waiter: &Waiter) -> Result<Arc<str>> {
        let extension = format::extension_of(path);
        let key = fingerprint(bytes) + &extension;
        if let Some(text) = cache::get(&key) {
            return Ok(text);
        }
        let output = worker::run(&extension, bytes, waiter)?;
        let text: Arc<str> = String::from_utf8(output)?.into();
        cache::put(key, text.clone());
        Ok(text)
    }

    fn can_write(&self, path: &Path) -> bool {
        ["docx", "xlsx"].contains(&format::extension_of(path).as_str())
    }

    fn write(&self, path: &Path, content: &str) -> Result<Vec<u8>> {
        write::write(path, content)
    }

    fn remark(&self, path: &Path, content: &str) -> String {
        write::remark(path, content)
    }

    fn is_ours(&self, bytes: &[u8]) -> bool {
        write::is_ours(bytes)
    }
}
