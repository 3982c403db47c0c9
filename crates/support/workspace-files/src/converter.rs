//! Documents, such as Word files. This crate can't parse them, so that a program with no use for them
//! need not build the parsers. One that has a use sets a [`Converter`].

use crate::form::{extension_of, is_document};
use anyhow::{Result, ensure};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use tasks::Waiter;

/// The largest document or picture that is read.
const MAX_MIB: u64 = 50;
const PICTURES: &[&str] = &["bmp", "gif", "heic", "jpeg", "jpg", "png", "webp"];
/// What a converter is expected to read.
const COMMON_DOCUMENTS: &[&str] = &["doc", "docx", "ods", "pdf", "ppt", "pptx", "xls", "xlsx"];
pub(crate) const WHICH_STAGE_CAN: &str = "v06-gateway and the later stages can";

static CONVERTER: OnceLock<&dyn Converter> = OnceLock::new();

/// Turns documents into text, and text into documents. Its methods may block.
pub trait Converter: Sync {
    fn can_read(&self, path: &Path) -> bool;
    fn read(&self, path: &Path, bytes: &[u8], waiter: &Waiter) -> Result<Arc<str>>;
    fn can_write(&self, path: &Path) -> bool;
    fn write(&self, path: &Path, content: &str) -> Result<Vec<u8>>;
    /// What the model should know of the way in which `write` has treated `content`. It may be empty.
    fn remark(&self, path: &Path, content: &str) -> String;
    /// Whether `write` made these bytes, and nothing has changed them since.
    fn is_ours(&self, bytes: &[u8]) -> bool;
}

/// From now on every workspace reads, searches and writes documents with `converter`. It leaves
/// pictures to the caller, who gets their bytes with `Reading::bytes`.
pub fn set_converter(converter: &'static dyn Converter) {
    _ = CONVERTER.set(converter);
}

pub fn is_picture(path: &str) -> bool {
    PICTURES.contains(&extension_of(Path::new(path)).as_str())
}

/// What the file says: a document's text, or else its bytes as text.
pub fn text_of(path: &str, bytes: &[u8], waiter: &Waiter) -> Arc<str> {
    let path = Path::new(path);
    let document = reader_of(path).and_then(|converter| converter.read(path, bytes, waiter).ok());
    document.unwrap_or_else(|| text::decode(bytes).into())
}

pub(crate) fn is_set() -> bool {
    CONVERTER.get().is_some()
}

pub(crate) fn reader_of(path: &Path) -> Option<&'static dyn Converter> {
    CONVERTER
        .get()
        .copied()
        .filter(|converter| converter.can_read(path))
}

pub(crate) fn writer_of(path: &Path) -> Option<&'static dyn Converter> {
    CONVERTER
        .get()
        .copied()
        .filter(|converter| converter.can_write(path))
}

/// Whether a later stage could read the file at `path`, though this program can't.
pub(crate) fn needs_a_later_stage(path: &str) -> bool {
    !is_set()
        && (is_picture(path) || COMMON_DOCUMENTS.contains(&extension_of(Path::new(path)).as_str()))
}

/// Says why the file at `path`, which is not text, can't be read.
pub(crate) fn why_unreadable(path: &str, size: u64) -> String {
    let what = format!("`{path}` is a binary file of {size} bytes");
    if needs_a_later_stage(path) {
        format!("{what}. This stage can't read documents or pictures; {WHICH_STAGE_CAN}")
    } else if is_document(Path::new(path)) {
        format!(
            "{what}, in a format that can't be read. Ask the user to save it in another, such as PDF"
        )
    } else {
        what
    }
}

pub(crate) fn whole_file(file: File) -> Result<Vec<u8>> {
    let too_large =
        || format!("it is over the limit of {MAX_MIB} MiB. Ask the user for a smaller part of it");
    ensure!(file.metadata()?.len() <= MAX_MIB << 20, too_large());
    let mut bytes = Vec::new();
    file.take(MAX_MIB << 20).read_to_end(&mut bytes)?;
    Ok(bytes)
}
