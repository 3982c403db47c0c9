//! Which kind of document a file is, and what is checked before it is parsed.
//!
//! Office files come in two containers. Those since 2007 are zip archives of XML. Older ones, and
//! any that has a password, are *compound files*: a small file system in one file.

use anyhow::{Context, Result, ensure};
use office_oxide::cfb::CfbReader;
use std::io::Cursor;
use std::path::Path;
use zip::ZipArchive;

pub const MAX_UNPACKED_MIB: u64 = 128;
pub const HAS_A_PASSWORD: &str = "it is encrypted. Ask the user for a copy without the password";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Word,
    Excel,
    PowerPoint,
    OpenDocumentSheet,
    Pdf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    Zip,
    Compound,
    None,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        Self::with_extension(&extension_of(path))
    }

    pub fn with_extension(extension: &str) -> Option<Self> {
        match extension {
            "docx" | "docm" | "doc" => Some(Self::Word),
            "xlsx" | "xlsm" | "xls" => Some(Self::Excel),
            "pptx" | "pptm" | "ppt" => Some(Self::PowerPoint),
            "ods" => Some(Self::OpenDocumentSheet),
            "pdf" => Some(Self::Pdf),
            _ => None,
        }
    }

    /// What to say of a file of this format that can't be parsed.
    pub fn is_damaged(self) -> String {
        let name = match self {
            Self::Word => "a Word file",
            Self::Excel => "an Excel file",
            Self::PowerPoint => "a PowerPoint file",
            Self::OpenDocumentSheet => "an OpenDocument sheet",
            Self::Pdf => "a PDF",
        };
        format!("it is damaged, or is not {name}. Ask the user to open it and save it again")
    }
}

pub fn extension_of(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

/// Finds the container from the first bytes, because people rename `.xls` to `.xlsx` and back.
/// Fails for a file that has a password, or that would unpack to too much.
pub fn check_container(bytes: &[u8], format: Format) -> Result<Container> {
    if bytes.starts_with(b"PK") {
        let archive = ZipArchive::new(Cursor::new(bytes)).with_context(|| format.is_damaged())?;
        // An archive can lie about this. The worker's limit on memory then stops it.
        let unpacked = archive.decompressed_size().unwrap_or(0);
        ensure!(
            unpacked <= u128::from(MAX_UNPACKED_MIB << 20),
            "it unpacks to {} MiB, and the limit is {MAX_UNPACKED_MIB} MiB. Ask the user for a smaller part of it",
            unpacked >> 20
        );
        return Ok(Container::Zip);
    }
    if bytes.starts_with(b"\xD0\xCF\x11\xE0") {
        let files = CfbReader::new(Cursor::new(bytes)).with_context(|| format.is_damaged())?;
        ensure!(!files.has_stream("EncryptedPackage"), HAS_A_PASSWORD);
        return Ok(Container::Compound);
    }
    Ok(Container::None)
}
