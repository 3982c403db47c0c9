//! A Word file from Markdown, and an Excel file from CSV.
//!
//! To replace a file that a person has laid out would lose their work. So each of ours is *sealed*: the
//! archive's comment holds a hash of all that comes before it. A program that saves the file again drops
//! the comment, or makes it wrong.

mod excel;
mod word;
mod word_styles;

use crate::fingerprint::fingerprint;
use crate::format::Format;
use anyhow::{Result, ensure};
use std::path::Path;

const MAX_CONTENT_MIB: usize = 2;
/// The length of a fingerprint.
const SEAL_BYTES: u16 = 32;

pub fn write(path: &Path, content: &str) -> Result<Vec<u8>> {
    ensure!(
        content.len() <= MAX_CONTENT_MIB << 20,
        "the content is over the limit of {MAX_CONTENT_MIB} MiB. Write less"
    );
    let content = without_illegal_characters(content);
    ensure!(
        !content.trim().is_empty(),
        "the content is empty. Give the whole text"
    );

    let archive = match Format::of(path) {
        Some(Format::Word) => word::from_markdown(&content)?,
        _ => excel::from_csv(&content)?,
    };
    Ok(sealed(archive))
}

pub fn remark(path: &Path, content: &str) -> String {
    match Format::of(path) {
        Some(Format::Word) if content.contains("![") => {
            " It holds no pictures: each became its description.".into()
        }
        Some(Format::Word) => String::new(),
        _ => excel::remark_on_texts(content),
    }
}

/// XML can't hold most control characters, and Office refuses a file that has one.
fn without_illegal_characters(text: &str) -> String {
    let is_illegal =
        |c: char| c.is_control() && !"\t\n\r".contains(c) || "\u{feff}\u{fffe}\u{ffff}".contains(c);
    text.replace(is_illegal, "")
}

/// An archive with no comment ends in two bytes that give the comment's length.
fn sealed(mut archive: Vec<u8>) -> Vec<u8> {
    archive.truncate(archive.len() - 2);
    archive.extend(SEAL_BYTES.to_le_bytes());
    let seal = fingerprint(&archive);
    archive.extend(seal.as_bytes());
    archive
}

pub fn is_ours(bytes: &[u8]) -> bool {
    let (archive, seal) = bytes.split_at(bytes.len().saturating_sub(SEAL_BYTES.into()));
    fingerprint(archive).as_bytes() == seal
}
